"""Edge labels: the words of a sentence that relate two names, where its shape shows that they do.

A label must read true as "source label target". Wherever that is in doubt, there is none.
"""

import regex

from rag.core.graph import Mention
from rag.graph.extraction.proper_nouns import CALENDAR, ParsedSentence
from rag.text.stopwords import ANY_STOPWORD

MAX_LABEL_WORDS = 6

_PREPOSITION = r"(?:about|after|against|as|at|between|by|for|from|in|into|of|on|to|under|with)"
_CLAUSE_WORD = r"(?:who|whom|whose|which|that|when|where|while|because|but|he|she|it|they)"
_DATE = rf"(?:(?:\d{{1,4}}|(?=\p{{Lu}})(?i:{'|'.join(sorted(CALENDAR))}))\b,?\s?){{1,3}}"
_ASIDE = regex.compile(rf"\s?\([^()]*\)|[®™]|\s(?:(?:in|on)\s)?{_DATE}(?<![\s,])")
_WORDS = rf"\p{{Ll}}[\p{{Ll}}-]*(?: \p{{Ll}}[\p{{Ll}}-]*){{0,{MAX_LABEL_WORDS - 1}}}"
_PARTICIPLE = rf"(?:(?:\p{{Ll}}+ed|born|written|made|built|known) {_PREPOSITION}|\p{{Ll}}+ing)"

# What may lie between the subject of a clause and a name. The group is the label.
_PREDICATES = [
    regex.compile(rf"(?!.*\b{_CLAUSE_WORD}\b|and |or )({_WORDS})"),
    regex.compile(  # is a French film directed by
        rf"(?:is|was) (?:an?|the) (?:(?!{_PREPOSITION} |{_CLAUSE_WORD} )[\w-]+,? )+?"
        rf"((?:\p{{Ll}}+ and )?{_PARTICIPLE})"
    ),
    regex.compile(  # was born in Lima and admires
        rf"(?!.*\b{_CLAUSE_WORD}\b)[^,;:|]+,? and "
        rf"((?=(?:is|was|has|had|written|\p{{Ll}}+(?:ed|ing))\b){_WORDS})"
    ),
]
_APPOSITION = regex.compile(
    rf", (?:(?:who|which) |an? |the |(?=.* {_PREPOSITION}$))(?!.*\b(?:{_CLAUSE_WORD}|and|or)\b)"
    rf"(?!{_PREPOSITION} |\p{{Ll}}+ing )({_WORDS})"
)
_ARTICLE_AT_END = regex.compile(r"(?:^| )(?:the|an?|its|his|her|their)$")
_CLAUSE_START = regex.compile(
    rf"(?r)(?:\A(?:(?!(?i:{_PREPOSITION})\s)\w+\s)?|[.;:)]\s|\n\n|,\s(?:(?:and|but)\s)?)"
    r"\W{0,4}(?:[Tt]he\s)?\Z"
)
_AUXILIARY = regex.compile(rf"^(?:is|was|are|were) (?={_PARTICIPLE}$)")
_PRONOUN = regex.compile(r"(?:(?:In|On) [\w ]{4,20}, )?(?i:he|she|it|they)\b")
_HYPOTHETICAL = regex.compile(
    r"\b(?:if|unless|whether|event|should|neither|nor|no|not|never|nothing|den(?:y|ie[sd]))\b",
    regex.IGNORECASE,
)
_AFTER_OF = regex.compile(r"(?r)\bof\s(?:the\s)?\Z")
_NEXT_WORD = regex.compile(r"(['’]s\b|-)|\s(\p{Ll}+)")
_LIST_GAP = regex.compile(r",|,? ?(?:and|&)")


def label_between(text: str, sentence: ParsedSentence, left: Mention, right: Mention) -> str:
    """Return what a sentence says that one name does to the next, or is to it."""
    before = text[sentence.start : left.start]
    is_asked = text[sentence.start : sentence.end].rstrip('"”’)').endswith("?")
    if is_asked or _HYPOTHETICAL.search(before) or not _ends_its_phrase(text, right):
        return ""
    between = _without_asides(text[left.end : right.start])
    if between.startswith(","):
        # In "Ann, a daughter of Bo, sister of Cy", it is not Bo who is the sister.
        found = None if _AFTER_OF.search(before) else _APPOSITION.fullmatch(between)
        return _readable(found[1]) if found else ""
    return _predicate(between) if _CLAUSE_START.match(before) else ""


def label_from_pronoun(text: str, sentence: ParsedSentence, target: Mention) -> str:
    """Return what a sentence that opens with a pronoun says of it and a name."""
    pronoun = _PRONOUN.match(text, sentence.start, target.start)
    if not (pronoun and _ends_its_phrase(text, target)):
        return ""
    return _predicate(_without_asides(text[pronoun.end() : target.start]))


def continues_a_list(text: str, left: Mention, right: Mention) -> bool:
    """Tell whether two names are items of one list, as in "starring Ann, Bo and Cy"."""
    between = _without_asides(text[left.end : right.start])
    following = _NEXT_WORD.match(text, right.end)
    is_subject = following and (between.startswith(", and") or not _ends_its_phrase(text, right))
    # A comma alone may join a town to its country, so the list must go on.
    goes_on = between != "," or text.startswith((",", " and ", " ("), right.end)
    return bool(_LIST_GAP.fullmatch(between)) and goes_on and not is_subject


def _without_asides(between: str) -> str:
    plain = _ASIDE.sub("", regex.sub(r"\s+", " ", between)).strip()
    return _ARTICLE_AT_END.sub("", plain)


def _predicate(between: str) -> str:
    found = (pattern.fullmatch(between) for pattern in _PREDICATES if len(between) < 300)
    return next((_readable(each[1]) for each in found if each), "")


def _readable(label: str) -> str:
    said = label.split()
    is_open = said[-1] in ("and", "or") or said[0] in ("of", "than")
    return "" if is_open or ANY_STOPWORD.issuperset(said) else _AUXILIARY.sub("", label)


def _ends_its_phrase(text: str, name: Mention) -> bool:
    """Tell whether a name is not a modifier, as it is in "Acme's staff" and "an Acme product"."""
    following = _NEXT_WORD.match(text, name.end)
    if following is None:
        return True
    word = following[2]
    return bool(word) and (word in ANY_STOPWORD or word.endswith("ly"))
