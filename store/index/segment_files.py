"""A segment's arrays and tables: in memory, or mapped from a folder beside the database.

The folder is only a cache. A segment counts once it is marked as whole, and never changes.
"""

import os
import shutil
import uuid
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from itertools import pairwise
from pathlib import Path
from threading import Event, Lock
from typing import BinaryIO, TypeVar

import duckdb
import numpy as np
import pyarrow as pa

from rag.core.documents import Floats, Rows
from rag.core.errors import StoreError
from store.index.changes import Stamp

Arrays = dict[str, np.ndarray]
Batch = TypeVar("Batch")

# Raise the number when what a segment holds changes, cards included. The hashes are DuckDB's.
_LAYOUT = f"1-{duckdb.__version__}"
_READ_FROM_BYTES = 2**29


class SegmentData:
    """Named arrays and tables in memory."""

    def __init__(self, cancel: Event | None = None) -> None:
        self.arrays: Arrays = {}
        self.tables: dict[str, pa.Table] = {}
        self._cancel = cancel

    def add_arrays(self, arrays: Arrays) -> None:
        """Keep some arrays."""
        self.arrays.update(self.until_cancelled(arrays.items()))

    def add_table(self, name: str, batches: pa.RecordBatchReader) -> pa.Table:
        """Keep a table, and return it."""
        self.tables[name] = pa.Table.from_batches(self.until_cancelled(batches), batches.schema)
        return self.tables[name]

    def add_matrix(
        self, name: str, shape: tuple[int, int], batches: Iterable[tuple[Rows, Floats]]
    ) -> None:
        """Keep a matrix whose rows come in any order."""
        matrix = self.arrays[name] = np.zeros(shape, np.float32)
        for rows, values in self.until_cancelled(batches):
            matrix[rows] = values

    def matrix_rows(self, name: str, rows: Rows) -> Floats:
        """Return some rows of a matrix."""
        return self.arrays[name][rows]

    def until_cancelled(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass some batches on, or raise a StoreError once `cancel` is set."""
        for batch in batches:
            if self._cancel and self._cancel.is_set():
                raise StoreError("Building the search indexes was called off.")
            yield batch


class MappedData(SegmentData):
    """The same in a folder, a file for each. Only the pages that are read take up memory."""

    def __init__(self, folder: Path, cancel: Event | None = None) -> None:
        super().__init__(cancel)
        self._folder, self._reading = folder, Lock()
        self._files: dict[str, FileIO] = {}
        for path in folder.iterdir():
            self._map(path)

    def add_arrays(self, arrays: Arrays) -> None:
        """Write some arrays."""
        for name, array in self.until_cancelled(arrays.items()):
            with self._writing(f"{name}.npy") as file:
                np.save(file, array)

    def add_table(self, name: str, batches: pa.RecordBatchReader) -> pa.Table:
        """Write a table, and return it."""
        with self._writing(f"{name}.arrow") as file, pa.ipc.new_file(file, batches.schema) as table:
            for batch in self.until_cancelled(batches):
                table.write_batch(batch)
        return self.tables[name]

    def add_matrix(
        self, name: str, shape: tuple[int, int], batches: Iterable[tuple[Rows, Floats]]
    ) -> None:
        """Write a matrix. Through a mapping, a full disk would end the process."""
        with self._writing(f"{name}.npy") as file:
            header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            first, width = file.tell(), shape[1] * np.float32().itemsize
            file.truncate(first + shape[0] * width)
            for rows, values in self.until_cancelled(batches):
                for row, run in _runs(rows, values):
                    file.seek(first + row * width)
                    file.write(run.data)

    def matrix_rows(self, name: str, rows: Rows) -> Floats:
        """Return some rows. A very large matrix is read: a mapping brings in far more of it."""
        matrix = self.arrays[name]
        if name not in self._files:
            return matrix[rows]
        found = np.empty((len(rows), matrix.shape[1]), np.float32)
        with self._reading:
            file, width = self._files[name], matrix[0].nbytes
            first = file.seek(0, os.SEEK_END) - matrix.nbytes
            for row, run in _runs(rows, found):
                file.seek(first + row * width)
                file.readinto(run.data)
        return found

    @contextmanager
    def _writing(self, name: str) -> Iterator[BinaryIO]:
        with (path := self._folder / name).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        self._map(path)

    def _map(self, path: Path) -> None:
        if path.suffix == ".npy":
            self.arrays[path.stem] = np.asarray(np.load(path, mmap_mode="r"))
            if self.arrays[path.stem].nbytes >= _READ_FROM_BYTES:
                self._files[path.stem] = FileIO(path)  # it stays readable after its removal
                weakref.finalize(self, self._files[path.stem].close)
        elif path.suffix == ".arrow":
            self.tables[path.stem] = pa.ipc.open_file(pa.memory_map(str(path))).read_all()


def folder_of(database: Path) -> Path:
    """Return where a database's segments are cached."""
    return database.with_name(f"{database.name}.index")


def latest(database: Path) -> tuple[Stamp, MappedData] | None:
    """Map the latest cached segment, if there is one."""
    marks = folder_of(database).glob(f"*/whole-{_LAYOUT}_*")
    if not (mark := max(marks, key=lambda each: int(each.name.split("_")[1]), default=None)):
        return None
    _, version, token = mark.name.split("_")
    if mark.read_text(encoding="utf-8") != _listing(mark.parent):
        raise ValueError(f"A file in {mark.parent} is missing or cut short.")
    return Stamp(int(version), token), MappedData(mark.parent)


@contextmanager
def writing(database: Path, stamp: Stamp, cancel: Event | None) -> Iterator[MappedData]:
    """Give a new segment to fill. It is marked as whole at the end, and all others are removed."""
    folder = folder_of(database) / uuid.uuid4().hex
    readers = database.stat().st_mode & 0o044  # whoever may not read the file may not read this
    folder.parent.mkdir(exist_ok=True)
    try:
        folder.mkdir(0o700 | readers | readers >> 2)
        yield MappedData(folder, cancel)
        mark = folder / f"whole-{_LAYOUT}_{stamp.version}_{stamp.token}"
        mark.write_text(_listing(folder), encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for other in set(folder.parent.iterdir()) - {folder}:
        _remove(other)


def remove_all(database: Path) -> None:
    """Remove a database's cached segments. Windows keeps those that are mapped."""
    for segment in list(folder_of(database).glob("*")):  # the folder may be a link
        _remove(segment)
    with suppress(OSError):
        folder_of(database).rmdir()


def _runs(rows: Rows, values: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield the first of each run of consecutive rows, with the run's part of their values."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
    for row, (start, end) in zip(
        rows[starts].tolist(), pairwise([*starts, len(rows)]), strict=True
    ):
        yield row, values[start:end]


def _listing(folder: Path) -> str:
    files = sorted(each for each in folder.iterdir() if each.suffix in (".npy", ".arrow"))
    return "".join(f"{each.name} {each.stat().st_size}\n" for each in files)


def _remove(folder: Path) -> None:
    for mark in list(folder.rglob("whole-*")):  # first, so that what is left is never mapped
        mark.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
