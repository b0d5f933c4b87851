"""Models' extractions and cached replies, keyed by a hash of the text to survive a re-ingest."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rag.core.graph import ExtractedEntity, Extraction, ExtractionResult, Mention, Triple
from store.database import Cursor, scalar, staged

_STORED = "digest IN (SELECT md5(text) FROM chunks)"


class Text(NamedTuple):
    """A text that some chunks have, and the first of them."""

    digest: str
    chunk_id: int
    document: str
    collection: str
    location: str
    text: str


def texts(
    cursor: Cursor, *, within: Sequence[tuple[int, str | None]] = (), digests: Sequence[str] = ()
) -> list[Text]:
    """Return each distinct text `within` some files or records, with some digests, or all."""
    rows = cursor.execute(
        """
        SELECT md5(text) AS digest, id, document, collection, location, text FROM passages
        WHERE (len($1::VARCHAR[]) = 0 OR file_id || ':' IN $1 OR file_id || ':' || document IN $1)
          AND (len($2::VARCHAR[]) = 0 OR md5(text) IN (SELECT unnest($2)))
        QUALIFY row_number() OVER (PARTITION BY text ORDER BY id) = 1 ORDER BY id
        """,
        [[f"{file}:{record or ''}" for file, record in within], list(digests)],
    )
    return [Text(*row) for row in rows.fetchall()]


def mentions_in(cursor: Cursor, chunk_id: int) -> list[Mention]:
    """Return a chunk's mentions, except those of names that only a model or a person gave."""
    rows = cursor.execute(
        "SELECT m.* FROM mentions m JOIN names ON key = m.node "
        "WHERE chunk_id = ? AND kind NOT IN ('stated', 'topic')",
        [chunk_id],
    )
    return [Mention(*row) for row in rows.fetchall()]


def save_result(
    cursor: Cursor, digest: str, finding: ExtractionResult, names: Mapping[str, str]
) -> None:
    """Store an extraction result and its names, and queue the chunks with its text for linking."""
    detail = json.dumps([finding.entities, finding.triples])
    cursor.execute(
        "INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?, ?)",
        [digest, finding.origin, list(names), list(names.values()), detail],
    )
    cursor.execute(
        "INSERT INTO unlinked_chunks SELECT id FROM chunks WHERE md5(text) = ?", [digest]
    )


def withdraw(cursor: Cursor) -> None:
    """Delete every extraction result and queue its chunks for linking. Cached replies stay."""
    cursor.execute(
        "INSERT INTO unlinked_chunks SELECT id FROM chunks "
        "WHERE md5(text) IN (SELECT digest FROM findings); DELETE FROM findings"
    )


def of_chunks(cursor: Cursor, ids: Sequence[int]) -> Iterator[tuple[int, ExtractionResult]]:
    """Yield the findings in use for some chunks."""
    if not _has_results(cursor):
        return
    with staged(cursor, "wanted", id=ids):
        rows = cursor.execute(
            "SELECT id, origin, detail FROM chunks SEMI JOIN wanted USING (id) "
            "JOIN findings ON digest = md5(text) ORDER BY id, origin"
        ).fetchall()
    for id_, origin, detail in rows:
        entities, triples = json.loads(detail)
        yield (
            id_,
            ExtractionResult(
                origin,
                tuple(map(ExtractedEntity._make, entities)),
                tuple(map(Triple._make, triples)),
            ),
        )


def stated_names(cursor: Cursor) -> dict[str, str]:
    """Return a spelling for each key that an LLM found in the stored chunks."""
    if not _has_results(cursor):
        return {}
    rows = cursor.execute(
        "SELECT key, min(name) FROM ("
        f"SELECT unnest(keys) AS key, unnest(names) AS name FROM findings WHERE {_STORED}"
        ") GROUP BY key"
    )
    return dict(rows.fetchall())


def save_reply(cursor: Cursor, extraction: Extraction) -> None:
    """Keep a model's reply to a text, in place of its last."""
    cursor.execute(
        f"INSERT OR REPLACE INTO extractions VALUES ({', '.join('?' * len(extraction))})",
        extraction,
    )


def replies(
    cursor: Cursor, *, model: str | None = None, digest: str | None = None
) -> list[Extraction]:
    """Return the replies to stored texts: of one model or all, to one text or all."""
    rows = cursor.execute(
        "FROM extractions WHERE coalesce(model = $1, true) "
        f"AND {_STORED if digest is None else 'digest = $2'} ORDER BY model, digest",
        [model] if digest is None else [model, digest],
    )
    return [Extraction(*row) for row in rows.fetchall()]


def delete_orphans(cursor: Cursor) -> None:
    """Delete the results and replies for texts that are no longer stored."""
    for table in ("findings", "extractions"):
        if scalar(cursor, f"SELECT EXISTS (FROM {table})"):
            cursor.execute(f"DELETE FROM {table} WHERE NOT {_STORED}")


def _has_results(cursor: Cursor) -> bool:
    return bool(scalar(cursor, "SELECT EXISTS (FROM findings)"))
