"""What the entities in a question are, where the records say so."""

import numpy as np

from rag.core.documents import Passage, Rows
from rag.core.records import DOCUMENTS, LINKED
from rag.retrieve.query_context import QueryContext
from rag.retrieve.trace import Detected
from rag.text.words import has_words, key_of

_MOST_RECORDS = 50


def detect_entities(context: QueryContext) -> tuple[Detected, ...]:
    """Give each entity and model number its kind, and its id if one record is surely meant."""
    found = {
        each.name: each
        for each in (_entity(context, *named) for named in context.query_entities.items())
    }
    if not set(context.corpus.kinds) <= {DOCUMENTS}:
        for code in (each.strip(".,;:?!()\"'") for each in context.query.split()):
            if not (code.isdigit() or code.isalpha()) and (own := _code(context, code)):
                found = {n: each for n, each in found.items() if _bare(n) != _bare(code)}
                found[code] = own
    return tuple(found.values())


def _entity(context: QueryContext, entity: int, certainty: float) -> Detected:
    index = context.corpus.entities
    name, key = index.names[entity].surface, index.names[entity].key
    roles = (edge.label for _, edge in index.edges(entity) if edge.target == key)
    kind = next((LINKED[role] for role in roles if role in LINKED), "unknown")
    if set(context.corpus.kinds) <= {DOCUMENTS}:
        return Detected(name, kind, None)
    about = _records(context, index.of_entities(np.array([entity]), only_about=True).row)
    records = [each for each in about if key_of(each.title) == key]
    return _described(name, records, kind, is_sure=certainty == 1 or has_words(key, context.query))


def _code(context: QueryContext, code: str) -> Detected | None:
    """A product is also called by its id, or by the model number in its name."""
    terms = [term for term in context.terms if term.word == _bare(code)]
    records = [
        each
        for each in (_records(context, terms[0].rows) if terms else ())
        if _bare(code) in map(_bare, [str(each.record_id), *each.title.split()])
    ]
    return _described(code, records, "unknown", is_sure=True) if records else None


def _records(context: QueryContext, rows: Rows) -> list[Passage]:
    rows = rows if context.allowed is None else rows[context.allowed[rows]]
    passages = context.passages(rows[:_MOST_RECORDS].tolist())
    return list(
        {p.document_id: p for p in passages if p.record_id and p.kind != DOCUMENTS}.values()
    )


def _described(name: str, records: list[Passage], kind: str, *, is_sure: bool) -> Detected:
    kinds = {each.kind for each in records}
    record_id = records[0].record_id if is_sure and len(records) == 1 else None
    return Detected(name, kinds.pop() if len(kinds) == 1 else kind, record_id)


def _bare(code: str) -> str:
    return key_of(code).replace(" ", "")
