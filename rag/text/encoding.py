"""Bytes to text, however an editor saved them."""

import codecs
import re

from rag.core.errors import UnreadableFileError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = "cp1252"
_OTHERS = ["gb18030", "cp932", "cp949", "big5", "cp1251", "utf_16_le", "utf_16_be"]
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def decode(content: bytes, name: str) -> str:
    """Decode a text file, with every line ending in a plain newline."""
    text = _decode(content)
    if text is None or len(_CONTROL.findall(text)) > len(text) / 100:
        raise UnreadableFileError(f"{name} is not text in any known encoding. Save it as UTF-8.")
    return clean(text.removesuffix("\x1a"))


def clean(text: str) -> str:
    """Even out line endings, and drop what no database or tokenizer accepts."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return _SURROGATE.sub("\ufffd", _CONTROL.sub("", text))


def _decode(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return _attempt(content, encoding)
    # UTF-16 of Latin text is valid UTF-8, with a zero for every other byte.
    if content.count(0) > len(content) / 4:
        little = content[1::2].count(0) > content[::2].count(0)
        return _attempt(content, "utf-16-le" if little else "utf-16-be")
    if (text := _attempt(content, "utf-8")) is not None:
        return text
    # Western text has its few high bytes alone or in pairs; detectors often mistake it.
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", content)))
    if in_runs < len(re.findall(rb"[\x80-\xff]", content)) / 4:
        return _attempt(content, _WESTERN)
    from charset_normalizer import from_bytes

    best = from_bytes(content, cp_isolation=_OTHERS).best()
    return str(best) if best else _attempt(content, _WESTERN)


def _attempt(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return None
