"""Whether some evidence says yes or no to a question."""

import regex

from rag.core.grid import GridColumn
from rag.models.cross_encoder import Entailment

UNCLEAR = "unclear"
_ASKS_IF_PRESENT = regex.compile(
    r"(?i)(?:is|are)\s+there\b|(?:does|do)\b.{1,30}?\b(?:have|contain|include|mention|cover)\b"
)
_INVERTED = regex.compile(
    r"(?i)(?P<verb>\w+)\s+"
    r"(?P<subject>(?:(?:the|this|an?|any|either|each|both|its)\s+)?\S+)\s+(?P<rest>.+?)\W*"
)
_SURE = 0.5


def yes_or_no(question: str, quote: str, entailment: Entailment) -> str:
    """Turn a question into a statement and its denial, and see which follows from the quote."""
    match = _INVERTED.fullmatch(question.strip())
    if (
        not match
        or GridColumn.of(question).type == "text"
        or _ASKS_IF_PRESENT.match(question.strip())
    ):
        return "yes"
    subject, verb, rest = match["subject"].capitalize(), match["verb"].lower(), match["rest"]
    [yes], [no] = (
        entailment.score(f"{subject} {verb} {denial}{rest}.", [quote]) for denial in ("", "not ")
    )
    return UNCLEAR if max(yes, no) < _SURE else "yes" if yes > no else "no"
