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
_MARK = re.compile(r"\[(\d{1,3})\]")
LAYERS = {
    "fixed": "A fixed reply from the FAQ.",
    "handoff": "Handed to a person.",
    "paused": "The assistant is paused. This went to the person who has taken over.",
    "person": "Written by a person.",
    "ignored": "The image was ignored.",
    "generated": "Written by {model}.",
    "quoted": "Quoted word for word from your documents.",
    "clarify": "A question back.",
    "refused": "Not answered.",
    "searched": "A search, with no answer.",
}


def as_html(text: str, cite: Callable[[int], str], claims: Iterable[Claim] = ()) -> str:
    """Lay a text out. `cite` gives a citation's HTML, and `claims` the sentences to mark."""
    html = ""
    for kind, group in groupby(_lines(text), key=_kind):
        items = "".join(_item(kind, line, cite) for line in group)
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
    if answer.claims and answer.faithfulness is not None:
        held, count = sum(each.holds for each in answer.claims), len(answer.claims)
        share = f"the sources support {held} of {pluralize(count, 'sentence')}"
        pieces.append(f"Faithfulness {answer.faithfulness:.2f}: {share}.")
    elif answer.claims:
        pieces.append("Its faithfulness is unknown, since not every sentence could be checked.")
    if answer.similarity is not None:
        least = answer.trace.profile.fixed_reply
        pieces.append(
            f"Similarity to its question {answer.similarity:.2f}, against {least:g} needed."
        )
    score, needed = answer.gate_score, answer.trace.profile.gate
    if score is not None and score < needed:
        pieces.append(f"The best passage scored {score:.3f}, under the gate of {needed:g}.")
    elif score is not None:
        pieces.append(f"Gate score {score:.2f}, against {needed:g} needed.")
    return " ".join(pieces)


def findings(answer: Answer) -> list[str]:
    """Say of each sentence that was marked or corrected why it was."""
    names = {"unsupported": "Unsupported", "corrected": "Citation corrected"}
    return [
        f"{names[claim.verdict]}: “{claim.text}” {claim.reason}"
        for claim in answer.claims
        if claim.verdict in names
    ]


def _lines(text: str) -> Iterator[str]:
    """A quoted sentence that its source wraps over several lines is one line."""
    line = ""
    for piece in text.split("\n"):
        if line and (
            not piece.strip() or line.endswith("]") or _stands_alone(piece) or _HEADING.match(line)
        ):
            yield line
            line = ""
        line = f"{line} {piece.strip()}".strip()
    yield from filter(None, [line])


def _stands_alone(line: str) -> bool:
    return _kind(line) != "p" or bool(re.match(r"\s*\d+[.)] ", line))


def _kind(line: str) -> str:
    patterns = {"h": _HEADING, "li": _BULLET, "tr": _ROW}
    return next((kind for kind, pattern in patterns.items() if pattern.fullmatch(line)), "p")


def _item(kind: str, line: str, cite: Callable[[int], str]) -> str:
    def inline(text: str) -> str:
        return _MARK.sub(lambda mark: cite(int(mark[1])), escape(text))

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
