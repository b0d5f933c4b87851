"""Who is mentioned where, for the graph lane and for chains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import Mask, Rows
from rag.core.graph import StatedEdge
from rag.retrieve.index.graph.entity_names import EntityNames
from rag.retrieve.index.graph.links import Links, opens_group, pair_of
from rag.retrieve.index.graph.stated_edges import StatedEdges
from rag.retrieve.top_k import spans

PER_SIBLING = 0.5  # what each further passage of a group keeps, so that one cannot fill the results
_SMALLEST_CORPUS = 20  # a few passages cannot show that a name is common


class Mentions(NamedTuple):
    """Entities in passages: where each is first named, and how surely the passage is about it.

    `offset` is -1 where only a title or heading names it. `owner` is the position, among those
    asked for, of its entity or its passage.
    """

    entity: Rows
    row: Rows
    offset: np.ndarray
    about: np.ndarray
    owner: Rows

    def take(self, which: Rows | Mask) -> "Mentions":
        """Return some of them."""
        return Mentions(*[column[which] for column in self])

    def followed_by(self, others: "Mentions") -> "Mentions":
        """Return these and then some others."""
        return Mentions(*map(np.concatenate, zip(self, others, strict=True)))


class EntityIndex:
    """Entities by number, and their mentions.

    The passages of one document that are about an entity form one group; any other mention is a
    group of its own. An entity has `places` groups.
    """

    def __init__(
        self,
        names: EntityNames,
        base: Links,
        new: Links,
        documents: Rows,
        apart: Sequence[tuple[str, str]],
    ) -> None:
        self.names, self._documents = names, documents
        self._segments = [base, new] if len(new.data.arrays["row"]) else [base]
        self.places = self._count_places(base, new)
        self._stated = StatedEdges((base, new), names.keys, self.number)
        self.has_edges_to_walk = self._stated.has_other_than_fields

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

    def edges(self, entity: int) -> list[tuple[int, StatedEdge]]:
        """Return an entity's best stated edges, each with the entity at its other end."""
        return self._stated.of(entity)

    def specificity(self, entities: Rows) -> np.ndarray:
        """Rate some entities from 1 (rare) to 0 (everywhere)."""
        scale = max(len(self._documents), _SMALLEST_CORPUS)
        rarity = np.log((scale + 1) / np.maximum(1, self.places[entities]))
        return np.asarray(np.minimum(1, rarity / np.log(scale / 2)))

    def of_entities(self, entities: Rows, *, only_about: Mask | bool = False) -> Mentions:
        """Return some entities' mentions: by entity, those that are about it first, by row."""
        found, *more = (_of_entities(each, entities, only_about) for each in self._segments)
        if more and len(more[0].row):
            found = found.followed_by(*more)
            order = pair_of(2 * found.owner + (found.about <= 0), found.row)
            return found.take(order.argsort(kind="stable"))
        return found

    def in_passages(self, rows: Rows) -> Mentions:
        """Return some passages' mentions: by passage, and then by entity."""
        found, *more = (_in_passages(each, rows) for each in self._segments)
        if more and len(more[0].row):
            found = found.followed_by(*more)
            return found.take(found.owner.argsort(kind="stable"))
        return found

    def groups(self, mentions: Mentions) -> Rows:
        """Number mentions' groups. The groups of two entities may have the same number."""
        return np.where(mentions.about > 0, self._documents[mentions.row], ~mentions.row)

    def claims(self, mentions: Mentions) -> np.ndarray:
        """Give what `of_entities` found its group's surest `about`, shared among rival groups."""
        claims, is_about = np.zeros(len(mentions.row)), np.flatnonzero(mentions.about > 0)
        owners = mentions.owner[is_about]
        opens = opens_group(owners, self._documents[mentions.row[is_about]])
        firsts = np.flatnonzero(opens)
        surest = np.maximum.reduceat(mentions.about[is_about], firsts)
        rivals = np.bincount(owners[firsts], surest**2)
        claims[is_about] = surest[opens.cumsum() - 1] / np.sqrt(np.maximum(1, rivals))[owners]
        return claims

    def _count_places(self, base: Links, new: Links) -> np.ndarray:
        old, added = base.data.arrays, new.data.arrays["side"]
        counts = np.zeros((2, len(self.names.keys) + 1), np.int32)  # the last for what is gone
        for own, its in zip(counts, old["places"].T, strict=True):
            own[base.entities.numbers[:-1]] = its
        lost = old["side"][_positions_in(base, base.rows.gone)[0]]
        sides = np.concatenate([lost, added])
        entities = np.concatenate([base.entities.in_whole(lost // 2), added // 2])
        steps, is_about = np.repeat([-1, 1], [len(lost), len(added)]), sides % 2 == 0
        np.add.at(counts[1], entities[~is_about], steps[~is_about])
        subjects = np.unique(entities[is_about])
        about = self.of_entities(subjects, only_about=True)
        opens = opens_group(about.owner, self._documents[about.row])
        counts[0, subjects] = np.bincount(about.owner[opens], minlength=len(subjects))
        return np.asarray(counts[0] + counts[1])


def _of_entities(links: Links, entities: Rows, only_about: Mask | bool) -> Mentions:
    sides, first = links.data.arrays["side"], 2 * links.entities.own(entities)
    last = first + np.where(only_about, np.int32(1), np.int32(2))
    at, owners = spans(sides.searchsorted(first), sides.searchsorted(last))
    rows = links.rows.in_whole(links.data.arrays["row"][at])
    return _still_there(links, at, entities[owners], rows, owners)


def _in_passages(links: Links, rows: Rows) -> Mentions:
    at, owners = _positions_in(links, links.rows.own(rows))
    entities = links.entities.in_whole(links.data.arrays["side"][at] // 2)
    return _still_there(links, at, entities, rows[owners], owners)


def _positions_in(links: Links, own_rows: Rows) -> tuple[Rows, Rows]:
    rows, wanted = links.data.arrays["sorted_rows"], own_rows.astype(np.int32)
    at, owners = spans(rows.searchsorted(wanted), rows.searchsorted(wanted, "right"))
    return links.data.arrays["by_row"][at], owners


def _still_there(links: Links, at: Rows, entities: Rows, rows: Rows, owners: Rows) -> Mentions:
    arrays = links.data.arrays
    found = Mentions(entities, rows, arrays["offset"][at], arrays["about"][at], owners)
    has_gaps = len(links.rows.gone) or len(links.entities.gone)
    return found.take((entities >= 0) & (rows >= 0)) if has_gaps else found
