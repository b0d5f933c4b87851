"""Rule-based entity typing, from the English words in and around a mention.

Each mention casts a weighted vote, and the entity gets the type with the highest total.
"""

from functools import cache, lru_cache

import regex

from rag.cards.parties import LEGAL_FORM
from rag.core.graph import Mention, Name, NameSpan
from rag.graph.extraction.proper_nouns import LEGAL_FORMS
from rag.text.stopwords import stopwords
from rag.text.words import key_of, words

_NOUNS = {
    "person": """
        actor actress director singer writer author poet composer musician painter artist producer
        screenwriter filmmaker politician lawyer engineer scientist professor officer manager
        founder executive player footballer king queen prince princess emperor empress duke earl
        count son daughter wife husband historian journalist physician architect rapper head
        president chairman secretary treasurer
    """,
    "organisation": """
        company corporation firm university college school academy institute agency
        administration authority board commission committee council association society union
        league bank group ministry department office bureau foundation club team band orchestra
        manufacturer supplier maker airline airlines centre center division industries
        pharmaceuticals laboratories studios records press channel
    """,
    "location": """
        city town village country state county province district region island isle islands river
        lake sea ocean mountain mount valley bay strait port harbour airport street road lane
        avenue park kingdom republic municipality capital coast
    """,
    "technology": """
        system software computer device machine engine instrument algorithm protocol platform
        aircraft airplane vehicle model tool library
    """,
    "event": """
        war battle revolution festival championship cup olympics conference meeting incident
        accident election project programme expedition tournament flight games
    """,
    "work": """
        film novel book song single album series play opera magazine journal newspaper
        agreement contract act code convention treaty policy handbook manual guide report bulletin
        directive regulation indenture
    """,
}
_TYPE_OF = {noun: type_ for type_, nouns in _NOUNS.items() for noun in nouns.split()}
_TYPE_OF |= dict.fromkeys(LEGAL_FORMS, "organisation")
_LEADING_HEAD_NOUNS = frozenset(["project", "lake", "mount", "port", "isle", "king", "queen"])
_DEFINED = regex.compile(
    r"""
    \W{0,2} (?:\([^()]*\))?
    (?: ,\ an?\b
      | ,?\ ?(?:is|was|are|were|means)\ (?:(?:an?|the|its|our)\b|\w+(?:\ \w+)?['’]s|(?=\p{Lu})) )
    (?P<noun>
        (?:\ ?(?!(?:of|in|on|at|by|for|from|to|with|that|which|who|\w+ed\ by)\b)[\w'’-]+\b){1,8}
    )
    """,
    regex.VERBOSE,
)
_CUES_BEFORE = {
    "person": r"(?:Mr|Mrs|Ms|Dr|Prof|Sir)\.?|(?:directed|written|founded|led|composed) by|starring"
    r"|married|(?:son|daughter|wife|husband) of|/s/|(?:By|Name|Attn|Attention):",
    "location": r"(?:born|died|based|located|lives?|lived) (?:in|at)|near"
    r"|(?:north|south|east|west) of",
    "organisation": r"(?:owned|made|supplied|published|acquired) by|(?:work|studie)\w* (?:at|for)"
    r"|(?:agreement|collaboration|partnership|merger|combination) with"
    r"|(?:acquisition|subsidiary) of",
    "product": r"(?:sales|revenues?|doses?|launch|approval|versions?) (?:of|for)",
}
_PERSON_CUE_AFTER = regex.compile(
    r" ?\( ?(?:born\b|[^()]*\d{4} ?[–-][^()]*\d{4})|,? who\b| (?:said|wrote)\b"
    r"|,\s+(?:\w+\s+){0,3}(?i:president|chair(?:wo)?man|officer|CEO|CFO|counsel|secretary)\b"
)
_CUES = "|".join(f"(?P<{type_}>{cue})" for type_, cue in _CUES_BEFORE.items())
_CUE = regex.compile(rf"(?r)(?<!\w)(?:{_CUES})\s\Z")
_AFTER_IN = regex.compile(r"(?r)\bin (?:the )?\Z")
_SOLD = regex.compile(r" (?:sales|revenues?|brand|products?)\b")
_NOUN_AFTER = regex.compile(rf" (?!(?:{'|'.join(sorted(stopwords('en')))})\b)\p{{Ll}}+(?<!ed)\b")
_NUMBERED = regex.compile(r" \d{1,3}-\p{Lu}")  # as "Form 8-K" is
_OF_A_PEOPLE = regex.compile(r"(?:(?:north|south) )?(\w{4})\w*(?:ese|an|ish)")
_TRADEMARK = regex.compile(r"\s?[®™]")
_WITH_MIDDLE_INITIAL = regex.compile(r"\p{Lu}\p{Ll}+ \p{Lu}\. \p{Lu}\p{Ll}[\p{L}'’-]+")
_WITH_LEGAL_FORM = regex.compile(rf"[\s,]{LEGAL_FORM.pattern}$")
_CONTINENTS = ("africa", "america", "asia", "europe", "oceania", "middle east", "asia pacific")
_SENTENCE_START = regex.compile(r"(?r)(?:\A|[.\n])\W*(?:The )?\Z")
_CUE_WINDOW = 40  # characters


