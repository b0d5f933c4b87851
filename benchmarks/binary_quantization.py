"""What binary quantization costs in quality on the public sets, which are too small to need it."""

from pathlib import Path

import click
import numpy as np

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import SETS, Set, ingested
from rag.evaluate.metrics import mean
from rag.retrieve.query_context import QueryContext

_MEASURED = ("2wiki", "hotpotqa", "musique", "abt-buy")
_SHORTLIST = 3  # for each of a lane's 50 passages


def recall(view: QueryContext) -> float:
    """Return the share of the ten nearest passages that a search finds."""
    tenth = np.sort(view.all_cosines())[-10:][0]
    return float(np.mean(view.cosines(view.nearest(10)) >= tenth))


def _measure(chosen: Set, data: Path, work: Path, index: str) -> tuple[float, float]:
    with ingested(chosen, data, work, index=index, signs_from=1, shortlist=_SHORTLIST) as opened:
        scores, recalls = [], []
        for question in opened.questions:
            view = opened.workbench.gather(question.text)
            scores.append(opened.measure(opened.workbench.rank(view), question))
            recalls.append(recall(view))
    return mean(scores)[chosen.measures[0]], float(np.mean(recalls))


@click.command()
@data_option
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Rank each set under the default profile, exactly and from a shortlist of 150."""
    click.echo("| Set | Measure | Exact | By signs | Recall@10 of exact |")
    click.echo("| --- | --- | --- | --- | --- |")
    with work_folder(keep) as work:
        for chosen in (each for each in SETS if each.name in _MEASURED):
            exact, signs = (_measure(chosen, data, work, index) for index in ("exact", "auto"))
            cells = " | ".join(f"{figure:.3f}" for figure in (exact[0], *signs))
            click.echo(f"| {chosen.name} | {chosen.measures[0]} | {cells} |")


if __name__ == "__main__":
    main()
