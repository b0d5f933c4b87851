"""Jobs and their items."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from rag.core.jobs import Item, Job, JobState, Task
from store.access import owners
from store.database import Cursor, insert, new_ids, scalar

_ACTIVE = "state IN ('queued', 'running')"
_ENDED_JOBS_KEPT = 20
_CONTENTS_KEPT = timedelta(days=1)


def add(cursor: Cursor, task: Task, *, in_background: bool) -> int:
    """Queue a task, forget the oldest jobs, and return the new one's id."""
    ended = f"NOT {_ACTIVE} AND state <> 'paused'"
    old = f"SELECT id FROM jobs WHERE {ended} ORDER BY id DESC OFFSET {_ENDED_JOBS_KEPT}"
    owners.forget(cursor, old)
    cursor.execute(f"DELETE FROM job_items WHERE job_id IN ({old})")
    cursor.execute(f"DELETE FROM jobs WHERE id IN ({old})")
    drop_old_contents(cursor)
    [id_] = new_ids(cursor, 1)
    owners.claim(cursor, id_)
    cursor.execute(
        "INSERT INTO jobs VALUES (?, ?, ?, ?, 'queued', '', ?, 0, ?, 0)",
        [id_, task.name, task.title, json.dumps(task.arguments), datetime.now(), in_background],
    )
    rows = (
        (id_, at, item.label, item.subject, json.dumps(item.detail), item.weight, item.content)
        for at, item in enumerate(task.items)
    )
    columns = "job_id position label subject detail weight content"
    insert(cursor, "job_items", columns.split(), rows)
    return id_


def listing(cursor: Cursor, job_id: int | None = None) -> list[Job]:
    """List the jobs, newest first, or just one."""
    rows = cursor.execute(
        f"""
        SELECT id, name, title, state, message, created_at, seconds,
               count(position), count(ok), count(*) FILTER (NOT ok)
        FROM jobs LEFT JOIN job_items ON job_id = id
        WHERE ($1 IS NULL OR id = $1) AND {owners.is_in_reach("jobs.id")}
        GROUP BY ALL ORDER BY id DESC
        """,
        [job_id],
    ).fetchall()
    return [Job(*row) for row in rows]


def active(cursor: Cursor) -> list[tuple[int, str, bool]]:
    """Return each job that has not ended: its id, name, and whether it is for the background."""
    query = f"SELECT id, name, in_background FROM jobs WHERE {_ACTIVE} ORDER BY id"
    return cursor.execute(query).fetchall()


def begin(cursor: Cursor, job_id: int) -> tuple[dict[str, Any], int]:
    """Mark a job as running. Return its arguments, and its earlier starts without progress."""
    cursor.execute("UPDATE jobs SET state = 'running', starts = starts + 1 WHERE id = ?", [job_id])
    [(arguments, starts)] = cursor.execute(
        "SELECT arguments, starts FROM jobs WHERE id = ?", [job_id]
    ).fetchall()
    return json.loads(arguments), starts - 1


def set_state(
    cursor: Cursor, job_id: int, state: JobState, message: str = "", seconds: float = 0
) -> None:
    """Record that a job stopped, and add to the time that it has run."""
    cursor.execute(
        "UPDATE jobs SET state = ?, message = ?, seconds = seconds + ?, starts = 0 WHERE id = ?",
        [state, message, seconds, job_id],
    )


def requeue(cursor: Cursor, job_id: int, *, failures_too: bool) -> None:
    """Queue a job again in the background, for its items that were not reached or failed."""
    cursor.execute(
        "UPDATE job_items SET outcome = NULL, ok = NULL WHERE job_id = ? AND NOT ok AND ?",
        [job_id, failures_too],
    )
    cursor.execute(
        "UPDATE jobs SET state = 'queued', message = '', in_background = true WHERE id = ?",
        [job_id],
    )


def cancel_all(cursor: Cursor, message: str, *, but_background: bool = False) -> None:
    """Cancel the jobs that have not ended."""
    where = f"{_ACTIVE} AND NOT (in_background AND {but_background})"
    if scalar(cursor, f"SELECT count(*) FROM jobs WHERE {where}"):  # a full disk still opens
        cursor.execute(f"UPDATE jobs SET state = 'cancelled', message = ? WHERE {where}", [message])


def items(cursor: Cursor, job_id: int) -> list[tuple[int, Item, dict[str, Any] | None]]:
    """Return each item's position, the item without its content, and its outcome if it has one."""
    rows = cursor.execute(
        "SELECT position, label, subject, detail, weight, outcome FROM job_items "
        "WHERE job_id = ? ORDER BY position",
        [job_id],
    ).fetchall()
    return [
        (at, Item(label, subject, json.loads(detail), weight), outcome and json.loads(outcome))
        for at, label, subject, detail, weight, outcome in rows
    ]


def content(cursor: Cursor, job_id: int, position: int) -> tuple[bytes | None] | None:
    """Return the bytes that an item holds, in a row; None if the item is no longer there."""
    return cursor.execute(
        "SELECT content FROM job_items WHERE job_id = ? AND position = ?", [job_id, position]
    ).fetchone()


def waiting_contents(cursor: Cursor) -> dict[str, str]:
    """Return the SHA-256 of the bytes that each subject has waiting in a job."""
    rows = cursor.execute(
        "SELECT subject, sha256(content) FROM job_items JOIN jobs ON id = job_id "
        f"WHERE {_ACTIVE} AND ok IS NULL AND content IS NOT NULL ORDER BY id"
    )
    return dict(rows.fetchall())


def finish_item(
    cursor: Cursor, job_id: int, position: int, outcome: Mapping[str, Any], ok: bool, keep: bool
) -> None:
    """Record how an item ended. Its content stays only to `keep` it for a retry."""
    drop_content = "" if keep else ", content = NULL"
    cursor.execute(
        f"UPDATE job_items SET outcome = ?, ok = ? {drop_content} "
        "WHERE job_id = ? AND position = ?",
        [json.dumps(outcome), ok, job_id, position],
    )
    cursor.execute("UPDATE jobs SET starts = 1 WHERE id = ? AND starts > 1", [job_id])


def drop_old_contents(cursor: Cursor) -> None:
    """Drop the bytes that ended jobs have held for a retry which never came."""
    old = "content IS NOT NULL AND job_id IN (SELECT id FROM jobs WHERE "
    old += f"NOT {_ACTIVE} AND state <> 'paused' AND created_at < ?)"
    before = [datetime.now() - _CONTENTS_KEPT]
    if cursor.execute(f"SELECT 1 FROM job_items WHERE {old}", before).fetchone():
        cursor.execute(f"UPDATE job_items SET content = NULL WHERE {old}", before)


def forget_subject(cursor: Cursor, subject: str) -> None:
    """Remove every item that is about something."""
    cursor.execute("DELETE FROM job_items WHERE subject = ?", [subject])
