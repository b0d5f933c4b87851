"""A segment's mentions and edges, as arrays that are sorted for looking up."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rag.core.documents import Mask, Rows
from rag.retrieve.index.graph.entity_names import numbers_of
from rag.retrieve.index.numbering import Renumbering
from store.database import Cursor
from store.index import corpus
from store.index.segment_files import Arrays, SegmentData

_NO_OFFSET = 2**31 - 1


class Links(NamedTuple):
    """What `read_links` wrote, and what its rows and entities are in a corpus version.

    There is a mention for each entity in each passage. It has a `row`, an `offset`, an `about`,
    and a `side`, by which they are sorted: twice its entity, and 1 more unless it is about that.
    `by_row` sorts them by row instead, which gives `sorted_rows`.

    Each edge has an `edge_row` and an `edge_confidence`; they are sorted by `pair`. See
    `rank_neighbours` for the rest. The table `stated` has each stated edge once for each `entity`.
    """

    data: SegmentData
    rows: Renumbering
    entities: Renumbering


def read_links(
    cursor: Cursor,
    data: SegmentData,
    keys: np.ndarray,
    rows_of: Callable[[Rows], Rows],
    documents: Rows,
    only: Rows | None = None,
) -> None:
    """Add the links of every chunk, or of some. An entity is a position among the `keys`."""
    data.add_arrays(_index_mentions(corpus.mentions(cursor, only), keys, rows_of))
    edges = corpus.edges(cursor, only)
    sources, targets = (numbers_of(edges[end], keys) for end in ("source", "target"))
    rows = rows_of(edges["chunk_id"].to_numpy()).astype(np.int32)
    confidence = edges["confidence"].to_numpy()
    data.add_table("stated", _stated(edges, rows, sources, targets).to_reader())
    del edges
    pa.default_memory_pool().release_unused()
    known = np.flatnonzero((sources >= 0) & (targets >= 0))
    pairs = pair_of(np.minimum(sources, targets)[known], np.maximum(sources, targets)[known])
    known = known[order := pairs.argsort()]
    pairs, confidence = pairs[order], confidence[known]
    data.add_arrays({"pair": pairs, "edge_row": rows[known], "edge_confidence": confidence})
    if only is None:
        data.add_arrays(rank_neighbours(pairs, confidence))
        data.add_arrays({"places": _places(data.arrays, documents, len(keys))})


def pair_of(one: np.ndarray, other: np.ndarray | int) -> Rows:
    """Pack pairs of entities into a number each, which sorts as they do."""
    return np.asarray(one.astype(np.intp) << 32 | other)


def ends_of(pairs: Rows) -> tuple[Rows, Rows]:
    """Undo `pair_of`."""
    return pairs >> 32, pairs & 2**32 - 1


def rank_neighbours(pairs: Rows, confidence: np.ndarray) -> Arrays:
    """Sum up edges, sorted by pair, as each `entity`'s `next` ones in the order of `best_first`."""
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
    one, other = (end.astype(np.int32) for end in ends_of(pairs[firsts]))
    found = {
        "entity": np.concatenate([one, other]),
        "next": np.concatenate([other, one]),
        "confidence": np.tile(np.maximum.reduceat(confidence, firsts), 2),
        "times": np.tile(np.diff(firsts, append=len(pairs)).astype(np.int32), 2),
    }
    order = best_first(found)
    return {name: found.pop(name)[order] for name in list(found)}


def best_first(found: Arrays) -> Rows:
    """Order neighbours by entity; then the surest first, and of those the most often linked."""
    return np.lexsort((found["next"], -found["times"], -found["confidence"], found["entity"]))


def opens_group(entities: np.ndarray, documents: Rows) -> Mask:
    """Mark the first of each document's mentions of an entity."""
    opens = np.ones(len(entities), np.bool_)
    opens[1:] = (entities[1:] != entities[:-1]) | (documents[1:] != documents[:-1])
    return opens


def _index_mentions(found: pa.Table, keys: np.ndarray, rows_of: Callable[[Rows], Rows]) -> Arrays:
    entities, rows = numbers_of(found["node"], keys), rows_of(found["chunk_id"].to_numpy())
    about, offsets = found["about"].to_numpy(), found["start"].fill_null(_NO_OFFSET).to_numpy()
    del found
    known = np.flatnonzero((entities >= 0) & (rows >= 0))
    cells = pair_of(rows[known], entities[known])
    known = known[order := cells.argsort()]
    firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    about = np.maximum.reduceat(about[known], firsts)
    offsets = np.minimum.reduceat(offsets[known], firsts)
    rows, sides = rows[known[firsts]].astype(np.int32), 2 * entities[known[firsts]] + (about <= 0)
    order = pair_of(sides, rows).argsort()
    by_row = np.empty(len(order), np.int32)
    by_row[order] = np.arange(len(order))
    return {
        "side": sides[order],
        "row": rows[order],
        "about": about[order],
        "offset": np.where(offsets == _NO_OFFSET, -1, offsets)[order],
        "by_row": by_row,
        "sorted_rows": rows,
    }


def _places(mentions: Arrays, documents: Rows, count: int) -> np.ndarray:
    """Count for each entity the documents that are about it, and its other mentions."""
    sides = mentions["side"]
    counts = opens_group(sides, documents[mentions["row"]]) | (sides % 2 == 1)
    return np.bincount(sides[counts], minlength=2 * count).astype(np.int32).reshape(-1, 2)


def _stated(edges: pa.Table, rows: np.ndarray, *ends: np.ndarray) -> pa.Table:
    is_stated = pc.is_valid(edges["label"]).to_numpy()
    stated = edges.drop_columns("chunk_id").filter(pa.array(is_stated, pa.bool_()))
    stated = stated.append_column("row", pa.array(rows[is_stated]))
    both = [stated.append_column("entity", pa.array(end[is_stated])) for end in ends]
    return pa.concat_tables(both).sort_by("entity").combine_chunks()
