"""Near-duplicates: passages that say nothing but what a better one says.

Any word may turn a rule round, as "opened" does "sealed", so only whole sentences count as shared.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import regex

from rag.core.config.profile import Profile
from rag.core.documents import Floats, Passage
from rag.retrieve.query_context import QueryContext
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Controls, Loss, Slider, Stage
from rag.retrieve.trace import Candidate
from rag.text.sentences import sentences

_BATCH = 16  # a caller may want only the first few
_CLOSE = 0.85  # a cosine; copies differ by the file names that they are embedded under
# Case and signs count, as in "5 mW" and "< 8". Only stops, quotation marks and emphasis do not.
_TOKEN = regex.compile(r"""\p{Han}|\w+(?:[.,]\d+)*|[^\w\s.,;:!*'"‘’“”]""")


class NearDuplicates(Stage):
    """Leaves out copies, and pieces of a passage that another piece already stands for."""

    name = "duplicates"
    label = "Duplicates"
    controls: ClassVar[Controls] = {
        "duplicates": Slider(
            "Duplicates",
            "Leave out a passage that only repeats this much of a better. 0 is off.",
            "Variety",
        )
    }

    def reorder(self, ranking: Ranking, rows: Iterator[int]) -> Iterator[int]:
        """Yield the rows that are no copy of an earlier one."""
        for row, original in _originals(ranking.context, list(rows), ranking.profile.duplicates):
            if original == row:
                yield row
            else:
                ranking.duplicates[row] = original

    def trace_columns(self, ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
        """Point each copy to its original, and list the copies' documents on the original."""
        duplicate_of: dict[int, int] = {}
        also_in: dict[int, dict[str, None]] = {}
        for row, original_row in ranking.duplicates.items():
            copy, original = ranking.context.passages([row, original_row])
            duplicate_of[row] = original.id
            if copy.document_id != original.document_id:
                also_in.setdefault(original_row, {})[copy.document] = None
        return {
            "duplicate_of": map(duplicate_of.get, rows),
            "also_in": [tuple(also_in.get(row, ())) for row in rows],
        }

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """Name the documents that say the same."""
        if candidate.also_in:
            yield "Also in", ", ".join(candidate.also_in)

    def why_dropped(self, ranking: Ranking, row: int) -> Loss | None:
        """Name the document of the passage that stands for it."""
        if row not in ranking.duplicates:
            return None
        [original] = ranking.context.passages([ranking.duplicates[row]])
        return Loss(self.name, f"It says the same as a better passage of {original.document}.")

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Try only off: a lower threshold would drop passages that merely share a topic."""
        return {"duplicates": [0.0]}


def _originals(
    context: QueryContext, rows: Sequence[int], threshold: float
) -> Iterator[tuple[int, int]]:
    """Yield each row with the earlier one that makes it needless, or else with itself.

    That is one with the same parent, or one that has all its sentences, and those make up
    `threshold` of its words; 0 switches the second off.
    """
    vectors, kept, firsts = context.corpus.vectors[list(rows)], set(), dict[object, int]()
    for at, row in enumerate(rows):
        if at % _BATCH == 0:
            passages = context.passages(rows[at : at + _BATCH])
            close = _cosines(vectors[at : at + _BATCH], vectors[: at + _BATCH]) >= _CLOSE
            has_close = (close.sum(axis=1) > 1).tolist()
        passage = passages[at % _BATCH]
        if passage.parent is not None:
            key: object = (passage.document_id, passage.parent_start)
        else:
            key = _content(passage) if threshold else row
        if key not in firsts and threshold and has_close[at % _BATCH]:
            earlier = (rows[each] for each in close[at % _BATCH].nonzero()[0])
            alike = (
                each
                for each in earlier
                if each in kept and _share_repeated(context, each, row) >= threshold
            )
            firsts[key] = next(alike, row)
        original = firsts.setdefault(key, row)
        kept.add(original)
        yield row, original


def _cosines(few: Floats, others: Floats) -> Floats:
    """Multiply in blocks so small that BLAS starts no threads, which would be left spinning."""
    starts = range(0, len(others), 2 * _BATCH)
    return np.concatenate([few @ others[at : at + 2 * _BATCH].T for at in starts], axis=1)


def _share_repeated(context: QueryContext, better: int, worse: int) -> float:
    """Return the share of a passage's words that another repeats; 0 if that says anything else."""
    said, again = (" ".join(_content(each)) for each in context.passages([better, worse]))
    if any(word not in said for word in again.split() if word.isascii() and word.isalnum()):
        return 0.0  # as it mostly is, and found at a small part of the cost of the sentences
    original, copy = (
        context.memoized(("wording", row), partial(_sentences, context, row))
        for row in (better, worse)
    )
    rest = iter(original)
    is_within = all(sentence in rest for sentence in copy)  # and in the same order
    return is_within * sum(map(len, copy)) / max(1, sum(map(len, original)))


def _content(passage: Passage) -> tuple[str, ...]:
    """A record's title is part of what it says; a file's may be no more than its name."""
    is_file = passage.location.endswith(f"/{passage.document.lstrip('/')}")
    title = "" if is_file else passage.title
    return title, *passage.headings, passage.to_answer_from.text


def _sentences(context: QueryContext, row: int) -> list[list[str]]:
    """Return the words, figures and signs of each sentence."""
    parts = _content(context.passages([row])[0])
    return [_TOKEN.findall(part, *span) for part in parts for span in sentences(part)]
