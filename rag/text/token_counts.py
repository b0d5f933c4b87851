"""Bounds on how many tokens an LLM makes of a text, whichever tokenizer it has."""

import regex

from rag.text.words import UNSPACED

_DENSE = regex.compile(rf"[\d{UNSPACED}]")
_BYTES_PER_TOKEN = 3  # a cautious guess: English has about four
_WORD = regex.compile(r"\p{L}+|\d+")


def estimate_tokens(text: str) -> int:
    """Estimate, on the high side. Many models take a token for each digit, and two for 漢."""
    dense = len(_DENSE.findall(text))
    return len(text.encode()) // _BYTES_PER_TOKEN + 2 * dense // 3 + 1


def fewest_tokens(text: str) -> int:
    """Estimate, on the low side: a token holds no more than one word."""
    return sum(1 for word in text.split() if _WORD.search(word))
