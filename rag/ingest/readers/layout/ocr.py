"""Reading scans with RapidOCR, an optional extra whose package carries its models."""

from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

import rag.models.model_cache  # noqa: F401 - it turns onnxruntime's telemetry off
from rag.core.documents import Progress
from rag.ingest.readers.base import SourceFile
from rag.ingest.readers.layout.lines import Line
from rag.text.encoding import clean
from rag.text.humanize import list_some

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2000  # pixels; the engine shrinks anything larger
INSTALL = 'To read them, install the OCR extra: pip install ".[ocr]" in the Throughline folder.'
_SURE = 0.85  # the engine's mean confidence, under which a page may be lying on its side
_NOISE = 0.6  # and under which it has seen letters in a photograph or a pattern


def is_installed() -> bool:
    """Tell whether the extra is there."""
    return find_spec("rapidocr") is not None


class Ocr:
    """Reads the pages of one file that are only pictures, and keeps count of them."""

    def __init__(self, source: SourceFile, pages: int) -> None:
        self.is_on = source.settings.ocr and is_installed()
        self._source, self._pages = source, pages
        self._found: dict[int, bool] = {}

    @property
    def problems(self) -> list[str]:
        """A sentence on the pages that gave no text, if there are any."""
        if not (unread := [page for page, found in self._found.items() if not found]):
            return []
        if self.is_on:
            return [f"OCR found no text on pages that are only pictures: {list_some(unread)}."]
        remedy = INSTALL if self._source.settings.ocr else "To read them, set ingest.ocr to true."
        return [f"Pages that are only pictures were not read: {list_some(unread)}. {remedy}"]

    @property
    def remarks(self) -> list[str]:
        """A sentence on the pages that were read, if there are any."""
        read = [page for page, found in self._found.items() if found]
        return [f"Read by OCR, which can misread: page {list_some(read)}."] if read else []

    def lines(self, image: "Image", page: int, scale: float = 1) -> list[Line]:
        """Return a picture's lines, with positions in pixels times `scale`."""
        lines: list[Line] = []
        if self.is_on:
            step = Progress(f"OCR of page {page} of {self._pages}", (page - 1) / self._pages)
            self._source.on_progress(step)
            lines = _evened(_upright_lines(image, scale))
        self._found[page] = bool(lines) or self._found.get(page, False)
        return lines


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical", "Global.text_score": 0.0})


def _upright_lines(image: "Image", scale: float) -> list[Line]:
    """Read a page, and if that goes badly read it turned, since scans often are."""
    best, best_score = [], _NOISE
    for angle in (0, 90, 270, 180):
        result = _engine()(np.asarray(image.rotate(angle, expand=True))[:, :, ::-1], use_cls=False)
        if len("".join(getattr(result, "txts", None) or ())) < 3:
            break
        lines = [
            (_line(text, corners * scale), score)
            for text, corners, score in zip(result.txts, result.boxes, result.scores, strict=True)
        ]
        is_level = np.mean([line.right - line.left > line.size for line, _ in lines]) > 0.5
        score = float(np.mean(result.scores)) * (1 if is_level else 0.5)
        if score > best_score:
            best, best_score = [line for line, sure in lines if sure > 0.5 and line.text], score
        if score >= _SURE:
            break
    return best


def _line(text: str, corners: Any) -> Line:
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    height = float(np.linalg.norm(corners[3] - corners[0]))
    return Line(clean(text).strip(), left, top, right, bottom, height * 0.85)


def _evened(lines: list[Line]) -> list[Line]:
    """A box's height varies with its letters, so only a much taller one means larger type."""
    usual = median([line.size for line in lines] or [0])
    return [
        Line(
            line.text,
            *line.box,
            round(line.size / usual) * usual if line.size > 1.6 * usual else usual,
        )
        for line in lines
    ]
