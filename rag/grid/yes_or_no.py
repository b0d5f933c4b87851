"""Whether some evidence says yes or no to a question."""

import regex

from rag.core.grid import GridColumn
from rag.models.cross_encoder import Entailment

UNCLEAR = "unclear"
_ASKS_IF_PRESENT = regex.compile(
    r"(?i)(?:(?:is|are)\s+there|(?:does|do)\b.{1,30}?\b(?:have|contain|include|mention|cover))\b"
    r"(?P<thing>.+?)\W*"
)
_EXCEPTION = regex.compile(r"(?i)\b(?:except|provided,?\s+(?:however|that))\b")
_INVERTED = regex.compile(
    r"(?i)(?P<verb>\w+)\s+"
    r"(?P<subject>(?:(?:the|this|an?|any|either|each|both|its)\s+)?\S+)\s+(?P<rest>.+?)\W*"
)
_ITSELF = regex.compile(r"(?i)it|(?:this|the)\s+(?:document|contract|agreement)")
_SURE = 0.5


def yes_or_no(
    question: str, quote: str, kind: str, entailment: Entailment, *, has_all_words: bool
) -> str:
    """Turn a question into a statement and its denial, and see which follows from the quote.

    `kind` is what the document calls itself, such as "agreement". That it has some clause also
    follows if the quote `has_all_words` of the question.
    """
    question, itself = question.strip(), f"This {kind or 'document'}"
    match = _INVERTED.fullmatch(question)
    present = _ASKS_IF_PRESENT.fullmatch(question)
    if present or not match or GridColumn.of(question).type == "text":
        statement = f"{itself} has {present['thing'].strip() if present else question}."
        is_there = has_all_words or entailment.score(statement, [quote])[0] >= _SURE
        return "yes" if is_there else UNCLEAR
    subject, verb, rest = match["subject"].capitalize(), match["verb"].lower(), match["rest"]
    subject = itself if _ITSELF.fullmatch(subject) else subject
    verb = "will" if verb in ("does", "do") else verb  # the model reads "does renew" as emphasis
    [yes], [no] = (
        entailment.score(f"{subject} {verb} {denial}{rest}.", [quote]) for denial in ("", "not ")
    )
    is_unclear = max(yes, no) < _SURE or _EXCEPTION.search(quote)
    return UNCLEAR if is_unclear else "yes" if yes > no else "no"
