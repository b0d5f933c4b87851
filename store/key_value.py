"""Key-value tables: JSON saved under a name."""

from dataclasses import dataclass, replace

from store.access.variables import PREFIX
from store.database import Cursor, scalar


@dataclass(frozen=True)
class KeyValueTable:
    """A table of names, each with its JSON. In one `per_workspace`, viewers have their own."""

    table: str
    per_workspace: bool = False

    @property
    def everywhere(self) -> "KeyValueTable":
        """The same table, with the items of every workspace under their stored names."""
        return replace(self, per_workspace=False)

    def names(self, cursor: Cursor) -> list[str]:
        """List the names in order."""
        return [name for (name,) in cursor.execute(self._listing("")).fetchall()]

    def items(self, cursor: Cursor) -> dict[str, str]:
        """Return all that is saved, in the order of the names."""
        return dict(cursor.execute(self._listing(", detail")).fetchall())

    def get(self, cursor: Cursor, name: str) -> str | None:
        """Return what is saved under a name, if anything is."""
        found: str | None = scalar(
            cursor, f"SELECT detail FROM {self.table} WHERE name = {self._key}", [name]
        )
        return found

    def put(self, cursor: Cursor, name: str, detail: str) -> None:
        """Save under a name, in place of anything saved there."""
        query = f"INSERT OR REPLACE INTO {self.table} VALUES ({self._key}, ?)"
        cursor.execute(query, [name, detail])

    def remove(self, cursor: Cursor, name: str) -> None:
        """Forget a name."""
        cursor.execute(f"DELETE FROM {self.table} WHERE name = {self._key}", [name])

    @property
    def _key(self) -> str:
        return f"{PREFIX} || replace(?, chr(10), ' ')" if self.per_workspace else "?"

    def _listing(self, columns: str) -> str:
        own, is_wanted = "name", "true"
        if self.per_workspace:
            own = f"name[length({PREFIX}) + 1:]"
            is_wanted = f"name ^@ {PREFIX} AND NOT contains({own}, chr(10))"
        return (
            f"SELECT {own}{columns} FROM {self.table} WHERE {is_wanted} ORDER BY lower(name), name"
        )


PREFERENCES = KeyValueTable("preferences")
API_KEYS = KeyValueTable("api_keys")
PEOPLE = KeyValueTable("people")
ENDED_SESSIONS = KeyValueTable("ended_sessions")
MERCHANTS = KeyValueTable("merchants")
BOTS = KeyValueTable("bots")
CHANNELS = KeyValueTable("channels")

OWN_PREFERENCES = KeyValueTable("preferences", per_workspace=True)
PROFILES = KeyValueTable("profiles", per_workspace=True)
QUESTION_SETS = KeyValueTable("question_sets", per_workspace=True)
ANSWER_RUNS = KeyValueTable("answer_runs", per_workspace=True)
GRIDS = KeyValueTable("grids", per_workspace=True)
EXPERIMENTS = KeyValueTable("experiments", per_workspace=True)
