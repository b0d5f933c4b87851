"""Decoding text files, and cleaning text for storage."""

import re
from typing import NamedTuple

from rag.core.errors import SettingsError, UnreadableFileError
from rag.text.humanize import pluralize

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_DOS_END_OF_FILE = "\x1a"


class Decoded(NamedTuple):
    """A file's text, with remarks for the ingest report on how it was decoded."""

    text: str
    remarks: list[str]


def decode(content: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Decode a text file in the given encoding, or else in the one that chardet detects.

    The remarks name the encoding, unless the file is plainly UTF-8 or ASCII.
    """
    chosen = encoding or detect_encoding(content)
    if chosen is None:
        raise UnreadableFileError(
            f"{name} is not text in any known encoding. Save it as UTF-8, or name its encoding."
        )
    text, readable = content.decode(chosen, "replace"), content.decode(chosen, "ignore")
    lost = len(text) - len(readable)
    non_ascii = len(readable) - len(readable.encode("ascii", "ignore"))
    # A few stray bytes are damage. If more is lost than that, the encoding is the wrong one.
    if lost > non_ascii / 2:
        raise UnreadableFileError(
            f"{name} is not {chosen} text: {pluralize(lost, 'character')} could not be decoded. "
            "Name another encoding, or save it as UTF-8."
        )
    remarks = [f"{pluralize(lost, 'character')} could not be decoded."] if lost else []
    if encoding or not (text.isascii() or chosen.lower().startswith("utf-8")):
        remarks.append(f"It was read as {chosen}. If letters look wrong, name another encoding.")
    return Decoded(clean(text.removesuffix(_DOS_END_OF_FILE)), remarks)


def detect_encoding(content: bytes) -> str | None:
    """Return the likeliest encoding of some bytes, or None if they are not text."""
    from chardet import EncodingEra, detect

    # Rare encodings would win too many guesses, so they count only where a page declares one.
    declares_charset = b"charset" in content[:4096].lower()
    return detect(
        content,
        encoding_era=EncodingEra.ALL if declares_charset else EncodingEra.MODERN_WEB,
        prefer_superset=True,
        max_bytes=len(content) + 1,  # the first accent of a long file may be on its last line
    )["encoding"]


def check_encoding(encoding: str) -> None:
    """Raise a SettingsError unless Python has a text encoding of this name."""
    try:
        b"text".decode(encoding, "replace")
    except (LookupError, TypeError, ValueError):
        raise SettingsError(
            f"There is no text encoding {encoding!r}. Try a name like utf-8, cp1252 or euc-jp."
        ) from None


def clean(text: str) -> str:
    """Normalise line endings, and drop the characters that no database or tokenizer accepts."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))
