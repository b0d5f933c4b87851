"""Picking the best of some scores. A tie always goes to the earlier one."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

import numpy as np

from rag.core.documents import Floats, Rows

_SAMPLED = 16  # one score in so many


def top_k(scores: np.ndarray, count: int) -> Rows:
    """Return the positions of the highest scores above 0, best first."""
    # Of many scores, the best of an even sample set a bar that few of the others clear.
    sample = scores[::_SAMPLED]
    bar = np.partition(sample, -count)[-count] if len(sample) > count else 0
    found = np.flatnonzero(scores >= bar if bar > 0 else scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.argsort(-scores[found], kind="stable")][:count]


def top_k_per_group(groups: np.ndarray, scores: np.ndarray) -> Rows:
    """Return the position of the highest score in each group, in the order of the groups."""
    order = np.lexsort((-scores, groups))
    is_first, ordered = np.ones(len(order), dtype=np.bool_), groups[order]
    is_first[1:] = ordered[1:] != ordered[:-1]
    return order[is_first]


def places_in_groups(groups: np.ndarray, scores: np.ndarray) -> Rows:
    """Return each score's place in its group: 0 for the highest, 1 for the next."""
    order = np.lexsort((-scores, groups))
    places = np.empty(len(order), dtype=np.intp)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places


def best_first(scores: Mapping[int, float]) -> list[int]:
    """Sort rows by score."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def position_in(ordered: Sequence[str] | np.ndarray, wanted: str) -> int | None:
    """Look up a string among others that are sorted."""
    at = bisect_left(ordered, wanted)
    return at if at < len(ordered) and ordered[at] == wanted else None


def spans(starts: Rows, ends: Rows) -> tuple[Rows, Rows]:
    """Return every position in some ranges, and for each the number of its range."""
    counts = ends - starts
    owners = np.arange(len(counts)).repeat(counts)
    return np.arange(len(owners)) + (ends - counts.cumsum()).repeat(counts), owners


def values_at(rows: Rows, values: Floats, wanted: Rows) -> Floats:
    """Look up some rows among others that are sorted and have values. The rest have 0."""
    if not len(rows):
        return np.zeros(len(wanted), dtype=np.float32)
    positions = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
    return np.where(rows[positions] == wanted, values[positions], np.float32(0))
