"""Small helps for messages to the user."""

from collections.abc import Sequence


def pluralize(count: int, noun: str, ending: str = "s") -> str:
    """Give a number with its noun, which takes the ending in the plural."""
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def excerpt(text: str, most: int) -> str:
    """Put a text on one line, cut to a length."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def list_some(items: Sequence[object], *, most: int = 10) -> str:
    """List the first few items for a message."""
    rest = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def roughly(seconds: float) -> str:
    """Give a time that is only an estimate."""
    if seconds < 55:
        return f"{max(5, round(seconds / 5) * 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def format_bytes(size: int) -> str:
    """Give a number of bytes."""
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{max(1, round(size / 1e3))} kB"
