"""Documents and chunks, added and removed together with their vectors, postings and names."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rag.core.documents import Document, Findings, IndexedDocument, Passage, Region, Span
from rag.core.graph import NameSpan
from rag.core.records import Link
from rag.core.tables import Cell
from store import cells
from store.database import Cursor, insert, new_ids, staged
from store.index import changes, vectors

PER_CHUNK_TABLES = ("postings", "name_spans", "word_cases", "mentions", "edges", "unlinked_chunks")


class DocumentState(NamedTuple):
    """Enough of a stored document to tell whether it changed."""

    id: int
    digest: str


class Content(NamedTuple):
    """A stored document, and its chunks by id. One from format 1 has no blocks."""

    id: int
    document: Document
    language: str
    has_own_title: bool
    chunks: dict[int, Span]


def add(cursor: Cursor, file_id: int, documents: Sequence[IndexedDocument]) -> None:
    """Add documents with their chunks, vectors, postings and candidate names."""
    if not documents:
        return
    document_rows, chunk_rows, chunks = [], [], {}
    own_cells: list[tuple[int, Cell]] = []
    ids = iter(new_ids(cursor, sum(1 + len(indexed.chunks) for indexed in documents)))
    for indexed in documents:
        document, document_id = indexed.document, next(ids)
        metadata = json.dumps(document.metadata, ensure_ascii=False)
        identity = (document_id, file_id, document.record_id, indexed.digest)
        content = (document.title, document.text, metadata, indexed.language, document.pages)
        document_rows.append((*identity, *content, _layout(indexed), document.kind))
        own_cells += ((document_id, cell) for cell in indexed.cells)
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
            chunk_rows.append((chunk_id, document_id, *place, text, *parent, chunk.fingerprint))
    columns = "id file_id record_id digest title text metadata language pages layout kind"
    insert(cursor, "documents", columns.split(), document_rows)
    columns = "id document_id headings page start end text parent_start parent fingerprint"
    insert(cursor, "chunks", columns.split(), chunk_rows)
    cells.add(cursor, own_cells)
    matrix = np.stack([chunk.vector for chunk in chunks.values()])
    vectors.add(cursor, vectors.active_id(cursor), list(chunks), matrix)
    add_indexes(cursor, {id_: chunk.findings for id_, chunk in chunks.items()})


def remove(cursor: Cursor, document_ids: Sequence[int]) -> None:
    """Remove documents and every row that came from them."""
    if not document_ids:
        return
    chunks = "SELECT id FROM chunks WHERE document_id IN (SELECT id FROM removed)"
    with staged(cursor, "removed", id=document_ids):
        _mark_names_stale(cursor, chunks, sign=-1)
        changes.note(cursor, chunks=chunks)
        for table in (*PER_CHUNK_TABLES, *vectors.tables(cursor)):
            cursor.execute(f"DELETE FROM {table} WHERE chunk_id IN ({chunks})")
        for table in ("chunks", "cells", "unread_tables", "grid_cells"):
            cursor.execute(f"DELETE FROM {table} WHERE document_id IN (SELECT id FROM removed)")
        cursor.execute("DELETE FROM documents WHERE id IN (SELECT id FROM removed)")


def in_file(cursor: Cursor, file_id: int) -> dict[str | None, DocumentState]:
    """Return a file's documents by record id, which is None where the file is the document."""
    rows = cursor.execute(
        "SELECT record_id, id, digest FROM documents WHERE file_id = ? ORDER BY id", [file_id]
    ).fetchall()
    return {record_id: DocumentState(*state) for record_id, *state in rows}


def ids_in_file(cursor: Cursor, file_id: int, records: Sequence[str | None]) -> list[int]:
    """Return the ids of those of some records that a file has; None is the file's one document."""
    with staged(cursor, "wanted", record=pa.array(records, pa.string())):
        rows = cursor.execute(
            "SELECT id FROM documents SEMI JOIN wanted ON record IS NOT DISTINCT FROM record_id "
            "WHERE file_id = ?",
            [file_id],
        ).fetchall()
    return [id_ for (id_,) in rows]


def records_named(cursor: Cursor, record_id: str) -> list[tuple[int, int]]:
    """Return the file id and document id of every record with this id."""
    return cursor.execute(
        "SELECT file_id, id FROM documents WHERE record_id = ? ORDER BY id", [record_id]
    ).fetchall()


