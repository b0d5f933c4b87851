"""txtai's hybrid index, with the texts stored, as its documentation sets it up."""

from collections.abc import Callable
from pathlib import Path

from txtai import Embeddings

from benchmarks.systems.timing import MODEL, TOP_K, WARM_UP, Search, passages, run


def _load_indexer() -> Callable[[Path], None]:
    # maxlength=True stops at the model's own 256 tokens. The default reads 512, and is slower.
    embeddings = Embeddings(path=MODEL, hybrid=True, content=True, maxlength=True)
    embeddings.batchtransform(WARM_UP)

    def build(folder: Path) -> None:
        embeddings.index(list(passages(folder).items()))
        embeddings.save(str(folder / "txtai"))

    return build


def _open_searcher(folder: Path) -> Search:
    embeddings = Embeddings()
    embeddings.load(str(folder / "txtai"))
    return lambda question: [hit["id"] for hit in embeddings.search(question, TOP_K)]


if __name__ == "__main__":
    run(_load_indexer, _open_searcher)
