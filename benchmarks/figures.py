"""Questions for a figure: how often the reply's first line has it, and how often it has another.

`filing_lookups.jsonl` has model-written questions about financebench's filings, split by company.
tatqa is split by table, and each question is asked of its own.
"""

import json
import re
from hashlib import md5
from pathlib import Path
from typing import Any

import click

from benchmarks.options import keep_option, work_folder
from benchmarks.sets import DATA
from rag import Settings, Workbench
from rag.answer.verify.citations import without_citations

Question = dict[str, Any]


def has_figure(line: str, figure: float) -> bool:
    """Tell whether a line has a figure, within 1%, with either sign and in any scale."""
    written = re.findall(r"\d[\d,]*(?:\.\d+)?", without_citations(line))
    numbers = (float(x.replace(",", "")) * 1000.0**n for x in written for n in range(-3, 4))
    return any(abs(number - figure) <= 0.01 * figure for number in numbers)


def _figure_questions(file: Path) -> list[Question]:
    lines = file.read_text(encoding="utf-8").splitlines()
    return [question for question in map(json.loads, lines) if "figure" in question]


def _report(name: str, questions: list[Question], documents: Path, file: Path) -> None:
    is_new, right, computed, wrong = not file.exists(), 0, 0, 0
    with Workbench(Settings().replace(llm={"model": ""}), db=file) as workbench:
        if is_new:
            workbench.ingest(documents)
        for each in questions:
            answer = workbench.ask(each["question"], document=each.get("scope"))
            is_right = has_figure(answer.text.partition("\n")[0], each["figure"])
            right += is_right and answer.layer != "refused"
            computed += answer.layer == "computed"
            wrong += answer.layer == "computed" and not is_right
    shares = f"{right / len(questions):.2f} | {wrong / max(1, computed):.2f}"
    click.echo(f"| {name} | {len(questions)} | {shares} |")


@click.command()
@click.option("--part", type=click.Choice(["held-out", "fitted"]), default="held-out")
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@keep_option
def main(part: str, data: Path, keep: Path | None) -> None:
    """Ingest the filings and the tables, and print the shares."""
    lookups = _figure_questions(Path(__file__).with_name("filing_lookups.jsonl"))
    tatqa = _figure_questions(data / "tatqa" / "questions.jsonl")
    tables = (path.name for path in (data / "tatqa" / "documents").iterdir())
    held_out = sorted(tables, key=lambda name: md5(name.encode()).digest())
    held_out = held_out[: len(held_out) // 3]
    tatqa = [each for each in tatqa if (each["scope"] in held_out) == (part == "held-out")]
    click.echo("| Questions | Count | Figure first | Wrong, of those computed |\n|---|---|---|---|")
    with work_folder(keep) as work:
        for name, source, questions in (
            ("look-ups in", "financebench", [each for each in lookups if each["part"] == part]),
            ("tatqa", "tatqa", tatqa),
            ("all of", "financebench", _figure_questions(data / "financebench/questions.jsonl")),
        ):
            documents, file = data / source / "documents", work / f"{source}.duckdb"
            _report(name if name == source else f"{name} {source}", questions, documents, file)


if __name__ == "__main__":
    main()
