"""Reads and writes that bring the derived graph up to date with the chunks."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from rag.core.graph import (
    LOCAL,
    STATED,
    ExtractionResult,
    Mention,
    Name,
    NameEvidence,
    NameSpan,
    StatedEdge,
    TextEdge,
    WordCase,
)
from store.database import Cursor, insert, scalar, staged
from store.graph import extractions
from store.index import changes

_FIRST_WORD = "split_part(key, ' ', 1)"
_LAST_WORD = "split_part(key, ' ', -1)"
_TOTALS = """SELECT word, sum(capitalised) AS capitalised, sum(lower) AS lower FROM word_cases
             GROUP BY word HAVING sum(capitalised + lower) > 0"""


class AffectedNames(NamedTuple):
    """The candidates that start with a word, and are in `least` to `most` chunks."""

    word: str
    least: int
    most: int


class UnlinkedChunk(NamedTuple):
    """A chunk whose mentions and edges are to be derived."""

    id: int
    text: str
    document: str
    title: str
    headings: list[str]
    spans: list[NameSpan]
    findings: list[ExtractionResult]


def is_stale(cursor: Cursor) -> bool:
    """Tell whether chunks came or went since the graph was last derived."""
    queues = ("stale_keys", "word_changes", "unlinked_chunks")
    return bool(scalar(cursor, "SELECT " + " OR ".join(f"EXISTS (FROM {q})" for q in queues)))


def update_totals(cursor: Cursor) -> list[tuple[str, WordCase, WordCase]]:
    """Update the words' case counts. Return each changed word with its old and new counts.

    If there are no names yet, as at first or after a repair, everything is counted from scratch.
    """
    if not scalar(cursor, "SELECT EXISTS (FROM names)"):
        cursor.execute(
            f"DELETE FROM word_changes; DELETE FROM word_totals; INSERT INTO word_totals {_TOTALS};"
            "INSERT INTO stale_keys SELECT DISTINCT key FROM name_spans"
        )
        return []
    rows = cursor.execute(
        """
        SELECT word, coalesce(old.capitalised, 0), coalesce(old.lower, 0),
               sum(change.capitalised) AS more_capitalised, sum(change.lower) AS more_lower
        FROM word_changes change LEFT JOIN word_totals old USING (word)
        GROUP BY ALL HAVING more_capitalised <> 0 OR more_lower <> 0
        """
    ).fetchall()
    changed = [(word, WordCase(a, b), WordCase(a + c, b + d)) for word, a, b, c, d in rows]
    if changed:
        with staged(cursor, "changed_words", word=[word for word, _, _ in changed]):
            cursor.execute("DELETE FROM word_totals WHERE word IN (FROM changed_words)")
    totals = ((word, *new) for word, _, new in changed if any(new))
    insert(cursor, "word_totals", ("word", *WordCase._fields), totals)
    cursor.execute("DELETE FROM word_changes")
    return changed


def mark_stale_by_first_word(cursor: Cursor, affected: Sequence[AffectedNames]) -> None:
    """Queue for review the candidates whose first word's case counts changed."""
    if not affected:
        return
    word, least, most = zip(*affected, strict=True)
    with staged(cursor, "affected", word=word, least=least, most=most):
        cursor.execute(
            f"""
            INSERT INTO stale_keys SELECT key FROM name_spans JOIN affected ON word = {_FIRST_WORD}
            GROUP BY key, least, most HAVING count(DISTINCT chunk_id) BETWEEN least AND most
            """
        )


def mark_stale_by_last_word(cursor: Cursor, words: Sequence[str]) -> None:
    """Queue for review the name variants that end in one of some words."""
    if not words:
        return
    with staged(cursor, "endings", word=words):
        cursor.execute(
            "INSERT INTO stale_keys SELECT DISTINCT key FROM name_spans "
            f"WHERE kind = 'variant' AND {_LAST_WORD} IN (FROM endings)"
        )


def evidence(cursor: Cursor, *, stale_only: bool = True) -> list[NameEvidence]:
    """Gather the corpus's evidence on each stale candidate, or from the chunks alone on all."""
    wanted = "key IN (FROM stale_keys)" if stale_only else "true"
    rows = cursor.execute(
        f"""
        WITH spans AS MATERIALIZED (
            SELECT chunk_id, key, surface, kind, about, refers_to FROM name_spans WHERE {wanted}
        ), spellings AS (
            SELECT key, surface, count(*) AS uses, max(about) AS about FROM spans GROUP BY ALL
        ), surfaces AS (
            SELECT key, first(surface ORDER BY about DESC, uses DESC, surface) AS surface
            FROM spellings GROUP BY key
        ), candidates AS MATERIALIZED (
            SELECT key, list(DISTINCT kind) AS kinds, count(DISTINCT chunk_id) AS chunks,
                   list(DISTINCT refers_to) FILTER (refers_to IS NOT NULL) AS refers_to
            FROM spans GROUP BY key
        ), cases AS MATERIALIZED (
            FROM ({"FROM word_totals" if stale_only else _TOTALS})
            WHERE word IN (SELECT unnest([{_FIRST_WORD}, {_LAST_WORD}]) FROM candidates)
        )
        SELECT key, surface, kinds, chunks, coalesce(refers_to, []),
               coalesce(a.capitalised, 0), coalesce(a.lower, 0),
               coalesce(z.capitalised, 0), coalesce(z.lower, 0)
        FROM candidates JOIN surfaces USING (key)
        LEFT JOIN cases a ON a.word = {_FIRST_WORD}
        LEFT JOIN cases z ON z.word = {_LAST_WORD}
        """
    ).fetchall()
    return [
        NameEvidence(key, surface, kinds, chunks, WordCase(*n[:2]), WordCase(*n[2:]), refers_to)
        for key, surface, kinds, chunks, refers_to, *n in rows
    ]


