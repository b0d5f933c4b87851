"""Business rules: what a record's fields add to its score, written as "rating > 4.5 +0.05"."""

import re
from functools import lru_cache
from typing import NamedTuple

TESTS = ("=", "!=", ">", ">=", "<", "<=", "has", "within")
SHOP_RULES = (
    "in_stock = true +0.1",
    "featured = true +0.05",
    "rating > 4.5 +0.05",
    "date within 30 +0.03",
    "in_stock = false -0.2",
    "discontinued = true -0.3",
    "rating < 3 -0.1",
)

_RULE = re.compile(
    r"(?P<field>[^=!<>]+?)(?P<test> ?(?:[!<>]=|[=<>]) ?| (?:has|within) )(?P<value>\S.*?)"
    r" (?P<boost>[+-](?:\d+\.?\d*|\.\d+))"
)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class BusinessRule(NamedTuple):
    """A test of a field, and what passing it adds. `within` counts days back from today."""

    field: str
    test: str
    value: str
    boost: float

    def __str__(self) -> str:
        return f"{self.condition} {self.boost:+.6f}".rstrip("0").rstrip(".")

    @property
    def condition(self) -> str:
        """The rule without its boost."""
        return f"{self.field} {self.test} {self.value}"


@lru_cache(maxsize=1024)
def parse_rule(text: str) -> BusinessRule:
    """Read a rule, or raise a ValueError that says how to write one."""
    if not (match := _RULE.fullmatch(" ".join(text.split()))):
        raise ValueError(
            f'"{text}" should be a field, a test ({" ".join(TESTS)}), a value and a signed boost, '
            'as in "rating > 4.5 +0.05"'
        )
    rule = BusinessRule(
        match["field"], match["test"].strip(), match["value"], float(match["boost"])
    )
    is_ordered = _NUMBER.fullmatch(rule.value) or (
        rule.test != "within" and _DATE.fullmatch(rule.value)
    )
    if rule.test not in ("=", "!=", "has") and not is_ordered:
        raise ValueError(f'"{text}" needs a number after {rule.test}')
    if abs(rule.boost) > 1:
        raise ValueError(f'"{text}" needs a boost from -1 to +1')
    return rule
