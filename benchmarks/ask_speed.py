"""The time of an answer and of a grid's cell on cuad, beside an answer of an earlier commit."""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from statistics import median
from typing import Any

import click

from benchmarks.options import keep_option, work_folder
from benchmarks.sets import DATA
from rag import Workbench
from rag.evaluate.questions.records import evenly_spaced

_ROOT = Path(__file__).parents[1]


def _call(checkout: Path, *arguments: object) -> Any:
    """Run a command of systems/asking.py on the code of a checkout."""
    program = [sys.executable, "-P", _ROOT / "benchmarks" / "systems" / "asking.py", *arguments]
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(list(map(str, program)), cwd=checkout, env=variables))


def _write_questions(cuad: Path, database: Path, count: int, to: Path) -> None:
    """Write some questions, each with the subject and the contract that a cell would have."""
    lines = (cuad / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in evenly_spaced(lines, count + 1)]
    with Workbench(db=database, read_only=True) as workbench:
        scopes = {each: workbench.search(each).scope for each in questions}
    found = [
        {"question": question, "subject": x.subject, "document": x.documents[0].passage.document}
        for question, x in scopes.items()
        if x and x.documents
    ]
    to.write_text(json.dumps(found), encoding="utf-8")


@click.command()
@click.option("--against", default="50b7129", help="The commit to compare with.")
@click.option("--questions", default=48, type=click.IntRange(2), help="How many to time.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@keep_option
def main(against: str, questions: int, data: Path, keep: Path | None) -> None:
    """Let the two take turns, each on a file of its own, and print the ratios."""
    with work_folder(keep) as work:
        work, cuad = work.absolute(), data.absolute() / "cuad"
        archive = subprocess.check_output(["git", "archive", against], cwd=_ROOT)
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(work / against, filter="data")
        now, then = (_ROOT, work / "cuad.duckdb"), (work / against, work / f"cuad-{against}.duckdb")
        for checkout, database in (now, then):
            if not database.exists():
                _call(checkout, "ingest", database, cuad / "documents")
        _write_questions(cuad, now[1], questions, asked := work / "questions.json")

        def timed(system: tuple[Path, Path], command: str) -> Any:
            return _call(system[0], command, system[1], asked)

        before, after = (median(timed(each, "answers")) for each in (then, now))
        cell = median(timed(now, "cells"))
        old_rate, rate = (timed(each, "clients") for each in (then, now))
    click.echo(f"An answer: {after:.3f} s, {after / before:.2f} of {against}'s {before:.3f} s.")
    click.echo(f"A cell: {cell:.3f} s, {cell / before:.3f} of that answer.")
    click.echo(f"16 clients: {rate:.2f} answers a second, {rate / old_rate:.1f} times as many.")


if __name__ == "__main__":
    main()
