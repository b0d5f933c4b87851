"""Text for a chat platform: with no Markdown, and in pieces that fit its limit."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import Any

import regex

_GRAPHEME = regex.compile(r"\X")
# Where to cut a text, best first: after a paragraph, a line, a sentence, or a word.
_BREAKS = [regex.compile(f"(?r){x}") for x in (r"\n\n", r"\n", r"[.!?]\s|[。！？]", r"\s")]
_LINE_BREAK = regex.compile(r"(?i)<(?:br|/p|/li|/div)\s?/?>")
_ANCHOR = regex.compile(r"""(?i)<a\s[^<>]*?href=["']([^"'<>\s]++)["'][^<>]*+>([^<>]*+)</a>""")
# An address, or a size such as 30*40*50, has no emphasis in it.
_LITERAL = regex.compile(r"https?://[^\s*`]++|(?<=\d)\*(?=\d)")
_TAG = regex.compile(r"(?i)</?(?:[abipu]|em|strong|span|div|[ou]l|li|h\d|su[bp])(?:\s[^<>]*+)?>")


def without_markdown(text: str) -> str:
    """Return what Markdown says, with bullets for lists and each link's address after its words."""
    from markdown_it.tree import SyntaxTreeNode

    text = _TAG.sub("", _LINE_BREAK.sub("\n", _ANCHOR.sub(r"[\2](\1)", text)))
    text = _LITERAL.sub(lambda found: regex.sub(r"[*_]", r"\\\g<0>", found[0]), text)
    return _said(SyntaxTreeNode(_parser().parse(text))).strip()


def split_to_fit(text: str, limit: int, length: Callable[[str], int]) -> list[str]:
    """Cut a text into pieces of at most some `length`, at the best break in the second half."""
    pieces = []
    while length(text := text.strip()) > limit:
        ends = [each.end() for each in _GRAPHEME.finditer(text, endpos=limit + 1)]
        fitting = bisect_right(ends, limit, key=lambda end: length(text[:end]))
        most = ends[fitting - 1] if fitting else 1
        breaks = (each.search(text, most // 2, most) for each in _BREAKS)
        end = next((found.end() for found in breaks if found), most)
        pieces.append(text[:end].rstrip())
        text = text[end:]
    return [*pieces, text] if text else pieces


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table")


def _said(node: Any) -> str:
    inside = [_said(each) for each in node.children]
    match node.type:
        case "text" | "code_inline" | "code_block" | "fence":
            return str(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "link" | "image":
            words, address = "".join(inside), str(node.attrs.get("href") or node.attrs.get("src"))
            is_said = not words or address.removeprefix("mailto:") == words
            return (words or address) if is_said or "://" not in address else f"{words} {address}"
        case "list_item":
            return f"{f'{node.info}.' if node.info else '•'} " + "\n".join(inside)
        case "table":
            return _table_as_lines(node)
        case _:
            between = {
                "root": "\n\n",
                "blockquote": "\n",
                "bullet_list": "\n",
                "ordered_list": "\n",
            }
            return between.get(node.type, "").join(filter(None, inside))


def _table_as_lines(table: Any) -> str:
    """Say each row on a line, with every cell after its column's heading."""
    heads, *rows = ([_said(cell) for cell in row] for part in table.children for row in part)
    cells = (zip(heads, row, strict=False) for row in rows)
    lines = (", ".join(f"{h}: {x}" if h else x for h, x in row if x) for row in cells)
    return "\n".join(lines) or ", ".join(filter(None, heads))
