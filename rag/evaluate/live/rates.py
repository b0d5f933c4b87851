"""Rates among visitors, with intervals, and whether two of them really differ."""

from dataclasses import dataclass
from math import log, sqrt
from typing import Self

_ALPHA, _Z = 0.05, 1.959964
_LIKELY_DIFFERENCE = 0.03  # the size of difference at which the sequential interval is tightest


@dataclass(frozen=True)
class Rate:
    """`count` of some `visitors`, with Wilson's 95% interval."""

    count: int
    visitors: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, count: int, visitors: int) -> Self:
        """Work one out."""
        if not visitors:
            return cls(0, 0, 0.0, 0.0, 1.0)
        middle = (count + _Z**2 / 2) / (visitors + _Z**2)
        half = _Z * sqrt(count * (visitors - count) / visitors + _Z**2 / 4) / (visitors + _Z**2)
        return cls(count, visitors, count / visitors, max(middle - half, 0), min(middle + half, 1))


@dataclass(frozen=True)
class Difference:
    """B's rate less A's. It `is_real` if its 95% interval leaves out zero.

    The interval is that of the mixture sequential probability ratio test (mSPRT), so it holds
    however often it is looked at. An ordinary one, checked daily, soon shows a chance difference.
    """

    a: Rate
    b: Rate
    difference: float
    low: float
    high: float
    is_real: bool

    @classmethod
    def between(cls, a: Rate, b: Rate) -> Self:
        """Compare two rates."""
        # One more success and one more failure keep a small sample from seeming certain.
        shares = [((x.count + 1) / (x.visitors + 2), x.visitors + 2) for x in (a, b)]
        pooled = sum(p * n for p, n in shares) / sum(n for _, n in shares)
        # A small side that has been unlucky underrates its own variance.
        variance = sum(max(p * (1 - p), pooled * (1 - pooled)) / n for p, n in shares)
        prior = _LIKELY_DIFFERENCE**2
        evidence = log((variance + prior) / variance) - 2 * log(_ALPHA)
        half, difference = sqrt(variance * (variance + prior) / prior * evidence), b.rate - a.rate
        low, high = max(difference - half, -1), min(difference + half, 1)
        return cls(a, b, difference, low, high, low > 0 or high < 0)
