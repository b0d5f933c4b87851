"""Evaluation runs."""

from datetime import datetime
from typing import NamedTuple

from store.access import owners
from store.database import Cursor, scalar

_IS_IN_REACH = owners.is_in_reach("runs.id")


class RunSummary(NamedTuple):
    """Enough of a run to list it."""

    id: int
    question_set: str
    profile: str
    created_at: datetime


def add(cursor: Cursor, run: RunSummary, detail: str) -> None:
    """Store a run."""
    cursor.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?)", [*run, detail])
    owners.claim(cursor, run.id)


def listing(cursor: Cursor, question_set: str | None) -> list[RunSummary]:
    """List the runs of a question set, or all, newest first."""
    rows = cursor.execute(
        "SELECT id, question_set, profile, created_at FROM runs "
        f"WHERE ($1 IS NULL OR question_set = $1) AND {_IS_IN_REACH} ORDER BY id DESC",
        [question_set],
    ).fetchall()
    return [RunSummary(*row) for row in rows]


def detail(cursor: Cursor, run_id: int) -> str | None:
    """Return a run's JSON, if there is such a run."""
    query = f"SELECT detail FROM runs WHERE id = ? AND {_IS_IN_REACH}"
    found: str | None = scalar(cursor, query, [run_id])
    return found


def remove(cursor: Cursor, run_id: int) -> None:
    """Forget a run."""
    cursor.execute("DELETE FROM runs WHERE id = ?", [run_id])
    owners.forget(cursor, "?", [run_id])


def replace_detail(cursor: Cursor, run_id: int, detail: str) -> None:
    """Change a run's JSON."""
    cursor.execute("UPDATE runs SET detail = ? WHERE id = ?", [detail, run_id])
