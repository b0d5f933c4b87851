"""Business rules: boosts by a record's fields, such as its stock, and the boost of summaries."""

import operator
from collections.abc import Iterable, Iterator
from datetime import date
from typing import Any

import numpy as np
import regex

from rag.core.config.business_rules import BusinessRule, parse_rule
from rag.core.config.profile import Profile
from rag.core.records import SUMMARIES
from rag.retrieve.index.metadata import number_in, spelling, values_of
from rag.retrieve.ranking import Ranking
from rag.retrieve.stages.base import Stage
from rag.retrieve.trace import Boost, Candidate
from rag.text.typed_values import date_in, field_name, truth_of

SUMMARY_BOOST = 1.4
_ORDERS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_OVERVIEW = regex.compile(
    r"\b(?:overview|summar(?:y|i[sz]e)|in general|everything|all about|tell me (?:more )?about"
    r"|(?:should|need to) (?:I )?know|what (?:are|do)\b.{0,30}\b(?:options|kinds|types|ways)"
    r"|überblick|übersicht|aperçu|resumen)\b|概述|概览",
    regex.IGNORECASE,
)


class BusinessRules(Stage):
    """Adds to each candidate the boost of every rule that it passes."""

    name = "rules"
    label = "Rules"
    colour = "#e879a6"

    def run(self, ranking: Ranking) -> None:
        """Apply the profile's rules, and boost summaries if the question asks for an overview."""
        context, profile = ranking.context, ranking.profile
        wants_overview = SUMMARIES in context.corpus.kinds and (
            profile.overview == "always"
            or (profile.overview == "auto" and _OVERVIEW.search(context.query))
        )
        if not (profile.rules or wants_overview):
            return
        rules, found = list(map(parse_rule, profile.rules)), {}
        for row, passage in ranking.candidates().items():
            values = values_of(passage.metadata_json)
            boosts = [
                Boost(rule.condition, rule.boost)
                for rule in rules
                if _passes(rule, values.get(field_name(rule.field), []))
            ]
            if wants_overview and passage.kind == SUMMARIES:
                amount = (SUMMARY_BOOST - 1) * ranking.scores[row]
                boosts.append(Boost(f"a summary, times {SUMMARY_BOOST}", amount))
            if boosts:
                found[row] = tuple(boosts)
        for row, its in found.items():
            ranking.add(self, row, sum(each.amount for each in its))
        ranking.findings[self.name] = found

    def trace_columns(self, ranking: Ranking, rows: list[int]) -> dict[str, Iterable[Any]]:
        """Give the rules that each passed, and hold a boosted score between 0 and 1."""
        if not (found := ranking.findings.get(self.name)):
            return {}
        scores = np.array([ranking.scores[row] for row in rows])
        unboosted = scores - ranking.added_by(self.name, rows)
        scores = np.where([row in found for row in rows], scores.clip(0, 1), scores)
        return {
            "rules": [found.get(row, ()) for row in rows],
            "score": scores.tolist(),
            "boost": (scores - unboosted).tolist(),
        }

    def explain(self, candidate: Candidate) -> Iterator[tuple[str, str]]:
        """List the rules that it passed."""
        if candidate.rules:
            passed = "; ".join(f"{each.rule}: {each.amount:+.2f}" for each in candidate.rules)
            if (
                abs(
                    sum(each.amount for each in candidate.rules)
                    - candidate.score_parts.get(self.name, 0)
                )
                > 1e-6
            ):
                passed += f". The score stops at {candidate.score:g}."
            yield self.label, passed

    def remedies(self, profile: Profile) -> dict[str, list[Any]]:
        """Try no rules."""
        return {"rules": [()]}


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
    number, wanted = number_in(value), number_in(rule.value)
    if rule.test == "=":
        is_same_flag = truth_of(value) is not None and truth_of(value) == truth_of(rule.value)
        is_same_number = number is not None and number == wanted
        return is_same_flag or is_same_number or spelling(value) == spelling(rule.value)
    pair = (day, wanted_day) if wanted_day else (number, wanted)
    return None not in pair and bool(_ORDERS[rule.test](*pair))
