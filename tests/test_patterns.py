"""No pattern's cost grows with the square of a text, whatever run of signs the text has."""

import inspect
import pkgutil
import random
import re
import time
from importlib import import_module

import regex

import rag
from rag.text.sentences import sentences

SIGNS = [*".-_ \n\t,:;!?…'\"([{<|*#$/\\=1aA中", "and ", "Ab "]
SEEDED = random.Random(17)
RUNS = [*SIGNS, "1,", "1.", "A ", *("".join(SEEDED.choices(SIGNS, k=2)) for _ in range(12))]
SIZE = 300  # characters, and then ten times as many
NEGLIGIBLE = 0.03  # seconds of the processor's time


def scans():
    """Yield each module's patterns, as functions that apply them the way that it does."""
    yield "sentences", sentences
    for found in pkgutil.walk_packages(rag.__path__, "rag."):
        if found.name.rpartition(".")[2].startswith(("ray_", "__main__")):
            continue
        source = inspect.getsource(module := import_module(found.name))
        for name, pattern in vars(module).items():
            if isinstance(pattern, re.Pattern | regex.Pattern) and isinstance(pattern.pattern, str):
                uses = set(re.findall(rf"\b{name}\.(\w+)", source))
                is_anchored = uses <= {"match", "fullmatch", "pattern"}
                yield f"{found.name}.{name}", pattern.fullmatch if is_anchored else pattern.findall


def cost(scan, run, size):
    text, started = f"Xy {run * (size // len(run))}\x01", time.thread_time()
    scan(text)
    return time.thread_time() - started


def grows_too_fast(scan, run):
    """Ten times the text may take thirty times as long, in the best of three tries."""
    return all(
        (large := cost(scan, run, 10 * SIZE)) > NEGLIGIBLE and large > 30 * cost(scan, run, SIZE)
        for _ in range(3)
    )


def test_ten_times_the_text_is_about_ten_times_the_work():
    found = dict(scans())
    assert len(found) > 300
    assert grows_too_fast(re.compile(r"[.!?]+\s").findall, ".")
    assert [
        (n, run) for n, scan in found.items() for run in RUNS if grows_too_fast(scan, run)
    ] == []
