"""Tick boxes in words, since neither a search nor a model reads their signs."""

import re

TICKED, NOT_TICKED = "ticked", "not ticked"

_STATES = {"☑": TICKED, "☒": TICKED, "☐": NOT_TICKED}
_BOX = re.compile("([☑☒☐])()")
_BOX_AND_LABEL = re.compile("([☑☒☐])([^☑☒☐\n]*)")
# What the bytes of two symbol fonts draw. Word moves them to the private use area.
_SYMBOLS = {
    "dingbats": str.maketrans("345678opqr", "✓✓✗✗✗✗☐☐☐☐"),
    "wingdings": str.maketrans("þýx¨o\uf0fe\uf0fd\uf078\uf0a8\uf06f", "☑☒☒☐☐☑☒☒☐☐"),
}


def as_drawn(text: str, font: str) -> str:
    """Return the ticks and boxes that a symbol font draws for some characters."""
    if "ings" not in font and "ingb" not in font:
        return text
    return text.translate(_SYMBOLS["dingbats" if "ingb" in font else "wingdings"])


def spell_ticks(text: str) -> str:
    """Put "(ticked)" or "(not ticked)" after each box's label, in the place of the box."""
    if text.isascii() or not _BOX.search(text):
        return text
    boxes = _BOX if text.rstrip()[-1] in _STATES else _BOX_AND_LABEL
    return boxes.sub(lambda box: f" {box[2].strip()} ({_STATES[box[1]]}) ", text)
