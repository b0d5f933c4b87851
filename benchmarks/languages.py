"""Answers in other languages, before and after the switch to the multilingual models."""

from pathlib import Path
from statistics import mean
from time import perf_counter

import click

from benchmarks.options import data_option, work_folder
from benchmarks.sets import Ingested, Set, ingested
from rag.answer.verify.citations import without_citations
from rag.evaluate.questions.records import evenly_spaced

_SETS = ("xquad-zh", "xquad-de")
_HEADER = ("Set", "Models", "Holds the answer", "Wrongly refused", "Rightly refused", "Seconds")


def figures(opened: Ingested, most: int) -> list[str]:
    """Ask the last third of the questions, of which about half have lost their passage."""
    workbench, unseen = opened.workbench, opened.questions[len(opened.questions) * 2 // 3 :]
    stored = {passage.document for passage in workbench.passages(limit=10**6)}
    asked, started = evenly_spaced(unseen, most), perf_counter()
    answers = [(each, workbench.ask(each.text, mode="quote")) for each in asked]
    seconds = (perf_counter() - started) / len(asked)
    answerable = [(q, a) for q, a in answers if q.evidence[0].document in stored]
    shares = (
        mean(any(x in without_citations(a.text) for x in q.answers) for q, a in answerable),
        mean(a.layer == "refused" for _, a in answerable),
        mean(a.layer == "refused" for q, a in answers if q.evidence[0].document not in stored),
    )
    return [f"{each:.2f}" for each in (*shares, seconds)]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_SETS))
@click.option("--most", default=100, type=click.IntRange(4), help="How many questions.")
@data_option
def main(names: tuple[str, ...], most: int, data: Path) -> None:
    """Print two rows for each set."""
    click.echo(f"| {' | '.join(_HEADER)} |\n{'| --- ' * len(_HEADER)}|")
    for name in names or _SETS:
        with (
            work_folder(None) as work,
            ingested(Set(name, name, (), "halved"), data, work) as opened,
        ):
            click.echo(f"| {name} | English | {' | '.join(figures(opened, most))} |")
            workbench = opened.workbench
            workbench.jobs.run(workbench.multilingual.choose(workbench.tasks))
            click.echo(f"| {name} | multilingual | {' | '.join(figures(opened, most))} |")


if __name__ == "__main__":
    main()
