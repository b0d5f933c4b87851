"""Key-value tables: JSON saved under a name."""

from dataclasses import dataclass
from typing import Literal

from store.database import Cursor, scalar


@dataclass(frozen=True)
class KeyValueTable:
    """A table of names, each with its JSON."""

    table: Literal["profiles", "question_sets", "preferences", "answer_runs", "api_keys", "grids"]

    def names(self, cursor: Cursor) -> list[str]:
        """List the names in order."""
        rows = cursor.execute(
            f"SELECT name FROM {self.table} ORDER BY lower(name), name"
        ).fetchall()
        return [name for (name,) in rows]

    def get(self, cursor: Cursor, name: str) -> str | None:
        """Return what is saved under a name, if anything is."""
        found: str | None = scalar(
            cursor, f"SELECT detail FROM {self.table} WHERE name = ?", [name]
        )
        return found

    def put(self, cursor: Cursor, name: str, detail: str) -> None:
        """Save under a name, in place of anything saved there."""
        cursor.execute(f"INSERT OR REPLACE INTO {self.table} VALUES (?, ?)", [name, detail])

    def remove(self, cursor: Cursor, name: str) -> None:
        """Forget a name."""
        cursor.execute(f"DELETE FROM {self.table} WHERE name = ?", [name])


PROFILES = KeyValueTable("profiles")
QUESTION_SETS = KeyValueTable("question_sets")
PREFERENCES = KeyValueTable("preferences")
ANSWER_RUNS = KeyValueTable("answer_runs")
API_KEYS = KeyValueTable("api_keys")
GRIDS = KeyValueTable("grids")
