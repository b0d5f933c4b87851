"""Named measures, such as "capex" and "gross margin", and the rows of tables that they need."""

import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import regex
from pydantic import ValidationError

from rag.core.config.paths import expanded
from rag.core.config.validation import SettingsSection
from rag.core.errors import SettingsError
from rag.text.index_terms import stem
from rag.text.stopwords import stopwords
from rag.text.words import words

Stems = tuple[str, ...]

_BUILT_IN = Path(__file__).with_name("measures.toml")
_ASIDE = regex.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_QUALIFIER = regex.compile(
    r"(?i)\s?(?:[,;:—–]|\s-\s)?\s?\b(?:net\s+of|less|including|excluding)\b.*"
)
_UNIMPORTANT = frozenset(["total", "net", "consolid", "expens", "common"])


class Item(SettingsSection):
    """A row of a table, under all its names."""

    names: tuple[str, ...]
    rows: tuple[str, ...] = ()
    statement: str = ""
    cost: bool = False

    @cached_property
    def labels(self) -> frozenset[Stems]:
        """The labels that its row may have."""
        return frozenset(label_stems(name) for name in (*self.names, *self.rows))

    def fit(self, label: str) -> float:
        """Tell how surely a row's label is this item's, from 0 to 1."""
        own = label_stems(label)
        if own in self.labels:
            return 1.0
        return 0.6 if any(len(x) > 1 and own[: len(x)] == x for x in self.labels) else 0.0


class Measure(SettingsSection):
    """Something that is worked out from items, or that is judged by them."""

    names: tuple[str, ...]
    formula: str = ""
    uses: tuple[str, ...] = ()
    unit: Literal["", "%", "x", "days"] = ""


class Named(NamedTuple):
    """The id of a statement, an item or a measure, and where a question names it."""

    kind: Literal["statement", "item", "measure"]
    id: str
    start: int
    end: int


class Glossary(SettingsSection):
    """All the statements, items and measures that are known."""

    statements: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - pydantic copies it
    items: dict[str, Item] = {}  # noqa: RUF012
    measures: dict[str, Measure] = {}  # noqa: RUF012

    def named_in(self, text: str) -> list[Named]:
        """Find what a text names, longest names first, from left to right."""
        found = [word for word in words(text) if _is_meant(word.surface, word.key)]
        stems = [stem(word.key, "en") for word in found]
        named, at = list[Named](), 0
        while at < len(found):
            ends = reversed(range(at + 1, min(len(found), at + self._longest) + 1))
            end = next((end for end in ends if tuple(stems[at:end]) in self._by_name), at)
            for kind, id_ in self._by_name.get(tuple(stems[at:end]), ()):
                named.append(Named(kind, id_, found[at].start, found[end - 1].end))
            at = max(end, at + 1)
        return named

    def items_of(self, id_: str) -> Iterator[str]:
        """Yield the items that an item or a measure comes down to."""
        if id_ in self.items:
            yield id_
        elif measure := self.measures.get(id_):
            for each in (*regex.findall(r"[a-z_]\w*", measure.formula), *measure.uses):
                yield from self.items_of(each)

    def statement_in(self, caption: str) -> str:
        """Return the statement that a caption names, if it names one."""
        return next((n.id for n in self.named_in(caption) if n.kind == "statement"), "")

    @cached_property
    def labels_of_costs(self) -> frozenset[Stems]:
        """The labels of the rows that are positive, whichever sign they are printed with."""
        return frozenset(x for item in self.items.values() if item.cost for x in item.labels)

    @cached_property
    def _by_name(self) -> Mapping[Stems, list[tuple[Literal["statement", "item", "measure"], str]]]:
        found: dict[Stems, list[tuple[Literal["statement", "item", "measure"], str]]] = {}
        for id_, names in self.statements.items():
            for name in names:
                found.setdefault(_stems(name), []).append(("statement", id_))
        for id_, item in self.items.items():
            for name in item.names:
                found.setdefault(_stems(name), []).append(("item", id_))
        for id_, measure in self.measures.items():
            for name in measure.names:
                found.setdefault(_stems(name), []).append(("measure", id_))
        return found

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._by_name), default=0)


@cache
def load_glossary(extra: str = "") -> Glossary:
    """Read the built-in measures, and lay a user's file of the same form over them."""
    sections = tomllib.loads(_BUILT_IN.read_text(encoding="utf-8"))
    try:
        own = tomllib.loads(expanded(extra).read_text(encoding="utf-8-sig")) if extra else {}
        return Glossary(**sections | {k: sections.get(k, {}) | v for k, v in own.items()})
    except (OSError, ValueError, TypeError, ValidationError) as error:
        raise SettingsError(f"The measures in {extra} cannot be read: {error}") from error


def label_stems(label: str) -> Stems:
    """Reduce a row's label to what says which row it is: "Total net sales (1)" to "sale"."""
    label = regex.sub(r"^\s*%", "percent ", label)
    stems = _stems(_QUALIFIER.sub("", _ASIDE.sub(" ", label)) or label)
    kept = tuple(each for each in stems if each not in _UNIMPORTANT and not each.isdigit())
    is_needed = kept in (("incom",), ("earn",), ("loss",), ("profit",), ("asset",), ("liabil",))
    return tuple(each for each in stems if each != "consolid") if is_needed or not kept else kept


def _stems(name: str) -> Stems:
    return tuple(stem(word.key, "en") for word in words(name) if _is_meant(word.surface, word.key))


def _is_meant(surface: str, key: str) -> bool:
    """Keep the letters of "SG&A", and the little words that tell two rows apart."""
    return key not in stopwords("en") or key in ("before", "other") or surface == "A"
