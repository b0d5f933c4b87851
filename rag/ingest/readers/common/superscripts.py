"""Raised figures. Run into the number before them, they would make it another number."""

import re
from collections.abc import Iterable

_FIGURE = re.compile(r"[-−–+]?\d")


def mark_superscripts(pieces: Iterable[tuple[str, bool]]) -> str:
    """Join pairs of text and whether it is raised, so that 10⁶ is 10^6 and not 106."""
    text, was_raised = "", False
    for piece, is_raised in pieces:
        if is_raised and not was_raised and text[-1:].isdecimal() and _FIGURE.match(piece):
            text += "^"
        if piece:
            text, was_raised = text + piece, is_raised
    return text
