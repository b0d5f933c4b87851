"""Keeping of a reply only what stands in the chunk."""

from itertools import product
from typing import NamedTuple

from rag.core.config.settings import EnrichSettings
from rag.core.graph import ExtractedEntity, ExtractionResult, Status, Triple
from rag.graph.enrichment.llm_extraction import CATEGORIES, Parsed, StatedTriple
from rag.text.humanize import excerpt
from rag.text.sentences import sentences
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of, words

Span = tuple[int, int]

_LONGEST_NAME = 10  # words
_LONGEST_PREDICATE = 60


class Grounded(NamedTuple):
    """What is kept of a reply, how many of its items were dropped, and the verdict on it."""

    finding: ExtractionResult
    dropped: int
    status: Status


def ground(parsed: Parsed | None, text: str, settings: EnrichSettings) -> Grounded:
    """Locate each entity and both ends of each triple. An end need not be listed as an entity."""
    if parsed is None:
        return Grounded(ExtractionResult("llm", ()), 0, "unparsable")
    found, dropped = words(text), parsed.malformed
    entities: dict[Span, str] = {}
    for entity in parsed.entities:
        places = _places(entity.name, found)
        if places and len(entities) < settings.max_entities:
            type_ = entity.type.strip().lower().replace("organization", "organisation")
            entities.setdefault(places[0], type_ * (type_ in settings.types))
        else:
            dropped += 1
    triples = []
    for each in parsed.triples:
        ends = [_places(name, found) for name in (each.subject, each.object)]
        firsts = [places[0] for places in ends if places]
        has_room = len(entities.keys() | firsts) <= settings.max_entities
        if len(set(firsts)) == 2 and has_room and each.confidence >= settings.min_confidence:
            entities |= {place: entities.get(place, "") for place in firsts}
            subject, other = map(list(entities).index, firsts)
            triples.append(Triple(subject, *_stated(each, other), *_evidence(text, *ends)))
        else:
            dropped += 1
    finding = ExtractionResult(
        "llm", tuple(ExtractedEntity(*at, type_) for at, type_ in entities.items()), tuple(triples)
    )
    return Grounded(finding, dropped, "valid" if entities else "ungrounded" if dropped else "empty")


def _stated(triple: StatedTriple, other: int) -> tuple[str, int, str, float]:
    predicate = excerpt(triple.predicate.replace("_", " "), _LONGEST_PREDICATE)
    category = triple.category if triple.category in CATEGORIES else CATEGORIES[0]
    return predicate, other, category, triple.confidence


def _places(name: str, found: list[Word]) -> list[Span]:
    """Find a name by its words, whatever their case, and less any article that it opens with."""
    keys = key_of(name).split()
    keys = keys[1:] if keys[:1] in (["the"], ["a"], ["an"]) else keys
    if len(keys) > _LONGEST_NAME or all(key in ANY_STOPWORD or key.isdigit() for key in keys):
        return []
    runs = (found[at : at + len(keys)] for at, word in enumerate(found) if word.key == keys[0])
    return [(run[0].start, run[-1].end) for run in runs if [word.key for word in run] == keys]


def _evidence(text: str, subjects: list[Span], objects: list[Span]) -> Span:
    """Return the shortest run of sentences that has both ends."""
    spans = sentences(text)

    def covering(one: Span, other: Span) -> Span:
        start, end = min(one[0], other[0]), max(one[1], other[1])
        touched = [each for each in spans if each[0] < end and start < each[1]]
        return touched[0][0], touched[-1][1]

    return min((covering(*pair) for pair in product(subjects, objects)), key=lambda s: s[1] - s[0])
