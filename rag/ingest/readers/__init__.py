"""Readers, one a format: bytes in, documents out. Each is imported when it is first needed."""

from importlib import import_module
from pathlib import PurePosixPath

from rag.core.errors import UnreadableFileError
from rag.core.records import DOCUMENTS, Preview
from rag.ingest.readers.base import Reader, ReadResult, SourceFile
from rag.text.humanize import list_some
from rag.text.typed_values import field_name

# Raise this when a reader's output changes, so that stored files are read again.
VERSION = 7

_EXTENSIONS = {
    "pdf": "pdf",
    "office.word": "docx",
    "office.excel": "xlsx xlsm",
    "office.excel_97": "xls",
    "office.powerpoint": "pptx",
    "office.opendocument": "odt ods odp",
    "office.rich_text": "rtf",
    "containers.mail": "eml",
    "containers.outlook": "msg",
    "containers.mbox": "mbox",
    "containers.zip_archive": "zip",
    "epub": "epub",
    "html": "html htm xhtml",
    "delimited": "csv tsv tab",
    "objects": "jsonl ndjson json",
    "markdown": "md markdown mdx",
    "text": "txt text rst log tex adoc xml yaml yml toml ini cfg sh ps1 css ics",
    "image": "png jpg jpeg tif tiff bmp gif webp",
    "code": "py js mjs cjs jsx ts tsx vue java kt scala groovy c h cc cpp cxx hpp cs go rs swift "
    "rb php pl lua r sql dart zig erl",
}
_FORMATS = {f".{each}": name for name, known in _EXTENSIONS.items() for each in known.split()}
_SAVE_AS = {".doc .pages": "DOCX", ".xlsb .numbers": "XLSX", ".ppt .key": "PPTX", ".pst": "MBOX"}
_WITH_ROWS = ("delimited", "objects", "office.excel", "office.excel_97")


def format_of(name: str) -> str:
    """Name the reader for a file's extension, or raise an UnreadableFileError."""
    extension = PurePosixPath(name).suffix.lower()
    if extension in _FORMATS:
        return _FORMATS[extension]
    better = next((new for old, new in _SAVE_AS.items() if extension in old.split()), "PDF or text")
    is_archive = extension in (".gz", ".tar", ".7z", ".rar")
    remedy = "Unpack it first." if is_archive else f"Save it as {better}."
    raise UnreadableFileError(f"{name} is not in a format that can be read. {remedy}")


def has_rows(name: str) -> bool:
    """Tell whether a file is in a format that can hold records."""
    extension = PurePosixPath(name).suffix.lower()
    return _FORMATS.get(extension) in _WITH_ROWS or extension == ".ods"


def can_hold_files(name: str) -> bool:
    """Tell whether a file is a mail or an archive."""
    return format_of(name).startswith("containers.")


def preview(source: SourceFile) -> Preview:
    """Say how a file's rows would be read."""
    reading = read(source)
    records = [each for each in reading.documents if each.record_id is not None]
    kind = records[0].kind if records and source.kind == DOCUMENTS else source.kind
    return Preview(reading.columns, kind, len(records), (*reading.problems, *reading.remarks))


def read(source: SourceFile) -> ReadResult:
    """Read a file, or raise an UnreadableFileError that says why it cannot be."""
    if not source.content:
        raise UnreadableFileError(f"{source.name} is empty.")
    reader: Reader = import_module(f"{__name__}.{format_of(source.name)}").read
    reading = reader(source)
    if isinstance(source.columns, dict) and has_rows(source.name):
        known = [each.name for each in reading.columns]
        named = (name for name in source.columns if name not in source.inherited)
        if lacking := [name for name in named if field_name(name) not in map(field_name, known)]:
            raise UnreadableFileError(
                f"{source.name} has no column {lacking[0]}. It has: {list_some(known, most=30)}."
            )
    if not (reading.attachments or any(document.blocks for document in reading.documents)):
        notes = [*reading.problems, *reading.remarks]
        raise UnreadableFileError(" ".join([f"{source.name} holds no text.", *notes]))
    return reading
