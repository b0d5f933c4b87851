"""How fast PDFs are read, beside PyMuPDF's bare text."""

import json
import time
from pathlib import Path

import click
import pymupdf

from benchmarks.sets import DATA
from rag.core.documents import Progress
from rag.ingest import readers
from rag.ingest.readers.base import SourceFile


@click.command()
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=DATA.parent,
    help="The folder that holds documents.json and documents/.",
)
def main(data: Path) -> None:
    """Read each public PDF of several pages, and then only its ordinary pages."""
    click.echo(
        "| File | Pages | Searched for tables | Pages/s | Ordinary pages/s | Times bare text |"
    )
    click.echo("| --- | --- | --- | --- | --- | --- |")
    for name, facts in json.loads((data / "documents.json").read_text(encoding="utf-8")).items():
        if not name.endswith(".pdf") or facts.get("needs_ocr") or facts.get("password"):
            continue
        content, steps = (data / "documents" / name).read_bytes(), list[Progress]()
        pdf = pymupdf.open(stream=content)
        if (pages := len(pdf)) == 1:
            continue
        readers.read(SourceFile(name, content, on_progress=steps.append))  # loads what it needs
        whole, ordinary = f"{pages / _seconds(content):.0f}", "| |"
        if steps:
            pdf.delete_pages([round(step.fraction * pages) for step in steps])
        if len(pdf) > 2:
            content, started = pdf.tobytes(), time.perf_counter()
            for page in pymupdf.open(stream=content).pages():
                page.get_text()
            bare, own = time.perf_counter() - started, _seconds(content)
            ordinary = f"{len(pdf) / own:.0f} | {own / bare:.1f} |"
        click.echo(f"| {name} | {pages} | {len(steps)} | {whole} | {ordinary}")


def _seconds(content: bytes) -> float:
    started = time.perf_counter()
    readers.read(SourceFile("timed.pdf", content))
    return time.perf_counter() - started


if __name__ == "__main__":
    main()
