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
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any, TypeVar
from unittest.mock import patch

import click
import numpy as np

from benchmarks.binary_quantization import recall
from benchmarks.options import against_option, checkout_of, keep_option, run_in, work_folder
from benchmarks.scale_corpus import PER_FILE, SYNTHETIC, BagOfWords, entries, fill
from rag.core.config.settings import Settings
from rag.workbench import Workbench

Result = TypeVar("Result")
Figures = dict[str, str]

_TIMED_FILES, _ADDED = 5, 9
_QUESTIONS, _COMPARED = 400, 100
_RESTART = "Restart to first result, s"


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


def last_files(path: Path, size: int) -> Figures:
    """Time the ingest of a corpus's last few files."""
    files = range(max(0, size // PER_FILE - _TIMED_FILES), size // PER_FILE)
    with _opened(path) as workbench:
        bulk = _ingest(workbench, path.with_suffix(""), files) / (len(files) * PER_FILE)
    return {"Ingest, ms a chunk": f"{1000 * bulk:.2f}"}


def first_search(path: Path, size: int) -> tuple[float, float]:
    """Return the seconds from opening a file to a result, and the most memory used, in GB."""
    [question, *_], started = _questions(size, 10), perf_counter()
    with _opened(path) as workbench:
        workbench.search(question)
        return perf_counter() - started, _peak_memory()


def searches(path: Path, size: int) -> Figures:
    """Time a restart, uncached searches, and the first search after each of some changes."""
    questions, started = _questions(size, _QUESTIONS), perf_counter()
    notes = [(f"{e.number}.txt", e.text.encode()) for e in entries(size // PER_FILE)[:_ADDED]]
    with _opened(path) as workbench:
        workbench.search(questions.pop())
        restart = perf_counter() - started
        times = {each: _seconds(partial(workbench.search, each)) for each in questions}
        typical = cycle(sorted(times, key=times.__getitem__)[len(times) // 2 - _ADDED :])
        figures = {
            "Search p50 / p95, ms": "{:.1f} / {:.1f}".format(
                *1000 * np.percentile(list(times.values()), [50, 95])
            ),
            _RESTART: f"{restart:.2f}",
            "Peak memory, GB": f"{_peak_memory():.1f}",
        }
        changes: dict[str, list[Callable[[], object]]] = {
            "adding": [partial(workbench.upload, [note]) for note in notes],
            "deleting": [partial(workbench.delete, name) for name, _ in notes],
        }
        for verb, steps in changes.items():
            spent, ratios = [], []
            for step, question in zip(steps, typical, strict=False):
                spent.append(_seconds(step))
                ratios.append(_seconds(partial(workbench.search, question)) / times[question])
            figures[f"{verb.capitalize()} a document, s"] = f"{median(spent):.2f}"
            figures[f"First search after {verb} it, in warm searches"] = f"{median(ratios):.1f}"
        figures["Peak memory with those changes, GB"] = f"{_peak_memory():.1f}"
        recalls = [recall(workbench.gather(each)) for each in questions[:: _QUESTIONS // _COMPARED]]
    return figures | {"Dense recall@10, against exact search": f"{np.mean(recalls):.3f}"}


def _peak_memory() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def _in_new_process(step: Callable[[Path, int], Result], path: Path, size: int) -> Result:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(step, path, size).result()


def _measure(work: Path, size: int, *, is_filled: bool) -> Figures:
    base = work / f"{'filled' if is_filled else 'ingested'}-{size}.duckdb"
    _in_new_process(fill if is_filled else grow, base, size)
    with TemporaryDirectory(dir=work) as folder:
        copy = shutil.copyfile(base, Path(folder, "copy.duckdb"))
        figures = {"Chunks": f"{size:,}"}
        figures |= {} if is_filled else _in_new_process(last_files, copy, size)
        seconds, memory = _in_new_process(first_search, copy, size)
        figures["Building the indexes, s / GB"] = f"{seconds:.1f} / {memory:.1f}"
        return figures | _in_new_process(searches, copy, size)


def _earlier_restart(checkout: Path, work: Path, size: int) -> float:
    """Time a restart of an earlier commit, on a file that it filled."""
    file = (work / f"filled-{size}-{checkout.name}.duckdb").absolute()

    def call(function: str) -> Any:
        imports = "import json, pathlib, sys; from benchmarks import scale"
        result = f"scale.{function}(pathlib.Path(sys.argv[1]), {size})"
        return run_in(checkout, "-c", f"{imports}; print(json.dumps({result}))", file)

    call("fill")
    call("first_search")  # which caches its indexes
    return float(call("first_search")[0])


@click.command()
@click.argument("sizes", nargs=-1, type=click.IntRange(PER_FILE))
@click.option("--filled", is_flag=True, help="Write the tables directly, and time no ingest.")
@against_option
@keep_option
def main(sizes: tuple[int, ...], filled: bool, against: str, keep: Path | None) -> None:
    """Measure generated corpora of some numbers of chunks, and print a table."""
    sizes = sizes or ((100_000, 1_000_000) if filled else (10_000, 100_000))
    with work_folder(keep) as work:
        columns = [_measure(work, size, is_filled=filled) for size in sizes]
        for size, column in zip(sizes, columns, strict=True) if filled and against else ():
            before = _earlier_restart(checkout_of(against, work), work, size)
            column[f"Restart, against {against}"] = f"{float(column[_RESTART]) / before:.2f}"
    header, *rows = ([name, *(each[name] for each in columns)] for name in columns[0])
    for row in (header, ["---"] * len(header), *rows):
        click.echo(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
