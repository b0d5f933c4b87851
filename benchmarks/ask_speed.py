"""The time of an answer and of a grid's cell on cuad, beside an answer of an earlier commit."""

import json
from pathlib import Path
from statistics import median
from typing import Any

import click

from benchmarks.options import ROOT, against_option, checkout_of, keep_option, run_in, work_folder
from benchmarks.sets import DATA
from rag import Workbench
from rag.evaluate.questions.records import evenly_spaced

_ASKING = ROOT / "benchmarks" / "systems" / "asking.py"


def _write_questions(cuad: Path, database: Path, count: int, to: Path) -> None:
    """Write some questions, each with its subject, which a grid would have as a column."""
    lines = (cuad / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in evenly_spaced(lines, count + 1)]
    with Workbench(db=database, read_only=True) as workbench:
        scopes = {each: workbench.search(each).scope for each in questions}
    found = [{"question": question, "subject": x.subject} for question, x in scopes.items() if x]
    to.write_text(json.dumps(found), encoding="utf-8")


@click.command()
@against_option
@click.option("--questions", default=48, type=click.IntRange(4), help="How many to time.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@keep_option
def main(against: str, questions: int, data: Path, keep: Path | None) -> None:
    """Let the two take turns, each on a file of its own, and print the ratios."""
    with work_folder(keep) as work:
        work, cuad = work.absolute(), data.absolute() / "cuad"
        now = ROOT, work / "cuad.duckdb"
        then = checkout_of(against, work), work / f"cuad-{against}.duckdb"
        for checkout, database in (now, then):
            if not database.exists():
                run_in(checkout, _ASKING, "ingest", database, cuad / "documents")
        _write_questions(cuad, now[1], questions, asked := work / "questions.json")

        def timed(system: tuple[Path, Path], command: str) -> Any:
            return run_in(system[0], _ASKING, command, system[1], asked)

        before, after = (median(timed(each, "answers")) for each in (then, now))
        cell = timed(now, "cells")
        old_rate, rate = (timed(each, "clients") for each in (then, now))
    click.echo(f"An answer: {after:.3f} s, {after / before:.2f} of {against}'s {before:.3f} s.")
    click.echo(f"A cell: {cell:.3f} s, {cell / before:.3f} of that answer.")
    click.echo(f"16 clients: {rate:.2f} answers a second, {rate / old_rate:.1f} times as many.")


if __name__ == "__main__":
    main()