def stale_names(cursor: Cursor) -> list[Name]:
    """Return the accepted names that are queued for review."""
    rows = cursor.execute("FROM names WHERE key IN (FROM stale_keys)")
    return [Name(*row) for row in rows.fetchall()]


def names_to_link(cursor: Cursor, keys: Iterable[str]) -> list[Name]:
    """Return the names that the queued chunks may hold, those of some keys, and their entities."""
    queued = "WHERE chunk_id IN (FROM unlinked_chunks)"
    rows = cursor.execute(
        f"FROM names WHERE {_FIRST_WORD} IN (SELECT word FROM word_cases {queued}) "
        f"AND {_LAST_WORD} IN (SELECT word FROM word_cases {queued})"
    ).fetchall()
    spans = cursor.execute(f"SELECT DISTINCT unnest([key, refers_to]) FROM name_spans {queued}")
    names = {row[0]: Name(*row) for row in rows}
    wanted = {*keys, *(key for (key,) in spans.fetchall() if key), *(row[1] for row in rows)}
    while missing := list(wanted - names.keys()):
        with staged(cursor, "missing", key=missing):
            rows = cursor.execute("FROM names WHERE key IN (FROM missing)").fetchall()
        names |= {row[0]: Name(*row) for row in rows}
        wanted = {row[1] for row in rows}
    return list(names.values())


def changed_stated_keys(cursor: Cursor, stated: Mapping[str, str]) -> list[str]:
    """Return the keys on which `stated` (names from a person or an LLM) and the table disagree."""
    rows = cursor.execute("SELECT key, surface FROM names WHERE kind IN ?", [list(STATED)])
    keys = [key for key, surface in rows.fetchall() if stated.get(key) != surface]
    if stated:
        with staged(cursor, "stated", key=list(stated)):
            rows = cursor.execute("SELECT key FROM stated ANTI JOIN names USING (key)")
            keys += [key for (key,) in rows.fetchall()]
    return keys


def nodes_of(cursor: Cursor, keys: Sequence[str]) -> dict[str, str]:
    """Return the entity that each of some keys stands for, through any number of aliases."""
    if not keys:
        return {}
    rows = cursor.execute(
        """
        WITH RECURSIVE means (given, key) AS (
            SELECT key, key FROM (SELECT unnest(?::VARCHAR[]) AS key)
            UNION SELECT given, node FROM means JOIN names USING (key)
        )
        SELECT given, key FROM means JOIN names USING (key) WHERE node = key
        """,
        [list(keys)],
    )
    return dict(rows.fetchall())


def mark_stale(cursor: Cursor, keys: Sequence[str]) -> None:
    """Queue some keys for review: whether each is a name is decided again."""
    insert(cursor, "stale_keys", ["key"], zip(keys))


def replace_names(cursor: Cursor, old: Collection[Name], new: Collection[Name]) -> None:
    """Swap some accepted names for others."""
    if keys := [name.key for name in old]:
        with staged(cursor, "old", key=keys):
            cursor.execute("DELETE FROM names WHERE key IN (SELECT key FROM old)")
    insert(cursor, "names", Name._fields, new)
    if changed := list({key for name in (*old, *new) for key in (name.key, name.node)}):
        # Search uses a local name only while another stands for it, so that brings its mentions in.
        local = f"SELECT key FROM names SEMI JOIN aliased USING (key) WHERE kind = '{LOCAL}'"
        aliased = [name.node for name in new if name.node != name.key and name.kind != LOCAL]
        with (
            staged(cursor, "changed", key=changed),
            staged(cursor, "aliased", key=pa.array(aliased, pa.string())),
        ):
            mentioning = f"SELECT DISTINCT chunk_id FROM mentions WHERE node IN ({local})"
            changes.note(cursor, links=mentioning, names="FROM changed")


