"""Throughline under its default settings, and the two things that only it is timed at."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path

from benchmarks.systems.timing import TOP_K, WARM_UP, Search, questions, run, timed
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.ingest.indexer import Indexer
from rag.models.embedder import load_embedder
from rag.workbench import Workbench

DATABASE = "throughline.duckdb"
_SETTINGS = Settings()
_MOVES: tuple[dict[str, float], ...] = (
    {"dense_weight": 0.5},
    {"bm25_weight": 0.2},
    {"graph_weight": 0.5},
    {"coverage": 0.3},
    {"graph_depth": 1},
    {"hops": 2},
    {"mmr": 0.7},
    {"top_k": 10},
)


def _load_indexer() -> Callable[[Path], None]:
    load_embedder(_SETTINGS.embedding).embed_passages(WARM_UP)

    def build(folder: Path) -> None:
        (folder / DATABASE).unlink(missing_ok=True)
        with Workbench(_SETTINGS, db=folder / DATABASE) as workbench:
            if not (report := workbench.ingest(folder / "corpus.jsonl")).ok:
                raise RuntimeError(f"The corpus did not go in whole: {report.files}")

    return build


def _open_searcher(folder: Path) -> Search:
    workbench = Workbench(_SETTINGS, db=folder / DATABASE)
    return lambda text: [each.document for each in workbench.search(text, top_k=TOP_K).passages]


def _embed(folder: Path) -> object:
    """Time the embedder alone, in one call, on the very texts that the ingest gave it."""
    indexer = Indexer(load_embedder(_SETTINGS.embedding), _SETTINGS)
    with Workbench(_SETTINGS, db=folder / DATABASE) as workbench:
        chunks = workbench.passages(limit=workbench.stats().chunks)
    texts = list(dict.fromkeys(indexer.embedded_text(c.title, c.headings, c.text) for c in chunks))
    indexer.embedder.embed_passages(WARM_UP)
    return timed(lambda each: len(indexer.embedder.embed_passages(each)), [texts])


def _slide(folder: Path) -> object:
    """Time the ranking of each question under a profile that its view has not met."""
    seconds = []
    with Workbench(_SETTINGS, db=folder / DATABASE) as workbench:
        for question, move in zip([*WARM_UP, *questions(folder)], cycle(_MOVES)):
            workbench.rank(view := workbench.gather(question))
            seconds += timed(partial(workbench.rank, view), [Profile().replace(**move)])["seconds"]
    return {"seconds": seconds[len(WARM_UP) :]}


if __name__ == "__main__":
    run(_load_indexer, _open_searcher, embed=_embed, slide=_slide)
