"""Reads and writes that bring the derived graph up to date with the chunks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rag.core.graph import (
    STATED,
    Finding,
    Mention,
    Name,
    NameEvidence,
    NameSpan,
    StatedEdge,
    TextEdge,
    WordCase,
)
from store import findings
from store.database import Cursor, insert, mark_changed, scalar, staged

# A name's standing depends on its own spans and on the case of its first and last words.
_IS_STALE = """(key IN (SELECT key FROM stale_keys)
                OR split_part(key, ' ', 1) IN (SELECT key FROM stale_keys)
                OR split_part(key, ' ', -1) IN (SELECT key FROM stale_keys))"""


class UnlinkedChunk(NamedTuple):
    """A chunk whose mentions and edges are to be derived."""

    id: int
    text: str
    document: str
    title: str
    headings: list[str]
    spans: list[NameSpan]
    findings: list[Finding]


def is_stale(cursor: Cursor) -> bool:
    """Tell whether chunks came or went since the graph was last derived."""
    return bool(scalar(cursor, "SELECT EXISTS (FROM stale_keys) OR EXISTS (FROM unlinked_chunks)"))


def evidence(cursor: Cursor, *, stale_only: bool = True) -> list[NameEvidence]:
    """Gather the corpus's evidence on each candidate that may have changed its standing, or all."""
    wanted = _IS_STALE if stale_only else "true"
    rows = cursor.execute(
        f"""
        WITH spellings AS (
            SELECT key, surface, count(*) AS uses, max(about) AS about
            FROM name_spans WHERE {wanted} GROUP BY ALL
        ), surfaces AS (
            SELECT key, first(surface ORDER BY about DESC, uses DESC, surface) AS surface
            FROM spellings GROUP BY key
        ), candidates AS (
            SELECT key, list(DISTINCT kind) AS kinds, count(DISTINCT chunk_id) AS chunks,
                   list(DISTINCT refers_to) FILTER (refers_to IS NOT NULL) AS refers_to
            FROM name_spans WHERE {wanted} GROUP BY key
        ), cases AS (
            SELECT word, sum(capitalised) AS capitalised, sum(lower) AS lower FROM word_cases
            WHERE word IN (SELECT unnest(string_split(key, ' ')) FROM candidates) GROUP BY word
        )
        SELECT key, surface, kinds, chunks, coalesce(refers_to, []),
               coalesce(a.capitalised, 0), coalesce(a.lower, 0),
               coalesce(z.capitalised, 0), coalesce(z.lower, 0)
        FROM candidates JOIN surfaces USING (key)
        LEFT JOIN cases a ON a.word = split_part(key, ' ', 1)
        LEFT JOIN cases z ON z.word = split_part(key, ' ', -1)
        """
    ).fetchall()
    return [
        NameEvidence(key, surface, kinds, chunks, WordCase(*n[:2]), WordCase(*n[2:]), refers_to)
        for key, surface, kinds, chunks, refers_to, *n in rows
    ]


def stale_names(cursor: Cursor) -> list[Name]:
    """Return the accepted names that may have changed their standing."""
    rows = cursor.execute(f"SELECT key, node, surface, kind FROM names WHERE {_IS_STALE}")
    return [Name(*row) for row in rows.fetchall()]


def stated_otherwise(cursor: Cursor, stated: Mapping[str, str]) -> list[str]:
    """Return the keys that are stated but no names yet, or were stated and are so no longer."""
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
    """Have the standing of some names worked out again."""
    insert(cursor, "stale_keys", ["key"], zip(keys))


def replace_names(cursor: Cursor, old: Iterable[Name], new: Iterable[Name]) -> None:
    """Swap some accepted names for others."""
    if keys := [name.key for name in old]:
        with staged(cursor, "old", key=keys):
            cursor.execute("DELETE FROM names WHERE key IN (SELECT key FROM old)")
    insert(cursor, "names", Name._fields, new)


def unlink_chunks_with(cursor: Cursor, keys: Sequence[str]) -> None:
    """Queue every chunk that may hold these names or their aliases: those with the rarest word."""
    if not keys:
        return
    with staged(cursor, "given", key=keys):
        cursor.execute(
            """
            WITH RECURSIVE changed AS (
                SELECT key FROM given
                UNION SELECT names.key FROM names JOIN changed ON names.node = changed.key
            ), words AS (SELECT key, unnest(string_split(key, ' ')) AS word FROM changed),
            counts AS (
                SELECT word, count(*) AS chunks FROM word_cases
                WHERE word IN (SELECT word FROM words) GROUP BY word
            ), rarest AS (
                SELECT arg_min(word, chunks) AS word FROM words JOIN counts USING (word)
                GROUP BY key
            )
            INSERT INTO unlinked_chunks
            SELECT chunk_id FROM word_cases WHERE word IN (SELECT word FROM rarest)
            UNION SELECT chunk_id FROM mentions WHERE node IN (SELECT key FROM changed)
            UNION SELECT chunk_id FROM name_spans
                  WHERE key IN (SELECT key FROM changed) OR refers_to IN (SELECT key FROM changed)
            """
        )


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
    for chunk_id, finding in findings.of_chunks(cursor, ids):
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
    insert(cursor, "edges", (*StatedEdge._fields, "origin"), ((*each, "person") for each in edges))


def mark_fresh(cursor: Cursor) -> None:
    """Record that the graph is up to date."""
    cursor.execute("DELETE FROM stale_keys; DELETE FROM unlinked_chunks")
    mark_changed(cursor)
