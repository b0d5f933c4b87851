"""Undoing line wrapping. The document's own spelling says which hyphens belong to a word."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import regex

from rag.text.language import detect_language
from rag.text.words import is_unspaced

_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_BROKEN = regex.compile(r"(?r)(\p{L}+(?:-\p{L}+)*)[-‐]$")
_KEEP_THEIR_HYPHEN = {"self", "non", "well", "cross", "half", "quasi"}
_AFTER_A_HANGING_HYPHEN = {"and", "or", "und", "oder", "bzw", "sowie"}
_CLOSED_COMPOUNDS = {"de", "nl", "sv", "da", "no", "fi", "hu"}  # languages
_WIDE_PUNCTUATION = regex.compile(r"[\u3000-\u303f\uff00-\uffef]")


class Dehyphenator:
    """Joins the lines of one document."""

    def __init__(self, lines: Iterable[str]) -> None:
        lines = list(lines)
        self._words: Counter[str] = Counter()
        breaks = []
        for before, line in pairwise(["", *lines]):
            found = _WORD.findall(line.lower())
            if (head := _BROKEN.search(before)) and found:
                breaks.append((head[1].lower(), found.pop(0)))
            self._words.update(found[:-1] if _BROKEN.search(line) else found)
        joined = sum(head + tail in self._words for head, tail in breaks)
        kept = sum(f"{head}-{tail}" in self._words for head, tail in breaks)
        self._never_splits_words = kept > 0 and joined == 0
        self._closes_compounds = detect_language(" ".join(lines)) in _CLOSED_COMPOUNDS

    def join(self, text: str, line: str) -> str:
        """Add a line to the text before it."""
        if not text or not line:
            return text + line
        if text[-1] == "\xad":
            return text[:-1] + line
        head, tail = _BROKEN.search(text[-60:]), _WORD.match(line)
        if head and tail:
            if tail[0] in _AFTER_A_HANGING_HYPHEN and head[1].lower() + tail[0] not in self._words:
                return f"{text} {line}"
            return text + line if self._keeps_hyphen(head[1], tail[0]) else text[:-1] + line
        is_glued = text[-1] in "-–—/" and text[-2:-1].strip()
        return text + line if is_glued or _needs_no_space(text[-1], line[0]) else f"{text} {line}"

    def _keeps_hyphen(self, head: str, tail: str) -> bool:
        first, second = head.lower(), tail.lower()
        hyphenated, closed = self._words[f"{first}-{second}"], self._words[first + second]
        if hyphenated or closed:
            return hyphenated > closed
        if tail[0].isupper() != head.isupper() or "-" in head or self._never_splits_words:
            return True
        are_words = all(len(half) > 2 and half in self._words for half in (first, second))
        return first in _KEEP_THEIR_HYPHEN or (are_words and not self._closes_compounds)


def _needs_no_space(*characters: str) -> bool:
    return any(is_unspaced(each) or _WIDE_PUNCTUATION.match(each) for each in characters)
