"""The kinds of document, and what people call them."""

from typing import NamedTuple

import regex

AGREEMENT = "agreement"
ANNUAL_REPORT = "annual report"
QUARTERLY_REPORT = "quarterly report"
CURRENT_REPORT = "current report"
EARNINGS_RELEASE = "earnings release"
PAPER = "paper"

# Those that a company issues for a period. Their figures go back some years.
PERIODIC = (ANNUAL_REPORT, QUARTERLY_REPORT, CURRENT_REPORT, EARNINGS_RELEASE)

_NAMES = {
    ANNUAL_REPORT: r"(?:form\s)?(?:10-?k|[24]0-?f)|annual\s+(?:report|filing)|geschäftsbericht",
    QUARTERLY_REPORT: r"(?:form\s)?10-?q|(?:quarterly|interim|half-year)\s+(?:report|filing)",
    CURRENT_REPORT: r"(?:form\s)?[68]-?k|current\s+report",
    EARNINGS_RELEASE: r"earnings\s+(?:release|report|announcement)|(?:press|news)\s+release",
    AGREEMENT: r"agreements?|contracts?|deal|lease|licen[cs]e|terms|deed|nda|msa|addendum|amendment"
    r"|\p{L}*vertrag|\p{L}*bedingungen",
    "policy": r"policy|guidelines|\p{L}*richtlinie",
    "manual": r"handbook|manual|guide|\p{L}*handbuch",
    "minutes": r"minutes|protokoll",
    "law": r"act|statute|regulations?|bylaws|charter|code",
    "invoice": r"invoice|rechnung",
    "memo": r"memo|memorandum",
    "plan": r"plan|proposal|specification|register",
    PAPER: r"paper|study",
    "report": r"report|filing|\p{L}*bericht",
}
_NAME = regex.compile(
    rf"(?<![\p{{L}}\p{{N}}])(?:{'|'.join(f'({names})' for names in _NAMES.values())})"
    r"(?![\p{L}\p{N}])",
    regex.IGNORECASE,
)


class TypeWord(NamedTuple):
    """A word or two that name a kind of document, with their offsets."""

    type: str
    start: int
    end: int

    def fits(self, card_type: str) -> bool:
        """Tell whether a document of some type may be called so."""
        if self.type == "report":
            return card_type == self.type or card_type in PERIODIC
        return card_type == self.type


def type_words_in(text: str) -> list[TypeWord]:
    """Find the words for kinds of document."""
    types = list(_NAMES)
    return [TypeWord(types[(m.lastindex or 0) - 1], *m.span()) for m in _NAME.finditer(text)]
