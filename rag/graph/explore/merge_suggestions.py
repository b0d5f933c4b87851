"""Entity resolution: suggest merging entities whose names are similar in meaning and form."""

from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import regex

from rag.core.graph import Entity
from rag.graph.build.entity_vectors import EmbedderOf, embed_entity_names
from rag.graph.extraction.proper_nouns import LEGAL_FORMS, PARTICLES
from rag.text.index_terms import stem
from store.database import Database
from store.graph import edits, traversal

_MAX_ENTITIES = 2000
_CANDIDATE_COSINE, _SYNONYM_COSINE = 0.6, 0.92
_MIN_SPELLING_RATIO = 0.88
_IGNORED_WORDS = LEGAL_FORMS | PARTICLES | {"and", "for", "corporation", "company", "group"}
_NUMBER = regex.compile(r"\d+|\b(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})\b")


@dataclass(frozen=True)
class Suggestion:
    """A suggestion to merge `entity` into `into`, with the cosine similarity of their names."""

    entity: Entity
    into: Entity
    reason: str
    cosine: float


def suggest_merges(database: Database, embedder_of: EmbedderOf) -> list[Suggestion]:
    """List the likely merges, best first. Pairs that already have an edit are left out."""
    with database.read() as cursor:
        entities = traversal.search(cursor, "", _MAX_ENTITIES)
        decided = {frozenset((e.subject, e.object)) for e in edits.listing(cursor)}
    if not entities:
        return []
    with database.write() as cursor:
        vectors = embed_entity_names(cursor, [each.name for each in entities], embedder_of)
    cosines = vectors @ vectors.T
    by_key = {each.key: at for at, each in enumerate(entities)}
    pairs = {(int(a), int(b)) for a, b in np.argwhere(np.triu(cosines, 1) >= _CANDIDATE_COSINE)}
    pairs |= {(at, by_key[k]) for at, e in enumerate(entities) if (k := _initials(e)) in by_key}
    found = []
    for first, second in sorted(pairs):
        one, other = sorted((entities[first], entities[second]), key=lambda each: len(each.key))
        cosine = float(cosines[first, second])
        strength, reason = _reason(one, other, cosine)
        if reason and frozenset((one.key, other.key)) not in decided:
            if strength > 1 and one.passages > other.passages:
                one, other = other, one
            found.append((-strength, -cosine, Suggestion(one, other, reason, cosine)))
    return [each for *_, each in sorted(found, key=lambda each: each[:2])]


def _reason(short: Entity, long: Entity, cosine: float) -> tuple[int, str]:
    """Return the strength of the evidence, from 0 to 3, and a reason to merge, or "" for none."""
    types = {short.type, long.type} - {"other", "concept"}
    if len(types) > 1 or _NUMBER.findall(short.key) != _NUMBER.findall(long.key):
        return 0, ""
    short_stems, long_stems = _stems(short), _stems(long)
    if short_stems == long_stems or "".join(short_stems) == "".join(long_stems):
        return 3, "The names differ only in form."
    if "phrase" in (short.kind, long.kind):  # "one million dollars" is much like "ten"
        return 0, ""
    if (
        len(short_stems) == len(long_stems)
        and SequenceMatcher(None, short.key, long.key).ratio() >= _MIN_SPELLING_RATIO
    ):
        return 2, "The names are spelt almost alike."
    if short.key == _initials(long) and short.name.isupper():
        return 1, "One is the other's initials."
    is_part = (
        short_stems == long_stems[-len(short_stems) :]
        if "person" in types
        else short_stems == long_stems[: len(short_stems)]
    )
    has_middle_name = (
        len(short_stems) == 2 < len(long_stems)
        and short_stems == long_stems[:: len(long_stems) - 1]
    )
    if (is_part and types <= {"person", "organisation"} and long.type in types) or has_middle_name:
        return 1, "One may be short for the other."
    return 0, "The names mean nearly the same." if cosine >= _SYNONYM_COSINE else ""


def _stems(entity: Entity) -> list[str]:
    return [stem(word, "en") for word in entity.key.split() if word not in _IGNORED_WORDS] or [
        entity.key
    ]


def _initials(entity: Entity) -> str:
    letters = [word[0] for word in entity.key.split() if word not in _IGNORED_WORDS]
    return "".join(letters) if letters[1:] else ""
