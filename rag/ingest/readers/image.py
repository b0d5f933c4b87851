"""Scans and photographs. Each frame of a TIFF is a page."""

from io import BytesIO

from PIL import Image

from rag.core.errors import UnreadableFileError
from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.image_captions import Pictures, flattened
from rag.ingest.readers.layout.compose import compose
from rag.ingest.readers.layout.lines import Aside, Page
from rag.ingest.readers.layout.ocr import Ocr

_PAGE_HEIGHT = 842  # points: layout is judged as if each picture were a sheet of A4


def read(source: SourceFile) -> ReadResult:
    """Read a picture's text by OCR, and have it described if a vision model is set."""
    pages = []
    try:
        image = Image.open(BytesIO(source.content))
        frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        source.check_pages(frames)
        ocr, pictures = Ocr(source, frames), Pictures(source)
        for number in range(1, frames + 1):
            image.seek(number - 1)
            frame = flattened(image)
            lines = ocr.lines(frame, number, _PAGE_HEIGHT / frame.height)
            pages.append(Page(number, _PAGE_HEIGHT, lines, is_scan=True))
    except Image.DecompressionBombError:
        raise UnreadableFileError(f"{source.name} has too many pixels. Shrink it.") from None
    except (OSError, ValueError):
        raise UnreadableFileError(f"{source.name} is damaged, or is not a picture.") from None
    problems = ocr.problems
    if description := pictures.describe(source.content):
        pages[0].lines.append(Aside(description, 0, 0, 1, 1, size=0))
        problems = [] if ocr.is_on and frames == 1 else problems  # a photograph needs no text
    return ReadResult([compose(pages)], [*problems, *pictures.problems], ocr.remarks)
