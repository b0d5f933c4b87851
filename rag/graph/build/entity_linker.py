"""One chunk's mentions and edges, from its text, from what models found in it, and the edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rag.core.graph import ExtractedEntity, ExtractionResult, Mention, TextEdge
from rag.graph.build.cooccurrence_edges import text_edges
from rag.graph.build.corrections import Corrections
from rag.graph.build.name_matcher import NameMatcher
from rag.graph.extraction.entity_types import guess_entity_type
from rag.graph.extraction.noise_filter import is_back_matter, is_shown
from rag.graph.extraction.proper_nouns import ParsedSentence, parse_sentences
from rag.graph.extraction.record_fields import FIELD_TYPES, RECORD, field_edges
from rag.text.words import key_of
from store.graph.derivation import UnlinkedChunk

_WEIGHTS = {"ner": 1.5, "llm": 3.0, "field": 5.0, "person": 1e6}  # of a vote on an entity's type
_MOSTLY = 0.6


@dataclass(frozen=True)
class EntityLinker:
    """Links chunks under one state of the names and the edits."""

    matcher: NameMatcher
    corrections: Corrections

    def link(self, chunk: UnlinkedChunk) -> tuple[list[Mention], list[TextEdge]]:
        """Find a chunk's mentions of the accepted names, and the edges between them."""
        names, parsed = self.matcher.names, parse_sentences(chunk.text)
        is_listing = is_back_matter(chunk.headings)
        fields = {(s.start, s.end): s.kind for s in chunk.spans if s.kind in FIELD_TYPES}
        mentions = []
        for (start, end, node), about in sorted(self._places(chunk, parsed).items()):
            mention = Mention(
                chunk.id, self.corrections.meant(node, chunk.document), start, end, about
            )
            sentence = next((each for each in parsed if start < each.end and end), None)
            shown = not is_listing and is_shown(mention, names[node], sentence, chunk.title)
            vote = guess_entity_type(mention, names[node], chunk.text)
            if role := fields.get((start, end)):
                vote, shown = (FIELD_TYPES[role], _WEIGHTS["field"]), True
            mentions.append(Mention(*mention[:5], *vote, shown))
        hidden = self.corrections.hidden
        visible = [m for m in mentions if m.node not in hidden and m[2:4] not in fields]
        named = [each for each in visible if not names[each.node].is_phrase]
        phrases = [each for each in visible if names[each.node].is_phrase]
        edges = text_edges(parsed, named, phrases)
        if fields:
            own = (self.matcher.node(s.key) for s in chunk.spans if s.kind == RECORD)
            record = self.corrections.meant(next(own, ""), chunk.document)
            edges += field_edges(chunk.text, chunk.spans, mentions, record)
        for finding in chunk.findings:
            edges += self._add_found(chunk, finding, mentions)
        return self._corrected(mentions, edges)

    def _places(
        self, chunk: UnlinkedChunk, parsed: Sequence[ParsedSentence]
    ) -> dict[tuple[int, int, str], float]:
        """Return where each entity stands, and how surely the chunk is about it."""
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

    def _add_found(
        self, chunk: UnlinkedChunk, finding: ExtractionResult, mentions: list[Mention]
    ) -> Iterator[TextEdge]:
        """Type the mentions that a model found, add those that are new, and join them."""
        nodes = []
        for found in finding.entities:
            known = matching_mention(found, mentions)
            node = self.matcher.node(key_of(chunk.text[found.start : found.end]))
            if known is None and node and finding.origin == "llm":
                node = self.corrections.meant(node, chunk.document)
                mentions.append(known := Mention(chunk.id, node, found.start, found.end, 0.0))
            if known and found.type and known.type_weight < _WEIGHTS[finding.origin]:
                typed = known._replace(type=found.type, type_weight=_WEIGHTS[finding.origin])
                mentions[mentions.index(known)] = typed
            nodes.append(known.node if known else "")
        for each in finding.triples:
            source, target = nodes[each.subject], nodes[each.object]
            if source and target and source != target:
                stated = (each.predicate, each.confidence, each.start, each.end)
                yield TextEdge(chunk.id, source, target, *stated, finding.origin, each.category)

    def _corrected(
        self, mentions: list[Mention], edges: list[TextEdge]
    ) -> tuple[list[Mention], list[TextEdge]]:
        hidden, types = self.corrections.hidden, self.corrections.types
        kept = [
            m._replace(type=types[m.node], type_weight=_WEIGHTS["person"]) if m.node in types else m
            for m in mentions
            if m.node not in hidden
        ]
        allowed = (e for e in edges if self.corrections.allows(e) and hidden.isdisjoint(e[1:3]))
        return kept, list({(e[1:4], e.origin): e for e in allowed}.values())


def matching_mention(found: ExtractedEntity, mentions: Sequence[Mention]) -> Mention | None:
    """Return the mention that a model means: one that has all of its words, or most of them."""

    def overlap(mention: Mention) -> int:
        return min(mention.end, found.end) - max(mention.start, found.start)

    fitting = [each for each in mentions if overlap(each) >= _MOSTLY * (found.end - found.start)]
    return max(fitting, key=lambda each: (overlap(each), each.start - each.end), default=None)
