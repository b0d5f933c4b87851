"""A note beside the database that tells the command line where the app holding it listens."""

from pathlib import Path


def _note(database: Path) -> Path:
    return database.with_name(f"{database.name}.port")


def announce(database: Path, port: int) -> None:
    """Record the app's port."""
    _note(database).write_text(f"{port}\n")


def withdraw(database: Path) -> None:
    """Remove the note."""
    _note(database).unlink(missing_ok=True)


def look_up(database: Path) -> str | None:
    """Return the API's address by the note, which a killed app may have left behind."""
    try:
        return f"http://127.0.0.1:{int(_note(database).read_text())}/api"
    except (OSError, ValueError):
        return None
