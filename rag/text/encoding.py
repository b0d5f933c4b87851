"""Bytes to text, however an editor saved them."""

import codecs
import re
from typing import NamedTuple

from rag.core.errors import UnreadableFileError
from rag.text.humanize import pluralize
from rag.text.language import detect_language

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "cp1252"
_OTHERS = [
    "gb18030",
    "cp932",
    "cp949",
    "big5",
    "cp1251",
    "cp1253",
    "cp1255",
    "cp1256",
    "utf_16_le",
    "utf_16_be",
]
_SUPERSETS = {"iso8859-1": _WESTERN, "gb2312": "gb18030", "shift_jis": "cp932"}  # as browsers read
_LATIN = {"cp1250": "cs hr hu pl ro sk sl", "cp1254": "tr", "cp1257": "et lt lv"}  # languages
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Decoded(NamedTuple):
    """A file's text, and what was guessed or lost on the way to it."""

    text: str
    remarks: list[str]


def decode(content: bytes, name: str, declared: str | None = None) -> Decoded:
    """Decode a text file, with every line ending in a plain newline.

    An encoding that the file has `declared` settles only what would otherwise be a guess.
    """
    encoding = _encoding_of(content)
    is_guess = not encoding.startswith("utf")
    if is_guess and declared and (fitting := _if_it_fits(declared, content)):
        encoding, is_guess = fitting, False
    text = content.decode(encoding, "replace")
    lost = len(text) - len(content.decode(encoding, "ignore"))
    if len(_CONTROL.findall(text)) + lost > max(len(text) / 100, min(len(text) // 10, 2)):
        raise UnreadableFileError(f"{name} is not text in any known encoding. Save it as UTF-8.")
    remarks = [f"{pluralize(lost, 'character')} could not be decoded."] if lost else []
    if is_guess:
        remarks.append(f"It was read as {encoding}. If letters look wrong, save it as UTF-8.")
    return Decoded(clean(text.removesuffix("\x1a")), remarks)


def clean(text: str) -> str:
    """Even out line endings, and drop what no database or tokenizer accepts."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))


def _if_it_fits(declared: str, content: bytes) -> str | None:
    try:
        name = codecs.lookup(declared).name
        content.decode(encoding := _SUPERSETS.get(name, name))
    except (LookupError, ValueError):
        return None
    return None if encoding.startswith("utf") else encoding


def _encoding_of(content: bytes) -> str:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # UTF-16 of Latin text is valid UTF-8, with a zero for every other byte.
    if content.count(0) > len(content) / 4:
        return "utf-16-le" if content[1::2].count(0) > content[::2].count(0) else "utf-16-be"
    # One stray byte must not turn every accent of a UTF-8 file into nonsense.
    valid = content.decode("utf-8", "ignore")
    stray = len(content) - len(valid.encode())
    if not stray or stray <= len(_NOT_ASCII.findall(valid)) / 2:
        return "utf-8"
    # Latin text has its few high bytes alone or in pairs; detectors often mistake it.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", content)))
    if in_runs < len(re.findall(rb"[\x80-\xff]", content)) / 4:
        for page, languages in _LATIN.items():
            if detect_language(content.decode(page, "replace")) in languages.split():
                return page
        return _WESTERN
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=_OTHERS).best()
    return best.encoding if best else _WESTERN
