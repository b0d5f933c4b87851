"""The mentions that a document's own parties, defined terms and namesakes put in place of others.

The mentions that they replace stay, unshown, since search follows names across documents.
"""

from collections.abc import Sequence

from rag.core.graph import TERM, Mention
from rag.graph.build.corrections import Corrections
from rag.graph.build.name_matcher import NameMatcher
from rag.graph.extraction.document_names import DEFINED, FORMAL, PARTY_TYPES, PROPER
from rag.graph.extraction.namesakes import NAMESAKES, shared_name
from store.graph.derivation import UnlinkedChunk

_TYPES = {**PARTY_TYPES, DEFINED: TERM}
_TYPE_VOTE_WEIGHT = 2.0
_SHORTEST_CODE = 5  # shorter ones are mostly labels, such as Q2 and Exhibit A-1


def own_mentions(
    chunk: UnlinkedChunk,
    mentions: Sequence[Mention],
    matcher: NameMatcher,
    corrections: Corrections,
) -> list[Mention] | None:
    """Return all of a chunk's mentions as its document means them, or None if none differs."""
    is_formal = any(span.kind == FORMAL for span in chunk.spans)
    bearers = {
        matcher.node(shared_name(span)): bearer
        for span in chunk.spans
        if span.kind == NAMESAKES and matcher.node(span.key)
        if (bearer := matcher.node(span.refers_to or ""))
    }
    if not (is_formal or bearers):
        return None
    found = _in_formal_text(chunk, mentions, matcher, corrections) if is_formal else [*mentions]
    shared = [
        each for each in found if each.is_shown and bearers.get(each.node, each.node) != each.node
    ]
    return [each._replace(is_shown=False) if each in shared else each for each in found] + [
        each._replace(node=bearers[each.node]) for each in shared
    ]


def _in_formal_text(
    chunk: UnlinkedChunk,
    mentions: Sequence[Mention],
    matcher: NameMatcher,
    corrections: Corrections,
) -> list[Mention]:
    """An entity that a person has edited stays as they saw it, and no term takes its place."""
    edited = {(x.start, x.end) for x in mentions if x.is_shown and x.node in corrections.edited}
    proper = {(span.start, span.end) for span in chunk.spans if span.kind == PROPER}

    def is_surely_a_name(mention: Mention) -> bool:
        is_code = matcher.names[mention.node].kind == "code" and len(mention.node) >= _SHORTEST_CODE
        is_edited = mention.node in corrections.edited
        return is_code or is_edited or (mention.start, mention.end) in proper

    found = {
        (x.start, x.end, x.node): x._replace(is_shown=x.is_shown and is_surely_a_name(x))
        for x in mentions
    }
    for span in chunk.spans:
        if span.kind == DEFINED and (span.start, span.end) in edited:
            continue
        if span.kind in _TYPES and (node := matcher.node(span.key)):
            node = corrections.resolve_namesake(node, chunk.document)
            place = span.start, span.end, node
            about = found[place].about if place in found else 0.0
            found[place] = Mention(
                chunk.id, node, span.start, span.end, about, _TYPES[span.kind], _TYPE_VOTE_WEIGHT
            )
    return list(found.values())
