"""The fixed layer on stackfaq's paraphrases: tuned on half of the entries, scored on the rest."""

from pathlib import Path

import click

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import records, write_records
from rag.core.profile import Profile
from rag.core.settings import Settings
from rag.evaluate.question_files import read_set
from rag.evaluate.questions import QuestionSet
from rag.evaluate.sweep import FixedSweep
from rag.workbench import Workbench


@click.command()
@data_option
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Print how many questions get a fixed reply, and how many of those the right one."""
    rows, questions = records(data / "stackfaq"), read_set(data / "stackfaq").questions
    even = {row["_id"] for row in rows[::2]}
    tuned_on, held_out = (
        QuestionSet("", tuple(q for q in questions if (q.evidence[0].document in even) == wanted))
        for wanted in (True, False)
    )
    with work_folder(keep) as work, Workbench(Settings(), db=work / "faq.duckdb") as workbench:
        for name, own in (("whole", rows), ("half", rows[::2])):
            write_records(work / f"{name}.jsonl", own)
            workbench.ingest(work / f"{name}.jsonl", collection=name, kind="faq")
        first, second, absent = (
            workbench.sweep_fixed(each, collection=name)
            for each, name in ((tuned_on, "whole"), (held_out, "whole"), (held_out, "half"))
        )
    click.echo("| Threshold | Questions | Answered | Precision | With their entry removed |")
    click.echo("|---|---|---|---|---|")
    for threshold in (Profile().fixed_reply, first.lowest().threshold):
        at = [each.threshold for each in first.points].index(threshold)
        wrong = f"{absent.points[at].wrong / absent.questions:.3f}"
        click.echo(f"| {threshold} | tuned on, {_cells(first, at)} | |")
        click.echo(f"| {threshold} | held out, {_cells(second, at)} | {wrong} |")


def _cells(sweep: FixedSweep, at: int) -> str:
    point = sweep.points[at]
    share = (point.right + point.wrong) / sweep.questions
    return f"{sweep.questions} | {share:.3f} | {point.precision:.3f}"


if __name__ == "__main__":
    main()
