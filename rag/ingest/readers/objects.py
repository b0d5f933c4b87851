"""JSON and JSON Lines. Each object of a list, or on a line, is a record."""

from collections.abc import Iterable
from typing import Any

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import DocumentBuilder
from rag.ingest.readers.records.rows import RecordTable, read_records, spelt_out
from rag.text.encoding import decode
from rag.text.jsonl import JsonLine, line_of, parse_json, read_lines


def read(source: SourceFile) -> ReadResult:
    """Go by what a file holds, since the two extensions are often mixed up."""
    text, remarks = decode(source.content, source.name, source.encoding)
    is_json = source.name.lower().endswith(".json")

    def records(lines: Iterable[JsonLine], unit: str) -> ReadResult:
        return read_records([RecordTable(source, list(lines), unit)], remarks)

    try:
        value = parse_json(text)
    except ValueError as error:
        first = next(read_lines(text), None)
        if is_json and first and first.problem:
            raise UnreadableFileError(f"{source.name} is not valid JSON: {error}.") from None
        return records(read_lines(text), "line")
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return records((line_of(n, item) for n, item in enumerate(value, start=1)), "item")
    if not is_json:
        return records([line_of(1, value)], "line")
    writer = DocumentBuilder()
    _write(writer, value, ())
    return ReadResult([writer.document()], remarks=remarks)


def _write(writer: DocumentBuilder, value: Any, path: tuple[str, ...]) -> None:
    """Write a tree with its upper keys as headings, and a paragraph for each item of a list."""
    if not isinstance(value, dict) or len(path) == 2:
        for item in value if isinstance(value, list) else [value]:
            writer.paragraph("\n".join(spelt_out(item)))
        return
    nested = {key: item for key, item in value.items() if len(list(spelt_out(item))) > 1}
    writer.paragraph("\n".join(spelt_out({k: v for k, v in value.items() if k not in nested})))
    for key, item in nested.items():
        writer.heading(key, len(path) + 2)
        _write(writer, item, (*path, key))
