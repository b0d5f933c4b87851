"""The numbers that Word works out for list items and headings, such as "Article 3" or "2.1(a)"."""

import re
from typing import Any, NamedTuple

from docx.oxml.ns import qn

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class _Level(NamedTuple):
    start: int
    style: str
    pattern: str


def setting(element: Any, path: str) -> str | None:
    """Return the value of the element at a path such as "pPr/outlineLvl", if there is one."""
    found = element.find("/".join(qn(f"w:{step}") for step in path.split("/")))
    return None if found is None else str(found.get(qn("w:val"), ""))


class Numbering:
    """Counts through a document's lists, in the order of its paragraphs."""

    def __init__(self, definitions: Any) -> None:
        self._lists: dict[str, str] = {}  # several lists may continue one count
        self._restarts: dict[str, dict[int, int]] = {}
        self._levels: dict[str, dict[int, _Level]] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for scheme in definitions.iter(qn("w:abstractNum")):
            self._levels[scheme.get(qn("w:abstractNumId"))] = {
                int(level.get(qn("w:ilvl"))): _Level(
                    int(setting(level, "start") or 1),
                    setting(level, "numFmt") or "decimal",
                    setting(level, "lvlText") or "",
                )
                for level in scheme.iter(qn("w:lvl"))
            }
        for each in definitions.iter(qn("w:num")):
            self._lists[each.get(qn("w:numId"))] = setting(each, "abstractNumId") or ""
            self._restarts[each.get(qn("w:numId"))] = {
                int(override.get(qn("w:ilvl"))): int(start)
                for override in each.iter(qn("w:lvlOverride"))
                if (start := setting(override, "startOverride"))
            }

    def next_label(self, list_id: str, depth: int) -> str:
        """Count one more item of a list, and return its label."""
        scheme = self._lists.get(list_id, "")
        levels, counts = self._levels.get(scheme, {}), self._counts.setdefault(scheme, {})
        if depth not in levels:
            return ""
        restart = self._restarts[list_id].pop(depth, None)
        counts[depth] = restart or counts.get(depth, levels[depth].start - 1) + 1
        for deeper in [each for each in counts if each > depth]:
            del counts[deeper]
        if levels[depth].style == "bullet":
            return "-"

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            level = levels.get(at, levels[depth])
            return spelt(counts.get(at, level.start), level.style)

        return re.sub(r"%(\d)", number, levels[depth].pattern)


def spelt(number: int, style: str) -> str:
    """Write a number in one of Word's styles, such as "lowerRoman"."""
    text = "" if style == "none" else f"{number:02}" if style == "decimalZero" else str(number)
    if style.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("Roman") and number < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
