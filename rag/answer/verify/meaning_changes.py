"""Small differences that change what a sentence means, and that an embedding hardly notices."""

from functools import cache
from itertools import permutations, product

import regex

from rag.answer.verify.exact_match import numbers_in
from rag.text.index_terms import stem
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import words

_NEGATION = regex.compile(
    r"\b(?:no|not|never|none|nothing|nobody|nor|neither|cannot|unable"
    r"|(?:ca|do|wo|does|did|is|are|was|were|has|have|had|could|should|would)nt"
    r"|nichts?|kein\w*|nie|niemals|pas|jamais|nunca|non|niet|geen|não"
    r"|(?P<without>without|ohne|sans|sin|senza))\b|n['’`´]t\b|[不没無无]|ない|ません",
    regex.IGNORECASE,
)
# In each line, the groups between slashes are opposites, and the words of a group are synonyms.
# The first list has conditions, such as before and after, each of which may have its own rule.
_OPPOSITE_CONDITIONS = """
    before prior earlier until / after later once afterwards already
    vor bevor vorher / nach nachdem nachher bereits
    avant antes prima / apres despues dopo
    inside within domestic internal indoor / outside international abroad external outdoor
    weekday / weekend
    monday / tuesday / wednesday / thursday / friday / saturday / sunday
    today / tomorrow / yesterday
    morning / afternoon / evening night
    fast quick express / slow standard
    credit / debit
    billing / shipping delivery
    men man male / women woman female
    adult / child children kid
    first / second / third / fourth / fifth
"""
_OPPOSITES = """
    above over more higher maximum max longer / below under less fewer lower minimum min shorter
    uber mehr / unter weniger
    increase raise upgrade extend / decrease reduce downgrade shorten
    enable activate allow permit unblock / disable deactivate forbid prohibit ban block
    start begin resume / stop end pause finish
    add create insert / remove delete erase
    open reopen / close
    buy purchase / sell
    send sent sender outgoing / receive recipient incoming
    import / export
    upload / download
    deposit / withdraw withdrawal
    show display visible / hide hidden
    public / private
    first earliest oldest / last latest newest
    early / late
    accept approve / reject decline deny
    include / exclude
    login signin / logout signout
    online / offline
    free / paid
    new / used old
    arrive arrival / depart departure
    cheapest / dearest
    join / leave
    left / right
    big large wide heavy / small narrow light
    high / low
    hot warm / cold
    succeed success successful / fail failure unsuccessful
    once / twice
    daily / weekly / monthly / quarterly / yearly annual annually
"""
_PREFIXES = ("un", "dis", "de", "non", "in", "im", "il", "ir")
_PAIRED_PREFIXES = (("over", "under"), ("pre", "post"))
_OPPOSITE_MARKER = regex.compile(r"[前后後]|\bat (?:least|most)\b")
_YES_OR_NO = regex.compile(r"(yes|no)[,.!]", regex.IGNORECASE)
_OPPOSING_PARTICLES = frozenset(["off", "out", "up", "down"])
_PARTICLE = regex.compile(
    r"\b(?:turn|switch|log|sign|check|opt|zoom|clock)\w*(?: \w+){0,3}?"
    r"[ -](on|off|in|out|up|down)\b",
    regex.IGNORECASE,
)
_UNITS = frozenset(["minute", "hour", "day", "week", "month", "year"])
_ONE_PERIOD = regex.compile(rf"\bone(?=[ -](?:{'|'.join(sorted(_UNITS))})\b)")
_MEASURE = regex.compile(
    r"\p{Sc}|%|(?<=\d ?)(?:[ap]m|[kmgt]b|[km]?g|[kcm]?m|m?l|lb|oz)(?=s?\b)|\b\p{L}{1,3}(?=\d)"
)
_BOUND = regex.compile(r"\b(?:over|under|above|below|than|least|most|up to) \p{Sc}?\d")


def meaning_change(one: str, other: str) -> str:
    """Say how two like questions differ: by a negation, number, opposite, name or direction."""
    if _count_negations(one) != _count_negations(other):
        return "a negation"
    if _differ_in_number(one.lower(), other.lower()):
        return "a number"
    if opposites := find_antonyms(one, other):
        return f"opposites ({opposites})"
    if missing_names(one, other) and missing_names(other, one):
        return "a name"
    return "their direction" if _directions(one) & {d[::-1] for d in _directions(other)} else ""


def is_negated(text: str) -> bool:
    """Tell whether a text has a word of denial."""
    return bool(_NEGATION.search(text))


