"""The options that the benchmarks share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.sets import DATA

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
