"""Looking a figure up: the series that some words name, among the tables of some documents."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rag.core.tables import Cell
from rag.tables.measures import Glossary, Item
from rag.tables.series import Series, Source, Wanted, terms_of

# Words that may go unexplained, since they do not tell one figure from another.
FILLER = terms_of(
    "total value overall annual consolidated unadjusted generate make earn spend spent pay paid "
    "record recognise recognize incur report number level balance end respective roughly "
    "approximately attributable shareholders stockholders available common period cost expense "
    "charge worth hold held get got give show tell please calculate find figure firm"
)
_OPERATIONS = terms_of(
    "percent ratio proportion average margin change difference growth per first second third last "
    "not excluding without adjusted within before after"
)
_EXCLUDING = terms_of("excluding except without not")  # only a row's own label explains these
_TIE = 0.2
_FAR_WORSE = 1.5
_SCOPE = 3  # what a document's weight in the scope counts for
_RESTATED = 1.6  # a statement outscores the same row elsewhere by up to this
FEW_TABLES = 2
_LEAST_OF_LABEL = 0.5


class Match(NamedTuple):
    """A series of some document, and how well it fits."""

    series: Series
    source: Source
    score: float

    @property
    def periods(self) -> dict[Wanted, Cell]:
        """Its cells by period."""
        return self.series.periods(self.source.card)


class Operand(NamedTuple):
    """A cell that a figure comes from. `rivals` fit about as well, and differ."""

    cell: Cell
    match: Match
    period: Wanted
    rivals: tuple["Operand", ...] = ()


@dataclass(frozen=True)
class Tables:
    """The series of some documents. `is_chosen` if the question is surely about those."""

    documents: Sequence[tuple[Source, Sequence[Series]]]
    glossary: Glossary
    is_chosen: bool = False

    @cached_property
    def are_few(self) -> bool:
        """Whether each document has so few tables that a question can hardly be about another."""
        counts = (len({x.cells[0].table_number for x in series}) for _, series in self.documents)
        return max(counts, default=0) <= FEW_TABLES

    def matching(self, phrase: str) -> list[Match]:
        """Return the series that a phrase may name, best first."""
        named = [each for each in self.glossary.named_in(phrase) if each.kind == "item"]
        synonyms = [(self.glossary.items[n.id], terms_of(phrase[n.start : n.end])) for n in named]
        return self._ranked(_Phrase(terms_of(phrase), synonyms))

    def of_item(self, item: Item, qualifier: str = "") -> list[Match]:
        """Return the series that may be an item, of the whole company or of the part named."""
        own = terms_of(item.names[0])
        return self._ranked(_Phrase(own | terms_of(qualifier), [(item, own)], is_literal=False))

    def _ranked(self, phrase: "_Phrase") -> list[Match]:
        found = []
        for source, series in self.documents if phrase.terms else ():
            # A word that tells a small table's rows apart may never be passed over.
            may_lack = phrase.terms - _words_of(series) if self.are_few and self.is_chosen else None
            for each in series:
                if (score := phrase.fit(each, may_lack)) is not None:
                    found.append(Match(each, source, score + _SCOPE * source.weight))
        return sorted(found, key=lambda each: -each.score)


def pick(matches: Sequence[Match], period: Wanted) -> Operand | None:
    """Take the best series' cell for a period, unless only far worse series have one."""
    having = [Operand(cell, m, period) for m in matches if (cell := m.periods.get(period))]
    if not having or _fit(having[0].match) < _fit(matches[0]) - _FAR_WORSE:
        return None
    close = [each for each in having if each.match.score >= having[0].match.score - _TIE]
    distinct: list[list[Operand]] = []
    for each in close:
        if same := next((group for group in distinct if _agree(group[0].cell, each.cell)), None):
            same.append(each)
        else:
            distinct.append([each])
    best, *others = sorted(distinct, key=lambda group: -len(group))
    rivals = tuple(group[0] for group in others if 2 * len(group) > len(best))
    return best[0]._replace(rivals=rivals or _restated(best[0], having))


def _fit(match: Match) -> float:
    return match.score - _SCOPE * match.source.weight