def guess_entity_type(mention: Mention, name: Name, text: str) -> tuple[str, float]:
    """Return a mention's type, or "" if there is no cue, and the weight of that vote."""
    if name.is_phrase:
        return "concept", 0.5
    if mention.end and (type_ := _by_definition(text, mention)):
        # Mid-sentence, the definition may be of something else: "My Own Canada is a film".
        return type_, 5 if _SENTENCE_START.match(text, 0, mention.start) else 0.5
    # With its legal form, which the name itself has lost.
    written = text[mention.start : mention.end] or name.surface
    if name.kind != "code" and (type_ := _by_name(name.surface) or _by_name(written)):
        return type_, 2
    if mention.end and _TRADEMARK.match(text, mention.end):
        return "product", 5
    if name.key in _places() and name.kind != "code":
        return "location", 0.9
    start = max(0, mention.start - _CUE_WINDOW)
    if mention.end and (cue := _CUE.match(text, start, mention.start)):
        return str(cue.lastgroup), 1
    if name.kind in ("code", "term", "word"):
        return "technology" if name.kind == "code" else "concept", 0.1
    if mention.end and _SOLD.match(text, mention.end):
        return "product", 0.5
    is_modifier = _NOUN_AFTER.match(text, mention.end)  # as in "a rise in Medicare costs"
    if _AFTER_IN.match(text, start, mention.start) and not (mention.about or is_modifier):
        return "location", 0.3
    return "", 0


def is_evidently_a_name(
    text: str, run: NameSpan, ordinary: frozenset[str], *, by_cue_alone: bool
) -> bool:
    """Tell whether more than its capitals shows a run of words to be a name.

    A cue does, such as a legal form or a trademark. So does, unless `by_cue_alone`, a word that is
    not among the document's `ordinary` ones, which it also writes in lower case.
    """
    unusual = [each for each in words(run.surface) if each.key not in ordinary and each.key[1:]]
    before = _CUE.match(text, max(0, run.start - _CUE_WINDOW), run.start)
    if run.key.removeprefix("vice ") in _TYPE_OF:
        return False
    if run.key in _places():
        return bool(unusual) or " " in run.key
    if unusual and (_TRADEMARK.match(text, run.end) or _WITH_LEGAL_FORM.search(run.surface)):
        return True
    if _WITH_MIDDLE_INITIAL.fullmatch(run.surface) or (unusual and before and before["person"]):
        return True
    if by_cue_alone:
        return False
    type_ = _by_name(run.surface)
    is_aside = text[run.start - 1 : run.start] + text[run.end : run.end + 1] == "()"
    is_label = is_aside or _NUMBERED.match(text, run.end) or _is_of_a_people(run.key)
    if type_ in ("concept", "work") or is_label:
        return False
    is_wholly_unusual = len(unusual) == len(run.key.split()) and run.kind == "name"
    is_shouted = any(each.isupper() and each[3:] for each in run.surface.split())
    return (is_wholly_unusual and not (is_shouted or run.surface.isupper())) or (
        bool(unusual) and type_ == "organisation"
    )


@lru_cache(maxsize=20_000)
def _is_of_a_people(key: str) -> bool:
    """Tell an adjective such as "Japanese", by its ending and the place that it begins with."""
    found = _OF_A_PEOPLE.fullmatch(key)
    return bool(found) and any(place.startswith(found[1]) for place in _places() if found)


@cache
def _places() -> frozenset[str]:
    """Return the keys of the continents, and of ISO 3166's countries and their main parts."""
    import pycountry

    countries = [
        getattr(each, field, "")
        for each in pycountry.countries
        for field in ("name", "common_name", "official_name")
    ]
    parts = [each.name for each in pycountry.subdivisions if not each.parent_code]
    regions = [f"{side} {each}" for each in _CONTINENTS for side in ("north", "south", "latin")]
    short = ["u s", "usa", "u k", "uk", "korea", "russia", "england"]
    return frozenset(map(key_of, [*countries, *parts, *_CONTINENTS, *regions, *short])) - {""}


def _by_definition(text: str, mention: Mention) -> str:
    """Read "X is a Welsh singer", "X (born 1950)" and "X, who"."""
    defined = _DEFINED.match(text, mention.end)
    nouns = [word.key for word in words(defined["noun"])] if defined else []
    type_ = next((_TYPE_OF[noun] for noun in reversed(nouns) if noun in _TYPE_OF), "")
    return type_ or ("person" if _PERSON_CUE_AFTER.match(text, mention.end) else "")


@lru_cache(maxsize=20_000)
def _by_name(surface: str) -> str:
    """Go by the noun at the head of a name: Bank of Norway, Ohio River, Lake Geneva."""
    if _WITH_MIDDLE_INITIAL.fullmatch(surface):
        return "person"
    if _WITH_LEGAL_FORM.search(surface):
        return "organisation"
    keys = [word.key for word in words(surface)]
    prepositions = (at for at, key in enumerate(keys) if at and key in ("of", "for", "on"))
    head = keys[next(prepositions, len(keys)) - 1]
    head = keys[0] if keys[0] in _LEADING_HEAD_NOUNS and head not in _TYPE_OF else head
    type_ = _TYPE_OF.get(head, "") if keys[1:] else ""
    is_job_title = type_ == "person" and head not in ("king", "queen", "duke", "earl", "count")
    return "concept" if is_job_title else type_
