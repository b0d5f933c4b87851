"""Small differences that change what a sentence means, and that an embedding hardly notices."""

from itertools import product

import regex

from rag.answer.literals import numbers_in
from rag.text.stopwords import ANY_STOPWORD
from rag.text.terms import stem
from rag.text.words import words

_NEGATION = regex.compile(
    r"\b(?:no|not|never|none|nor|neither|without|cannot|unable|cant|dont|wont|doesnt|didnt|isnt"
    r"|nicht|kein\w*|nie|niemals|ohne|pas|jamais|sans|nunca|sin|non|senza|niet|geen|não)\b"
    r"|n['’]t\b|[不没無无]|ない|ません",
    regex.IGNORECASE,
)
# Each line has two sides. Words of one side mean alike.
_OPPOSITES = """
    before prior earlier until / after later once afterwards
    vor bevor vorher / nach nachdem nachher
    avant antes prima / après apres despues dopo
    above over more higher maximum max longer / below under less fewer lower minimum min shorter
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
    inside within domestic internal indoor / outside international abroad external outdoor
    login signin / logout signout
    online / offline
    free / paid
    new / used old
    weekday / weekend
    arrive arrival / depart departure
    cheapest / dearest
    join / leave
    left / right
"""
_SIDES = [
    tuple(frozenset(stem(word, "en") for word in side.split()) for side in line.split("/"))
    for line in _OPPOSITES.strip().splitlines()
]
_PREFIXES = ("un", "dis", "de", "non", "in")
_PARTICLE = regex.compile(
    r"\b(?:turn|switch|log|sign|check|opt|zoom|clock)\w*(?: \w+){0,3}?[ -](on|off|in|out)\b",
    regex.IGNORECASE,
)
_UNITS = frozenset(["minute", "hour", "day", "week", "month", "year"])


def difference(one: str, other: str) -> str:
    """Say how two like questions differ: by a negation, number, opposite, name or direction."""
    if is_negated(one) != is_negated(other):
        return "a negation"
    if _numbers(one) != _numbers(other):
        return "a number"
    if opposites := opposites_in(one, other):
        return f"opposites ({opposites})"
    if names_lacking(one, other) and names_lacking(other, one):
        return "a name"
    return "their direction" if _directions(one) & {d[::-1] for d in _directions(other)} else ""


def is_negated(text: str) -> bool:
    """Tell whether a text has a word of denial."""
    return bool(_NEGATION.search(text))


def opposites_in(one: str, other: str) -> str:
    """Name a word of one text and its opposite in the other, where neither text has both."""
    first, second = _stems(one), _stems(other)
    only = first.keys() - second.keys(), second.keys() - first.keys()
    for sides in _SIDES:
        for side, opposite in (sides, sides[::-1]):
            has_both = opposite & first.keys() and side & second.keys()
            if (a := side & only[0]) and (b := opposite & only[1]) and not has_both:
                return f"{first[min(a)]}, {second[min(b)]}"
    for x, y in product(sorted(only[0]), sorted(only[1])):
        if min(len(x), len(y)) > 3 and any(x == p + y or y == p + x for p in _PREFIXES):
            return f"{first[x]}, {second[y]}"
    particles = [{each.lower() for each in _PARTICLE.findall(text)} for text in (one, other)]
    is_opposed = all(particles) and bool((particles[0] ^ particles[1]) & {"off", "out"})
    return ", ".join(min(each) for each in particles) if is_opposed else ""


def names_lacking(text: str, other: str) -> set[str]:
    """Return the capitalised words within a text that another does not have in any case."""
    found, held = words(text), _stems(other)
    inner = [word for word in found[1:] if word.key not in ANY_STOPWORD]
    names = [word for word in inner if word.surface[0].isupper()]
    is_all_capitalised = len(names) == len(inner) > 3
    return set() if is_all_capitalised else {w.key for w in names if stem(w.key, "en") not in held}


def _numbers(text: str) -> set[str]:
    """Two weeks are not two months, and "one" is as often a pronoun."""
    found = {value for value, written in numbers_in(text).items() if written.lower() != "one"}
    return found and found | {unit for unit in _UNITS if stem(unit, "en") in _stems(text)}


def _stems(text: str) -> dict[str, str]:
    return {stem(word.key, "en"): word.key for word in words(text)}


def _directions(text: str) -> set[tuple[str, str]]:
    """Return the words on either side of "to", as in "euros to dollars"."""
    keys = [w.key for w in words(text) if w.key in ("to", "into") or w.key not in ANY_STOPWORD]
    triples = zip(keys, keys[1:], keys[2:], strict=False)
    return {(a, b) for a, word, b in triples if word in ("to", "into") and a != b}
