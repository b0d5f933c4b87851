"""Picking the best of some scores. A tie always goes to the earlier one."""

import numpy as np

from rag.core.documents import Rows


def best(scores: np.ndarray, count: int) -> Rows:
    """Return the positions of the highest scores above 0, best first."""
    found = np.flatnonzero(scores > 0)
    if len(found) > count:
        found = found[scores[found] >= np.partition(scores[found], -count)[-count]]
    return found[np.argsort(-scores[found], kind="stable")][:count]


def best_of_each(groups: np.ndarray, scores: np.ndarray) -> Rows:
    """Return the position of the highest score in each group, in the order of the groups."""
    order = np.lexsort((-scores, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


def places_in_groups(groups: np.ndarray, scores: np.ndarray) -> Rows:
    """Return each score's place in its group: 0 for the highest, 1 for the next."""
    order = np.lexsort((-scores, groups))
    places = np.empty(len(order), dtype=np.intp)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places
