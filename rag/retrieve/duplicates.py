"""Near-duplicates: passages that say what a better one says."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from rag.core.documents import Passage
from rag.retrieve.view import View
from rag.text.words import words

_BATCH = 16  # a caller may want only the first few
_CLOSE = 0.85  # a cosine; copies differ by the file names that they are embedded under
# Two versions of a rule that differ in one of these disagree, and the reader must see both.
_DECISIVE = frozenset(
    """no not never none nor neither without cannot t only except unless must may shall should
    all any before after above below over under more less most least minimum maximum
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty sixty ninety hundred thousand million billion half once twice first second third last
    hour hours day days week weeks month months year years daily weekly monthly yearly
    nicht kein keine nie ohne nur ne pas jamais sans nunca sin 不 没 无 非 未 否""".split()  # noqa: SIM905
)


def originals(view: View, rows: Sequence[int], least: float) -> Iterator[tuple[int, int]]:
    """Yield each row with the earlier one that makes it needless, or else with itself.

    That is one with the same parent, or one that shares `least` of their words; 0 switches the
    second off.
    """
    vectors, kept, firsts = view.corpus.vectors[list(rows)], set(), dict[object, int]()
    for at, row in enumerate(rows):
        if at % _BATCH == 0:
            passages = view.passages(rows[at : at + _BATCH])
            close = np.vecdot(vectors[at : at + _BATCH, None], vectors[: at + _BATCH]) >= _CLOSE
            has_close = (close.sum(axis=1) > 1).tolist()
        passage = passages[at % _BATCH]
        if passage.parent is not None:
            key: object = (passage.document_id, passage.parent_start)
        else:
            key = view.remembered(("content", row), partial(_content, passage)) if least else row
        if key not in firsts and least and has_close[at % _BATCH]:
            earlier = (rows[each] for each in close[at % _BATCH].nonzero()[0])
            alike = (each for each in earlier if each in kept and _shared(view, each, row) >= least)
            firsts[key] = next(alike, row)
        original = firsts.setdefault(key, row)
        kept.add(original)
        yield row, original


def _shared(view: View, *rows: int) -> float:
    """Return the share of their words that two passages have in common; 0 if they disagree."""

    def compare() -> float:
        one, other = map(_wording, view.passages(rows))
        differing, both = one.keys() ^ other.keys(), one | other
        return 0 if any(both[key] for key in differing) else 1 - len(differing) / (len(both) or 1)

    return view.remembered(("shared", frozenset(rows)), compare)


def _content(passage: Passage) -> str:
    """A record's title is part of what it says; a file's may be no more than its name."""
    is_file = passage.location.endswith(f"/{passage.document.lstrip('/')}")
    title = "" if is_file else passage.title
    return "\n".join([title, *passage.headings, passage.to_answer_from.text])


def _wording(passage: Passage) -> dict[str, bool]:
    """Return a passage's words, each with whether a difference in it matters."""
    found: dict[str, bool] = {}
    for word in words(_content(passage)):
        is_plain = word.key.isalpha() and not word.key.isnumeric() and word.key not in _DECISIVE
        found[word.key] = found.get(word.key, False) or not is_plain or word.surface[0].isupper()
    return found
