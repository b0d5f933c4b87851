"""Turning filters into a mask over the corpus, which every stage obeys before it takes its best."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow.compute as pc

from rag.core.cards import Card
from rag.core.documents import Mask
from rag.core.errors import NotFoundError
from rag.core.filters import Filters
from rag.core.records import KINDS, SUMMARIES
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.metadata import spelling
from rag.retrieve.ranges import bound_in, within
from rag.text.encoding import clean
from rag.text.humanize import list_some
from rag.text.typed_values import field_name
from rag.text.words import has_words


def filter_mask(filters: Filters, corpus: Corpus) -> Mask | None:
    """Mark the passages that pass; None where there is no filter. An unknown name is an error."""
    masks = [_with_field(corpus, name, values) for name, values in filters.metadata.items()]
    if filters.drafts is False and corpus.drafts.any():
        masks.append(~corpus.drafts)
    if filters.collection:
        masks.append(_any(_in_collection(corpus, clean(name)) for name in filters.collection))
    if filters.document:
        masks.append(_any(_in_document(corpus, clean(name)) for name in filters.document))
    if filters.kind:
        masks.append(_any(_of_kind(corpus, clean(kind).lower()) for kind in filters.kind))
    if filters.language:
        masks.append(_any(_in_language(corpus, clean(code).lower()) for code in filters.language))
    return np.logical_and.reduce(masks) if masks else None


def _in_collection(corpus: Corpus, name: str) -> Mask:
    if not (mask := corpus.with_value("collection", name)).any():
        known = list_some(corpus.collections) or "none yet"
        raise NotFoundError(f"No collection is named {name}. There are: {known}.")
    return mask


def _in_document(corpus: Corpus, name: str) -> Mask:
    ending = f"/{name.removeprefix('./').lstrip('/')}"
    mask = corpus.where("location", lambda locations: pc.ends_with(locations, ending))
    mask |= corpus.with_value("document", name) | corpus.with_value("location", name)
    if not mask.any():
        raise NotFoundError(f"No file or record is named {name}. `throughline list` lists files.")
    return mask


def _of_kind(corpus: Corpus, kind: str) -> Mask:
    if kind not in (*KINDS, SUMMARIES, *corpus.kinds):
        known = list_some(sorted(corpus.kinds)) or "none yet"
        raise NotFoundError(f"No collection is of the kind {kind}. There are: {known}.")
    return corpus.of_kinds([kind])


def _in_language(corpus: Corpus, code: str) -> Mask:
    if not (len(code) == 2 and code.isalpha()):
        known = list_some(sorted(corpus.languages)) or "none yet"
        raise NotFoundError(f"{code} is not a two-letter language code. The documents': {known}.")
    return corpus.with_value("language", code)


def _with_field(corpus: Corpus, name: str, values: Sequence[object]) -> Mask:
    by_value = corpus.fields.get(field_name(name))
    if by_value is None and field_name(name).startswith("card."):
        return _with_card_field(corpus, field_name(name).removeprefix("card."), values)
    if by_value is None:
        known = list_some(sorted(corpus.fields), most=20) or "none"
        raise NotFoundError(f"No document has a field named {name}. There are: {known}.")
    # A value that is stored, such as a size of "<5", is no bound; nor is any, in a field of words.
    unknown = [value for value in values if spelling(value) not in by_value]
    has_figures = unknown and any(char.isdigit() for stored in by_value for char in stored)
    bounds = list(filter(None, map(bound_in, unknown))) if has_figures else []
    equal = corpus.marking(by_value.get(spelling(value), []) for value in values)
    return equal | within(by_value, bounds, corpus) if bounds else equal


def _with_card_field(corpus: Corpus, name: str, values: Sequence[object]) -> Mask:
    """Match words, so that "Acme" finds Acme Works Ltd and "2023" finds Q2 2023."""
    name, known = {"party": "parties"}.get(name, name), Card("", "", "").facts()
    if name not in known:
        raise NotFoundError(f"A card has no field {name}. There are: {', '.join(known)}.")
    mask = np.zeros(corpus.size, dtype=np.bool_)
    bounds = list(filter(None, map(bound_in, values)))
    for each in corpus.cards.documents:
        own = each.card.facts()[name].value
        if bounds:
            own = str(each.card.year or "") if name == "period" else own
            mask[each.start : each.end] = all(bound.admits(own) for bound in bounds)
        else:
            mask[each.start : each.end] = any(has_words(own, spelling(x)) for x in values)
    return mask


def _any(masks: Iterable[Mask]) -> Mask:
    return np.asarray(np.logical_or.reduce(list(masks)))
