"""CSV and TSV."""

from rag.ingest.readers.outline import Writer
from rag.ingest.readers.reading import Reading, Source
from rag.ingest.readers.sheets import write_sheet
from rag.text.delimited import read_rows
from rag.text.encoding import decode
from rag.text.phrasing import some_of


def read(source: Source) -> Reading:
    """Read a file as one table."""
    text, remarks = decode(source.content, source.name)
    rows, writer = list(read_rows(text)), Writer()
    if odd := [row.number for row in rows if row.problem]:
        remarks.append(f"Stray quotation marks were taken as text on lines: {some_of(odd)}.")
    write_sheet(writer, [row.cells for row in rows])
    return Reading([writer.document()], remarks=remarks)
