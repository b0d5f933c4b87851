"""The graph with no LLM: 2wiki's gold triples, and the central entities of three documents."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.options import data_option, keep_option, work_folder
from benchmarks.sets import Set, ingested
from rag.core.config.settings import Settings
from rag.core.errors import NotFoundError
from rag.workbench import Workbench

_DOCUMENTS = (
    "contract_development_agreement.pdf",
    "federal_register_three_column.pdf",
    "wikipedia_duck.html",
)
_OF_VALUES = ("date of", "publication date", "inception", "cause of", "occupation")


def triples(folder: Path) -> Iterator[tuple[str, str]]:
    """Yield the ends of each gold triple between two named entities."""
    with (folder / "queries.jsonl").open(encoding="utf-8") as lines:
        stated = {
            tuple(each) for line in lines for each in json.loads(line)["metadata"]["evidences"]
        }
    for subject, relation, value in sorted(stated):
        if not relation.startswith(_OF_VALUES) and not value.islower():
            yield subject.partition(" (")[0], value.partition(" (")[0]


def outcome(workbench: Workbench, ends: tuple[str, str]) -> str:
    """Say whether two names are entities, with an edge between them."""
    try:
        return "an edge" if workbench.graph.among(ends).edges else "no edge"
    except NotFoundError:
        return "an end that is no entity"


@click.command()
@data_option
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Print the share of the triples that have an edge, and the entities to look over."""
    with work_folder(keep) as work:
        with ingested(Set("2wiki", "2wiki", ()), data, work) as opened:
            counts = Counter(outcome(opened.workbench, ends) for ends in triples(data / "2wiki"))
            stats = opened.workbench.stats()
        for name, count in counts.most_common():
            click.echo(f"{count / counts.total():.1%} of {counts.total()} triples have {name}.")
        click.echo(f"{stats.edges / stats.chunks:.1f} edges a chunk.")
        for name in _DOCUMENTS:
            with Workbench(Settings(), db=work / f"{name}.duckdb") as workbench:
                workbench.ingest(data.parent / "documents" / name)
                central = workbench.graph.overview().central[:50]
            click.echo(f"\n{name}: {'; '.join(each.entity.name for each in central)}")


if __name__ == "__main__":
    main()
