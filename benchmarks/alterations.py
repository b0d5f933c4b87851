"""Copies of a true sentence that are false in one way: by a name, a number or a negation."""

import re
from collections.abc import Iterator
from random import Random

from rag.text.stopwords import ANY_STOPWORD

KINDS = (
    "name from elsewhere",
    "name from its passage",
    "number from elsewhere",
    "number from its passage",
    "negation",
)

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_NUMBER = re.compile(r"(?<![\w,.])\d+(?:[,.]\d+)*(?!\w)")
_NEGATED = re.compile(r"\b(?:not|never) ")
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|can|could|will|would|may|must|(?:has|have|had)(?= been))\b"
)


def altered(
    sentence: str, passage: str, elsewhere: str, random: Random
) -> Iterator[tuple[str, str]]:
    """Yield each kind of copy that a sentence allows.

    A swap from its own passage is the hard case, since the passage then has every word of the copy.
    """
    for kind, pattern in (("name", _NAME), ("number", _NUMBER)):
        own = [m for m in pattern.finditer(sentence) if m[0].lower() not in ANY_STOPWORD]
        for origin, text in (("elsewhere", elsewhere), ("its passage", passage)):
            unlike = sentence if text == passage else passage
            others = [
                each for each in pattern.findall(text) if not any(w in unlike for w in each.split())
            ]
            if own and others:
                old = random.choice(own)
                copy = sentence[: old.start()] + random.choice(others) + sentence[old.end() :]
                yield f"{kind} from {origin}", copy
    if _NEGATED.search(sentence):
        yield "negation", _NEGATED.sub("", sentence, count=1)
    elif _AUXILIARY.search(sentence):
        yield "negation", _AUXILIARY.sub(r"\g<0> not", sentence, count=1)
