"""The tables as JSONL, Parquet or CSV files, for other programs."""

from pathlib import Path

import duckdb

from rag.core.config.settings import ExportFormat
from rag.core.csv_injection import FORMULA
from rag.core.graph import UNSHOWN
from store import cells
from store.database import Cursor, literal, scalar, store_error
from store.files import LOCATION
from store.index import vectors

_QUERIES = {
    "documents": f"""
        SELECT coalesce(record_id, {LOCATION}) AS _id, title, text, metadata::JSON AS metadata,
               d.id AS document_id, collection, {LOCATION} AS location, language, pages
        FROM documents d JOIN files f ON f.id = file_id ORDER BY d.id""",
    "chunks": """
        SELECT id AS chunk_id, document_id, headings, page, start, "end", text, vector
        FROM chunks LEFT JOIN {vectors} ON chunk_id = id ORDER BY id""",
    "cells": "FROM cells ORDER BY document_id, start",
    "entities": "FROM nodes ORDER BY key",
    "mentions": "FROM mentions ORDER BY ALL",
    "edges": f"FROM edges WHERE origin <> '{UNSHOWN}' ORDER BY ALL",
    "edits": "FROM edits ORDER BY id",
    "messages": """
        SELECT conversation_id, title AS conversation, tags, role, text, flag, created_at,
               detail::JSON AS detail
        FROM messages m JOIN conversations c ON c.id = conversation_id ORDER BY m.id""",
    "gaps": "SELECT * REPLACE (scope::JSON AS scope) FROM gaps ORDER BY id",
    "handoffs": "SELECT * EXCLUDE (image) FROM handoffs ORDER BY id",
    "conflicts": "FROM conflicts LEFT JOIN rulings USING (sentences) ORDER BY id",
    "profiles": "SELECT name, detail::JSON AS detail FROM profiles ORDER BY name",
    "question_sets": "SELECT name, detail::JSON AS detail FROM question_sets ORDER BY name",
    "runs": "SELECT * REPLACE (detail::JSON AS detail) FROM runs ORDER BY id",
    "answer_runs": "SELECT detail::JSON AS detail FROM answer_runs ORDER BY name",
}
_ESCAPE_FORMULAS = rf"""
    SELECT if(typeof(COLUMNS(*)) = 'VARCHAR',
              regexp_replace(COLUMNS(*)::VARCHAR, '{FORMULA.pattern}', chr(39) || '\1'),
              COLUMNS(*)::VARCHAR) AS '\0'
    FROM ({{}})"""
_NO_VECTORS = "(SELECT NULL::BIGINT AS chunk_id, NULL::FLOAT[] AS vector)"


def write_tables(cursor: Cursor, folder: Path, form: ExportFormat) -> dict[str, int]:
    """Write a file for each table into a folder, and return how many rows each has."""
    model_id, rows = vectors.active_id(cursor), {}
    for name, query in _QUERIES.items():
        if name == "cells" and not cells.are_stored(cursor):
            continue
        file = folder / f"{name}.{form}"
        query = query.replace("{vectors}", vectors.table_of(model_id) if model_id else _NO_VECTORS)
        query = _ESCAPE_FORMULAS.format(query) if form == "csv" else query
        options = f"FORMAT {'json' if form == 'jsonl' else form}"
        try:
            rows[file.name] = scalar(cursor, f"COPY ({query}) TO {literal(file)} ({options})")
        except duckdb.IOException as error:
            raise store_error(file, error, "write") from None
    return rows
