"""Finding documents by what people call them: the words of a title, a file's name or a folder."""

from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import NamedTuple

from rag.core.documents import Mask
from rag.retrieve.index.numbering import Renumbering
from rag.text.index_terms import stems_of

_ALIKE = frozenset(["term", "agreement", "contract"])
_SHORTEST_ROOT = 5  # letters that "supplier" and "supply" share


class Title(NamedTuple):
    """A document, by its first row: the stems of its title, its file's name and its whole path."""

    row: int
    title: frozenset[str]
    file: frozenset[str]
    path: frozenset[str]

    @property
    def stems(self) -> frozenset[str]:
        """All that it may be called by."""
        return self.title | self.path

    def beyond(self, name: frozenset[str]) -> int:
        """Count the words by which its title or its file's name, whichever is nearer, differs."""
        return min(len(own ^ name) for own in (self.title, self.file) if own or not self.title)


TitleIndex = dict[str, set[Title]]


def index_titles(rows: Sequence[int], titles: Sequence[str], names: Sequence[str]) -> TitleIndex:
    """List a segment's documents by each stem of their names."""
    by_stem: TitleIndex = defaultdict(set)
    for row, title, name in zip(rows, titles, names, strict=True):
        texts = (title, PurePosixPath(name).stem, name)
        entry = Title(row, *(frozenset(stems_of(text)) for text in texts))
        for each in entry.stems:
            by_stem[each].add(entry)
    return by_stem


class Titles:
    """Every document's names."""

    def __init__(self, segments: Sequence[tuple[TitleIndex, Renumbering]]) -> None:
        self._segments = segments

    def fitting(self, name: str, allowed: Mask | None, *, loosely: bool = False) -> list[Title]:
        """Return the documents that have every word of a name, or `loosely` a word like it."""
        if not (stems := stems_of(name)):
            return []
        found = [
            each._replace(row=row)
            for index, rows in self._segments
            for each in set.intersection(*(_having(index, stem, loosely) for stem in stems))
            if (row := int(rows.numbers[each.row])) >= 0
        ]
        fits = sorted(
            each
            for each in found
            if (allowed is None or allowed[each.row])
            and (loosely or not (each.title | each.file).isdisjoint(stems))
        )
        # An exact name wins, but not over what may be another edition: "Terms" and "Terms 2024".
        distances = [each.beyond(frozenset(stems)) for each in fits]
        if 0 in distances:
            return [each for each, far in zip(fits, distances, strict=True) if far <= 1]
        return fits


def _having(index: TitleIndex, wanted: str, loosely: bool) -> set[Title]:
    like = [each for each in index if _is_like(each, wanted)] if loosely else []
    return set[Title]().union(*(index.get(each, ()) for each in (wanted, *like)))


def _is_like(one: str, other: str) -> bool:
    root = len(commonprefix([one, other]))  # noqa: RUF071 - of letters, not of a path
    is_kin = one.isalpha() and root >= max(_SHORTEST_ROOT, min(len(one), len(other)) - 1)
    return is_kin or {one, other} <= _ALIKE
