"""Finding known names in a text, by longest match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from rag.core.graph import Name
from rag.text.words import Word

_NUMERAL = regex.compile(r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})")


class Match(NamedTuple):
    """A known name, and the words of the text that spell it."""

    name: Name
    words: Sequence[Word]


class Matcher:
    """Every accepted name and alias, ready to be looked for."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._names = {name.key: name for name in names}
        self._prefixes = {
            key[:index] for key in self._names for index, char in enumerate(key) if char == " "
        }

    def find(self, found: Sequence[Word], *, any_case: bool = False) -> Iterator[Match]:
        """Yield names from left to right. A lower-case spelling counts only with `any_case`."""
        first = 0
        while first < len(found):
            match = (
                self._longest(found, first)
                if any_case or not found[first].surface.islower()
                else None
            )
            if match:
                yield match
            first += len(match.words) if match else 1

    def _longest(self, found: Sequence[Word], first: int) -> Match | None:
        best, key = None, found[first].key
        for end in range(first + 1, len(found) + 1):
            following = found[end] if end < len(found) else None
            # Lothair is not Lothair II.
            numbered = following is not None and _is_numeral(found[end - 1], following)
            if key in self._names and not numbered:
                best = Match(self._names[key], found[first:end])
            if following is None or key not in self._prefixes:
                break
            key = f"{key} {following.key}"
        return best


def _is_numeral(before: Word, word: Word) -> bool:
    return word.start - before.end == 1 and _NUMERAL.fullmatch(word.surface) is not None
