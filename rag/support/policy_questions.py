"""Keeping a catalogue's sales text out of the answer to a legal or policy question."""

from collections.abc import Callable

import regex

from rag.core.documents import Floats
from rag.core.errors import ModelUnavailableError
from rag.core.filters import Filters
from rag.core.records import CATALOGUE, DOCUMENTS, KINDS
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.retriever import Retriever
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import words

CATALOGUE_EXCLUDED = "This is a legal or policy question, so the catalogue was not searched."

_POLICY = regex.compile(
    r"""
    \b(?: legally | illegal | (?:un)?lawful | liab(?:le|ility) | gdpr
      | terms\ (?:and|&|of) | t&cs? | (?:your|the|payment|delivery)\ terms
      | personal\ (?:data|information) | data\ protection | (?:my|consumer|statutory)\ rights
      | warrant(?:y|ies) | refund\w* | money\ back | returnable | indemn\w+
      | (?:I|we|to|be)\ (?:return|exchange)e?d? | accept\ returned | restocking | price[ -]match
      | (?:send|give|bring)\ (?:\w+\ ){1,3}back | my\ data | responsible\ (?:if|for)
      | (?:I|we)\ cancel | arrives?\ (?:damaged|broken|faulty)
      | return\ (?:an?|it|the|my|this|window|period|fee|shipping)
      | cancel\ (?:an?|my|the|our)\ (?:order|subscription|purchase) | cancellation\ (?:fee|period)
      | agb | widerruf\w* | \w*garantie\w* | gewährleistung | rückgabe\w* | \w*erstattung
      | datenschutz\w* | haftung | remboursement | conditions\ générales | confidentialité
      | garantía | reembolso | devoluci\w+ | política | garanzia | rimborso
      | zurückgeben | zurückschicken | umtausch\w* | retourner | devolver | restituire )\b
    | 退货 | 退款 | 保修 | 政策 | 条款 | 返品 | 保証
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# These are in names and titles too ("mother-in-law", "Sue Grafton"), so the embedder must agree.
_MAYBE_POLICY = regex.compile(
    r"""\b(?: polic(?:y|ies) | legal(?!\ (?:pads?|size|paper)) | laws?
      | sue | privacy | guarantee[ds]? | returns
      | contract(?:s|ual)? | compliance | regulations? | copyright | disputes? )\b""",
    regex.VERBOSE | regex.IGNORECASE,
)
_POLICY_EXAMPLES = (
    "What is your policy on this?",
    "Is this legal, or against the law?",
    "Can I return it and get my money back?",
    "What does the warranty cover, and for how long?",
    "Is it guaranteed?",
    "Who is liable? Can I take you to court?",
    "How do you handle my personal data?",
    "What do your terms and conditions say?",
    "Can I cancel my order or contract?",
    "Does it comply with the regulations?",
    "What are my rights if it is damaged?",
)
_SHOPPING_EXAMPLES = (
    "I am looking for a product to buy",
    "a present for a relative",
    "novels by an author",
    "Do you have a book about this subject?",
    "a film on DVD, a game or a music album",
)
_LEAST_COSINE = 0.32  # to the nearest policy example
_SHOPPING_LEAD = 0.1  # by which a shopping example must be nearer, to count


def exclude_catalogue_for_policy(
    question: str, filters: Filters, retriever: Retriever, *, has_shared_file: bool
) -> Filters:
    """Return the filters without the catalogue's kinds, if the question is about law or policy."""
    corpus = retriever.corpus()
    has_catalogue = has_shared_file or not set(corpus.kinds).isdisjoint(CATALOGUE)
    if not (
        has_catalogue
        and is_about_policy(_without_titles(question, corpus), lambda x: retriever.embed(x, corpus))
    ):
        return filters
    kinds = dict.fromkeys(filters.kind or (*corpus.kinds, *KINDS))
    return filters.replace(kind=[kind for kind in kinds if kind not in CATALOGUE] or DOCUMENTS)


def is_about_policy(question: str, embed: Callable[[str], Floats]) -> bool:
    """Tell a legal or policy question from a search for something to buy."""
    if _POLICY.search(question):
        return True
    if not _MAYBE_POLICY.search(question):
        return False
    try:
        policy, shopping = (
            max(float(embed(question) @ embed(each)) for each in examples)
            for examples in (_POLICY_EXAMPLES, _SHOPPING_EXAMPLES)
        )
    except ModelUnavailableError:
        return True
    return policy >= max(_LEAST_COSINE, shopping - _SHOPPING_LEAD)


def _without_titles(question: str, corpus: Corpus) -> str:
    """Drop each legal word that, with a word beside it, is in a title, as in "Double Indemnity"."""
    found = (match for each in (_POLICY, _MAYBE_POLICY) for match in each.finditer(question))
    for start, end in sorted((match.span() for match in found), reverse=True):
        before, after = words(question[:start])[-1:], words(question[end:])[:1]
        phrases = [question[x.start : end] for x in before if x.key not in ANY_STOPWORD]
        phrases += [question[start : end + x.end] for x in after if x.key not in ANY_STOPWORD]
        if any(corpus.has_in_a_title(phrase, CATALOGUE) for phrase in phrases):
            question = question[:start] + " " * (end - start) + question[end:]
    return question
