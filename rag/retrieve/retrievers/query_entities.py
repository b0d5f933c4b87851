"""The entities that a question names, from which the graph lane starts."""

from rag.graph.build.name_matcher import NameMatch
from rag.retrieve.index.graph.entity_index import EntityIndex
from rag.text.words import words

_PERHAPS = 0.45  # ordinary words that happen to spell a name
_INSIDE_ANOTHER = 0.1


def entities_in_query(query: str, index: EntityIndex) -> dict[int, float]:
    """Return each entity that a question names, with how surely it is meant, from 0 to 1."""
    found = words(query)
    matches = index.names.matcher(index.names.keys_in(found)).find(found, any_case=True)
    uses_capitals = query[1:] != query[1:].lower()
    named: dict[int, float] = {}
    covered = 0
    for match in matches:
        if (entity := index.number(match.name.node)) is not None:
            is_inner = match.words[-1].end <= covered and match.name.kind != "code"
            certainty = 1 if _is_sure(match, uses_capitals) else _PERHAPS
            named[entity] = max(_INSIDE_ANOTHER if is_inner else certainty, named.get(entity, 0))
            covered = max(covered, match.words[-1].end)
    return named


def _is_sure(match: NameMatch, uses_capitals: bool) -> bool:
    typed_in_haste = not uses_capitals and len(match.words) > 1
    return not match.name.is_phrase and (match.has_its_capitals or typed_in_haste)
