"""What a record's fields do to its place: business rules, the boost of summaries, and ties."""

import operator
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import regex

from rag.core.config.business_rules import BusinessRule, parse_rule
from rag.core.config.profile import Profile
from rag.core.documents import Passage
from rag.core.records import CATALOGUE, SUMMARIES
from rag.retrieve.index.metadata import spelling, values_of
from rag.retrieve.query_context import QueryContext
from rag.retrieve.top_k import best_first
from rag.retrieve.trace import Boost
from rag.text.typed_values import date_in, field_name, price_in, truth_of

SUMMARY_BOOST = 1.4
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_OVERVIEW = regex.compile(
    r"\b(?:overview|summar(?:y|i[sz]e)|in general|everything|all about|tell me (?:more )?about"
    r"|(?:should|need to) (?:I )?know|what (?:are|do)\b.{0,30}\b(?:options|kinds|types|ways)"
    r"|überblick|übersicht|aperçu|resumen)\b|概述|概览",
    regex.IGNORECASE,
)


def boosts(
    view: QueryContext, scores: Mapping[int, float], profile: Profile
) -> dict[int, list[Boost]]:
    """Return what each rule adds to each passage that it applies to."""
    wants_overview = SUMMARIES in view.corpus.kinds and (
        profile.overview == "always"
        or (profile.overview == "auto" and _OVERVIEW.search(view.query))
    )
    if not (profile.rules or wants_overview):
        return {}
    rules, found = list(map(parse_rule, profile.rules)), {}
    for row, passage in zip(scores, view.passages(list(scores)), strict=True):
        values = values_of(passage.metadata_json)
        own = [
            Boost(rule.condition, rule.boost)
            for rule in rules
            if _passes(rule, values.get(field_name(rule.field), []))
        ]
        if wants_overview and passage.kind == SUMMARIES:
            own.append(
                Boost(f"a summary, times {SUMMARY_BOOST}", (SUMMARY_BOOST - 1) * scores[row])
            )
        if own:
            found[row] = own
    return found


def in_order(view: QueryContext, scores: Mapping[int, float]) -> list[int]:
    """Sort rows by score. A tie goes by kind, then to the newer, then to the more popular."""
    ordered = best_first(scores)
    rounded = np.round([scores[row] for row in ordered], 6)
    is_tie = np.concatenate([[False], rounded[1:] == rounded[:-1], [False]])
    tied = np.flatnonzero(is_tie[1:] | is_tie[:-1]).tolist()
    rows = [ordered[at] for at in tied]
    keys = zip(-rounded[tied], map(_precedence, view.passages(rows)), tied, rows, strict=True)
    for at, (*_, row) in zip(tied, sorted(keys), strict=True):
        ordered[at] = row
    return ordered


def _precedence(passage: Passage) -> tuple[int, int, float]:
    values = values_of(passage.metadata_json)
    day, popularity = date_in(values.get("date", [""])[0]), values.get("popularity", [0])[0]
    kind = (*CATALOGUE, passage.kind).index(passage.kind)
    return kind, -(day or date.min).toordinal(), -(_number(popularity) or 0)


def _passes(rule: BusinessRule, values: list[Any]) -> bool:
    """A record that lacks the field passes no rule on it."""
    if rule.test == "!=":
        return bool(values) and not _passes(rule._replace(test="="), values)
    return any(_holds(rule, value) for value in values)


def _holds(rule: BusinessRule, value: Any) -> bool:
    if rule.test == "has":
        return spelling(rule.value) in spelling(value)
    day, wanted_day = date_in(value), date_in(rule.value)
    if rule.test == "within":
        return day is not None and 0 <= (date.today() - day).days < float(rule.value)
    number, wanted = _number(value), _number(rule.value)
    if rule.test == "=":
        is_same_flag = truth_of(value) is not None and truth_of(value) == truth_of(rule.value)
        is_same_number = number is not None and number == wanted
        return is_same_flag or is_same_number or spelling(value) == spelling(rule.value)
    pair = (day, wanted_day) if wanted_day else (number, wanted)
    return None not in pair and bool(_ORDERS[rule.test](*pair))


def _number(value: Any) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    price = price_in(str(value))
    return price.amount if price else None
