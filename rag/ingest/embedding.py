"""Keeping a file and its embedding model in agreement."""

from contextlib import closing

from rag.core.documents import OnProgress, Progress
from rag.core.errors import ModelMismatchError
from rag.core.settings import EmbeddingSettings, Settings
from rag.ingest.indexing import Indexer
from rag.models.embedder import load_embedder
from store import corpus, vectors
from store.database import Database

_BATCH = 256


def check_model(database: Database, settings: EmbeddingSettings) -> None:
    """Refuse settings under which new vectors would not compare with the stored ones."""
    with database.read() as cursor:
        stored = vectors.active_model(cursor)
    if stored is None:
        return
    if stored.name != settings.model:
        key, was, now = "model", stored.name, settings.model
    elif settings.passage_prefix not in (None, stored.passage_prefix):
        key, was, now = "passage_prefix", stored.passage_prefix, str(settings.passage_prefix)
    else:
        return
    raise ModelMismatchError(
        f'{database.path} was embedded with embedding.{key} = "{was}", but the settings say '
        f'"{now}". Set it back, or switch the file over by running: throughline reembed'
    )


def reembed(settings: Settings, on_progress: OnProgress) -> list[str]:
    """Embed every chunk anew, in one transaction, and return any warnings."""
    with closing(Database(settings.store.path)) as database, database.write() as cursor:
        embedder, too_long = load_embedder(settings.embedding), 0
        indexer = Indexer(embedder, settings.ingest)
        model_id = vectors.create(cursor, embedder.model)
        passages = corpus.passages(cursor).select(["id", "title", "headings", "text"])
        for start in range(0, len(passages), _BATCH):
            on_progress(Progress(f"Embedding with {embedder.model.name}", start / len(passages)))
            rows = passages.slice(start, _BATCH).to_pylist()
            texts = [indexer.embedded_text(r["title"], r["headings"], r["text"]) for r in rows]
            too_long += sum(len(embedder.token_offsets(text)) > embedder.window for text in texts)
            vectors.add(cursor, model_id, [r["id"] for r in rows], embedder.embed_passages(texts))
        vectors.activate(cursor, model_id)
    warning = (
        f"{too_long} chunks are longer than the {embedder.window} tokens that this model reads. "
        "Ingest their files again to cut them to size."
    )
    return [warning] if too_long else []
