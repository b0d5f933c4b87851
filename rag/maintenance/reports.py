"""What checks, purges and backups return."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rag.core.documents import Deleted
from rag.core.times import Moment

BACKUPS_KEEP_IT = "Backups and exports that were made before still hold its text."


@dataclass(frozen=True)
class Problem:
    """A kind of fault, how often it occurs, and the `remedy` unless it was `repaired`."""

    name: str
    count: int
    repaired: bool = False
    remedy: str = "Run: throughline check --repair"


@dataclass(frozen=True)
class CheckReport:
    """What a check of some chunks found."""

    chunks: int
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """True if nothing is left to repair."""
        return all(problem.repaired for problem in self.problems)


@dataclass(frozen=True)
class Purged:
    """What was purged, how many stored answers changed, and `notes` on where its text remains."""

    deleted: tuple[Deleted, ...]
    answers: int
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Backup:
    """A backup file."""

    path: Path
    size: int
    made_at: Moment

    @classmethod
    def at(cls, path: Path) -> "Backup":
        """Describe a file."""
        facts = path.stat()
        return cls(path, facts.st_size, datetime.fromtimestamp(facts.st_mtime))
