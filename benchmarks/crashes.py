"""Crash safety: kill a process as it adds, deletes, merges, restores or migrates, and check."""

import json
import multiprocessing
import random
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click

from benchmarks.options import against_option, checkout_of, run_in
from rag import Workbench

_NAMES = ("a.md", "b.md", "c.md", "d.md", "e.jsonl", "f.jsonl")
_SECONDS = {"add": 1.2, "update": 1.2, "delete": 0.3, "merge": 0.1, "restore": 0.4}  # about
_AIMS = tuple(_SECONDS)
_PEOPLE = ("Ada Lund", "Omar Reyes", "Mei Tanaka", "Jonas Berg", "Priya Nair")
_FIRMS = ("Torvik Marine", "Brenna Works", "Sandvik Harbour Trust", "Alder Freight")
_RECORDS = 260  # more than one transaction takes

Texts = dict[str, str]  # by document name
Step = tuple[str, str, int]  # what is begun, or "done"; a file's name; its revision
Outcome = tuple[str, list[str]]  # what was under way, and what is wrong afterwards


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


def _content(name: str, revision: int) -> bytes:
    texts = _texts(name, revision)
    lines = (json.dumps({"_id": id_, "text": text}) for id_, text in texts.items())
    return (texts.get(name) or "\n".join(lines)).encode()


@contextmanager
def _opened(database: Path) -> Iterator[Workbench]:
    """Open a file as if it were large: its base segment is cached, and any change is merged."""
    with (
        patch.multiple("rag.retrieve.index.corpus_loader", CACHED_FROM=1, MERGED_FROM=1),
        Workbench(db=database) as workbench,
    ):
        yield workbench


def _change_until_killed(say: Callable[[Step], None], database: Path, seed: int) -> None:
    """Say each step before it is taken, and again once it is reported as taken."""
    rng, aim, backup = random.Random(seed), _AIMS[seed % len(_AIMS)], database.with_name("backup")

    def take(step: Step, work: Callable[..., object], *arguments: Any, **options: Any) -> None:
        say(step)
        assert getattr(work(*arguments, **options), "ok", True)
        say(("done", *step[1:]))

    with _opened(database) as workbench:
        workbench.passages()
        if aim == "merge":  # or it would be over before the change is reported
            workbench._database.after_change = lambda: None
        if aim == "restore":
            backup.unlink(missing_ok=True)
            take(("backup", "", 0), workbench.backups.make, backup)
        for number in count(seed * 1000 + 1):
            stored = sorted(file.path for file in workbench.files())
            name = rng.choice(stored if stored and aim in ("update", "delete") else _NAMES)
            if name in stored and (aim in ("add", "delete") or rng.random() < 0.3):
                take(("delete", name, 0), getattr(workbench, rng.choice(["delete", "purge"])), name)
            else:
                step = ("update" if name in stored else "add", name, number)
                take(step, workbench.upload, [(name, _content(name, number))], replace=True)
            if aim == "merge":
                workbench.passages()
                take(("merge", "", 0), workbench._retriever._loader.wait_for_merge)
            if aim == "restore":
                take(("restore", "", 0), workbench.restore, backup)


def _migrate(say: Callable[[Step], None], database: Path) -> None:
    say(("migration", "", 0))
    Workbench(db=database).close()
    say(("done", "", 0))
    time.sleep(60)


def _kill(work: Callable[..., None], *arguments: object, at: str, after: float) -> list[Step]:
    """Kill a process some seconds after it begins a kind of step, and return what it had said."""
    context: Any = multiprocessing.get_context(multiprocessing.get_all_start_methods()[-1])
    context.set_forkserver_preload([__name__, "rag.workbench", "pandas"])
    heard, said = context.Pipe(duplex=False)
    child = context.Process(target=work, args=[said.send, *arguments])
    child.start()
    said.close()
    steps = [heard.recv()]  # an EOFError here means that it ended by itself
    while steps[-1][0] != at:
        steps.append(heard.recv())
    time.sleep(after)
    assert child.is_alive()
    child.kill()
    child.join()
    with suppress(EOFError, OSError):
        while heard.poll():
            steps.append(heard.recv())
    return steps


