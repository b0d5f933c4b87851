"""The grid on cuad: how often a cell cites its clause.

Each question's subject, without the names of its contract, is the column.
"""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean

import click

from benchmarks.options import keep_option, work_folder
from benchmarks.sets import DATA
from benchmarks.whole_documents import held_out, holds
from rag import Settings, Workbench


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@keep_option
def main(data: Path, keep: Path | None) -> None:
    """Fill a cell for each held-out question, and print the shares."""
    lines = (data / "cuad" / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line) for line in lines]
    marks = zip(questions, held_out("cuad", questions), strict=True)
    shares = defaultdict[str, list[bool]](list)
    with work_folder(keep) as work:
        is_new = not (file := work / "cuad.duckdb").exists()
        with Workbench(Settings().replace(llm={"model": ""}), db=file) as workbench:
            if is_new:
                workbench.ingest(data / "cuad" / "documents")
            for question in (each for each, is_held_out in marks if is_held_out):
                scope, gold = workbench.search(question["question"]).scope, question["evidence"]
                if not (scope and scope.documents):
                    continue
                name = gold[0]["document"] if gold else scope.documents[0].passage.document
                [cell] = workbench.grids.ask([scope.subject], document=name).rows[0].cells
                cites = [any(holds(x.passage, each) for each in gold) for x in cell.sources]
                shares["cites it" if gold else "not found"].append(
                    any(cites) if gold else not cites
                )
                shares["cites it first"] += [any(cites[:1])] if gold else []
                shares[f"first, at {cell.confidence} confidence"] += cites[:1]
    for measure, values in shares.items():
        click.echo(f"{measure}: {mean(values or [0]):.2f} of {len(values)}")


if __name__ == "__main__":
    main()
