"""How ingest and search grow with the corpus, as the tables under "Scale" in docs/benchmarks.md.

Each step runs in a process of its own, so that a start is a real one and memory is counted apart.
"""

import json
import resource
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import TypeVar
from unittest.mock import patch

import click
import numpy as np

from benchmarks.binary_quantization import recall
from benchmarks.options import keep_option, work_folder
from benchmarks.scale_corpus import PER_FILE, SYNTHETIC, BagOfWords, entries, fill
from rag.core.config.settings import Settings
from rag.workbench import Workbench

Result = TypeVar("Result")
Figures = dict[str, str]

_TIMED_FILES, _ADDED = 5, 9
_QUESTIONS, _COMPARED = 400, 100


@contextmanager
def _opened(path: Path) -> Iterator[Workbench]:
    settings = Settings().replace(embedding=SYNTHETIC.model_dump())
    with (
        patch("rag.ingest.embedders.load_embedder", BagOfWords),
        Workbench(settings, db=path) as workbench,
    ):
        yield workbench


def _seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started


def _ingest(workbench: Workbench, folder: Path, files: range) -> float:
    """Write some of the generated files, and time their ingest."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{file:04d}.jsonl" for file in files]
    for file, path in zip(files, paths, strict=True):
        rows = ({"_id": str(e.number), "title": e.names[0], "text": e.text} for e in entries(file))
        path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return _seconds(partial(workbench.ingest, paths)) if paths else 0


def _questions(size: int, count: int) -> list[str]:
    files = np.linspace(0, size // PER_FILE - 1, 10, dtype=int).tolist()
    return [e.question for n, file in enumerate(files) for e in entries(file)[n::11][: count // 10]]


def grow(path: Path, size: int) -> None:
    """Ingest all but the last few files of a corpus. Run again, it resumes."""
    with _opened(path) as workbench:
        files = range(workbench.stats().chunks // PER_FILE, size // PER_FILE - _TIMED_FILES)
        for start in range(0, len(files), _TIMED_FILES):
            _ingest(workbench, path.with_suffix(""), files[start : start + _TIMED_FILES])


def changes(path: Path, size: int) -> Figures:
    """Time the ingest of a corpus's last few files, and then of single documents."""
    files = range(max(0, size // PER_FILE - _TIMED_FILES), size // PER_FILE)
    with _opened(path) as workbench:
        bulk = _ingest(workbench, path.with_suffix(""), files) / (len(files) * PER_FILE)
        notes = [(f"{e.number}.txt", e.text.encode()) for e in entries(files.stop)[:_ADDED]]
        one = median(_seconds(partial(workbench.upload, [note])) for note in notes)
    return {"Ingest, ms a chunk": f"{1000 * bulk:.2f}", "One document, ms": f"{1000 * one:.0f}"}


def first_search(path: Path, size: int) -> tuple[float, float]:
    """Return the seconds from opening a file to a result, and the most memory used, in GB."""
    [question, *_], started = _questions(size, 10), perf_counter()
    with _opened(path) as workbench:
        workbench.search(question)
        return perf_counter() - started, _peak_memory()


def searches(path: Path, size: int) -> Figures:
    """Time a restart and uncached searches, and compare the nearest vectors with exact search's."""
    questions, started = _questions(size, _QUESTIONS), perf_counter()
    with _opened(path) as workbench:
        workbench.search(questions.pop())
        restart = perf_counter() - started
        times = [1000 * _seconds(partial(workbench.search, each)) for each in questions]
        recalls = [recall(workbench.gather(each)) for each in questions[:: _QUESTIONS // _COMPARED]]
    return {
        "Search p50, ms": f"{np.percentile(times, 50):.1f}",
        "Search p95, ms": f"{np.percentile(times, 95):.1f}",
        "Recall@10 of exact": f"{np.mean(recalls):.3f}",
        "Restart, s": f"{restart:.1f}",
        "Memory, GB": f"{_peak_memory():.1f}",
    }


def _peak_memory() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def _in_new_process(step: Callable[[Path, int], Result], path: Path, size: int) -> Result:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(step, path, size).result()


def _measure(work: Path, size: int, *, is_filled: bool) -> Figures:
    base, copy = work / f"{'filled' if is_filled else 'ingested'}-{size}.duckdb", work / "copy.db"
    _in_new_process(fill if is_filled else grow, base, size)
    shutil.copyfile(base, copy)
    figures = {"Chunks": f"{size:,}"} | ({} if is_filled else _in_new_process(changes, copy, size))
    seconds, memory = _in_new_process(first_search, copy, size)
    figures |= _in_new_process(searches, copy, size)
    copy.unlink()
    return figures | {"After a change, s": f"{seconds:.1f}", "Memory then, GB": f"{memory:.1f}"}


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(PER_FILE))
@click.option("--filled", is_flag=True, help="Write the tables directly, and time only search.")
@keep_option
def main(sizes: tuple[int, ...], filled: bool, keep: Path | None) -> None:
    """Measure generated corpora of some numbers of chunks, and print a table."""
    sizes = sizes or ((100_000, 1_000_000) if filled else (10_000, 100_000))
    with work_folder(keep) as work:
        columns = [_measure(work, size, is_filled=filled) for size in sizes]
    header, *rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    for row in (header, ["---"] * len(header), *rows):
        click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
