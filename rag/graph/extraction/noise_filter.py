"""Mentions that are kept for search but not shown as entities: boilerplate and stray capitals."""

from collections.abc import Sequence
from operator import attrgetter

import regex

from rag.core.graph import Mention, Name
from rag.graph.extraction.proper_nouns import CALENDAR, LEGAL_FORMS, ParsedSentence
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import key_of

_CROSS_REFERENCE = regex.compile(
    r"(?:(?:sub)?section|article|clause|paragraph|exhibit|annex|appendix|schedule|figure|fig|table"
    r"|page|pp|chapter|part|vol|volume|no|docket no|note|step|item)s?(?: \w{1,4})*"
)
_BOILERPLATE = """
    pdf isbn issn doi pmid oclc url http https www html archived retrieved gph st ave ed eds et
    mr mrs ms dr jr sr north south east west act
    jan feb mar apr jun jul aug sep sept oct nov dec pub stat cong sess
"""
_NO_NAME = frozenset(_BOILERPLATE.split()) | LEGAL_FORMS
_ABSTRACT_NOUN = regex.compile(r"\w{3,}(?:tion|sion|ment|ness|ysis|ety)s?")
_BACK_MATTER = regex.compile(
    r"(?:\d+ )?(?:references|citations|bibliography|sources|works cited|external links"
    r"|further reading|footnotes|literatur\w*|einzelnachweise|weblinks)"
)
_BEFORE_A_VERB = frozenset(["to", "shall", "will", "may", "not", "and", "or"])
_MIN_ALL_CAPS_WORDS = 8
_SURFACE = attrgetter("surface")
_FILLER = regex.compile(r".*\b(?:here(?:under|in|of|to|by)|there(?:of|to|under|in)|such|other)\b.*")


def is_back_matter(headings: Sequence[str]) -> bool:
    """Tell whether a chunk is under a heading such as References or Bibliography."""
    return any(_BACK_MATTER.fullmatch(key_of(heading)) for heading in headings)


def is_shown(mention: Mention, name: Name, sentence: ParsedSentence | None, title: str) -> bool:
    """Tell whether a mention is shown as an entity. `sentence` is None for a title or heading."""
    if sentence is None:
        return key_of(title).startswith(name.key) or key_of(title) == key_of(name.surface)
    if (
        name.key in _NO_NAME
        or name.key.removesuffix("s") in CALENDAR
        or _CROSS_REFERENCE.fullmatch(name.key)
    ):
        return False
    if name.is_phrase:
        return not _FILLER.fullmatch(name.key)
    is_stray = name.kind == "name" and bool(
        _ABSTRACT_NOUN.fullmatch(name.key) or _is_verb(mention, name, sentence)
    )
    return not (is_stray or _is_run_in_heading(sentence) or _is_all_caps(sentence))


def _is_all_caps(sentence: ParsedSentence) -> bool:
    capitals = sum(map(str.isupper, map(_SURFACE, sentence.words)))
    return capitals >= max(_MIN_ALL_CAPS_WORDS, 0.8 * len(sentence.words))


def _is_run_in_heading(sentence: ParsedSentence) -> bool:
    """Tell "11.3 Effect of Termination." from a sentence."""
    found = sentence.words
    is_numbered = len(found) > 2 and found[0].key.isdigit() and found[1].key.isdigit()
    return is_numbered and all(not w.surface.islower() or w.key in ANY_STOPWORD for w in found)


def _is_verb(mention: Mention, name: Name, sentence: ParsedSentence) -> bool:
    """Tell a contract's "shall Market the Products" from "Alexander the Great"."""
    if " the " not in name.key:
        return False
    before = [word.key for word in sentence.words if word.end <= mention.start][-1:]
    is_gerund = name.key.partition(" ")[0].endswith("ing") and not name.key.startswith("king")
    return is_gerund or _BEFORE_A_VERB.issuperset(before)
