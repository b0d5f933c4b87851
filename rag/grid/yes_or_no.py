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
_ITSELF = regex.compile(r"(?i)it|(?:this|the)\s+(?:document|contract|agreement)")
_SURE = 0.5


def yes_or_no(question: str, quote: str, kind: str, entailment: Entailment) -> str:
    """Turn a question into a statement and its denial, and see which follows from the quote.

    `kind` is what the document calls itself, such as "agreement".
    """
    match = _INVERTED.fullmatch(question.strip())
    if (
        not match
        or GridColumn.of(question).type == "text"
        or _ASKS_IF_PRESENT.match(question.strip())
    ):
        return "yes"
    subject, verb, rest = match["subject"].capitalize(), match["verb"].lower(), match["rest"]
    subject = f"This {kind or 'document'}" if _ITSELF.fullmatch(subject) else subject
    verb = "will" if verb in ("does", "do") else verb  # the model reads "does renew" as emphasis
    [yes], [no] = (
        entailment.score(f"{subject} {verb} {denial}{rest}.", [quote]) for denial in ("", "not ")
    )
    return UNCLEAR if max(yes, no) < _SURE else "yes" if yes > no else "no"
