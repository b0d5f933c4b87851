"""CSV and TSV."""

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.records.sheets import Sheet, read_sheets
from rag.text.delimited import read_rows
from rag.text.encoding import decode
from rag.text.humanize import list_some


def read(source: SourceFile) -> ReadResult:
    """Read a file as one sheet."""
    text, remarks = decode(source.content, source.name, source.encoding)
    rows = list(read_rows(text))
    if odd := [row.number for row in rows if row.problem]:
        remarks.append(f"Stray quotation marks were taken as text on lines: {list_some(odd)}.")
    return read_sheets(source, [Sheet("", {row.number: row.cells for row in rows})], remarks)
