"""Whose each conversation, gap, run and job is, and which of them the viewer may see.

A record keeps its author, their merchant and their grant, since it may repeat anything that they
could read. One that an admin makes while there are merchants has no merchant, and is for admins.
"""

from collections.abc import Sequence

from rag.core.access import CUSTOMER, Viewer
from store.access.variables import AUTHOR, COLLECTIONS, MERCHANT, PREFIX, SEES_EARLIER, prefix_of
from store.database import Cursor, scalar

_OWN_MERCHANT = f"coalesce({MERCHANT}, (SELECT if(count(*) = 0, '', NULL) FROM merchants))"
_IS_ADMIN = f"{MERCHANT} IS NULL"
_IS_UNLIMITED = f"({MERCHANT} = '' AND {COLLECTIONS} IS NULL)"
_IN_REACH = f"""merchant = {MERCHANT} AND (
    merchant <> '' OR {COLLECTIONS} IS NULL OR list_has_all({COLLECTIONS}, collections)
)"""
_WORKSPACE_TABLES = ("profiles", "question_sets", "answer_runs", "grids")


def _where(id_: str, rule: str, *, unowned: str) -> str:
    """Write a condition on a record's owner. One stored before format 5 has none."""
    return f"""({id_} IN (SELECT id FROM owners WHERE {rule})
                OR ({unowned} AND {id_} NOT IN (SELECT id FROM owners)))"""


def is_in_reach(id_: str) -> str:
    """Write the condition that a record holds nothing that the viewer may not read."""
    return f"({_IS_ADMIN} OR {_where(id_, _IN_REACH, unowned=_IS_UNLIMITED)})"


def is_by_viewer(id_: str) -> str:
    """Write the condition that the viewer is a conversation's author."""
    return f"{is_in_reach(id_)} AND {_where(id_, f'author = {AUTHOR}', unowned=SEES_EARLIER)}"


def is_shown(id_: str) -> str:
    """Write the condition for a conversation: the viewer's own, a customer's or one handed off."""
    is_for_staff = f"author ^@ '{CUSTOMER}' OR id IN (SELECT conversation_id FROM handoffs)"
    earlier = f"({SEES_EARLIER} OR {id_} IN (SELECT conversation_id FROM handoffs))"
    rule = _where(id_, f"author = {AUTHOR} OR {is_for_staff}", unowned=earlier)
    return f"({_IS_ADMIN} OR ({is_in_reach(id_)} AND {rule}))"


def may_change(cursor: Cursor, conversation_id: int) -> bool:
    """Tell whether the viewer is a conversation's author, or an admin."""
    query = f"SELECT {_IS_ADMIN} OR ({is_by_viewer('$1')})"
    return bool(scalar(cursor, query, [conversation_id]))


def is_a_customers(cursor: Cursor, conversation_id: int) -> bool:
    """Tell whether a conversation's author is a customer on a chat platform."""
    query = "SELECT EXISTS (FROM owners WHERE id = ? AND author ^@ ?)"
    return bool(scalar(cursor, query, [conversation_id, CUSTOMER]))


def may_continue(cursor: Cursor, conversation_id: int) -> bool:
    """Like `may_change`. An admin's answer draws on all, so not in a merchant's or a customer's."""
    others = f"FROM owners WHERE id = ? AND author <> {AUTHOR} AND (merchant <> '' OR author ^@ ?)"
    is_closed = scalar(cursor, f"SELECT EXISTS ({others})", [conversation_id, CUSTOMER])
    return not is_closed and may_change(cursor, conversation_id)


def claim(cursor: Cursor, id_: int) -> None:
    """Note that a new record is the viewer's."""
    values = f"?, {AUTHOR}, {_OWN_MERCHANT}, {COLLECTIONS}"
    cursor.execute(f"INSERT INTO owners SELECT {values}", [id_])


def widen(cursor: Cursor, id_: int) -> None:
    """Note that a conversation may now repeat whatever the viewer can read."""
    cursor.execute(
        f"UPDATE owners SET merchant = {_OWN_MERCHANT}, collections = {COLLECTIONS} WHERE id = ?",
        [id_],
    )


def forget(cursor: Cursor, ids: str, parameters: Sequence[int] = ()) -> None:
    """Drop the owners of the records that a query or a list gives."""
    cursor.execute(f"DELETE FROM owners WHERE id IN ({ids})", parameters)


def copy_workspace(cursor: Cursor, source: Viewer) -> None:
    """Give the viewer a copy of another workspace's saved items, but of none that they have."""
    renamed = f"{PREFIX} || {{}}[length($1) + 1:]"
    grid, old = renamed.format("grid"), [prefix_of(source)]
    cursor.execute(
        f"INSERT INTO grid_cells SELECT * REPLACE ({grid} AS grid) FROM grid_cells "
        f"WHERE grid ^@ $1 AND {grid} NOT IN (SELECT name FROM grids)",
        old,
    )
    for table in _WORKSPACE_TABLES:
        cursor.execute(
            f"INSERT OR IGNORE INTO {table} "
            f"SELECT {renamed.format('name')}, detail FROM {table} WHERE name ^@ $1",
            old,
        )


def release(cursor: Cursor, merchant: str) -> None:
    """Leave a merchant's records to the admins, and delete its saved items."""
    cursor.execute("UPDATE owners SET merchant = NULL WHERE merchant = ?", [merchant])
    prefix = [prefix_of(Viewer(merchant=merchant))]
    cursor.execute("DELETE FROM grid_cells WHERE grid ^@ ?", prefix)
    for table in (*_WORKSPACE_TABLES, "preferences", "experiments"):
        cursor.execute(f"DELETE FROM {table} WHERE name ^@ ?", prefix)
