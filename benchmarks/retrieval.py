"""Retrieval quality on the public sets, as the Markdown tables of docs/benchmarks.md."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import click

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import SETS, Ingested, Set, ingested
from rag.core.config.profile import BUILT_IN, Profile
from rag.evaluate.metrics import mean
from rag.evaluate.questions.records import evenly_spaced


@dataclass
class Table:
    """Some profiles, compared on the same questions: all of a set's, or the `most` given."""

    title: str
    profiles: dict[str, Profile]
    most: int | None = None
    with_variants: bool = True
    rows: list[list[str]] = field(default_factory=list)
    milliseconds: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, chosen: Set, opened: Ingested) -> None:
        """Measure every profile on a set."""
        questions, scores = evenly_spaced(opened.questions, self.most), defaultdict(list)
        for question in questions:
            view = opened.workbench.gather(question.text)
            for name, profile in self.profiles.items():
                trace = opened.workbench.rank(view, profile.replace(strict=True))
                scores[name].append(opened.measure(trace, question))
                self.milliseconds[name].update(trace.timings_ms)
        for measure in chosen.measures:
            cells = [f"{mean(scores[name])[measure]:.3f}" for name in self.profiles]
            self.rows.append([chosen.name, measure, str(len(questions)), *cells])

    def markdown(self) -> str:
        """Lay the table out."""
        header = ["Set", "Measure", "Questions", *self.profiles]
        lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *self.rows))
        return "\n".join([f"## {self.title}", "", *lines, ""])


def _built_in(*names: str) -> dict[str, Profile]:
    return {name: Profile().replace(**BUILT_IN[name]) for name in names}


def _tables() -> list[Table]:
    switched = {
        "no dense": Profile(dense_weight=0),
        "no BM25": Profile(bm25_weight=0),
        "no graph lane": Profile(graph_weight=0),
        "depth 0": Profile(graph_depth=0),
        "no coverage": Profile(coverage=0),
        "no chains": Profile(hops=1),
        "2 hops": Profile(hops=2),
        "copies kept": Profile(duplicates=0),
        "RRF": Profile(fusion="rrf"),
        "MMR 0.7": Profile(mmr=0.7),
    }
    reranked = {
        "rerank 20": Profile(rerank=20),
        "rerank 20, no chains": Profile(rerank=20, hops=1),
        **_built_in("classic"),
    }
    return [
        Table("Against the baselines", _built_in("default", "hybrid", "dense", "bm25")),
        Table("One stage changed at a time", _built_in("default") | switched, most=250),
        Table("Reranking", _built_in("default") | reranked, most=100, with_variants=False),
    ]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([each.name for each in SETS]))
@click.option("--quick", is_flag=True, help="Make the first table only.")
@click.option("--quantised/--full", default=True, help="The weights; give each its own --keep.")
@data_option
@keep_option
def main(
    names: tuple[str, ...], quick: bool, quantised: bool, data: Path, keep: Path | None
) -> None:
    """Ingest the named sets, or all, and print the tables."""
    tables = _tables()[:1] if quick else _tables()
    with work_folder(keep) as work:
        for chosen in (each for each in SETS if not names or each.name in names):
            with ingested(chosen, data, work, quantised=quantised) as opened:
                for table in tables:
                    if table.with_variants or not (chosen.variant or chosen.model):
                        table.add(chosen, opened)
                        click.echo(" ".join(table.rows[-1]), err=True)
    click.echo("\n".join(table.markdown() for table in tables))
    if times := tables[-1].milliseconds.get("rerank 20"):
        ratio = times["rerank"] / tables[-1].milliseconds["default"]["total"]
        click.echo(f"Reranking 20 passages takes {ratio:.0f} times as long as a default search.")


if __name__ == "__main__":
    main()
