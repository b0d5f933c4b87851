"""Crash safety: kill a process while it adds, updates and deletes, then check the file."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from rag import Workbench

_NAMES = ("a.md", "b.md", "c.md", "d.md", "e.jsonl", "f.jsonl")
_WARM_UP = "warm-up.md"
_PEOPLE = ("Ada Lund", "Omar Reyes", "Mei Tanaka", "Jonas Berg", "Priya Nair")
_FIRMS = ("Torvik Marine", "Brenna Works", "Sandvik Harbour Trust", "Alder Freight")
_RECORDS = 260  # more than one transaction takes

Texts = dict[str, str]  # by document name


def _texts(name: str, revision: int) -> Texts:
    """Make up a file's documents. Revisions differ in part, and revision 0 is no file."""

    def sentence(number: int) -> str:
        version = revision if number % 8 == revision % 8 else 0  # one sentence in eight changes
        rng = random.Random(f"{name} {number} {version}")
        return f"{rng.choice(_PEOPLE)} paid {rng.choice(_FIRMS)} {rng.randrange(999)}."

    if not revision:
        return {}
    if name.endswith(".md"):
        return {name: "\n\n".join(f"## Part {n}\n\n{sentence(n)}" for n in range(12))}
    return {f"{name}-{n}": sentence(n) for n in range(_RECORDS + revision % 5)}


def _change_until_killed(database: Path, seed: int) -> None:
    """Print each change before it is made, and again once it is reported as made."""
    rng = random.Random(seed)
    with Workbench(db=database) as workbench:
        # Loading the models and the parser would otherwise take up most of the moments.
        workbench.upload([(_WARM_UP, f"Ada Lund paid {seed}.".encode())], replace=True)
        for step in count(1):
            name, stored = rng.choice(_NAMES), {file.path for file in workbench.files()}
            revision = 0 if name in stored and rng.random() < 0.5 else seed * 1000 + step
            texts = _texts(name, revision)
            lines = (json.dumps({"_id": id_, "text": text}) for id_, text in texts.items())
            content = (texts.get(name) or "\n".join(lines)).encode()
            kind = "add" if name not in stored else "update" if revision else "delete"
            print(kind, name, revision, flush=True)
            if revision:
                assert workbench.upload([(name, content)], replace=True).ok
            elif rng.random() < 0.3:
                workbench.purge(name)
            else:
                workbench.delete(name)
            print("done", name, revision, flush=True)


def kills(database: Path, seeds: range) -> Iterator[tuple[str, list[str]]]:
    """Kill one process for each seed. Yield what it was doing, and what is wrong afterwards."""
    stored: dict[str, Texts] = {name: {} for name in _NAMES}
    for seed in seeds:
        code = f"import {__spec__.name} as m; m._change_until_killed({str(database)!r}, {seed})"
        root = Path(__file__).parents[1]
        with subprocess.Popen(
            [sys.executable, "-c", code], stdout=subprocess.PIPE, cwd=root
        ) as child:
            assert child.stdout
            log = child.stdout.readline()
            time.sleep(random.Random(seed).uniform(0, 5))
            was_alive = child.poll() is None
            child.kill()
            steps = [line.split() for line in (log + child.stdout.read()).decode().split("\n")[:-1]]
        stored |= {name: _texts(name, int(n)) for kind, name, n in steps if kind == "done"}
        kind, changing, revision = steps[-1]
        with Workbench(db=database) as workbench:
            faults = [problem.name for problem in workbench.check().problems]
            if not was_alive:
                faults.append("it ended by itself")
            files = {file.path: file for file in workbench.files()}
            for name, before in stored.items():
                after = _texts(name, int(revision)) if name == changing else before
                shown = workbench.show(name) if name in files else []
                stored[name] = now = {document.name: document.text for document in shown}
                is_between = name in files and not files[name].is_whole
                if not (now in (before, after) or (is_between and _is_mix(now, before, after))):
                    faults.append(f"{name} is in neither its old state nor its new one")
        yield "nothing" if kind == "done" else kind, faults


def _is_mix(now: Texts, before: Texts, after: Texts) -> bool:
    """Records commit in batches: each must be old or new, and none that is in both may be lost."""
    is_each_whole = all(text in (before.get(id_), after.get(id_)) for id_, text in now.items())
    return is_each_whole and before.keys() & after.keys() <= now.keys()


@click.command()
@click.option("--kills", "number", default=50, help="How many processes to kill.")
def main(number: int) -> None:
    """Kill one process after another on the same file, checking it after each."""
    with TemporaryDirectory() as folder:
        outcomes = list(kills(Path(folder, "kb.duckdb"), range(1, number + 1)))
    click.echo("| Killed during | Kills | With a fault |\n| --- | --- | --- |")
    for kind, total in sorted(Counter(kind for kind, _ in outcomes).items()):
        click.echo(f"| {kind} | {total} | {sum(k == kind and bool(f) for k, f in outcomes)} |")
    for _, faults in outcomes:
        click.echo("".join(f"{fault}\n" for fault in faults), nl=False, err=True)
    sys.exit(any(faults for _, faults in outcomes))


if __name__ == "__main__":
    main()
