"""JSON and JSON Lines. Each object of a list, or on a line, is a document of its own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Any

from rag.core.documents import Document
from rag.core.errors import UnreadableFileError
from rag.ingest.readers.outline import Writer
from rag.ingest.readers.reading import Reading, Source
from rag.ingest.readers.text import paragraphs
from rag.text.encoding import decode
from rag.text.jsonl import Line, line_of, parse_json, read_lines
from rag.text.language import detect_language
from rag.text.phrasing import some_of

_OWN_FIELDS = ("_id", "id", "title", "text")
_PROSE = 100  # characters


def read(source: Source) -> Reading:
    """Go by what a file holds, since the two extensions are often mixed up."""
    text, remarks = decode(source.content, source.name)
    is_json = source.name.lower().endswith(".json")
    try:
        value = parse_json(text)
    except ValueError as error:
        first = next(read_lines(text), None)
        if is_json and first and first.problem:
            raise UnreadableFileError(f"{source.name} is not valid JSON: {error}.") from None
        return _records(source.name, read_lines(text), "line", remarks)
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        items = (line_of(number, item) for number, item in enumerate(value, start=1))
        return _records(source.name, items, "item", remarks)
    if not is_json:
        return _records(source.name, [line_of(1, value)], "line", remarks)
    writer = Writer()
    _write(writer, value, ())
    return Reading([writer.document()], remarks=remarks)


def _records(name: str, lines: Iterable[Line], unit: str, remarks: list[str]) -> Reading:
    """Read each record. A bad one is reported by number and costs only itself."""
    documents: dict[str, Document] = {}
    problems = []
    for line in lines:
        # Not its number, which would pass to another record when one is put in above it.
        record_id = line.id or f"{name}#{sha256(repr(line.fields).encode()).hexdigest()[:10]}"
        document = _document(record_id, line.fields)
        problem = line.problem or ("" if document.blocks else "has no text")
        if not problem and line.id in documents:
            problem = f"repeats the id {record_id}"
        if problem:
            problems.append(f"{unit} {line.number} {problem}")
        else:
            documents[record_id] = document
    left_out = [f"Left out: {some_of(problems, most=5)}."] if problems else []
    if unread := sorted({field for each in documents.values() for field in _likely_text(each)}):
        remarks.append(f'Only "title" and "text" are searched, not: {some_of(unread)}.')
    language = detect_language(" ".join(each.text[:_PROSE] for each in documents.values()))
    found = [replace(each, likely_language=language) for each in documents.values()]
    return Reading(found, left_out, remarks)


def _likely_text(document: Document) -> list[str]:
    """Name the fields that hold more prose than a record's own text."""
    least = max(len(document.text), _PROSE)
    fields = document.metadata.items()
    return [name for name, value in fields if isinstance(value, str) and len(value) > least]


def _document(record_id: str, fields: dict[str, Any]) -> Document:
    """A record with no "text" is searched by all its fields."""
    metadata = {name: value for name, value in fields.items() if name not in _OWN_FIELDS}
    if isinstance(metadata.get("metadata"), dict):
        metadata.update(metadata.pop("metadata"))
    title = " ".join(" ".join(_lines(fields.get("title"))).split())
    if (body := fields.get("text")) is None:
        body = metadata and {"id": fields.get("id"), **metadata}
    text = "\n".join(_lines(body)) or title
    return Document(text, paragraphs(text), title, record_id, metadata)


def _lines(value: Any, label: str = "") -> Iterator[str]:
    """Spell out a value, each part after the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _lines(item, f"{label} {key}".strip())
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value:
            yield from _lines(item, label)
    elif value not in (None, "", []):
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value).strip()
        yield f"- {label}: {text}" if label else text


def _write(writer: Writer, value: Any, path: tuple[str, ...]) -> None:
    """Write a tree with its upper keys as headings, and a paragraph for each item of a list."""
    if not isinstance(value, dict) or len(path) == 2:
        for item in value if isinstance(value, list) else [value]:
            writer.paragraph("\n".join(_lines(item)))
        return
    nested = {key: item for key, item in value.items() if len(list(_lines(item))) > 1}
    writer.paragraph("\n".join(_lines({k: v for k, v in value.items() if k not in nested})))
    for key, item in nested.items():
        writer.heading(key, len(path) + 2)
        _write(writer, item, (*path, key))
