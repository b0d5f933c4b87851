"""Exact search, binary quantization and HNSW on the generated corpus: time, recall and build."""

from pathlib import Path
from statistics import mean, median
from time import perf_counter

import click
import numpy as np

from benchmarks.options import keep_option, work_folder
from benchmarks.scale_corpus import PER_FILE, SYNTHETIC, BagOfWords, entries, fill
from rag.core.config.settings import VectorSettings
from rag.core.documents import Floats, Rows
from rag.retrieve.index.approximate_search import ApproximateSearch
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.index.corpus_loader import CorpusLoader
from rag.retrieve.top_k import top_k
from store.database import Database

_LANE, _COMPARED, _QUESTIONS = 50, 10, 100
_METHODS = {
    "Exact": VectorSettings(index="exact"),
    "Binary quantization": VectorSettings(signs_from=1),
    "HNSW": VectorSettings(index="hnsw"),
}


def _nearest(search: ApproximateSearch, corpus: Corpus, vector: Floats) -> tuple[Rows, float]:
    """Do what the dense lane does, and time it."""
    started = perf_counter()
    if found := search.nearest(corpus, vector, _LANE):
        rows = found.rows[np.argsort(-np.vecdot(corpus.vectors[found.rows], vector))]
    else:
        rows = top_k(corpus.vectors.cosines(vector) + 2, _LANE)
    return rows[:_COMPARED], perf_counter() - started


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(PER_FILE))
@click.option("--hnsw/--no-hnsw", default=True, help="Building it takes 4 ms a chunk or more.")
@keep_option
def main(sizes: tuple[int, ...], hnsw: bool, keep: Path | None) -> None:
    """Print a row for each method at each size. The first search includes any building."""
    click.echo(
        "| Chunks | Method | First search, s | p50, ms | Recall@10 |" + "\n" + "| --- " * 5 + "|"
    )
    for size in sizes or (100_000, 1_000_000):
        files = np.linspace(0, size // PER_FILE - 1, _QUESTIONS, dtype=int).tolist()
        asked = [entries(file)[number].question for number, file in enumerate(files)]
        vectors, exact = BagOfWords(SYNTHETIC).embed_passages(asked), list[Rows]()
        with work_folder(keep) as work:
            fill(path := work / f"filled-{size}.duckdb", size)
            with Database(path) as database:
                corpus = CorpusLoader(database).current()
            for name, settings in (x for x in _METHODS.items() if hnsw or x[0] != "HNSW"):
                search = ApproximateSearch(settings)
                found, times = zip(*(_nearest(search, corpus, x) for x in vectors), strict=True)
                exact = exact or list(found)
                recall = mean(np.isin(*pair).mean() for pair in zip(exact, found, strict=True))
                figures = f"{times[0]:.1f} | {1000 * median(times):.1f} | {recall:.3f}"
                click.echo(f"| {size:,} | {name} | {figures} |")


if __name__ == "__main__":
    main()
