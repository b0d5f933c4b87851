"""Gazetteer matching: finding the accepted names in a text, by longest match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from rag.core.graph import LOCAL, STATED, Name
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word

_NUMERAL = regex.compile(r"(?=[IVX])X{0,3}(?:IX|IV|V?I{0,3})")


class NameMatch(NamedTuple):
    """A known name, and the words of the text that spell it."""

    name: Name
    words: Sequence[Word]

    @property
    def has_its_capitals(self) -> bool:
        """Whether the text capitalises the name, or the name needs no capitals."""
        first, last = self.words[0].surface, self.words[-1].surface
        last_of_name = self.name.surface.rsplit(" ", 1)[-1]
        needs_no_capitals = last_of_name.islower() or self.name.kind == "code"
        return needs_no_capitals or not (
            first.islower() or (last.islower() and last_of_name.isalpha())
        )


class NameMatcher:
    """Every accepted name and alias, ready to be looked for."""

    def __init__(self, names: Iterable[Name]) -> None:
        listed = {name.key: name for name in names}
        self.names = {
            key: name if name.node == key else name._replace(node=node)
            for key, name in listed.items()
            if (node := _resolve_alias(key, listed))
        }
        self._prefixes = {
            key[:index] for key in self.names for index, char in enumerate(key) if char == " "
        }

    def node(self, key: str) -> str:
        """Return the entity that a key stands for, or "" if it is no name."""
        return self.names[key].node if key in self.names else ""

    def find(self, words: Sequence[Word], *, any_case: bool = False) -> Iterator[NameMatch]:
        """Yield the names in a sentence, from left to right.

        Subjects and codes are also found nested in a longer name: "President Ada Byron" mentions
        Ada Byron. A subject is not found inside another subject.
        """
        matched_until, subject_until = 0, 0
        for first, word in enumerate(words):
            if word.key not in self.names and word.key not in self._prefixes:
                continue
            matches = [m for m in self._starting_at(words, first) if any_case or m.has_its_capitals]
            if not any_case:  # a name that a person or an LLM gave counts only where they did
                matches = [match for match in matches if match.name.kind not in STATED]
            if first == 0 and not any_case:
                matches = [match for match in matches if match.name.kind != "word"]
            for match in reversed(matches):
                end, kind = first + len(match.words), match.name.kind
                is_inner = kind == "code" or (kind == "subject" and end > subject_until)
                if first >= matched_until or is_inner:
                    yield match
                    matched_until = max(matched_until, end)
                    subject_until = max(subject_until, end) if kind == "subject" else subject_until

    def _starting_at(self, words: Sequence[Word], first: int) -> Iterator[NameMatch]:
        key = words[first].key
        if first and _is_numeral(words[first - 1], words[first]) and len(key) > 1:
            return
        for end in range(first + 1, len(words) + 1):
            following = words[end] if end < len(words) else None
            # Lothair is not Lothair II.
            if key in self.names and not (following and _is_numeral(words[end - 1], following)):
                name = self.names[key]
                needs_capitals = key in ANY_STOPWORD and name.surface.isupper()  # WHO, IT
                if name.kind != LOCAL and (not needs_capitals or words[first].surface.isupper()):
                    yield NameMatch(name, words[first:end])
            if following is None or key not in self._prefixes:
                return
            key = f"{key} {following.key}"


def _resolve_alias(key: str, names: dict[str, Name]) -> str | None:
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