def yes_or_no(answer: str) -> str:
    """Return the "yes" or "no" that an answer opens with, if it does."""
    return match[1].lower() if (match := _YES_OR_NO.match(answer)) else ""


def find_antonyms(one: str, other: str) -> str:
    """Name a word of one text and its opposite in the other, where neither text has both."""
    first, second = _stems(one), _stems(other)
    if listed := _listed_opposites(_OPPOSITE_CONDITIONS + _OPPOSITES, first, second):
        return listed
    for x, y in product(sorted(first.keys() - second.keys()), sorted(second.keys() - first.keys())):
        if any(
            _is_prefixed_opposite(a, b) or _is_prefixed_opposite(b, a)
            for a, b in ((x, y), (first[x], second[y]))
        ):
            return f"{first[x]}, {second[y]}"
    marks = [set(_OPPOSITE_MARKER.findall(text.lower())) for text in (one, other)]
    if marks[0] - marks[1] and marks[1] - marks[0]:
        return f"{min(marks[0] - marks[1])}, {min(marks[1] - marks[0])}"
    particles = [{each.lower() for each in _PARTICLE.findall(text)} for text in (one, other)]
    is_opposed = all(particles) and bool((particles[0] ^ particles[1]) & _OPPOSING_PARTICLES)
    return ", ".join(min(each) for each in particles) if is_opposed else ""


def have_opposite_conditions(one: str, other: str) -> bool:
    """Tell whether two texts speak of opposite conditions, such as before and after."""
    return bool(_listed_opposites(_OPPOSITE_CONDITIONS, _stems(one), _stems(other)))


def missing_names(text: str, other: str) -> set[str]:
    """Return the capitalised words within a text that another does not have in any case."""
    found, present = words(text), _stems(other)
    inner = [word for word in found[1:] if word.key not in ANY_STOPWORD]
    names = [word for word in inner if word.surface[0].isupper()]
    is_all_capitalised = len(names) == len(inner) > 3
    return (
        set() if is_all_capitalised else {w.key for w in names if stem(w.key, "en") not in present}
    )


def _count_negations(text: str) -> int:
    """Count the kinds of denial, since "can't sign in without a code" has two."""
    return len({bool(match["without"]) for match in _NEGATION.finditer(text)})


def _listed_opposites(lines: str, first: dict[str, str], second: dict[str, str]) -> str:
    only = first.keys() - second.keys(), second.keys() - first.keys()
    for side, opposite in _opposite_pairs(lines):
        has_both = opposite & first.keys() and side & second.keys()
        if (a := side & only[0]) and (b := opposite & only[1]) and not has_both:
            return f"{first[min(a)]}, {second[min(b)]}"
    return ""


@cache
def _opposite_pairs(lines: str) -> list[tuple[set[str], set[str]]]:
    split = (line.split("/") for line in lines.splitlines())
    stemmed = ([{stem(word, "en") for word in side.split()} for side in line] for line in split)
    return [pair for sides in stemmed for pair in permutations(sides, 2)]


def _is_prefixed_opposite(word: str, other: str) -> bool:
    is_prefixed = len(other) > 3 and any(word == prefix + other for prefix in _PREFIXES)
    return is_prefixed or any(
        word.startswith(a) and other == b + word.removeprefix(a) for a, b in _PAIRED_PREFIXES
    )


def _differ_in_number(one: str, other: str) -> bool:
    """$50 is neither €50 nor over $50. A measure that only one text states is taken as meant."""
    first, second = (set(_MEASURE.findall(text)) for text in (one, other))
    return (
        _numbers(one) != _numbers(other)
        or bool(first - second and second - first)
        or bool(_BOUND.search(one)) != bool(_BOUND.search(other))
    )


def _numbers(text: str) -> set[str]:
    """Two weeks are not two months, and "one" is a pronoun unless it counts those."""
    counted = _ONE_PERIOD.sub("1", text)
    found = {value for value, written in numbers_in(counted).items() if written != "one"}
    return found and found | {unit for unit in _UNITS if stem(unit, "en") in _stems(text)}


def _stems(text: str) -> dict[str, str]:
    return {stem(word.key, "en"): word.key for word in words(text)}


def _directions(text: str) -> set[tuple[str, str]]:
    """Return the words on either side of "to", as in "euros to dollars"."""
    keys = [w.key for w in words(text) if w.key in ("to", "into") or w.key not in ANY_STOPWORD]
    triples = zip(keys, keys[1:], keys[2:], strict=False)
    return {(a, b) for a, word, b in triples if word in ("to", "into") and a != b}
