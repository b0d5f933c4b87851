"""A conversation as a memo: each answer with its checks, and the passages that it cites."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from io import BytesIO
from typing import Literal, NamedTuple

from rag.answer import result
from rag.answer.render import as_html, findings, provenance
from rag.answer.result import Answer
from rag.core.conversations import Conversation
from rag.ingest.readers.base import SourceFile
from rag.ingest.workers.parser_process import run_in_subprocess

_MARKUP = re.compile(r"[\\`*_<$~]|&(?=#?\w+;)|(?<=\])[(:]")
_CITATIONS_AFTER_ROW = re.compile(r"(?m)^(\|.*)\| ((?:\[\w+\] ?)+)$")  # a table would hide them
_TABLE_EDGE = re.compile(r"(?<=\|)\n(?=[^|\n])|(?<=[^\n])\n(?=\|.*\n\|[ :]*-[-|: ]*\n)")
_STANDINGS = {"stored": "", "changed": " (source changed)", "deleted": " (source deleted)"}
_MARGIN = 56  # points
_STYLE = """
    body { font-family: sans-serif; font-size: 10pt; line-height: 1.4 }
    h1 { font-size: 17pt } h2 { font-size: 13pt; margin-top: 18pt }
    h3 { font-size: 11pt } h4 { font-size: 10pt }
    .small, blockquote { font-size: 8.5pt; color: #444; margin-top: 3pt; margin-bottom: 3pt }
    .tl-flag, .tl-unsupported { color: #b42318 }
    td { border: 0.5pt solid #999; padding: 2pt } table { border-collapse: collapse }
"""


class _Block(NamedTuple):
    kind: Literal["h1", "h2", "answer", "small", "blockquote"]
    text: str
    claims: Sequence[result.Claim] = ()


def as_markdown(conversation: Conversation, answers: Sequence[Answer]) -> bytes:
    """Write a conversation as Markdown, in which no document's text can act as a link or a tag."""
    return "\n\n".join(map(_block_as_markdown, _blocks(conversation, answers))).encode() + b"\n"


def as_pdf(conversation: Conversation, answers: Sequence[Answer]) -> bytes:
    """Write a conversation as a PDF."""
    html = "".join(map(_block_as_html, _blocks(conversation, answers)))
    return run_in_subprocess(_render_pdf, SourceFile("The conversation", html.encode()))


def memo_of(answer: Answer) -> str:
    """Give an answer with the list of its sources, as plain text to paste."""
    cited = (_source_label(source) for source in answer.sources if source.cited)
    return "\n".join([answer.text, "", *cited]).strip()


def _blocks(conversation: Conversation, answers: Sequence[Answer]) -> Iterator[_Block]:
    yield _Block("h1", conversation.title or "Conversation")
    yield _Block("small", " · ".join([f"{conversation.started_at:%Y-%m-%d}", *conversation.tags]))
    for answer in answers:
        if answer.question:
            yield _Block("h2", answer.question)
        if answer.rewrite:
            yield _Block("small", f"Understood as: {answer.rewrite}")
        yield _Block("answer", answer.text, answer.claims)
        media = [f"With [{each.source}]: {each.address}" for each in answer.media]
        flags = [] if answer.flag is None else [f"Flagged. {answer.flag}"]
        for remark in (provenance(answer), *findings(answer), *answer.own_notes, *flags, *media):
            yield _Block("small", remark)
        for source in (each for each in answer.sources if each.cited):
            yield _Block("small", _source_label(source))
            text = source.passage.text
            quoted = " … ".join(text[start:end] for start, end in sorted(source.quotes))
            if text:
                yield _Block("blockquote", quoted or text)


def _source_label(source: result.Source) -> str:
    name = ": ".join(filter(None, [source.passage.context, source.passage.place]))
    return f"[{source.number}] {name}{_STANDINGS[source.standing]}"


def _block_as_markdown(block: _Block) -> str:
    text = _MARKUP.sub(r"\\\g<0>", block.text)
    if block.kind == "answer":  # its headings go below the question's, and its lines stay apart
        text = _TABLE_EDGE.sub("\n\n", _CITATIONS_AFTER_ROW.sub(r"\1\2 |", text))
        return re.sub(r"(?m)^(?=#{2,3} )", "#", text).replace("]\n", "]  \n")
    lead = {"h1": "# ", "h2": "## ", "small": "", "blockquote": "> "}[block.kind]
    return lead + " ".join(text.split())


def _block_as_html(block: _Block) -> str:
    if block.kind == "answer":
        return as_html(block.text, "[{}]".format, block.claims)
    if block.kind == "small":
        return f'<p class="small">{escape(block.text)}</p>'
    return f"<{block.kind}>{escape(block.text)}</{block.kind}>"


def _render_pdf(source: SourceFile) -> bytes:
    import pymupdf

    page, story = pymupdf.paper_rect("a4"), pymupdf.Story(source.content.decode(), _STYLE)
    body = pymupdf.Rect(_MARGIN, _MARGIN, page.width - _MARGIN, page.height - _MARGIN)
    writer = pymupdf.DocumentWriter(laid_out := BytesIO())
    story.write(writer, lambda *_: (page, body, None))
    writer.close()
    with pymupdf.open(stream=laid_out.getvalue()) as pdf:
        pdf.subset_fonts()
        return bytes(pdf.tobytes(garbage=3, deflate=True))
