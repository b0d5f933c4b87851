"""The edges that a record's field, an LLM or a person states, looked up by entity."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from rag.core.graph import StatedEdge
from rag.retrieve.index.graph.links import Links

_MOST_EDGES = 20  # that a chain may take from one entity: a brand has one to each of its products


class StatedEdges:
    """Each entity's stated edges, worked out when first asked for.

    `number` gives the number of a key, if some passage mentions it.
    """

    def __init__(
        self, segments: Sequence[Links], keys: np.ndarray, number: Callable[[str], int | None]
    ) -> None:
        tables = ((each, each.data.tables["stated"]) for each in segments)
        self._segments = [(x, table, table["entity"].to_numpy()) for x, table in tables if table]
        self._keys, self._number = keys, number
        self._known: dict[int, list[tuple[int, StatedEdge]]] = {}
        are_of_fields = (pc.all(table["is_of_field"]).as_py() for _, table, _ in self._segments)
        self.has_other_than_fields = not all(are_of_fields)

    def of(self, entity: int) -> list[tuple[int, StatedEdge]]:
        """Return an entity's edges, each with its other end. Of too many, its own go first."""
        if entity not in self._known:
            key, found = self._keys[entity], []
            for edge in self._read(entity):
                other = self._number(edge.target if edge.source == key else edge.source)
                found += [] if other is None else [(other, edge)]
            if len(found) > _MOST_EDGES:
                found.sort(key=lambda pair: (pair[1].source != key, -pair[1].confidence))
            self._known[entity] = found[:_MOST_EDGES]
        return self._known[entity]

    def _read(self, entity: int) -> list[StatedEdge]:
        """Return the edges at an entity, sorted, and as one where several chunks state it."""
        alike = defaultdict[tuple[str, str, str], list[dict[str, Any]]](list)
        for links, table, entities in self._segments:
            if (own := links.entities.own(np.array([entity]))[0]) >= 0:
                first, last = entities.searchsorted(own), entities.searchsorted(own, "right")
                for each in table[first:last].to_pylist() if first < last else ():
                    if each["row"] < 0 or links.rows.numbers[each["row"]] >= 0:
                        alike[each["source"], each["target"], each["label"]].append(each)
        return [
            StatedEdge(
                *what, max(x["confidence"] for x in all_), all(x["is_of_field"] for x in all_)
            )
            for what, all_ in sorted(alike.items())
        ]