def contents(cursor: Cursor, document_ids: Sequence[int]) -> list[Content]:
    """Return some documents as they were indexed, in the order of their ids."""
    with staged(cursor, "wanted", id=document_ids):
        rows = cursor.execute(
            "SELECT id, record_id, title, text, language, layout FROM documents "
            "SEMI JOIN wanted USING (id) ORDER BY id"
        ).fetchall()
        chunks = cursor.execute(
            'SELECT document_id, id, start, "end", headings, page FROM chunks '
            "WHERE document_id IN (SELECT id FROM wanted) ORDER BY id"
        ).fetchall()
    found = {}
    for id_, record_id, title, text, language, stored in rows:
        layout = json.loads(stored or "{}")
        blocks = tuple(Span(*block) for block in layout.get("blocks", ()))
        regions = tuple(Region(s, e, p, tuple(box)) for s, e, p, box in layout.get("regions", ()))
        links = tuple(Link(*link) for link in layout.get("links", ()))
        document = Document(text, blocks, title, record_id, regions=regions, links=links)
        found[id_] = Content(id_, document, language, layout.get("has_own_title", True), {})
    for document_id, id_, start, end, headings, page in chunks:
        found[document_id].chunks[id_] = Span(start, end, tuple(headings), page)
    return list(found.values())


def are_still_stored(cursor: Cursor, passages: Sequence[Passage]) -> list[bool | None]:
    """For each passage: True if its document still has its text, False if not, None if deleted."""
    if not passages:
        return []
    names = ("file_id", "collection", "location", "document", "text")
    columns = {name: [getattr(passage, name) for passage in passages] for name in names}
    with staged(cursor, "asked", position=range(len(passages)), **columns):
        rows = cursor.execute(
            """
            SELECT bool_or(contains(d.text, a.text)) FROM asked a
            LEFT JOIN files f ON f.id = a.file_id OR (
                f.collection = a.collection AND rtrim(f.source, '/') || '/' || f.path = a.location
            )
            LEFT JOIN documents d ON d.file_id = f.id AND coalesce(d.record_id = a.document, true)
            GROUP BY position ORDER BY position
            """
        ).fetchall()
    return [has_text for (has_text,) in rows]


def kinds(cursor: Cursor) -> list[str]:
    """List the kinds that documents' columns suggest."""
    rows = cursor.execute("SELECT DISTINCT kind FROM documents WHERE kind IS NOT NULL")
    return [kind for (kind,) in rows.fetchall()]


def mostly_not_english(cursor: Cursor) -> dict[str, str]:
    """Return each collection of which under half is English, with its commonest other language."""
    rows = cursor.execute(
        """
        SELECT collection, mode(language) FILTER (language <> 'en') FROM passages
        GROUP BY 1 HAVING 2 * count(*) FILTER (language = 'en') < count(*) ORDER BY 1
        """
    )
    return dict(rows.fetchall())


def add_indexes(cursor: Cursor, chunks: Mapping[int, Findings]) -> None:
    """Add the postings and candidate names of some chunks, and queue them for linking."""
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
        _mark_names_stale(cursor, "SELECT id FROM added", sign=1)
        changes.note(cursor, chunks="SELECT id FROM added")


def _layout(indexed: IndexedDocument) -> str:
    """Serialise the block offsets and page regions, for re-indexing and for page previews."""
    blocks = [(block.start, block.end) for block in indexed.document.blocks]
    regions = [
        (*region[:3], [round(x, 1) for x in region.box]) for region in indexed.document.regions
    ]
    layout = {"has_own_title": indexed.has_own_title, "blocks": blocks, "regions": regions}
    layout |= {"links": indexed.document.links} if indexed.document.links else {}
    return json.dumps(layout, separators=(",", ":"))


def _mark_names_stale(cursor: Cursor, chunks: str, *, sign: int) -> None:
    """Queue the chunks' names for review, and log their word counts: `sign` is -1 on removal."""
    cursor.execute(
        f"""
        INSERT INTO stale_keys SELECT DISTINCT key FROM name_spans WHERE chunk_id IN ({chunks});
        INSERT INTO word_changes SELECT word, {sign} * sum(capitalised), {sign} * sum(lower)
        FROM word_cases WHERE chunk_id IN ({chunks}) GROUP BY word
        """
    )
