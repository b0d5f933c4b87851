"""Tick boxes in words, since neither a search nor a model reads their signs."""

TICKED, NOT_TICKED = "ticked", "not ticked"

_SPELT = str.maketrans({"☑": f" ({TICKED}) ", "☒": f" ({TICKED}) ", "☐": f" ({NOT_TICKED}) "})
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
    """Put "(ticked)" or "(not ticked)", between spaces, for each box."""
    return text if text.isascii() else text.translate(_SPELT)
