"""What an author struck through or hid no longer stands: it is left out, and the report says so."""

from collections.abc import Iterable

from rag.text.humanize import excerpt, list_some


def struck_remarks(pieces: Iterable[str]) -> list[str]:
    """Quote the first few pieces of text that were left out as struck through."""
    quoted = [f"“{excerpt(each, 40)}”" for each in map(str.strip, pieces) if each]
    return [f"Left out as struck through: {list_some(quoted)}."] if quoted else []


def hidden_remarks(parts: Iterable[str]) -> list[str]:
    """Name the parts, such as sheets or slides, that were left out as hidden."""
    named = list(parts)
    return [f"Left out as hidden: {list_some(named, most=5)}."] if named else []