def _restated(chosen: Operand, having: Sequence[Operand]) -> tuple[Operand, ...]:
    """Find the figure that another document, as much in scope, gives for the same row."""
    bests = {each.match.source.passage.document_id: each for each in reversed(having)}
    return tuple(
        each
        for each in bests.values()
        if each.match.source.weight >= chosen.match.source.weight
        and each.match.source != chosen.match.source
        and each.match.score >= chosen.match.score - _RESTATED
        and not _agree(each.cell, chosen.cell)
    )[:1]


def _words_of(series: Sequence[Series]) -> frozenset[str]:
    names = (name for each in series for name in (each.name, each.section, each.column))
    return _OPERATIONS.union(*map(terms_of, names))


def _agree(one: Cell, other: Cell) -> bool:
    first, second = (abs(each.value or 0) * 10**each.scale for each in (one, other))
    is_same = abs(one.value or 0) == abs(other.value or 0)  # one table may not state its scale
    return is_same or abs(first - second) <= 0.005 * max(first, second)


@dataclass(frozen=True)
class _Phrase:
    """Some words for a figure, and the items among them, each with its own words."""

    terms: frozenset[str]
    synonyms: Sequence[tuple[Item, frozenset[str]]]
    is_literal: bool = True

    @cached_property
    def _needed(self) -> frozenset[str]:
        named = frozenset[str]().union(*(own for _, own in self.synonyms))
        return (self.terms - FILLER) | (named - terms_of("total")) or self.terms

    def fit(self, series: Series, may_lack: frozenset[str] | None) -> float | None:
        """Score a series; None unless it and its table account for the words.

        A third of them may go unexplained, if they are among `may_lack`.
        """
        label, section, column = map(terms_of, (series.name, series.section, series.column))
        of_label, said, item = self._of_label(series, label, section)
        is_named_by_column = not of_label and column and column <= self.terms
        if not of_label and not (is_named_by_column and (series.is_total or label <= FILLER)):
            return None
        said |= self.terms & (label | section | column)
        for other, own in self.synonyms:  # as in "Europe's sales", under "Net revenue"
            said |= own if other.fit(series.section) or other.fit(series.column) else frozenset()
        if self.terms & _EXCLUDING - label:
            return None
        rest = self._needed - said
        in_caption = self._in_caption(series, rest)
        lacking = rest - in_caption
        is_vague = of_label <= _LEAST_OF_LABEL and not is_named_by_column
        is_excused = of_label >= 0.75 and 3 * len(lacking) <= len(self._needed)
        is_excused &= lacking <= (may_lack or frozenset()) and not any(map(str.isdigit, lacking))
        if (lacking and not is_excused) or (is_vague and (rest or may_lack is None)):
            return None
        score = 3 * of_label + 3 * (1 - (len(in_caption) / 2 + len(lacking)) / len(self._needed))
        score += 0.3 * len(self.terms & FILLER & (label | section | column))
        score -= min(len(column - self.terms - FILLER), 2) * 0.7
        is_percent = series.cells[0].unit == "%"
        score -= 1.0 if is_percent and item and "percent" not in self.terms else 0
        if item and series.statement == item.statement and not rest:
            return score + (1.5 if series.is_captioned else 0.8) + (0.3 if "total" in label else 0)
        return score - (0.3 if section - self.terms - FILLER and not series.is_total else 0)

    def _of_label(
        self, series: Series, label: frozenset[str], section: frozenset[str]
    ) -> tuple[float, frozenset[str], Item | None]:
        """Return how much of a label is asked for, the words that this explains, and any item."""
        name = series.section if series.is_total else series.name
        own = (section if series.is_total else label) - terms_of("total net") or label
        if series.is_total and not section:
            own = terms_of(series.name or "total")
        share = len(own & self.terms) / len(own) if own and self.is_literal else 0.0
        if series.is_total and "total" in self.terms:
            share = max(share, 0.75)
        best: tuple[float, frozenset[str], Item | None] = (share, frozenset(), None)
        for item, words in self.synonyms:
            fit = item.fit(name) or item.fit(f"{series.name} {series.section}")
            fit = fit or item.fit(f"{series.section} {series.name}")
            if fit and fit >= best[0]:
                best = fit, words, item
        return best

    def _in_caption(self, series: Series, rest: frozenset[str]) -> frozenset[str]:
        if not (rest and self.is_literal):  # a formula's rows must all be of the same part
            return frozenset()
        caption = terms_of(series.cells[0].caption)
        named = (
            own for item, own in self.synonyms if any(terms_of(x) <= caption for x in item.names)
        )
        return rest & caption.union(*named)
