"""The names and edges that a record's brand, category and supplier fields give."""

from collections.abc import Iterator, Sequence

from rag.core.documents import Document, Span
from rag.core.graph import Mention, NameSpan, TextEdge
from rag.core.records import LINKED
from rag.text.words import key_of

RECORD = "record"
# The kind of each such span, and the type of entity that it names.
FIELD_TYPES = dict.fromkeys([*LINKED, "parent"], "organisation")
FIELD_TYPES |= {"category": "concept", "parent": "concept"}


def field_names(document: Document, chunk: Span) -> list[NameSpan]:
    """Return the record's own name and then its fields' names, or none if it has no such field."""
    spans = [
        NameSpan(key, name, role, start - chunk.start, end - chunk.start)
        for start, end, role in document.links
        if chunk.start <= start and end <= chunk.end
        if (key := key_of(name := document.text[start:end]))
    ]
    title = document.title or document.record_id or ""
    record_name = [NameSpan(key_of(title), title, RECORD, 0, 0, 1.0)] if key_of(title) else []
    return record_name + spans if spans else []


def field_edges(
    text: str, spans: Sequence[NameSpan], mentions: Sequence[Mention], record: str
) -> Iterator[TextEdge]:
    """Join a record to each field's entity, and each category to the one above it."""
    places = {(each.start, each.end): each for each in mentions}
    parent_category = ""
    for span in sorted((s for s in spans if s.kind in FIELD_TYPES), key=lambda s: s.start):
        if mention := places.get((span.start, span.end)):
            line = text.rfind("\n", 0, span.start) + 1, span.end
            ends = [(mention.node, parent_category, "part of"), (record, mention.node, span.kind)]
            for source, target, label in ends:
                if source and target and source != target and label != "parent":
                    yield TextEdge(mention.chunk_id, source, target, label, 1.0, *line, "field")
        parent_category = mention.node if mention and span.kind == "parent" else ""
