"""Tick boxes in words, since neither a search nor a model reads their signs."""

import re

TICKED, NOT_TICKED = "ticked", "not ticked"

_STATES = {"☑": TICKED, "☒": TICKED, "☐": NOT_TICKED}
_BOX = re.compile("[☑☒☐]")
_BOX_AND_LABEL = re.compile("([☑☒☐])([^☑☒☐]*)")
_NO_LABEL = re.compile(r"[^\w(]*+(?:\([^()]*\)\W*+)?")  # as is a full stop, or "(tick one)"
_ENDS_IN_AN_ANSWER = re.compile(r"(?i)\b(?:yes|no|ja|nein|oui|non|s[ií])\W{0,3}$")
# What the bytes of two symbol fonts draw. Word moves them to the private use area.
_SYMBOLS = {
    "dingbats": str.maketrans("345678opqr", "✓✓✗✗✗✗☐☐☐☐"),
    "wingdings": str.maketrans("þýx¨o\uf0fe\uf0fd\uf078\uf0a8\uf06f", "☑☒☒☐☐☑☒☒☐☐"),
}


def is_symbol_font(font: str) -> bool:
    """Tell Wingdings and Zapf Dingbats by their names."""
    return "ingdings" in font or "ingbats" in font


def as_drawn(text: str, font: str) -> str:
    """Return the ticks and boxes that a symbol font draws for some characters."""
    return text.translate(_SYMBOLS["dingbats" if "ingb" in font else "wingdings"])


def spell_ticks(text: str) -> str:
    """Put "(ticked)" or "(not ticked)" after each box's label, in the place of the box."""
    if text.isascii() or not _BOX.search(text):
        return text
    return "\n".join(map(_spelt_line, text.split("\n")))


def _spelt_line(line: str) -> str:
    lead, *after = _BOX.split(line)
    if not after:
        return line
    boxes = line[len(lead) :]
    is_question = lead.rstrip().endswith(("?", ":"))
    has_label_first = not is_question and _ENDS_IN_AN_ANSWER.search(lead)
    if has_label_first or ((lead.strip() or not after[1:]) and _NO_LABEL.fullmatch(after[-1])):
        boxes = _BOX.sub(lambda box: f" ({_STATES[box[0]]}) ", boxes)
    else:
        boxes = _BOX_AND_LABEL.sub(lambda box: f" {box[2].strip()} ({_STATES[box[1]]}) ", boxes)
    return with_its_question(lead) + boxes


def with_its_question(lead: str) -> str:
    """Put a dash after the last question mark, to keep the options in the question's sentence."""
    question, mark, rest = lead.rpartition("?")
    return f"{question}{mark} –{rest}" if mark else lead
