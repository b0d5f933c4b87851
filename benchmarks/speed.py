"""Speed beside txtai and LlamaIndex, as the Markdown table of docs/benchmarks.md."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import click

from benchmarks.options import data_option, keep_option, peers_option, python_in, work_folder
from benchmarks.sets import records, write_records
from benchmarks.systems.timing import WARM_UP
from benchmarks.systems.with_throughline import DATABASE
from rag.evaluate.questions.files import read_set
from rag.evaluate.questions.records import evenly_spaced

SETS = ("2wiki", "scifact")
OURS, PEERS = "Throughline", ("txtai", "LlamaIndex")
INGEST, BARE = "Ingest, passages/s", "Our embedder alone, passages/s"
SEARCH, START, SLIDE = "Search p50, ms", "New process to first result, s", "Slider move p50, ms"
RECALL = "Recall@5, %"
SHARE = "Ingest, % of that"
# Each of our figures, and the one of txtai's that it is a ratio of.
_RATIOS = {INGEST: INGEST, BARE: "", SHARE: "", SEARCH: SEARCH, SLIDE: SEARCH, START: START}

Figures = dict[tuple[str, str], list[float]]  # by system and measure


@dataclass(frozen=True)
class System:
    """One system's program, on one corpus."""

    name: str
    python: Path
    folder: Path

    def call(self, command: str) -> Any:
        """Run one of its commands in a new process, and return the reply."""
        return json.loads(
            self._first_line(self._program(command), may_fetch=command == "ingest")[0]
        )

    def start(self) -> float:
        """Time a new process up to its first result. Ours is the real command line."""
        database = self.folder / DATABASE
        ours = ["-c", "from rag.serve.cli import main; main()", "--db", database]
        program = [*ours, "search", "--json"] if self.name == OURS else self._program("first")
        return self._first_line([*program, WARM_UP[0]])[1]

    def _program(self, command: str) -> list[Any]:
        module = self.name.lower()
        return ["-m", f"benchmarks.systems.with_{module}", command, self.folder]

    def _first_line(self, program: Sequence[Any], *, may_fetch: bool = False) -> tuple[str, float]:
        """Unless it `may_fetch` the model, no system loses time asking the hub about it."""
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
        variables = os.environ | quiet | ({} if may_fetch else {"HF_HUB_OFFLINE": "1"})
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        root, started = Path(__file__).parents[1], time.perf_counter()
        with subprocess.Popen(
            [self.python, *program], stdout=subprocess.PIPE, text=True, cwd=root, env=variables
        ) as process:
            assert process.stdout
            line, seconds = process.stdout.readline(), time.perf_counter() - started
            process.stdout.read()
        if process.returncode:
            raise click.ClickException(f"{self.name} failed; its own message stands above.")
        return line, seconds


def prepare(source: Path, folder: Path, passages: int | None, questions: int) -> list[set[str]]:
    """Write the corpus and questions that all systems get; return each question's evidence.

    A part of a corpus holds the evidence first, and then evenly spaced other passages.
    """
    unique = {each.text: each for each in read_set(source).questions if each.evidence}
    asked = evenly_spaced(list(unique.values()), questions)
    evidence = [{label.document for label in each.evidence} for each in asked]
    rows, needed = records(source), set().union(*evidence)
    ranked = [row["_id"] for row in rows if row["_id"] in needed]
    room = (passages or len(rows)) - len(ranked)
    ranked += evenly_spaced([row["_id"] for row in rows if row["_id"] not in needed], max(1, room))
    chosen = set(ranked[:passages])
    folder.mkdir(parents=True, exist_ok=True)
    write_records(folder / "corpus.jsonl", (row for row in rows if row["_id"] in chosen))
    (folder / "questions.json").write_text(json.dumps([each.text for each in asked]))
    return evidence


def time_ingests(systems: Sequence[System], *, missing_only: bool) -> Figures:
    """Build each system's index, and time that."""
    figures: Figures = {}
    for system in systems:
        size, mark = len(records(system.folder)), system.folder / f"{system.name}.built"
        if missing_only and mark.exists():
            continue
        mark.unlink(missing_ok=True)
        figures[system.name, INGEST] = [size / system.call("ingest")["seconds"][0]]
        mark.touch()
        if system.name == OURS and not missing_only:
            bare = size / system.call("embed")["seconds"][0]
            figures[system.name, BARE] = [bare]
            figures[system.name, SHARE] = [100 * figures[system.name, INGEST][0] / bare]
    return figures


def time_searches(systems: Sequence[System], evidence: Sequence[set[str]], rounds: int) -> Figures:
    """Let the systems take turns, so that a slow spell of the machine falls on all of them."""
    figures: Figures = defaultdict(list)
    for system in list(systems) * rounds:
        reply = system.call("search")
        figures[system.name, SEARCH] += [1000 * each for each in reply["seconds"]]
        pairs = zip(evidence, reply["results"], strict=True)
        figures[system.name, RECALL] = [100 * mean(len(e & set(r)) / len(e) for e, r in pairs)]
        figures[system.name, START].append(system.start())
        if system.name == OURS:
            figures[system.name, SLIDE] += [1000 * s for s in system.call("slide")["seconds"]]
    return figures


def markdown(title: str, figures: Figures) -> str:
    """Lay out the medians, ours with their ratios to txtai's in brackets."""
    medians = {key: median(values) for key, values in figures.items()}
    names = [name for name in (OURS, *PEERS) if any(name == system for system, _ in medians)]

    def cell(name: str, measure: str) -> str:
        if (own := medians.get((name, measure))) is None:
            return ""
        theirs = name == OURS and medians.get(("txtai", _RATIOS.get(measure, "")))
        decimals = 2 if own < 10 else 1
        return f"{own:.{decimals}f}" + (f" ({own / theirs:.2f})" if theirs else "")

    rows = [[measure, *(cell(name, measure) for name in names)] for measure in (*_RATIOS, RECALL)]
    rows = [[title, *names], ["---"] * (len(names) + 1), *(row for row in rows if any(row[1:]))]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SETS))
@peers_option
@click.option("--peer", "chosen", multiple=True, type=click.Choice(PEERS), help="Only this peer.")
@click.option(
    "--only",
    type=click.Choice(["ingest", "search"]),
    help="Time one side. For search, the indexes in --keep are reused.",
)
@click.option("--passages", type=click.IntRange(10), help="Take a part of each corpus.")
@click.option("--questions", default=150, type=click.IntRange(1), help="How many to time.")
@click.option("--rounds", default=3, type=click.IntRange(1), help="How often to time searches.")
@data_option
@keep_option
def main(
    names: tuple[str, ...],
    peers: Path | None,
    chosen: tuple[str, ...],
    only: str | None,
    passages: int | None,
    questions: int,
    rounds: int,
    data: Path,
    keep: Path | None,
) -> None:
    """Time the named sets, or both, and print a table for each."""
    pythons = {OURS: Path(sys.executable)}
    if peers:
        pythons |= dict.fromkeys(chosen or PEERS, python_in(peers))
    with work_folder(keep) as work:
        for name in names or SETS:
            folder = work.absolute() / (f"{name}-{passages}-{questions}" if passages else name)
            evidence = prepare(data / name, folder, passages, questions)
            systems = [System(system, python, folder) for system, python in pythons.items()]
            figures = time_ingests(systems, missing_only=only == "search")
            if only != "ingest":
                figures |= time_searches(systems, evidence, rounds)
            click.echo(markdown(f"{name}, {len(records(folder)):,} passages", figures))


if __name__ == "__main__":
    main()
