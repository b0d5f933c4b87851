"""Entity linking: a chunk's mentions and edges, from its text, model extractions and edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rag.core.graph import UNSHOWN, ExtractedEntity, ExtractionResult, Mention, TextEdge
from rag.graph.build.cooccurrence_edges import text_edges
from rag.graph.build.corrections import Corrections
from rag.graph.build.name_matcher import NameMatcher
from rag.graph.build.own_mentions import own_mentions
from rag.graph.extraction.entity_types import guess_entity_type
from rag.graph.extraction.noise_filter import is_back_matter, is_shown
from rag.graph.extraction.proper_nouns import ParsedSentence, parse_sentences
from rag.graph.extraction.record_fields import FIELD_TYPES, RECORD, field_edges
from rag.text.words import key_of
from store.graph.derivation import UnlinkedChunk

_TYPE_VOTE_WEIGHTS = {"ner": 1.5, "llm": 3.0, "field": 5.0, "person": 1e6}  # by origin
_MIN_OVERLAP = 0.6


@dataclass(frozen=True)
class EntityLinker:
    """Links chunks against a fixed set of accepted names and edits."""

    matcher: NameMatcher
    corrections: Corrections

    def link(self, chunk: UnlinkedChunk) -> tuple[list[Mention], list[TextEdge]]:
        """Find a chunk's mentions of the accepted names, and the edges between them."""
        names, parsed = self.matcher.names, parse_sentences(chunk.text)
        in_references = is_back_matter(chunk.headings)
        fields = {(s.start, s.end): s.kind for s in chunk.spans if s.kind in FIELD_TYPES}
        mentions = []
        for (start, end, node), about in sorted(self._mention_spans(chunk, parsed).items()):
            mention = Mention(
                chunk.id, self.corrections.resolve_namesake(node, chunk.document), start, end, about
            )
            sentence = next((each for each in parsed if start < each.end and end), None)
            shown = not in_references and is_shown(mention, names[node], sentence, chunk.title)
            type_, weight = guess_entity_type(mention, names[node], chunk.text)
            if role := fields.get((start, end)):
                type_, weight, shown = FIELD_TYPES[role], _TYPE_VOTE_WEIGHTS["field"], True
            mentions.append(mention._replace(type=type_, type_weight=weight, is_shown=shown))
        unfielded = [each for each in mentions if (each.start, each.end) not in fields]
        edges = self._edges(chunk, parsed, unfielded)
        if (own := own_mentions(chunk, mentions, self.matcher, self.corrections)) is not None:
            mentions = own
            shown_edges = self._edges(chunk, parsed, [each for each in own if each.is_shown])
            pairs = {frozenset((each.source, each.target)) for each in shown_edges}
            edges = shown_edges + [
                each._replace(origin=UNSHOWN)
                for each in edges
                if frozenset((each.source, each.target)) not in pairs
            ]
        if fields:
            records = (self.matcher.node(s.key) for s in chunk.spans if s.kind == RECORD)
            record = self.corrections.resolve_namesake(next(records, ""), chunk.document)
            edges += field_edges(chunk.text, chunk.spans, mentions, record)
        for finding in chunk.findings:
            edges += self._add_extracted(chunk, finding, mentions)
        return self._apply_corrections(chunk.text, mentions, edges)

    def _edges(
        self, chunk: UnlinkedChunk, parsed: Sequence[ParsedSentence], mentions: Sequence[Mention]
    ) -> list[TextEdge]:
        names = self.matcher.names
        visible = [each for each in mentions if each.node not in self.corrections.hidden]
        named = [each for each in visible if not names[each.node].is_phrase]
        phrases = [each for each in visible if names[each.node].is_phrase]
        return text_edges(chunk.text, parsed, named, phrases)

    def _mention_spans(
        self, chunk: UnlinkedChunk, parsed: Sequence[ParsedSentence]
    ) -> dict[tuple[int, int, str], float]:
        """Map each mention's start, end and entity to how surely the chunk is about that entity."""
        names, referred, fields_from = self.matcher.names, set(), len(chunk.text)
        about: dict[tuple[int, int, str], float] = {}
        for span in chunk.spans:
            own, full = names.get(span.key), names.get(span.refers_to or "")
            # A word that has a passage of its own is more likely that than somebody's surname.
            stands_alone = own and (own.kind == "subject" or own.key in self.corrections.detached)
            if span.kind == "reference" and full and not stands_alone:
                about.setdefault((span.start, span.end, full.node), 0.0)
                referred.add((span.start, span.end))
            elif span.kind in FIELD_TYPES and own:
                about[span.start, span.end, own.node] = 0.0
                fields_from = min(fields_from, span.start)
            elif span.about and own:
                place = (span.start, span.end, own.node)
                about[place] = max(span.about, about.get(place, 0.0))
        for sentence in parsed:
            for name, found in self.matcher.find(sentence.words):
                if (found[0].start, found[-1].end) not in referred and found[-1].end <= fields_from:
                    about.setdefault((found[0].start, found[-1].end, name.node), 0.0)
        return about

    def _add_extracted(
        self, chunk: UnlinkedChunk, finding: ExtractionResult, mentions: list[Mention]
    ) -> Iterator[TextEdge]:
        """Add a model's types and new entities to `mentions`, and yield its relations as edges."""
        nodes = []
        for found in finding.entities:
            known = matching_mention(found, mentions)
            node = self.matcher.node(key_of(chunk.text[found.start : found.end]))
            if known is None and node and finding.origin == "llm":
                node = self.corrections.resolve_namesake(node, chunk.document)
                mentions.append(known := Mention(chunk.id, node, found.start, found.end, 0.0))
            if known and found.type and known.type_weight < _TYPE_VOTE_WEIGHTS[finding.origin]:
                typed = known._replace(
                    type=found.type, type_weight=_TYPE_VOTE_WEIGHTS[finding.origin]
                )
                mentions[mentions.index(known)] = typed
            nodes.append(known.node if known else "")
        for each in finding.triples:
            source, target = nodes[each.subject], nodes[each.object]
            if source and target and source != target:
                yield TextEdge(
                    chunk.id,
                    source,
                    target,
                    label=each.predicate,
                    confidence=each.confidence,
                    start=each.start,
                    end=each.end,
                    origin=finding.origin,
                    category=each.category,
                )

    def _apply_corrections(
        self, text: str, mentions: list[Mention], edges: list[TextEdge]
    ) -> tuple[list[Mention], list[TextEdge]]:
        hidden, types = self.corrections.hidden, self.corrections.types
        kept = [
            m._replace(type=types[m.node], type_weight=_TYPE_VOTE_WEIGHTS["person"])
            if m.node in types
            else m
            for m in mentions
            if m.node not in hidden
        ]
        unique = {
            (edge.source, edge.target, edge.label, edge.origin): edge
            for edge in edges
            if self.corrections.allows(edge, text) and hidden.isdisjoint((edge.source, edge.target))
        }
        return kept, list(unique.values())


def matching_mention(found: ExtractedEntity, mentions: Sequence[Mention]) -> Mention | None:
    """Return the mention that covers most of an extracted entity, if one covers enough of it."""

    def overlap(mention: Mention) -> int:
        return min(mention.end, found.end) - max(mention.start, found.start)

    fitting = [
        each for each in mentions if overlap(each) >= _MIN_OVERLAP * (found.end - found.start)
    ]
    return max(fitting, key=lambda each: (overlap(each), each.start - each.end), default=None)
