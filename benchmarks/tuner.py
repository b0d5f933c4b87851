"""How well, and how fast, the tuner recovers from bad settings."""

from pathlib import Path

import click

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import SETS, ingested
from rag.core.config.profile import Profile
from rag.evaluate.questions.records import QuestionSet, evenly_spaced

_TUNED = ("stackfaq", "hotpotqa")
_BAD = Profile(dense_weight=0.05, bm25_weight=0, graph_weight=1, hops=1)
_QUESTIONS, _TRIALS, _SEEDS = 100, 200, 3


@click.command()
@data_option
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Tune on 100 questions of a set, and score the result on all of its questions."""
    click.echo("| Set | Bad | Default | Tuned, by seed | Time, in searches |")
    click.echo("| --- | --- | --- | --- | --- |")
    with work_folder(keep) as work:
        for chosen in (each for each in SETS if each.name in _TUNED):
            with ingested(chosen, data, work) as opened:
                workbench = opened.workbench
                every = QuestionSet("all", tuple(opened.questions))
                some = QuestionSet("some", tuple(evenly_spaced(opened.questions, _QUESTIONS)))
                tunings = [
                    workbench.tune(some, profile=_BAD, trials=_TRIALS, seed=n)
                    for n in range(_SEEDS)
                ]
                profiles = [_BAD, Profile(), *(each.profile for each in tunings)]
                runs = {p: workbench.evaluate(every, profile=p) for p in dict.fromkeys(profiles)}
            bad, default, *tuned = (f"{runs[p].metrics['ndcg@10']:.3f}" for p in profiles)
            slowest = max(each.seconds for each in tunings)
            searches = 1000 * slowest / runs[Profile()].latency_ms["search"]["p50"]
            click.echo(
                f"| {chosen.name} | {bad} | {default} | {', '.join(tuned)} | {searches:.0f} |"
            )
            click.echo(f"{chosen.name}: the slowest tuning took {slowest:.0f} s", err=True)


if __name__ == "__main__":
    main()