def _inspect(database: Path) -> tuple[dict[str, Texts], set[str], list[str]]:
    """Return each file's documents, the files that are not wholly in, and any faults."""
    with _opened(database) as workbench:
        faults = [problem.name for problem in workbench.check().problems]
        files = {file.path: file for file in workbench.files()}
        shown = {name: workbench.show(name) if name in files else [] for name in _NAMES}
        chunks = [
            (x.name, x.text[c.start : c.end])
            for own in shown.values()
            for x in own
            for c in x.chunks
        ]
        if sorted(chunks) != sorted((p.document, p.text) for p in workbench.passages(limit=10**6)):
            faults.append("search does not have the stored chunks")
    held = {name: {each.name: each.text for each in own} for name, own in shown.items()}
    return held, {name for name, file in files.items() if not file.is_whole}, faults


def kills(database: Path, seeds: range) -> Iterator[Outcome]:
    """Kill one process for each seed, all on one file."""
    stored: dict[str, Texts] = {name: {} for name in _NAMES}
    for seed in seeds:
        aim = _AIMS[seed % len(_AIMS)]
        delay = random.Random(seed).uniform(0, _SECONDS[aim])
        steps = _kill(_change_until_killed, database, seed, at=aim, after=delay)
        backed_up = after = stored
        for kind, name, revision in steps:
            if kind == "done":
                stored = after
            else:
                changed = {name: _texts(name, revision)} if name else {}
                after = backed_up if kind == "restore" else stored | changed
        now, unfinished, faults = _inspect(database)
        is_between = all(
            now[x] == stored[x] == after[x]
            or (x in unfinished and _is_mix(now[x], stored[x], after[x]))
            for x in _NAMES
        )
        if now not in (stored, after) and not is_between:
            faults.append(f"seed {seed} left neither the old state nor the new one")
        stored = now
        for replaced in database.parent.glob("*.replaced-*"):
            replaced.unlink()
        yield "nothing" if steps[-1][0] == "done" else steps[-1][0], faults


def migration_kills(checkout: Path, folder: Path, number: int) -> Iterator[Outcome]:
    """Kill processes as they open copies of a file that an earlier commit wrote."""
    old, rng = folder / "old.duckdb", random.Random(0)
    for name in _NAMES:
        (folder / name).write_bytes(_content(name, 1))
    ingest = "import sys, rag; w = rag.Workbench(db=sys.argv[1]); w.ingest(sys.argv[2:]); w.close()"
    run_in(checkout, "-c", f"{ingest}; print(0)", old, *(folder / name for name in _NAMES))
    started = time.perf_counter()
    Workbench(db=shutil.copyfile(old, folder / "timed.duckdb")).close()
    seconds = time.perf_counter() - started
    for _ in range(number):
        with TemporaryDirectory(dir=folder) as own:
            copy = shutil.copyfile(old, Path(own, "kb.duckdb"))
            steps = _kill(_migrate, copy, at="migration", after=rng.uniform(0, seconds))
            now, unfinished, faults = _inspect(copy)
        if unfinished or now != {name: _texts(name, 1) for name in _NAMES}:
            faults.append("a migration lost something")
        yield "nothing" if steps[-1][0] == "done" else "migration", faults


def _is_mix(now: Texts, before: Texts, after: Texts) -> bool:
    """Records commit in batches: each must be old or new, and none that is in both may be lost."""
    is_each_whole = all(text in (before.get(id_), after.get(id_)) for id_, text in now.items())
    return is_each_whole and before.keys() & after.keys() <= now.keys()


@click.command()
@click.option("--kills", "number", default=300, help="How many processes to kill.")
@against_option
def main(number: int, against: str) -> None:
    """Kill one process after another, checking the file after each. One in six is migrating."""
    with TemporaryDirectory() as temporary:
        folder, migrating = Path(temporary), number // 6
        outcomes = list(kills(folder / "kb.duckdb", range(1, number - migrating + 1)))
        outcomes += migration_kills(checkout_of(against, folder), folder, migrating)
    click.echo("| Killed during | Kills | With a fault |\n| --- | --- | --- |")
    for kind, total in sorted(Counter(kind for kind, _ in outcomes).items()):
        click.echo(f"| {kind} | {total} | {sum(k == kind and bool(f) for k, f in outcomes)} |")
    for _, faults in outcomes:
        click.echo("".join(f"{fault}\n" for fault in faults), nl=False, err=True)
    sys.exit(any(faults for _, faults in outcomes))


if __name__ == "__main__":
    main()
