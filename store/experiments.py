"""The searches of a shop's visitors, and the clicks and conversions that followed."""

from datetime import datetime

from rag.core.access import MERCHANT_WORKSPACE
from store.access.variables import PREFIX
from store.database import Cursor, scalar


def add_search(
    cursor: Cursor, id_: str, visitor: str, query: str, experiment: int | None, side: str
) -> None:
    """Store a search of the viewer's workspace."""
    cursor.execute(
        f"INSERT INTO searches VALUES (?, {PREFIX}, ?, ?, ?, ?, ?)",
        [id_, visitor, query, experiment, side, datetime.now()],
    )


def add_outcome(cursor: Cursor, search_id: str, kind: str, record: str) -> bool:
    """Store a click or a conversion once. Return False if the merchant has no such search."""
    # A shop's front and back ends may have keys of different teams, and each team has a workspace.
    is_own = f"prefix = {PREFIX} OR NOT (starts_with(prefix, $2) OR starts_with({PREFIX}, $2))"
    known = f"SELECT 1 FROM searches WHERE id = $1 AND ({is_own})"
    if not scalar(cursor, known, [search_id, MERCHANT_WORKSPACE]):
        return False
    cursor.execute(
        "INSERT OR IGNORE INTO search_outcomes VALUES (?, ?, ?, ?)",
        [search_id, kind, record, datetime.now()],
    )
    return True


def counts(cursor: Cursor, experiment: int) -> dict[str, tuple[int, int, int, int]]:
    """Count each side's searches, its visitors, and those of them who clicked and converted."""
    rows = cursor.execute(
        """
        SELECT side, count(DISTINCT id), count(DISTINCT visitor),
               count(DISTINCT visitor) FILTER (kind = 'click'),
               count(DISTINCT visitor) FILTER (kind = 'conversion')
        FROM searches LEFT JOIN search_outcomes ON search_id = id WHERE experiment = ? GROUP BY side
        """,
        [experiment],
    )
    return {side: tuple(numbers) for side, *numbers in rows.fetchall()}


def remove(cursor: Cursor, experiment: int) -> None:
    """Delete an experiment's searches, with their outcomes."""
    own = "SELECT id FROM searches WHERE experiment = ?"
    cursor.execute(f"DELETE FROM search_outcomes WHERE search_id IN ({own})", [experiment])
    cursor.execute("DELETE FROM searches WHERE experiment = ?", [experiment])
