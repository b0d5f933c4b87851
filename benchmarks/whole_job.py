"""From a folder of PDFs to the first answer, in a new process, beside LlamaIndex."""

import shutil
import sys
from pathlib import Path
from time import perf_counter
from typing import Any

import click

from benchmarks.options import (
    ROOT,
    filings_option,
    keep_option,
    peers_option,
    python_in,
    run_in,
    work_folder,
)

_SYSTEMS = ROOT / "benchmarks" / "systems"


@click.command()
@filings_option
@peers_option
@click.option("--question", default="What was Nike's cost of sales in fiscal 2021?")
@keep_option
def main(folder: Path, peers: Path | None, question: str, keep: Path | None) -> None:
    """Time each system. With no LLM, LlamaIndex's answer is its best passage."""
    with work_folder(keep) as work:
        work, folder = work.absolute(), folder.absolute()
        (database := work / f"{folder.parent.name}.duckdb").unlink(missing_ok=True)
        shutil.rmtree(work / "llamaindex", ignore_errors=True)
        systems: dict[str, list[Any]] = {
            "Throughline": [Path(sys.executable), _SYSTEMS / "asking.py", "whole", database]
        }
        if peers:
            systems["LlamaIndex"] = [
                python_in(peers),
                _SYSTEMS / "pdfs_with_llamaindex.py",
                work / "llamaindex",
            ]
        click.echo("| System | Seconds | Chunks | Answer |\n| --- | --- | --- | --- |")
        for name, (python, *program) in systems.items():
            started = perf_counter()
            chunks, answer = run_in(ROOT, *program, folder, question, python=python)
            seconds, opening = perf_counter() - started, " ".join(answer.split())[:120]
            click.echo(f"| {name} | {seconds:.0f} | {chunks:,} | {opening} |")


if __name__ == "__main__":
    main()
