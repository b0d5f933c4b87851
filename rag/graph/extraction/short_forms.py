"""Resolving short forms within a document: surnames, acronyms and defined terms."""

from collections.abc import Sequence

from rag.core.graph import NameSpan
from rag.graph.extraction.proper_nouns import PARTICLES

_PLACE_WORDS = frozenset({"north", "south", "east", "west", "new", "central", "great", "latin"})


class ShortForms:
    """Remembers a document's full names. Give it the chunks in order."""

    def __init__(self, lower_case_words: frozenset[str]) -> None:
        self._ordinary = lower_case_words
        self._declared: dict[str, str] = {}
        self._surnames: dict[str, set[str]] = {}

    def new_section(self) -> None:
        """Forget surnames, which the next section may use for other people."""
        self._surnames.clear()

    def resolve(self, names: Sequence[NameSpan]) -> list[NameSpan]:
        """Turn each short form among a chunk's names into a `reference` to the full name."""
        resolved = []
        for name in sorted(names, key=lambda name: (name.start, name.refers_to is None)):
            if name.kind in ("acronym", "reference") and name.refers_to:
                self._declared[name.key] = name.refers_to
            elif name.kind in ("name", "opening") and (full := self._full_name(name.key)):
                name = name._replace(kind="reference", refers_to=full)
            elif name.kind in ("name", "opening", "title"):
                self._remember_surname(name)
            resolved.append(name)
        return resolved

    def _full_name(self, key: str) -> str | None:
        full_names = self._surnames.get(key, ())
        return self._declared.get(key) or (min(full_names) if len(full_names) == 1 else None)

    def _remember_surname(self, name: NameSpan) -> None:
        parts = name.key.split()
        could_be_a_person = 2 <= len(parts) <= 4 and parts[0] not in _PLACE_WORDS
        if could_be_a_person and not PARTICLES & set(parts) and not self._ordinary & set(parts):
            self._surnames.setdefault(parts[-1], set()).add(name.key)
