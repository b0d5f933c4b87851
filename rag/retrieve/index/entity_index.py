"""An in-memory copy of who is mentioned where, for the graph lane and for chains."""

from collections.abc import Sequence

import numpy as np

from rag.core.documents import Mask, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.index.entity_names import EntityNames
from rag.retrieve.top_k import spans
from store.index.cache import Arrays

PER_SIBLING = 0.5  # what each further passage of a group keeps, so that one cannot fill the results
_MOST_EDGES = 20  # that a chain may take from one entity
_SMALLEST_CORPUS = 20  # a few passages cannot show that a name is common


def index_mentions(mentions: Arrays, rows: Rows, documents: Rows, count: int) -> Arrays:
    """Sort the mentions of `count` entities: by entity, those that are about it first, by row."""
    size = len(documents)
    sides = 2 * mentions["entity"].astype(np.intp) + np.where(mentions["about"] > 0, 0, 1)
    order = np.argsort(sides * size + rows)
    entity, about, rows = mentions["entity"][order], mentions["about"][order], rows[order]
    follows = (np.diff(entity, prepend=-1) == 0) & (np.diff(documents[rows], prepend=-1) == 0)
    opens = ~(follows & (about > 0))
    group, firsts = opens.cumsum() - 1, opens.nonzero()[0]
    surest = np.maximum.reduceat(about, firsts)
    rivals = np.bincount(entity[firsts], surest**2, count)
    return {
        "entity": entity,
        "row": rows,
        "about": about,
        "offset": mentions["start"][order],
        "group": group,
        "claim": surest[group] / np.sqrt(np.maximum(1, rivals))[entity],
        "places": np.bincount(entity[firsts], minlength=count),
        "side_starts": _starts(sides, 2 * count),
        "row_starts": _starts(rows, size),
        "row_order": np.argsort(rows * len(rows) + np.arange(len(rows))),
    }


def _starts(numbers: Rows, count: int) -> Rows:
    """Return where each number's run would start if they were sorted, and where the last ends."""
    return np.concatenate([[0], np.bincount(numbers, minlength=count).cumsum()])


class EntityIndex:
    """Entities by number, and their mentions: one for each entity in each passage.

    For each mention, `entity` and `row` say what and where, `offset` where in the passage it is
    first named, and `about` how surely the passage is about it. The passages of one document that
    are about an entity form one `group`; any other mention is a group of its own. A group's `claim`
    is its surest `about`, shared out among rival groups. An entity has `places` groups, and a
    `specificity` from 1 (rare) to 0 (everywhere).
    """

    def __init__(
        self,
        names: EntityNames,
        edges: Sequence[StatedEdge],
        apart: Sequence[tuple[str, str]],
        arrays: Arrays,
    ) -> None:
        self.names = names
        self.entity, self.row, self.offset = arrays["entity"], arrays["row"], arrays["offset"]
        self.about, self.claim = arrays["about"], arrays["claim"]
        self.group, self.places = arrays["group"], arrays["places"]
        self._sides = arrays["side_starts"]
        self._by_row, self._row_order = arrays["row_starts"], arrays["row_order"]
        scale = max(len(self._by_row) - 1, _SMALLEST_CORPUS)
        rarity = np.log((scale + 1) / np.maximum(1, self.places))
        self.specificity = np.minimum(1, rarity / np.log(scale / 2))

        self.edges: dict[int, list[tuple[int, StatedEdge]]] = {}
        for edge in edges:
            source, target = self.number(edge.source), self.number(edge.target)
            if source is not None and target is not None:
                self.edges.setdefault(source, []).append((target, edge))
                self.edges.setdefault(target, []).append((source, edge))

        for entity, its in self.edges.items():  # a brand has an edge to each of its products
            if len(its) > _MOST_EDGES:
                its.sort(
                    key=lambda pair: (pair[1].source != names.keys[entity], -pair[1].confidence)
                )
                del its[_MOST_EDGES:]

        self.apart: dict[int, set[int]] = {}  # entities that a person said are not linked
        for pair in apart:
            one, other = (self.number(names.matcher(pair).node(key)) for key in pair)
            if one is not None and other is not None:
                self.apart.setdefault(one, set()).add(other)
                self.apart.setdefault(other, set()).add(one)

    def number(self, key: str) -> int | None:
        """Return the number of an entity that some passage mentions."""
        number = self.names.number(key)
        return number if number is not None and self.places[number] else None

    def of_entities(self, entities: Rows, *, only_about: Mask | bool = False) -> tuple[Rows, Rows]:
        """Return some entities' mentions, and for each the position of its entity among them."""
        ends = 2 * entities + np.where(only_about, 1, 2)
        return spans(self._sides[2 * entities], self._sides[ends])

    def in_passages(self, rows: Rows) -> tuple[Rows, Rows]:
        """Return some passages' mentions, and for each the position of its passage among them."""
        positions, owners = spans(self._by_row[rows], self._by_row[rows + 1])
        return self._row_order[positions], owners
