"""A question's subject: the question without the words that only say where to look."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from rag.text.sentences import sentences

_JOINING = regex.compile(
    r"(?i)(?:[\W_]|\b(?:between|among|and|or|with|of|by|for|from|in|to|the|its|s|signed|made|dated"
    r"|filed|d/?b/?a|vs|versus)\b)*"
)
_ARTICLE = regex.compile(r"""(?i)(?:\b(?:the|our|this|its|their)\s+)?["“]?$""")
_CLOSING = regex.compile(
    r"""["”]?(?:\s+(?:fiscal\s+)?(?:data|period)\b)?(?:\s*\((?i:formerly|now|previously|aka|[A-Z]+\))[^()]*\)?)?"""
)
_BEFORE_A_PERIOD = regex.compile(
    r"(?i)(?:\b(?:in|for|during|of|as\s+of|as\s+at|from|between|based\s+on|on|since)\s+)?(?:the\s+)?$"
)
_LEAD_IN = regex.compile(r"^.*:\s+(?=(?:\S+\s+){3,}\S+\?)", regex.DOTALL)


class Reference(NamedTuple):
    """Words that name documents, and what stands for them in the subject; nothing for a period."""

    start: int
    end: int
    stand_in: str = ""

    @property
    def names_a_document(self) -> bool:
        """Whether it names a document, and not a party or a period."""
        return self.stand_in.startswith("this ")


def merged(question: str, references: Sequence[Reference]) -> list[Reference]:
    """Join references that only little words separate. One to a document absorbs its parties."""
    joined: list[Reference] = []
    for each in sorted(references):
        last = joined[-1] if joined else None
        if last and (each.start <= last.end or _are_joined(question, last, each)):
            chief = max(last, each, key=lambda x: (x.names_a_document, bool(x.stand_in)))
            joined[-1] = Reference(last.start, max(last.end, each.end), chief.stand_in)
        else:
            joined.append(each)
    return joined if len(joined) == len(references) else merged(question, joined)


def _are_joined(question: str, first: Reference, second: Reference) -> bool:
    is_party_and_period = bool(first.stand_in) != bool(second.stand_in)
    if is_party_and_period and not (first.names_a_document or second.names_a_document):
        return False
    return bool(_JOINING.fullmatch(question, first.end, second.start))


def subject_of(question: str, references: Sequence[Reference]) -> str:
    """Replace each reference with its stand-in, and drop instructions on the answer's form."""
    subject = question
    for start, end, stand_in in reversed(references):
        lead = (_ARTICLE if stand_in else _BEFORE_A_PERIOD).search(subject, 0, start)
        closing = _CLOSING.match(subject, end)
        assert lead and closing  # both match the empty string
        before, after = subject[: lead.start()], subject[closing.end() :]
        if before.endswith("(") and after.startswith(")"):  # an aside, as a follow-up is given
            before, stand_in, after = before[:-1], "", after[1:]
        if (
            regex.search(r"['’]s\b", subject[start:end])
            and stand_in
            and not stand_in.startswith("this ")
        ):
            stand_in += "'s"
        subject = f"{before}{stand_in}{after}"
    parts = [subject[start:end] for start, end in sentences(subject)]
    asking = " ".join(part for part in parts if part.endswith("?")) or subject
    return regex.sub(r"\s+(?=[?.,])", "", " ".join(_LEAD_IN.sub("", asking).lstrip(", ").split()))
