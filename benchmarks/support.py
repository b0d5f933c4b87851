"""Fixed FAQ replies on stackfaq's paraphrases: tuned on half the entries, scored on the rest."""

from pathlib import Path

import click

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import records, write_records
from rag.core.config.profile import Profile
from rag.core.config.settings import Settings
from rag.evaluate.questions.files import read_set
from rag.evaluate.questions.records import QuestionSet
from rag.evaluate.threshold_sweep import FixedPoint
from rag.workbench import Workbench

_THRESHOLDS = (0.75, 0.8, 0.85)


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
    click.echo("| Threshold | Tuned on | Held out | All | Entry removed |")
    click.echo("|---|---|---|---|---|")
    shown = {*_THRESHOLDS, Profile().fixed_reply, first.lowest().threshold}
    for one, other, without in zip(first.points, second.points, absent.points, strict=True):
        if one.threshold in shown:
            both = FixedPoint(one.threshold, one.right + other.right, one.wrong + other.wrong)
            cells = (
                f"{one.threshold:.2f}" + (", tuned" if one == first.lowest() else ""),
                _cell(one, first.questions),
                _cell(other, second.questions),
                _cell(both, first.questions + second.questions),
                f"{without.wrong / absent.questions:.1%}",
            )
            click.echo(f"| {' | '.join(cells)} |")


def _cell(point: FixedPoint, questions: int) -> str:
    return f"{(point.right + point.wrong) / questions:.1%} at {point.precision:.1%}"


if __name__ == "__main__":
    main()
