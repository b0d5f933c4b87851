"""Near-duplicates: passages that say what a better one says."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rag.core.documents import Passage
from rag.text.words import words

_WORTH_COMPARING = 0.85  # a cosine; copies differ by the file names that they are embedded under
# Two versions of a rule that differ in one of these disagree, and the reader must see both.
_DECISIVE = frozenset(
    """no not never none nor neither without cannot t only except unless must may shall should
    all any before after above below over under more less most least minimum maximum
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty
    fifty sixty ninety hundred thousand million billion half once twice first second third last
    hour hours day days week weeks month months year years daily weekly monthly yearly
    nicht kein keine nie ohne nur ne pas jamais sans nunca sin 不 没 无 非 未 否""".split()  # noqa: SIM905
)


def find_duplicates(
    passages: Sequence[Passage], vectors: np.ndarray, least: float
) -> dict[int, int]:
    """Map the position of each passage to that of an earlier one that makes it needless.

    That is one with the same parent, or one that shares `least` of their words. 0 switches the
    second off.
    """
    wording = cache(lambda at: _wording(passages[at]))
    originals: dict[int, int] = {}
    firsts: dict[object, int] = {}
    for at, passage in enumerate(passages):
        if passage.parent is not None:
            first = firsts.setdefault((passage.document_id, passage.parent_start), at)
        else:
            first = firsts.setdefault(_content(passage), at) if least else at
        if first != at:
            originals[at] = originals.get(first, first)
        elif least:
            is_close = np.vecdot(vectors[:at], vectors[at]) >= _WORTH_COMPARING
            for earlier in is_close.nonzero()[0].tolist():
                if earlier not in originals and _alike(wording(at), wording(earlier), least):
                    originals[at] = earlier
                    break
    return originals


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


def _alike(one: dict[str, bool], other: dict[str, bool], least: float) -> bool:
    differing, both = one.keys() ^ other.keys(), one | other
    return len(differing) <= (1 - least) * len(both) and not any(both[key] for key in differing)
