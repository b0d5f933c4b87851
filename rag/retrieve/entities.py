"""An in-memory copy of who is mentioned where, for the graph lane and for chains."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rag.core.documents import Mask, Rows
from rag.core.graph import Name, StatedEdge
from rag.graph.matching import Matcher
from rag.retrieve.selecting import best_of_each

PER_SIBLING = 0.5  # what each further passage of a group keeps, so that one cannot fill the results
_MOST_EDGES = 20  # that a chain may take from one entity
_SMALLEST_CORPUS = 20  # a few passages cannot show that a name is common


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
        names: Sequence[Name],
        edges: Sequence[StatedEdge],
        apart: Sequence[tuple[str, str]],
        mentions: pa.Table,
        rows: Rows,
        documents: Rows,
    ) -> None:
        self.matcher = Matcher(names)
        encoded = mentions["node"].combine_chunks().dictionary_encode()
        self.keys: list[str] = encoded.dictionary.to_pylist()
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self.names = [self.matcher.names[key] for key in self.keys]
        self.is_phrase = np.array([name.is_phrase for name in self.names], dtype=np.bool_)
        # The store sorts mentions by entity, so each entity's are one slice.
        self.entity: Rows = encoded.indices.to_numpy().astype(np.intp)
        self.row = rows
        self.about = mentions["about"].to_numpy()
        self.offset = mentions["start"].to_numpy()
        self._by_entity = np.searchsorted(self.entity, np.arange(len(self.keys) + 1))
        self._row_order = np.argsort(rows, kind="stable")
        self._by_row = np.searchsorted(rows[self._row_order], np.arange(len(documents) + 1))

        self.group = _groups(self.entity, self.about > 0, documents[rows])
        self.places, self.claim = self._count()
        scale = max(len(documents), _SMALLEST_CORPUS)
        self.specificity = np.minimum(1, np.log((scale + 1) / self.places) / np.log(scale / 2))

        self.edges: dict[int, list[tuple[int, StatedEdge]]] = {}
        for edge in edges:
            if edge.source in self.numbers and edge.target in self.numbers:
                source, target = self.numbers[edge.source], self.numbers[edge.target]
                self.edges.setdefault(source, []).append((target, edge))
                self.edges.setdefault(target, []).append((source, edge))

        for entity, its in self.edges.items():  # a brand has an edge to each of its products
            if len(its) > _MOST_EDGES:
                its.sort(
                    key=lambda pair: (pair[1].source != self.keys[entity], -pair[1].confidence)
                )
                del its[_MOST_EDGES:]

        self.apart: dict[int, set[int]] = {}  # entities that a person said are not linked
        for pair in apart:
            one, other = (self.numbers.get(self.matcher.node(key), -1) for key in pair)
            self.apart.setdefault(one, set()).add(other)
            self.apart.setdefault(other, set()).add(one)

    def of_entities(self, entities: Rows) -> tuple[Rows, Rows]:
        """Return some entities' mentions, and for each the position of its entity among them."""
        firsts = self._by_entity[entities]
        counts = self._by_entity[entities + 1] - firsts
        owners = np.repeat(np.arange(len(entities)), counts)
        return np.arange(len(owners)) + (firsts - counts.cumsum() + counts)[owners], owners

    def of_entity(self, entity: int) -> Rows:
        """Return an entity's mentions."""
        return np.arange(*self._by_entity[entity : entity + 2])

    def in_passage(self, row: int) -> Rows:
        """Return a passage's mentions."""
        return self._row_order[self._by_row[row] : self._by_row[row + 1]]

    def _count(self) -> tuple[np.ndarray, np.ndarray]:
        """Return how many groups each entity has, and each mention's claim."""
        surest = best_of_each(self.group, self.about)
        entities, count = self.entity[surest], len(self.keys)
        rivals = np.bincount(entities, self.about[surest] ** 2, minlength=count)
        claims = self.about[surest][self.group] / np.sqrt(np.maximum(1, rivals))[self.entity]
        return np.bincount(entities, minlength=count), claims


def _groups(entities: Rows, is_about: Mask, documents: Rows) -> Rows:
    pairs = entities * (documents.max(initial=0) + 1) + documents
    return np.unique(np.where(is_about, pairs, -1 - np.arange(len(pairs))), return_inverse=True)[1]
