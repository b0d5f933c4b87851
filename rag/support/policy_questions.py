"""Keeping a catalogue's sales text out of the answer to a legal or policy question."""

import regex

from rag.core.filters import Filters
from rag.core.records import CATALOGUE, DOCUMENTS, KINDS
from rag.retrieve.index.corpus import Corpus

CATALOGUE_EXCLUDED = "This is a legal or policy question, so the catalogue was not searched."

_POLICY = regex.compile(
    r"""
    \b(?: polic(?:y|ies) | legal(?:ly)?(?!\ (?:pads?|size|paper)) | illegal | (?:un)?lawful
      | laws? | liab(?:le|ility) | sue
      | terms\ (?:and|&|of) | t&cs? | (?:your|the|payment|delivery)\ terms
      | privacy(?!\ (?:filter|screen|glass)) | gdpr
      | personal\ (?:data|information) | data\ protection | (?:my|consumer|statutory)\ rights
      | warrant(?:y|ies) | guarantee[ds]? | refund\w* | money\ back | returns | returnable
      | (?:I|we|to|be)\ (?:return|exchange)e?d? | accept\ returned | restocking | price[ -]match
      | (?:send|give|bring)\ (?:\w+\ ){1,3}back | my\ data | responsible\ (?:if|for)
      | (?:I|we)\ cancel | arrives?\ (?:damaged|broken|faulty)
      | return\ (?:an?|it|the|my|this|window|period|fee|shipping)
      | cancel\ (?:an?|my|the|our)\ (?:order|subscription|purchase) | cancellation\ (?:fee|period)
      | contract(?:s|ual)? | compliance | regulations? | indemn\w+ | copyright | disputes?
      | agb | widerruf\w* | \w*garantie\w* | gewährleistung | rückgabe\w* | \w*erstattung
      | datenschutz\w* | haftung | remboursement | conditions\ générales | confidentialité
      | garantía | reembolso | devoluci\w+ | política | garanzia | rimborso
      | zurückgeben | zurückschicken | umtausch\w* | retourner | devolver | restituire )\b
    | 退货 | 退款 | 保修 | 政策 | 条款 | 返品 | 保証
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


def exclude_catalogue_for_policy(
    question: str, filters: Filters, corpus: Corpus, *, has_shared_file: bool
) -> Filters:
    """Return the filters without the catalogue's kinds, if the question is about law or policy."""
    has_catalogue = has_shared_file or not set(corpus.kinds).isdisjoint(CATALOGUE)
    if not (has_catalogue and _POLICY.search(question)):
        return filters
    kinds = dict.fromkeys(filters.kind or (*corpus.kinds, *KINDS))
    return filters.replace(kind=[kind for kind in kinds if kind not in CATALOGUE] or DOCUMENTS)
