"""What the entities in a question are, where the records say so."""

from rag.core.records import DOCUMENTS, LINKED
from rag.retrieve.trace import Detected
from rag.retrieve.view import View
from rag.text.words import has_words, key_of

_MOST_RECORDS = 50


def detected(view: View) -> tuple[Detected, ...]:
    """Give each named entity its kind, and its id if exactly one record is surely meant."""
    return tuple(_described(view, entity, pull) for entity, pull in view.named.items())


def _described(view: View, entity: int, pull: float) -> Detected:
    index, corpus = view.corpus.entities, view.corpus
    name, key = index.names[entity], index.keys[entity]
    roles = (edge.label for _, edge in index.edges.get(entity, ()) if edge.target == key)
    kind = next((LINKED[role] for role in roles if role in LINKED), "unknown")
    if set(corpus.kinds) <= {DOCUMENTS}:
        return Detected(name.surface, kind, None)
    mentions = index.of_entity(entity)
    # A product is called by its name, or by the model number in that.
    rows = index.row[mentions if name.kind == "code" else mentions[index.about[mentions] > 0]]
    rows = rows if view.allowed is None else rows[view.allowed[rows]]
    records = {
        each.document_id: each
        for each in view.passages(rows[:_MOST_RECORDS].tolist())
        if each.record_id and each.kind != DOCUMENTS
        if key_of(each.title) == key
        or (name.kind == "code" and _has_code(each.title, key))
        or (name.kind == "code" and key_of(each.record_id).replace(" ", "") == key)
    }
    kinds = {each.kind for each in records.values()}
    is_sure = len(records) == 1 and (pull == 1 or has_words(key, view.query))
    record_id = next(iter(records.values())).record_id if is_sure else None
    return Detected(name.surface, kinds.pop() if len(kinds) == 1 else kind, record_id)


def _has_code(title: str, key: str) -> bool:
    return any(key_of(word).replace(" ", "") == key.replace(" ", "") for word in title.split())
