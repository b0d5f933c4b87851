"""Questions about whole documents that share one knowledge base: contracts, filings and papers.

Each set is split by document or conversation. The defaults were fitted on two thirds, and the
third that was held out is what this reports, unless `--part` says otherwise.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import md5
from pathlib import Path
from statistics import mean
from typing import Any

import click

from benchmarks.options import keep_option, work_folder
from benchmarks.sets import DATA
from rag import Answer, Passage, Settings, Workbench
from rag.answer.verify.citations import without_citations
from rag.text.words import has_words, key_of

Question = dict[str, Any]

SETS = ("cuad", "financebench", "covidqa", "mtrag")
_MEASURES = ("right document", "evidence", "reply right", "refused", "wrongly refused", "words")
_WORDS_READ = 1200
_SEEN_FIRST = 14  # questions whose documents were looked at before the split was made


part_option = click.option(
    "--part", type=click.Choice(["held-out", "fitted", "all"]), default="held-out"
)


def questions_of(name: str, data: Path, part: str) -> list[Question]:
    """Read a part of a set's questions."""
    lines = (data / name / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line) for line in lines]
    marks = zip(questions, held_out(name, questions), strict=True)
    return [each for each, held in marks if part == "all" or held == (part == "held-out")]


@contextmanager
def opened(name: str, data: Path, work: Path, settings: Settings) -> Iterator[Workbench]:
    """Open a set's knowledge base in the work folder, and fill it if it is new."""
    file = work / f"{name}.duckdb"
    is_new = not file.exists()
    with Workbench(settings, db=file) as workbench:
        if is_new:
            workbench.ingest(data / name / "documents")
        yield workbench


def held_out(name: str, questions: Sequence[Question]) -> list[bool]:
    """Mark a third of the questions, in whole groups that are chosen by their hash."""
    groups, last = [], ""
    for question in questions:
        last = question["evidence"][0]["document"] if question["evidence"] else last
        by_id = name in ("cuad", "mtrag")
        groups.append(question["id"].split("-")[1] if by_id else last)
    if name == "financebench":
        groups = [each.split("_")[0].upper() for each in groups]
    held: set[str] = set()
    for group in sorted(
        {*groups} - {*groups[:_SEEN_FIRST]}, key=lambda x: md5(x.encode()).digest()
    ):
        if 3 * sum(each in held for each in groups) < len(groups):
            held.add(group)
    return [each in held for each in groups]


def measures(workbench: Workbench, question: Question) -> Iterator[tuple[str, float]]:
    """Ask a question, after its last two turns if it has any, and score the reply."""
    before = [turn["content"] for turn in question.get("history", ()) if turn["role"] == "user"]
    conversation = workbench.history.start() if before else None
    for text in [*before[-2:], question["question"]]:
        answer = workbench.ask(text, conversation=conversation)
    is_refused, gold = answer.layer == "refused", question["evidence"]
    yield ("wrongly refused" if gold else "refused"), is_refused
    if not is_refused:
        yield "words", len(answer.text.split())
    if gold:
        trace = answer.trace if before else workbench.search(question["question"], top_k=10)
        found = list(_first_words([each.passage for each in trace.results]))
        yield "right document", any(_is_in(p, each) for p in found[:1] for each in gold)
        yield "evidence", mean(any(holds(p, each) for p in found) for each in gold)
    is_right = _is_right(answer, question) if gold else False
    if gold and is_right is not None:
        yield "reply right", is_right
    if answer.confidence and is_right is not None:
        yield answer.confidence, is_right


def _first_words(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Keep the passages that fit in a fixed number of words, so that long ones earn nothing."""
    left = _WORDS_READ
    for passage in passages:
        if (left := left - len(passage.text.split())) < 0:
            return
        yield passage


def _is_in(passage: Passage, evidence: dict[str, Any]) -> bool:
    return bool(Path(passage.document).name == evidence["document"])


def holds(passage: Passage, evidence: dict[str, Any]) -> bool:
    """Tell whether a passage is on a labelled page, or overlaps a labelled quote."""
    if not _is_in(passage, evidence):
        return False
    has_page = "page" in evidence
    return (
        passage.page == evidence["page"] if has_page else _overlap(evidence["quote"], passage.text)
    )


def _overlap(one: str, other: str) -> bool:
    """Tell whether the shorter text shares half of its runs of four words with the longer."""
    keys = [key_of(text).split() for text in (one, other)]
    shorter, longer = sorted(({*zip(x, x[1:], x[2:], x[3:], strict=False)} for x in keys), key=len)
    return bool(shorter) and 2 * len(shorter & longer) >= len(shorter)


def _is_right(answer: Answer, question: Question) -> bool | None:
    """Look for a labelled answer, or else quote. A set that labels only pages gives None."""
    if "page" in question["evidence"][0]:
        return None
    if answer.layer == "refused":
        return False
    if question["answers"]:
        return any(has_words(without_citations(answer.text), each) for each in question["answers"])
    quoted = [s.passage.text[start:end] for s in answer.sources for start, end in s.quotes]
    return any(_overlap(each["quote"], text) for each in question["evidence"] for text in quoted)


def _row(*cells: object) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(SETS))
@part_option
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA.parent / "whole")
@keep_option
def main(names: tuple[str, ...], part: str, data: Path, keep: Path | None) -> None:
    """Ingest the named sets, or all, and print the tables."""
    by_confidence: dict[str, list[float]] = {"high": [], "medium": [], "low": []}
    _row("Set", "Questions", *(each.capitalize() for each in _MEASURES))
    _row(*["---"] * (len(_MEASURES) + 2))
    with work_folder(keep) as work:
        for name in names or SETS:
            questions, scores = questions_of(name, data, part), defaultdict[str, list[float]](list)
            with opened(name, data, work, Settings().replace(llm={"model": ""})) as workbench:
                for measure, value in (x for each in questions for x in measures(workbench, each)):
                    by_confidence.get(measure, scores[measure]).append(value)
            means = (round(mean(scores[each]), 2) if scores[each] else "–" for each in _MEASURES)
            _row(name, len(questions), *means)
    for confidence, results in by_confidence.items():
        share = f"{mean(results):.0%}" if results else "none"
        click.echo(f"Of {len(results)} replies of {confidence} confidence, {share} are right.")


if __name__ == "__main__":
    main()
