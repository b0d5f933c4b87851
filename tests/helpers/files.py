"""Making files to ingest, and looking into a database."""

import io
import json

import pymupdf

from rag.ingest import readers
from rag.ingest.readers.base import SourceFile


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_records(folder, records, name="records.jsonl"):
    """Write records given as {id: (title, text)}."""
    lines = (json.dumps({"_id": id_, "title": t, "text": x}) for id_, (t, x) in records.items())
    return write(folder, name, "\n".join(lines))


def pdf(pages, password=None):
    """Make a PDF from pages of (text, type size) lines; a page of None is only a picture."""
    document = pymupdf.open()
    for lines in pages:
        page = document.new_page()
        if lines is None:
            page.insert_image(page.rect, pixmap=pymupdf.Pixmap(pymupdf.csRGB, (0, 0, 8, 8)))
        for number, (text, size) in enumerate(lines or ()):
            page.insert_text((72, 72 + 60 * number), text, fontsize=size)
    locked = {"encryption": pymupdf.PDF_ENCRYPT_AES_256, "user_pw": password} if password else {}
    return document.tobytes(**locked)


def query(workbench, sql):
    with workbench._database.read() as cursor:
        return cursor.execute(sql).fetchall()


def snapshot(workbench):
    """Return every row of every table, except the version counter and the records of work."""
    tables = {table for (table,) in query(workbench, "SELECT table_name FROM duckdb_tables()")}
    tables -= {"meta", "changes", "jobs", "job_items", "owners", "deleted"}
    return {table: query(workbench, f"FROM {table} ORDER BY ALL") for table in tables}


def graph_of(workbench):
    """Return the whole graph with no ids, so that two files can be compared."""
    place = "JOIN passages p ON p.id = chunk_id ORDER BY ALL"
    return (
        query(workbench, "FROM names ORDER BY ALL"),
        query(workbench, f"SELECT document, p.start, node, m.start, about FROM mentions m {place}"),
        query(workbench, f"SELECT document, source, target, label, confidence FROM edges {place}"),
    )


def found(trace):
    return [result.passage.document for result in trace.results]


def read(name, content, **options):
    content = content.encode() if isinstance(content, str) else content
    return readers.read(SourceFile(name, content, **options))


def blocks(reading):
    """Return the first document's blocks as pairs of heading path and text."""
    document = reading.documents[0]
    return [(" > ".join(b.headings), document.text[b.start : b.end]) for b in document.blocks]


def saved(thing, *arguments):
    """Return the bytes that a library's object saves itself as."""
    thing.save(stream := io.BytesIO(), *arguments)
    return stream.getvalue()


def statuses(report):
    return {file.path: file.status for file in report.files}


def change(workbench, sql):
    with workbench._database.write() as cursor:
        cursor.execute(sql)
