"""The options that the benchmarks share."""

import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.sets import DATA

ROOT = Path(__file__).parents[1]

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=DATA,
    help="The folder of the public BEIR sets.",
)
keep_option = click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the databases here, and reuse them. Empty it after any change to ingestion.",
)


@contextmanager
def work_folder(keep: Path | None) -> Iterator[Path]:
    """Give the folder to keep, or else a temporary one."""
    with TemporaryDirectory() as temporary:
        yield keep or Path(temporary)


filings_option = click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=DATA.parent / "whole" / "financebench" / "documents",
    help="A folder of PDFs.",
)
peers_option = click.option(
    "--peers",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A virtual environment with benchmarks/systems/peers.txt. Without it, only ours is timed.",
)
against_option = click.option("--against", default="50b7129", help="The commit to compare with.")


def checkout_of(commit: str, work: Path) -> Path:
    """Put an earlier commit's files in the work folder, and return where."""
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(work / commit, filter="data")
    return (work / commit).absolute()


def python_in(environment: Path) -> Path:
    """Return a virtual environment's Python."""
    return environment.absolute() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run_in(checkout: Path, *arguments: object, python: str | Path = sys.executable) -> Any:
    """Run Python on the code of a checkout, and return the JSON that it prints."""
    program = [str(python), "-P", *map(str, arguments)]
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(program, cwd=checkout, env=variables))
