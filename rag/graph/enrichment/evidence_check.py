"""Grounding: keep only the extracted entities and triples that the chunk's text states."""

from itertools import product
from typing import NamedTuple

from rag.core.config.settings import EnrichSettings
from rag.core.graph import ExtractedEntity, ExtractionResult, Status, Triple
from rag.graph.enrichment.llm_extraction import CATEGORIES, Parsed
from rag.models.cross_encoder import Entailment
from rag.text.humanize import excerpt
from rag.text.language import detect_language
from rag.text.sentences import sentences
from rag.text.stopwords import ANY_STOPWORD
from rag.text.words import Word, key_of, words

Span = tuple[int, int]

_MAX_NAME_WORDS = 10  # words
_MAX_PREDICATE_CHARS = 60
_MIN_ENTAILMENT = 0.3  # a triple is no whole sentence, and scores lower than one


class Grounded(NamedTuple):
    """What is kept of a reply, how many of its items were dropped, and the verdict on it."""

    finding: ExtractionResult
    dropped: int
    status: Status


def ground(parsed: Parsed | None, text: str, settings: EnrichSettings) -> Grounded:
    """Locate each entity and both ends of each triple. An end need not be listed as an entity."""
    if parsed is None:
        return Grounded(ExtractionResult("llm", ()), 0, "unparsable")
    text_words, dropped = words(text), parsed.malformed
    entities: dict[Span, str] = {}
    for entity in parsed.entities:
        places = _occurrences(entity.name, text_words)
        if places and len(entities) < settings.max_entities:
            type_ = entity.type.strip().lower().replace("organization", "organisation")
            entities.setdefault(places[0], type_ if type_ in settings.types else "")
        else:
            dropped += 1
    triples = []
    for each in parsed.triples:
        ends = [_occurrences(name, text_words) for name in (each.subject, each.object)]
        firsts = [places[0] for places in ends if places]
        has_room = len(entities.keys() | firsts) <= settings.max_entities
        if len(set(firsts)) == 2 and has_room and each.confidence >= settings.min_confidence:
            entities |= {place: entities.get(place, "") for place in firsts}
            subject, object_ = map(list(entities).index, firsts)
            predicate = excerpt(each.predicate.replace("_", " "), _MAX_PREDICATE_CHARS)
            category = each.category if each.category in CATEGORIES else CATEGORIES[0]
            start, end = _evidence_span(text, *ends)
            triples.append(
                Triple(subject, predicate, object_, category, each.confidence, start, end)
            )
        else:
            dropped += 1
    finding = ExtractionResult(
        "llm", tuple(ExtractedEntity(*at, type_) for at, type_ in entities.items()), tuple(triples)
    )
    if entities:
        return Grounded(finding, dropped, "valid")
    return Grounded(finding, dropped, "ungrounded" if dropped else "empty")


def only_stated(grounded: Grounded, text: str, entailment: Entailment) -> Grounded:
    """Drop the triples that do not follow from their evidence, if its language can be checked."""
    finding = grounded.finding
    if not finding.triples or detect_language(text) not in entailment.settings.languages:
        return grounded
    names = [text[each.start : each.end] for each in finding.entities]

    def is_stated(triple: Triple) -> bool:
        statement = f"{names[triple.subject]} {triple.predicate} {names[triple.object]}."
        [score] = entailment.score(statement, [text[triple.start : triple.end]])
        return bool(score >= _MIN_ENTAILMENT)

    kept = tuple(filter(is_stated, finding.triples))
    dropped = grounded.dropped + len(finding.triples) - len(kept)
    return grounded._replace(finding=finding._replace(triples=kept), dropped=dropped)


def _occurrences(name: str, text_words: list[Word]) -> list[Span]:
    """Find a name in the text by its words, ignoring case and a leading article."""
    keys = key_of(name).split()
    keys = keys[1:] if keys[:1] in (["the"], ["a"], ["an"]) else keys
    if len(keys) > _MAX_NAME_WORDS or all(key in ANY_STOPWORD or key.isdigit() for key in keys):
        return []
    runs = (
        text_words[at : at + len(keys)] for at, word in enumerate(text_words) if word.key == keys[0]
    )
    return [(run[0].start, run[-1].end) for run in runs if [word.key for word in run] == keys]


def _evidence_span(text: str, subjects: list[Span], objects: list[Span]) -> Span:
    """Return the shortest run of sentences that contains both the subject and the object."""
    spans = sentences(text)

    def covering(one: Span, other: Span) -> Span:
        start, end = min(one[0], other[0]), max(one[1], other[1])
        touched = [each for each in spans if each[0] < end and start < each[1]]
        return touched[0][0], touched[-1][1]

    return min((covering(*pair) for pair in product(subjects, objects)), key=lambda s: s[1] - s[0])
