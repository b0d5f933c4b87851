"""Documents and chunks. All that belongs to a document goes in, or out, with it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rag.core.documents import IndexedChunk, IndexedDocument
from rag.core.graph import NameSpan
from store import vectors
from store.database import Cursor, insert, mark_changed, new_ids, staged

_PER_CHUNK_TABLES = ("postings", "name_spans", "word_cases", "mentions", "edges", "unlinked_chunks")


class DocumentState(NamedTuple):
    """Enough of a stored document to tell whether it changed."""

    id: int
    digest: str


def add(cursor: Cursor, file_id: int, documents: Sequence[IndexedDocument]) -> None:
    """Add documents with their chunks, vectors, postings and candidate names."""
    if not documents:
        return
    document_rows, chunk_rows, chunks = [], [], {}
    ids = iter(new_ids(cursor, sum(1 + len(indexed.chunks) for indexed in documents)))
    for indexed in documents:
        document, document_id = indexed.document, next(ids)
        metadata = json.dumps(document.metadata, ensure_ascii=False)
        identity = (document_id, file_id, document.record_id, indexed.digest)
        content = (document.title, document.text, metadata, indexed.language, document.pages)
        document_rows.append(identity + content)
        for chunk in indexed.chunks:
            chunk_id, span = next(ids), chunk.span
            text = document.text[span.start : span.end]
            chunks[chunk_id] = chunk
            place = (span.headings, span.page, span.start, span.end)
            parent = (
                (span.parent[0], document.text[slice(*span.parent)])
                if span.parent
                else (None, None)
            )
            chunk_rows.append((chunk_id, document_id, *place, text, *parent))
    columns = "id file_id record_id digest title text metadata language pages"
    insert(cursor, "documents", columns.split(), document_rows)
    columns = "id document_id headings page start end text parent_start parent"
    insert(cursor, "chunks", columns.split(), chunk_rows)
    _add_indexes(cursor, chunks)
    mark_changed(cursor)


def remove(cursor: Cursor, document_ids: Sequence[int]) -> None:
    """Remove documents and every row that came from them."""
    if not document_ids:
        return
    chunks = "SELECT id FROM chunks WHERE document_id IN (SELECT id FROM doomed)"
    with staged(cursor, "doomed", id=document_ids):
        _mark_names_stale(cursor, chunks)
        for table in (*_PER_CHUNK_TABLES, *vectors.tables(cursor)):
            cursor.execute(f"DELETE FROM {table} WHERE chunk_id IN ({chunks})")
        cursor.execute("DELETE FROM chunks WHERE document_id IN (SELECT id FROM doomed)")
        cursor.execute("DELETE FROM documents WHERE id IN (SELECT id FROM doomed)")
    mark_changed(cursor)


def in_file(cursor: Cursor, file_id: int) -> dict[str | None, DocumentState]:
    """Return a file's documents by record id, which is None where the file is the document."""
    rows = cursor.execute(
        "SELECT record_id, id, digest FROM documents WHERE file_id = ? ORDER BY id", [file_id]
    ).fetchall()
    return {record_id: DocumentState(*state) for record_id, *state in rows}


def records_named(cursor: Cursor, record_id: str) -> list[tuple[int, int]]:
    """Return the file id and document id of every record with this id."""
    return cursor.execute(
        "SELECT file_id, id FROM documents WHERE record_id = ? ORDER BY id", [record_id]
    ).fetchall()


def contents(cursor: Cursor, document_ids: Sequence[int]) -> list[tuple[str | None, str, str]]:
    """Return the record id, title and text of some documents."""
    return cursor.execute(
        "SELECT record_id, title, text FROM documents WHERE id IN (SELECT unnest(?)) ORDER BY id",
        [document_ids],
    ).fetchall()


def _add_indexes(cursor: Cursor, chunks: dict[int, IndexedChunk]) -> None:
    matrix = np.stack([chunk.vector for chunk in chunks.values()])
    vectors.add(cursor, vectors.active_id(cursor), list(chunks), matrix)
    postings = ((id_, *term) for id_, chunk in chunks.items() for term in chunk.terms.items())
    insert(cursor, "postings", ("chunk_id", "term", "frequency"), postings)
    spans = ((id_, *span) for id_, chunk in chunks.items() for span in chunk.names)
    insert(cursor, "name_spans", ("chunk_id", *NameSpan._fields), spans)
    cases = (
        (id_, word, *case) for id_, chunk in chunks.items() for word, case in chunk.cases.items()
    )
    insert(cursor, "word_cases", ("chunk_id", "word", "capitalised", "lower"), cases)
    with staged(cursor, "added", id=list(chunks)):
        cursor.execute("INSERT INTO unlinked_chunks SELECT id FROM added")
        _mark_names_stale(cursor, "SELECT id FROM added")


def _mark_names_stale(cursor: Cursor, chunks: str) -> None:
    """Note the names and words whose standing in the corpus these chunks affect."""
    cursor.execute(
        f"""
        INSERT INTO stale_keys
        SELECT key FROM name_spans WHERE chunk_id IN ({chunks})
        UNION SELECT word FROM word_cases WHERE chunk_id IN ({chunks})
        """
    )
