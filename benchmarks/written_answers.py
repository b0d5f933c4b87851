"""Answers that an LLM writes on contracts and papers: right, cited, and flagged when wrong.

The server and the model are those of the settings. Questions are drawn from the part that
was held out, and those that the gate refuses before any model is asked are passed over.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random
from typing import NamedTuple, TextIO

import click

from benchmarks.options import keep_option, work_folder
from benchmarks.sets import DATA
from benchmarks.whole_documents import Question, holds, opened, part_option, questions_of
from rag import Answer, Settings, Workbench
from rag.answer.verify.citations import without_citations
from rag.models.llm import Llm
from rag.text.index_terms import stems_of
from rag.text.words import has_words

_SHARES = {"cuad": 0.6, "covidqa": 0.4}  # of the questions


class Outcome(NamedTuple):
    """What became of a question."""

    is_answerable: bool
    is_written: bool
    is_right: bool
    cites_by_itself: bool
    cites_evidence: bool
    is_flagged: bool
    is_sure: bool


def outcome_of(answer: Answer, question: Question) -> Outcome:
    """Score a reply. It is flagged if a sentence is marked unsupported, or its confidence low."""
    gold, cited = question["evidence"], [each.passage for each in answer.sources if each.cited]
    return Outcome(
        is_answerable=bool(gold),
        is_written=answer.layer == "generated",
        is_right=_is_right(answer, question) if gold else answer.layer == "refused",
        cites_by_itself=any(each.verdict == "supported" for each in answer.claims),
        cites_evidence=any(holds(passage, each) for passage in cited for each in gold),
        is_flagged=answer.confidence == "low" or not all(each.holds for each in answer.claims),
        is_sure=answer.confidence == "high",
    )


def _is_right(answer: Answer, question: Question) -> bool:
    """Look for a labelled answer; or else see that half of the reply is from a labelled quote."""
    text = " ".join(each.text for each in answer.claims) or without_citations(answer.text)
    if answer.layer == "refused":
        return False
    if question["answers"]:
        return any(has_words(text, each) for each in question["answers"])
    asked = set(stems_of(question["question"]))
    said = set(stems_of(text)) - asked
    quotes = (set(stems_of(each["quote"])) - asked for each in question["evidence"])
    return any(len(said & each) >= min(len(each), max(len(said) / 2, 3)) > 0 for each in quotes)


def _asked(workbench: Workbench, questions: list[Question]) -> Iterator[tuple[Question, Answer]]:
    for question in Random(0).sample(questions, len(questions)):
        if workbench.ask(question["question"], mode="quote").layer == "quoted":
            yield question, workbench.ask(question["question"])


def _report(outcomes: Sequence[Outcome]) -> None:
    answerable = [each for each in outcomes if each.is_answerable]
    right = [each for each in answerable if each.is_right and each.is_written]
    wrong = [each for each in outcomes if each.is_written and not each.is_right]
    rows = {
        "Written by the model": [each.is_written for each in outcomes],
        "Right, of the answerable": [each.is_right for each in answerable],
        "Refused, of the unanswerable": [x.is_right for x in outcomes if not x.is_answerable],
        "The model cites a source that supports it, of the right": [
            x.cites_by_itself for x in right
        ],
        "Cites the labelled passage once checked, of the right": [x.cites_evidence for x in right],
        "Flagged, of the right": [each.is_flagged for each in right],
        "Flagged, of the wrong": [each.is_flagged for each in wrong],
        "High confidence, of the wrong": [each.is_sure for each in wrong],
    }
    click.echo("| Replies | Count |\n|---|---|")
    for name, marks in rows.items():
        click.echo(f"| {name} | {sum(marks)} of {len(marks)} |")


@click.command()
@click.option("--most", type=click.IntRange(1), default=40, help="How many questions.")
@click.option("--replies", type=click.File("w", "utf-8"), help="Write each reply here, as JSONL.")
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@part_option
@keep_option
def main(most: int, replies: TextIO | None, data: Path, part: str, keep: Path | None) -> None:
    """Ask the questions, and print the table."""
    settings, outcomes = Settings.load(), []
    Llm(settings.llm).check()
    with work_folder(keep) as work:
        for name, share in _SHARES.items():
            with opened(name, data, work, settings) as workbench:
                asked = _asked(workbench, questions_of(name, data, part))
                for question, answer in islice(asked, round(most * share)):
                    outcomes.append(outcome := outcome_of(answer, question))
                    if replies:
                        said = {"reply": answer.text, "confidence": answer.confidence}
                        said_and_scored = said | {"notes": answer.notes} | outcome._asdict()
                        click.echo(json.dumps(question | said_and_scored), replies)
    _report(outcomes)


if __name__ == "__main__":
    main()
