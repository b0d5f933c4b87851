"""Choosing among one company's reports, or one document's editions, by the periods asked for."""

from collections.abc import Collection, Mapping, Sequence

from rag.cards import document_types as types
from rag.core.cards import Card
from rag.text.periods import Period

_YEARS_BACK = 2  # that a report's statements cover
_YEARS_SUMMARISED = 4  # that an annual report may give a summary of
_SAME_DAY = 1.5
_SAME_YEAR = 0.6
_LATER = 0.5
_OTHER = 0.2


def weigh_by_period(
    cards: Mapping[int, Card],
    asked: Sequence[Period],
    days: Collection[str] = (),
    *,
    is_forecast: bool = False,
) -> list[dict[int, float]]:
    """Weigh documents by how they fit. Years that no one report covers get a side each.

    With no year asked for, the latest fits best. No sides means that none covers the years.
    A document of one of the `days` fits best. A forecast may be in the report of the year before.
    """
    years = sorted({each.year for each in asked if each.year}, reverse=True)
    own = {card.year for card in cards.values() if card.period.value and card.year}
    if not own:
        return [dict.fromkeys(cards, 1.0)]
    quarter = next((each.quarter for each in asked if each.quarter), None)
    if not years:
        if quarter:
            return [_scaled({at: _fit(c, c.year or 0, quarter) for at, c in cards.items()})]
        age = {at: max(own) - (card.year or max(own)) for at, card in cards.items()}
        return [{at: 1.0 if not age[at] else 0.8 for at in cards}]
    is_report = any(card.type.value in types.PERIODIC for card in cards.values())
    anchors: list[int] = []
    for year in [year for year in years if year in own] or years:
        reach = _YEARS_SUMMARISED if is_report else 0
        anchor = min((each for each in own if 0 <= each - year <= reach), default=None)
        is_covered = is_report and any(each - year <= _YEARS_BACK for each in anchors)
        if anchor and anchor not in anchors and not is_covered:
            anchors.append(anchor)
    sides: list[dict[int, float]] = []
    for anchor in anchors:
        fits = {at: _fit(card, anchor, quarter) for at, card in cards.items()}
        if is_forecast:
            earlier = (at for at, card in cards.items() if card.year == anchor - 1)
            fits |= {at: _SAME_YEAR for at in earlier if cards[at].quarter in (None, 4)}
        fits |= {at: _SAME_DAY for at, card in cards.items() if card.date.value in days}
        kept = {at: fit for at, fit in fits.items() if cards[at].year not in {*anchors} - {anchor}}
        sides.append(_scaled({at: x for at, x in kept.items() if not any(at in s for s in sides)}))
    return sides


def covers(cards: Sequence[Card], asked: Sequence[Period]) -> bool:
    """Tell whether some reports' statements reach any year that is asked for, if any is."""
    years = {each.year for each in asked if each.year}
    own = {card.year for card in cards if card.period.value and card.year}
    return not (years and own) or any(0 <= a - b <= _YEARS_BACK for a in own for b in years)


def covered_periods(cards: Sequence[Card]) -> str:
    """List the years of some reports in words."""
    *others, last = map(
        str, sorted({card.year for card in cards if card.period.value and card.year})
    )
    return f"{', '.join(others)} and {last}" if others else last


def _fit(card: Card, year: int, quarter: int | None) -> float:
    if not card.period.value or card.year is None:
        return _OTHER
    if card.year != year:
        return _LATER if 0 < card.year - year <= _YEARS_BACK else _OTHER
    if card.type.value == types.CURRENT_REPORT:
        return 0.8
    if quarter:
        return 1.0 if card.quarter == quarter else _SAME_YEAR
    return {None: 1.0, 4: 0.9}.get(card.quarter, _SAME_YEAR)


def _scaled(weights: Mapping[int, float]) -> dict[int, float]:
    best = max(weights.values())
    return {at: round(weight / best, 2) for at, weight in weights.items()}
