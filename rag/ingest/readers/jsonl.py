"""JSONL records with `_id`, `title` and `text`: one document a line."""

import re
from dataclasses import replace
from typing import Any

from rag.core.documents import Document
from rag.core.errors import UnreadableFileError
from rag.ingest.readers.reading import Reading, Source
from rag.ingest.readers.text import paragraphs
from rag.text.encoding import decode
from rag.text.jsonl import Line, read_lines
from rag.text.language import detect_language
from rag.text.phrasing import some_of

_OWN_FIELDS = ("_id", "id", "title", "text")
_PROSE = 100  # characters


def read(source: Source) -> Reading:
    """Read each record. A bad line is reported by number and costs only itself."""
    documents: dict[str, Document] = {}
    problems = []
    text, remarks = decode(source.content, source.name)
    if re.match(r"\s*\[\s*\{", text):
        raise UnreadableFileError(f"{source.name} is a JSON array. Write one object on each line.")
    for line in read_lines(text):
        record_id = line.id or f"{source.name}#{line.number}"
        problem = line.problem or _problem(line)
        if not problem and record_id in documents:
            problem = f"repeats the id {record_id}"
        if problem:
            problems.append(f"line {line.number} {problem}")
        else:
            documents[record_id] = _document(record_id, line.fields)
    left_out = [f"Left out: {some_of(problems, most=5)}."] if problems else []
    if unread := sorted({name for each in documents.values() for name in _likely_text(each)}):
        remarks.append(f'Only "title" and "text" are searched, not: {some_of(unread)}.')
    language = detect_language(" ".join(each.text[:_PROSE] for each in documents.values()))
    found = [replace(each, likely_language=language) for each in documents.values()]
    return Reading(found, left_out, remarks)


def _likely_text(document: Document) -> list[str]:
    """Name the fields that hold more prose than a record's own text."""
    least = max(len(document.text), _PROSE)
    fields = document.metadata.items()
    return [name for name, value in fields if isinstance(value, str) and len(value) > least]


def _problem(line: Line) -> str:
    for name in ("title", "text"):
        if isinstance(line.fields.get(name), list | dict):
            return f'has a "{name}" that is not a string'
    if not (_string(line.fields, "text") or _string(line.fields, "title")):
        return 'has no "text" or "title"'
    return ""


def _document(record_id: str, fields: dict[str, Any]) -> Document:
    title = " ".join(_string(fields, "title").split())
    text = _string(fields, "text") or title
    metadata = {name: value for name, value in fields.items() if name not in _OWN_FIELDS}
    if isinstance(metadata.get("metadata"), dict):
        metadata.update(metadata.pop("metadata"))
    return Document(text, paragraphs(text), title, record_id, metadata)


def _string(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return "" if value is None else str(value).strip()
