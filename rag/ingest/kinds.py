"""Whom an ingest's kind is for. A stored file that it leaves alone keeps the kind it has."""

from collections.abc import Sequence

from rag.core.documents import DEFAULT_COLLECTION, FileKey
from rag.core.records import CATALOGUE, DOCUMENTS
from rag.ingest.readers import has_rows
from store import files
from store.database import Cursor


def settle_kinds(cursor: Cursor, incoming: Sequence[FileKey], kind: str | None) -> set[str]:
    """Return the collections that take the kind as a whole, since all their files come in.

    In any other, the kind is that of the incoming files alone. If that mixes kinds, the collection
    hands its own down to the files that it has.
    """
    stored, kinds, whole = files.keys(cursor).values(), files.collection_kinds(cursor), set()
    for collection in {key.collection for key in incoming}:
        coming = {key.location for key in incoming if key.collection == collection}
        held = [key for key in stored if key.collection == collection]
        own = kinds.get(collection, DOCUMENTS)
        # A contract that is dropped in after a price list is not meant as a product.
        brings_prose = collection == DEFAULT_COLLECTION and own in CATALOGUE
        brings_prose &= not all(map(has_rows, coming - {key.location for key in held}))
        if kind == own or not any(coming.isdisjoint((x.location, *x.holders)) for x in held):
            whole.add(collection)
        if own != DOCUMENTS and (collection not in whole if kind else brings_prose):
            files.hand_kind_down(cursor, collection)
    return whole