def unlink_chunks_with(cursor: Cursor, keys: Sequence[str]) -> None:
    """Queue every chunk that may hold these names or their aliases."""
    has_others = "SELECT (SELECT count(*) FROM chunks) > count(DISTINCT chunk_id)"
    if not (keys and scalar(cursor, f"{has_others} FROM unlinked_chunks")):
        return
    with staged(cursor, "changed", key=list(_with_aliases(cursor, keys))):
        cursor.execute(
            """
            INSERT INTO unlinked_chunks
            SELECT chunk_id FROM name_spans WHERE key IN (FROM changed)
            UNION SELECT chunk_id FROM name_spans WHERE refers_to IN (FROM changed)
            """
        )
        _unlink_by_words(cursor)
        # Only these can make a chunk mention an entity that its words do not spell.
        if scalar(cursor, "SELECT EXISTS (FROM edits) OR EXISTS (FROM findings)"):
            cursor.execute(
                "INSERT INTO unlinked_chunks "
                "SELECT DISTINCT chunk_id FROM mentions WHERE node IN (FROM changed)"
            )


def _unlink_by_words(cursor: Cursor) -> None:
    """Queue the chunks that have every word of a `changed` name. The rarest is looked up first."""
    words = "SELECT key, unnest(string_split(key, ' ')) AS word FROM changed"
    likely = cursor.execute(
        f"""
        SELECT key, chunk_id FROM word_cases JOIN (
            SELECT key, arg_min(word, coalesce(capitalised + lower, 0)) AS word FROM ({words})
            LEFT JOIN (FROM word_totals SEMI JOIN ({words}) USING (word)) USING (word) GROUP BY key
        ) USING (word) ANTI JOIN unlinked_chunks USING (chunk_id)
        """
    ).to_arrow_table()
    with staged(cursor, "likely", key=likely["key"], chunk_id=likely["chunk_id"]):
        cursor.execute(
            f"""
            INSERT INTO unlinked_chunks
            SELECT DISTINCT chunk_id FROM likely JOIN ({words}) USING (key) LEFT JOIN (
                FROM word_cases WHERE chunk_id IN (SELECT chunk_id FROM likely)
            ) held USING (chunk_id, word)
            GROUP BY key, chunk_id HAVING count(held.word) = count(*)
            """
        )


def _with_aliases(cursor: Cursor, keys: Sequence[str]) -> set[str]:
    reached, new = set(keys), set(keys)
    while new:
        with staged(cursor, "reached", key=list(new)):
            rows = cursor.execute("SELECT key FROM names WHERE node IN (FROM reached)").fetchall()
        new = {key for (key,) in rows} - reached
        reached |= new
    return reached


def unlinked_ids(cursor: Cursor) -> list[int]:
    """Return the ids of the queued chunks."""
    rows = cursor.execute("SELECT DISTINCT chunk_id FROM unlinked_chunks ORDER BY 1").fetchall()
    return [id_ for (id_,) in rows]


def chunks_to_link(cursor: Cursor, ids: Sequence[int]) -> list[UnlinkedChunk]:
    """Return some chunks with their candidate names, and what models found in them."""
    with staged(cursor, "wanted", id=ids):
        texts = cursor.execute(
            "SELECT id, text, document, title, headings FROM passages SEMI JOIN wanted USING (id)"
        ).fetchall()
        spans = cursor.execute(
            "SELECT * FROM name_spans WHERE chunk_id IN (SELECT id FROM wanted) ORDER BY ALL"
        ).fetchall()
    chunks = {row[0]: UnlinkedChunk._make((*row, [], [])) for row in texts}
    for chunk_id, finding in extractions.of_chunks(cursor, ids):
        chunks[chunk_id].findings.append(finding)
    for chunk_id, *span in spans:
        chunks[chunk_id].spans.append(NameSpan(*span))
    return list(chunks.values())


def replace_links(
    cursor: Cursor, ids: Sequence[int], mentions: Iterable[Mention], edges: Iterable[TextEdge]
) -> None:
    """Replace some chunks' mentions and edges."""
    with staged(cursor, "linked", id=ids):
        cursor.execute("DELETE FROM mentions WHERE chunk_id IN (SELECT id FROM linked)")
        cursor.execute("DELETE FROM edges WHERE chunk_id IN (SELECT id FROM linked)")
    insert(cursor, "mentions", Mention._fields, mentions)
    insert(cursor, "edges", TextEdge._fields, edges)


def replace_added_edges(cursor: Cursor, edges: Sequence[StatedEdge]) -> None:
    """Replace the edges that a person added."""
    cursor.execute("DELETE FROM edges WHERE origin = 'person'")
    rows = ((each.source, each.target, each.label, each.confidence, "person") for each in edges)
    insert(cursor, "edges", ("source", "target", "label", "confidence", "origin"), rows)


def mark_fresh(cursor: Cursor) -> None:
    """Record that the graph is up to date."""
    changes.note(cursor, links="SELECT DISTINCT chunk_id FROM unlinked_chunks")
    cursor.execute("DELETE FROM stale_keys; DELETE FROM unlinked_chunks")
