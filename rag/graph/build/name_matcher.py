"""Finding known names in a text, by longest match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from rag.core.graph import STATED, Name
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word

_NUMERAL = regex.compile(r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})")


class NameMatch(NamedTuple):
    """A known name, and the words of the text that spell it."""

    name: Name
    words: Sequence[Word]

    @property
    def has_its_capitals(self) -> bool:
        """Whether the text capitalises the name as it must, to be more than ordinary words."""
        first, last = self.words[0].surface, self.words[-1].surface
        own_last = self.name.surface.rsplit(" ", 1)[-1]
        needs_none = own_last.islower() or self.name.kind == "code"
        return needs_none or not (first.islower() or (last.islower() and own_last.isalpha()))


class NameMatcher:
    """Every accepted name and alias, ready to be looked for."""

    def __init__(self, names: Iterable[Name]) -> None:
        listed = {name.key: name for name in names}
        self.names = {
            key: name if name.node == key else name._replace(node=node)
            for key, name in listed.items()
            if (node := _node_of(key, listed))
        }
        self._prefixes = {
            key[:index] for key in self.names for index, char in enumerate(key) if char == " "
        }

    def node(self, key: str) -> str:
        """Return the entity that a key stands for, or nothing."""
        return self.names[key].node if key in self.names else ""

    def find(self, found: Sequence[Word], *, any_case: bool = False) -> Iterator[NameMatch]:
        """Yield the names in a sentence, from left to right.

        Inside a longer name that no passage is about, subjects and codes are found too: "President
        Ada Byron" names Ada Byron.
        """
        covered, sealed = 0, 0
        for first, word in enumerate(found):
            if word.key not in self.names and word.key not in self._prefixes:
                continue
            matches = [m for m in self._starting_at(found, first) if any_case or m.has_its_capitals]
            if not any_case:  # a name that a person or an LLM gave counts only where they did
                matches = [match for match in matches if match.name.kind not in STATED]
            if first == 0 and not any_case:
                matches = [match for match in matches if match.name.kind != "word"]
            for match in reversed(matches):
                end, kind = first + len(match.words), match.name.kind
                is_inner = kind == "code" or (kind == "subject" and end > sealed)
                if first >= covered or is_inner:
                    yield match
                    covered = max(covered, end)
                    sealed = max(sealed, end) if kind == "subject" else sealed

    def _starting_at(self, found: Sequence[Word], first: int) -> Iterator[NameMatch]:
        key = found[first].key
        if first and _is_numeral(found[first - 1], found[first]) and len(key) > 1:
            return
        for end in range(first + 1, len(found) + 1):
            following = found[end] if end < len(found) else None
            # Lothair is not Lothair II.
            if key in self.names and not (following and _is_numeral(found[end - 1], following)):
                name = self.names[key]
                needs_capitals = key in ANY_STOPWORD and name.surface.isupper()  # WHO, IT
                if not needs_capitals or found[first].surface.isupper():
                    yield NameMatch(name, found[first:end])
            if following is None or key not in self._prefixes:
                return
            key = f"{key} {following.key}"


def _node_of(key: str, names: dict[str, Name]) -> str | None:
    """Follow aliases: Presley, Elvis Presley, Elvis Aaron Presley."""
    seen = set()
    while key in names and key not in seen:
        seen.add(key)
        if names[key].node == key:
            return key
        key = names[key].node
    return None


def _is_numeral(before: Word, word: Word) -> bool:
    return word.start - before.end == 1 and _NUMERAL.fullmatch(word.surface) is not None
