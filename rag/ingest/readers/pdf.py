"""PDF. Headings are told from body text by their type size and weight."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from rag.core.errors import UnreadableFileError
from rag.ingest.readers import pdf_worker
from rag.ingest.readers.outline import Part, outlined
from rag.ingest.readers.reading import Reading, Source
from rag.text.encoding import clean
from rag.text.phrasing import some_of
from rag.text.words import is_unspaced

_ERRORS = {
    "damaged": "is damaged, or is not a PDF. Open it in a PDF viewer and save a new copy.",
    "password": "is password-protected. Enter its password on the Ingest page, or pass --password.",
    "wrong password": "does not open with that password.",
    "crashed": "crashed the PDF parser. Open it in a PDF viewer and save a new copy.",
}
_LONGEST_HEADING = 150
_LONGEST_STAMP = 80
_LARGER = 1.15


class _Paragraph(NamedTuple):
    text: str
    page: int
    heading_size: float  # 0 for body text


def read(source: Source) -> Reading:
    """Read a PDF as one document. Pages that are only pictures are reported."""
    extracted = _extract(source)
    pages = extracted["pages"]
    paragraphs = list(_paragraphs(pages))
    sizes = sorted({paragraph.heading_size for paragraph in paragraphs}, reverse=True)
    parts, start = [], 0
    for text, page, size in paragraphs:
        level = sizes.index(size) + 1 if size else 0
        parts.append(Part(start, start + len(text), level, text if level else "", page))
        start += len(text) + 2
    whole = "\n\n".join(paragraph.text for paragraph in paragraphs)

    problems = []
    if scans := [n for n, page in enumerate(pages, 1) if _is_scan(page, n, len(pages))]:
        problems.append(
            f"Pages that are only pictures were not read: {some_of(scans)}. "
            "If they are scans, add a text layer with an OCR program."
        )
    if extracted["repaired"]:
        problems.append("The file is damaged and was read as far as possible; text may be missing.")
    return Reading(
        [outlined(whole, parts, pages=len(pages))], problems, is_damaged=extracted["repaired"]
    )


def _is_scan(page: dict[str, Any], number: int, pages: int) -> bool:
    """Tell a picture with at most a stamp on it. A cover with a title looks the same."""
    characters = sum(len(line[0]) for block in page["blocks"] for line in block)
    if not characters:
        return bool(page["pictured"])
    return page["pictured"] > 0.8 and characters < _LONGEST_STAMP and not number == 1 < pages


def _extract(source: Source) -> dict[str, Any]:
    timeout = source.settings.parse_timeout
    try:
        worker = subprocess.run(
            [sys.executable, "-P", pdf_worker.__file__],
            input=json.dumps(source.password).encode() + b"\n" + source.content,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise UnreadableFileError(
            f"{source.name} took over {timeout:g} s to parse. Raise ingest.parse_timeout."
        ) from None
    extracted: dict[str, Any] = (
        {"error": "crashed"} if worker.returncode else json.loads(worker.stdout)
    )
    if "error" in extracted:
        raise UnreadableFileError(f"{source.name} {_ERRORS[extracted['error']]}")
    return extracted


def _paragraphs(pages: list[dict[str, Any]]) -> Iterator[_Paragraph]:
    characters: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for text, size, bold in (line for block in page["blocks"] for line in block):
            characters[size, bold] += len(text)
    body_size, body_bold = max(characters, key=characters.__getitem__, default=(0.0, False))

    on_pages = Counter(
        text for page in pages for text in {line[0] for block in page["blocks"] for line in block}
    )

    def heading_size(line: list[Any]) -> float:
        text, size, bold = line
        if on_pages[text] > max(2, len(pages) / 2):  # a running header
            return 0.0
        stands_out = size >= body_size * _LARGER or (bold and not body_bold and size >= body_size)
        return float(size) if stands_out else 0.0

    for number, page in enumerate(pages, start=1):
        for block in page["blocks"]:
            for size, lines in groupby(block, key=heading_size):
                text = clean(_joined([line[0] for line in lines]))
                is_heading = len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > 2
                if text.strip():
                    yield _Paragraph(text, number, size if is_heading else 0.0)


def _joined(lines: list[str]) -> str:
    """Undo line wrapping."""
    text = lines[0]
    for line in lines[1:]:
        if text[-1] in "-\xad" and text[-2:-1].isalpha() and line[0].islower():
            text = text[:-1] + line
        else:
            text += line if is_unspaced(text[-1]) or is_unspaced(line) else f" {line}"
    return text
