"""How fast a folder of PDFs is read, tables included, beside PyMuPDF's bare text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import click
import pymupdf

from benchmarks.options import filings_option
from rag.ingest.readers.base import SourceFile
from rag.ingest.workers.local import Workers


def _bare_text(file: SourceFile) -> list[str]:
    return [page.get_text() for page in pymupdf.open(stream=file.content).pages()]


def _seconds(
    read: Callable[[SourceFile], object], files: Sequence[SourceFile], width: int
) -> float:
    with ThreadPoolExecutor(width) as threads:
        started = perf_counter()
        list(threads.map(read, files))
        return perf_counter() - started


@click.command()
@filings_option
@click.option("--one-by-one", is_flag=True, help="Read one file at a time, and not as an ingest.")
def main(folder: Path, one_by_one: bool) -> None:
    """Read every PDF as an ingest does: several at once, each in a parser's process."""
    files = [SourceFile(each.name, each.read_bytes()) for each in sorted(folder.glob("*.pdf"))]
    width, pages = (
        1 if one_by_one else Workers().files_at_once,
        sum(map(len, map(_bare_text, files))),
    )
    bare, own = _seconds(_bare_text, files, 1), _seconds(Workers().read, files, width)
    click.echo(
        f"{pages:,} pages, {width} at once: {own:.0f} s, or {pages / own:.0f} pages a second. "
        f"That is {own / bare:.1f} times the {bare:.1f} s of their bare text on one core."
    )


if __name__ == "__main__":
    main()
