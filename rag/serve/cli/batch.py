"""Searching or answering a whole file of questions."""

import json
from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path
from urllib.parse import quote

from rag.core.documents import Progress
from rag.core.errors import QueryError, ThroughlineError
from rag.evaluate.questions.files import read_queries
from rag.evaluate.questions.records import Question
from rag.serve import messages as m
from rag.serve.cli.terminal import ProgressLine, say, warn
from rag.serve.messages.chat import AnswerOptions, AskRequest
from rag.serve.operations import Service

_RUN_DEPTH = 10


def answer_all(service: Service, queries: Path, options: AnswerOptions) -> bool:
    """Print a line of JSON for each question. Return whether none failed."""

    def answer_one(each: Question) -> list[str]:
        reply = service.ask(AskRequest(question=each.text, **dict(options)))
        say(json.dumps({"_id": each.id, **reply.model_dump(mode="json")}))
        return list(reply.warnings)

    return _for_each(read_queries(queries), answer_one)


def write_run(service: Service, queries: Path, run: Path, request: m.SearchRequest) -> bool:
    """Write each question's best documents as a TREC run. Return whether none failed."""
    questions = read_queries(queries)
    changes: dict[str, object] = {"top_k": request.top_k or _RUN_DEPTH, "per_document": True}
    lines: list[str] = []

    def search_one(each: Question) -> list[str]:
        reply = service.search(request.model_copy(update=changes | {"query": each.text}))
        score, listed = inf, set[str]()
        for result in reply.results:
            if result.document not in listed:
                listed.add(result.document)
                # Readers of a run sort by score alone, so each must be lower than the last.
                score = min(result.score, score - 1e-5)
                cells = (_cell(each.id), "Q0", _cell(result.document), len(listed), f"{score:.6f}")
                lines.append(f"{' '.join(map(str, cells))} throughline\n")
        return list(reply.warnings)

    _write(run, "a", [])  # fail before the work, but replace an earlier run only after it
    all_searched = _for_each(questions, search_one)
    _write(run, "w", lines)
    return all_searched


def _write(run: Path, mode: str, lines: list[str]) -> None:
    try:
        with run.open(mode, encoding="utf-8") as out:
            out.writelines(lines)
    except OSError as error:
        raise ThroughlineError(f"Cannot write {run}: {error.strerror}.") from None


def _cell(name: str) -> str:
    return "".join(quote(char) if char.isspace() else char for char in name)


def _for_each(questions: Sequence[Question], work: Callable[[Question], list[str]]) -> bool:
    """Work through questions. One that cannot be searched fails the run but stops no other."""
    progress, warnings, failed = ProgressLine(), [], False
    for done, question in enumerate(questions):
        progress(Progress(f"Question {done + 1} of {len(questions)}", done / len(questions)))
        try:
            warnings += work(question)
        except QueryError as error:
            warnings.append(f"Question {question.id}: {error}")
            failed = True
    warn(dict.fromkeys(warnings))
    return not failed
