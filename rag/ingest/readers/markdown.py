"""Markdown. The text is kept as written; the parser only finds headings and block borders."""

import re
from itertools import accumulate

from rag.ingest.readers.base import ReadResult, SourceFile
from rag.ingest.readers.common.outline import Part, outlined
from rag.text.encoding import decode
from rag.text.sentences import trim

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:#[^\n]*\n)*\w[\w-]*:.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title:[ \t]*(?:[>|][+-]?)?(.*(?:\n[ \t]+.+)*)", re.MULTILINE | re.IGNORECASE)
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{100,}")


def read(source: SourceFile) -> ReadResult:
    """Read a Markdown file as one document, less the bytes of any embedded pictures."""
    text, remarks = decode(source.content, source.name, source.encoding)
    text = _EMBEDDED_FILE.sub("…", text)
    front = _FRONT_MATTER.match(text)
    if front is None:
        return ReadResult([outlined(text, _parts(text, 0))], remarks=remarks)
    stated = _TITLE.search(front[1])
    body = _parts(text, front.end())
    title = " ".join(stated[1].split()).strip("\"'") if stated else outlined(text, body).title
    return ReadResult([outlined(text, [Part(*front.span(1)), *body], title=title)], remarks=remarks)


def _parts(text: str, offset: int) -> list[Part]:
    from markdown_it import MarkdownIt

    body = text[offset:]
    line_starts = list(accumulate((len(line) + 1 for line in body.split("\n")), initial=offset))
    tokens = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").parse(body)
    parts = []
    for index, token in enumerate(tokens):
        if token.level > 0 or token.map is None or token.type == "hr":
            continue
        start, end = trim(text, *(line_starts[line] for line in token.map))
        if token.type == "heading_open":
            pieces = tokens[index + 1].children or []
            heading = "".join(
                " " if p.type == "softbreak" else p.content
                for p in pieces
                if p.type != "html_inline"
            )
            parts.append(Part(start, end, int(token.tag[1]), " ".join(heading.split())))
        elif start < end:
            parts.append(Part(start, end, kind="table" if token.type == "table_open" else "text"))
    return parts
