"""The calls that take replies to the chat platforms, and what became of each."""

import json
from dataclasses import astuple, fields, replace
from datetime import datetime, timedelta
from typing import Any

from rag.core.channels import Delivery, DeliveryState
from store.access import owners
from store.database import Cursor, new_ids

_COLUMNS = [field.name for field in fields(Delivery)]
_CHANGING = ("state", "cause", "attempts", "due_at", "reply_token", "may_have_arrived")
_KEPT = timedelta(days=30)


def add(cursor: Cursor, delivery: Delivery) -> None:
    """Store a delivery under a new id."""
    values = list(astuple(replace(delivery, id=new_ids(cursor, 1)[0])))
    values[_COLUMNS.index("messages")] = json.dumps(delivery.messages, ensure_ascii=False)
    cursor.execute(f"INSERT INTO deliveries VALUES ({', '.join('?' * len(values))})", values)


def update(cursor: Cursor, delivery: Delivery) -> None:
    """Store how a delivery now stands, unless it has been deleted."""
    cursor.execute(
        f"UPDATE deliveries SET {', '.join(f'{name} = ?' for name in _CHANGING)} WHERE id = ?",
        [*(getattr(delivery, name) for name in _CHANGING), delivery.id],
    )


def next_of_each_customer(cursor: Cursor) -> list[Delivery]:
    """Return the earliest delivery that waits for each customer, whether or not it is due."""
    return _read(
        cursor,
        "WHERE state = 'waiting' "
        "QUALIFY row_number() OVER (PARTITION BY channel, customer ORDER BY id) = 1 ORDER BY id",
    )


def listing(
    cursor: Cursor,
    *,
    id_: int | None = None,
    channel: str | None = None,
    state: DeliveryState | None = None,
    limit: int = 1,
) -> list[Delivery]:
    """List the latest of the deliveries that the viewer may see."""
    wanted = "coalesce(id = ?, true) AND coalesce(channel = ?, true) AND coalesce(state = ?, true)"
    clauses = f"WHERE {wanted} AND {owners.is_in_reach('conversation')} ORDER BY id DESC LIMIT ?"
    return _read(cursor, clauses, id_, channel, state, limit)


def give_up_waiting(cursor: Cursor, cause: str) -> None:
    """Mark all that waits as failed."""
    cursor.execute(
        "UPDATE deliveries SET state = 'failed', cause = ? WHERE state = 'waiting'", [cause]
    )


def prune(cursor: Cursor) -> None:
    """Forget old deliveries that need nobody's attention. Their turns stay."""
    cursor.execute(
        "DELETE FROM deliveries WHERE state IN ('sent', 'dismissed') AND created_at < ?",
        [datetime.now() - _KEPT],
    )


def _read(cursor: Cursor, clauses: str, *parameters: Any) -> list[Delivery]:
    rows = cursor.execute(f"FROM deliveries {clauses}", parameters).fetchall()
    found = (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
    return [Delivery(**each | {"messages": json.loads(each["messages"])}) for each in found]
