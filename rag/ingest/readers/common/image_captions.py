"""Pictures in words: described by a vision model, where one is set."""

from io import BytesIO
from typing import TYPE_CHECKING

from rag.core.documents import Progress
from rag.core.errors import ModelUnavailableError
from rag.ingest.readers.base import SourceFile
from rag.models.llm import Llm, UnusableReplyError
from rag.text.humanize import pluralize

if TYPE_CHECKING:
    from PIL.Image import Image

_PROMPT = "Describe this picture in at most three sentences. Include its names and numbers."
_SMALLEST = 100  # pixels a side; anything less is an icon or a rule
_LARGEST = 1024


class Pictures:
    """Describes one file's pictures, each once. Once the model is down it only counts them."""

    def __init__(self, source: SourceFile) -> None:
        self.model = source.llm.vision_model
        self._source = source
        self._seen: set[int] = set()
        self._error, self._is_down = "", False
        self._missed = 0

    @property
    def problems(self) -> list[str]:
        """A sentence on the pictures that could not be described, if there are any."""
        missed = pluralize(self._missed, "picture")
        return [f"{missed} went undescribed. {self._error}"] if self._missed else []

    def describe(self, content: bytes) -> str:
        """Return a paragraph on a picture that says who wrote it, or nothing."""
        if not self.model or hash(content) in self._seen or not (image := opened(content)):
            return ""
        self._seen.add(hash(content))
        if min(image.size) < _SMALLEST:
            return ""
        if not self._is_down:
            try:
                return f"Picture, as described by {self.model}: {self._ask(image)}"
            except ModelUnavailableError as error:
                self._error, self._is_down = str(error), not isinstance(error, UnusableReplyError)
        self._missed += 1
        return ""

    def _ask(self, image: "Image") -> str:
        self._source.on_progress(Progress(f"describing picture {len(self._seen)}", 0))
        image.thumbnail((_LARGEST, _LARGEST))
        image.save(png := BytesIO(), "PNG")
        llm = Llm(self._source.llm.replace(model=self.model, temperature=0))
        reply = llm.reply([{"role": "user", "content": _PROMPT, "images": [png.getvalue()]}])
        if text := " ".join(reply.split()):
            return text
        raise ModelUnavailableError(f"{self.model} replied with nothing.")


def opened(content: bytes) -> "Image | None":
    """Decode an embedded picture. Vector drawings and broken ones give None."""
    from PIL import Image

    try:
        return flattened(Image.open(BytesIO(content)))
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def flattened(image: "Image") -> "Image":
    """Return a picture upright and in RGB, on white where it is transparent."""
    from PIL import Image, ImageOps

    layer = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", layer.size, "white"), layer).convert("RGB")
