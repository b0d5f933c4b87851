"""An answer's text as HTML, and the lines that say how it was made.

The text has headings, lists and table rows as Markdown does. Nothing else in it is markup, since
it holds what documents and models wrote.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from html import escape
from itertools import groupby

from rag.answer.result import UNSUPPORTED, Answer, Claim
from rag.text.humanize import pluralize

_CITATIONS = rf"(?: ?\[\d{{1,3}}\]| {re.escape(UNSUPPORTED)})+"
_HEADING = re.compile(r"(#{2,3}) (.*)")
_BULLET = re.compile(r"\s*[-*+•] (.*)", re.DOTALL)
_ROW = re.compile(rf"\|(?P<cells>.*)\|(?P<marks>{_CITATIONS})?")
_CELL_END = re.compile(r"(?<!\\)\|")
_CITATION = re.compile(r"\[(\d{1,3})\]")
LAYERS = {
    "fixed": "A fixed reply from the FAQ.",
    "handoff": "Handed to a person.",
    "paused": "The assistant is paused. This went to the person who has taken over.",
    "person": "Written by a person.",
    "ignored": "Not taken as a question.",
    "generated": "Written by {model}.",
    "computed": "Read or worked out from your documents' tables, with no model.",
    "quoted": "Quoted word for word from your documents.",
    "clarify": "A question back.",
    "refused": "Not answered.",
    "searched": "A search, with no answer.",
}


def as_html(text: str, cite: Callable[[int], str], claims: Iterable[Claim] = ()) -> str:
    """Render an answer's text. `cite` gives a citation's HTML; unsupported `claims` are marked."""
    html = ""
    for kind, group in groupby(_unwrapped_lines(text), key=_tag_of):
        lines = list(group)
        items = "".join(
            _table_break(at, lines) + _line_as_html(kind, line, cite)
            for at, line in enumerate(lines)
        )
        html += {"li": f"<ul>{items}</ul>", "tr": f"<table>{items}</table>"}.get(kind, items)
    for marked in (escape(each.text) for each in claims if each.verdict == "unsupported"):
        html = html.replace(
            f"{marked} {UNSUPPORTED}",
            f'<span class="tl-unsupported">{marked}</span> '
            f'<span class="tl-flag">{UNSUPPORTED}</span>',
        )
    return html.replace(f"<td>{UNSUPPORTED}", f'<td><span class="tl-flag">{UNSUPPORTED}</span>')


def provenance(answer: Answer) -> str:
    """Say how an answer was made, how faithful it is, and how it fared at the gate."""
    pieces = [LAYERS[answer.layer].format(model=answer.model or "the model")]
    if answer.confidence:
        pieces.append(f"Confidence: {answer.confidence}.")
    if answer.claims and answer.faithfulness is not None:
        supported, count = sum(each.holds for each in answer.claims), len(answer.claims)
        share = f"the sources support {supported} of {pluralize(count, 'sentence')}"
        pieces.append(f"Faithfulness {answer.faithfulness:.2f}: {share}.")
    elif answer.claims:
        pieces.append("Its faithfulness is unknown, since not every sentence could be checked.")
    if answer.similarity is not None:
        threshold = answer.trace.profile.fixed_reply
        pieces.append(
            f"Similarity to its question {answer.similarity:.2f}, against {threshold:g} needed."
        )
    score, needed = answer.gate_score, answer.trace.profile.gate
    if score is not None and score < needed:
        pieces.append(f"The best passage scored {score:.3f}, under the gate of {needed:g}.")
    elif score is not None and answer.layer != "refused":
        pieces.append(f"Gate score {score:.2f}, against {needed:g} needed.")
    return " ".join(pieces)


def findings(answer: Answer) -> list[str]:
    """Give the reason for each sentence that was marked unsupported or had its citation fixed."""
    names = {"unsupported": "Unsupported", "corrected": "Citation corrected"}
    return [
        f"{names[claim.verdict]}: “{claim.text}” {claim.reason}"
        for claim in answer.claims
        if claim.verdict in names
    ]


def _unwrapped_lines(text: str) -> Iterator[str]:
    """Yield the lines of a text, joining a quoted sentence that its source wraps."""
    line = ""
    for piece in text.split("\n"):
        if line and (
            not piece.strip()
            or line.endswith("]")
            or _starts_new_line(piece)
            or _HEADING.match(line)
        ):
            yield line
            line = ""
        line = f"{line} {piece.strip()}".strip()
    yield from filter(None, [line])


def _table_break(at: int, lines: list[str]) -> str:
    """Start a new table where a row cites another source than the row above it."""
    rows = [_ROW.fullmatch(line) for line in lines[max(0, at - 1) : at + 1]]
    marks = {row["marks"] for row in rows if row and row["marks"]}
    is_header = len(marks) > 1 and not any(UNSUPPORTED in each for each in marks)
    return "</table><table>" if is_header and not _has_rule(lines) else ""


def _has_rule(lines: list[str]) -> bool:
    """Tell a table that a model wrote, whose rows may cite different sources, from quoted rows."""
    return any(not line.strip("|-: ") for line in lines)


def _starts_new_line(line: str) -> bool:
    return _tag_of(line) != "p" or bool(re.match(r"\s*\d+[.)] ", line))


def _tag_of(line: str) -> str:
    patterns = {"h": _HEADING, "li": _BULLET, "tr": _ROW}
    return next((kind for kind, pattern in patterns.items() if pattern.fullmatch(line)), "p")


def _line_as_html(kind: str, line: str, cite: Callable[[int], str]) -> str:
    def inline(text: str) -> str:
        return _CITATION.sub(lambda mark: cite(int(mark[1])), escape(text))

    if heading := _HEADING.fullmatch(line):
        return f"<h{len(heading[1]) + 1}>{inline(heading[2])}</h{len(heading[1]) + 1}>"
    if row := _ROW.fullmatch(line):
        cells = [*_CELL_END.split(row["cells"]), row["marks"] or ""]
        is_rule = not row["cells"].strip("|-: ")
        return (
            "" if is_rule else f"<tr>{''.join(f'<td>{inline(c.strip())}</td>' for c in cells)}</tr>"
        )
    bullet = _BULLET.fullmatch(line)
    return f"<{kind}>{inline(bullet[1] if bullet else line)}</{kind}>"
