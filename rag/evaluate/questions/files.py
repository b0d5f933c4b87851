"""Reading question sets from a BEIR folder, JSONL or CSV. An error names the malformed line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from rag.core.errors import UnreadableFileError
from rag.evaluate.questions.records import Label, Origin, Question, QuestionSet
from rag.text.delimited import read_rows
from rag.text.encoding import decode
from rag.text.humanize import list_some
from rag.text.jsonl import read_lines

_GRADE = re.compile(r"-?\d+([.,]0*)?")
_YES_OR_NO = {"": True, "none": True, "true": True, "yes": True, "1": True}
_YES_OR_NO |= {"false": False, "no": False, "0": False}
_QUESTION_COLUMNS = ("question", "query", "text")
_HEADER_WITHIN = 10  # lines


class _BadLineError(Exception):
    """What is wrong with the line being read."""


def read_set(path: Path) -> QuestionSet:
    """Read a BEIR folder, or a JSONL or CSV file."""
    if not path.is_dir():
        return QuestionSet(str(path), tuple(parse_questions(str(path), _read_bytes(path))))
    questions = read_queries(path / "queries.jsonl")
    labels = _read_qrels(path / "qrels" / "test.tsv")
    labelled = (replace(q, labels=tuple(labels.get(q.id, {}).values())) for q in questions)
    unknown_ids = sorted(labels.keys() - {question.id for question in questions})
    examples = list_some(unknown_ids, most=5)
    warning = f"qrels/test.tsv labels questions that queries.jsonl lacks: {examples}."
    return QuestionSet(str(path), tuple(labelled), (warning,) if unknown_ids else ())


def read_queries(file: Path) -> list[Question]:
    """Read just the questions of a file, whatever else its lines hold."""
    return parse_questions(str(file), _read_bytes(file), with_labels=False)


def parse_questions(name: str, content: bytes, *, with_labels: bool = True) -> list[Question]:
    """Read a file's questions: as CSV if its name says so, else as JSONL."""
    text = decode(content, name).text
    is_table = PurePath(name).suffix.lower() in (".csv", ".tsv")
    questions: dict[str, Question] = {}
    for number, fields, problem in _rows(text, name, with_labels) if is_table else read_lines(text):
        try:
            if problem:
                raise _BadLineError(problem)
            _add(questions, _question(fields, with_labels), may_repeat=is_table)
        except _BadLineError as error:
            raise UnreadableFileError(f"{name}: line {number} {error}.") from None
    if not questions:
        raise UnreadableFileError(f"{name} holds no questions.")
    return list(questions.values())


def to_jsonl(questions: Iterable[Question]) -> str:
    """Write questions as `parse_questions` reads them."""
    rows = (
        {"_id": q.id, "text": q.text, "answerable": q.answerable, "origin": q.origin}
        | {"evidence": [asdict(label) for label in q.labels], "answers": q.answers}
        for q in questions
    )
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _add(questions: dict[str, Question], new: Question, *, may_repeat: bool) -> None:
    """Rows of a table that repeat a question add to its evidence."""
    known = questions.get(new.id)
    if known and not (may_repeat and (known.text, known.answerable) == (new.text, new.answerable)):
        raise _BadLineError(f"repeats the id {new.id}")
    labels = dict.fromkeys([*(known.labels if known else ()), *new.labels])
    answers = dict.fromkeys([*(known.answers if known else ()), *new.answers])
    questions[new.id] = replace(new, labels=tuple(labels), answers=tuple(answers))


def _question(fields: Mapping[str, Any], with_labels: bool) -> Question:
    fields = (
        {**fields["metadata"], **fields} if isinstance(fields.get("metadata"), dict) else fields
    )
    text = next((fields[name] for name in _QUESTION_COLUMNS if name in fields), None)
    # Among bare queries a blank one is reported when it is searched, and costs only itself.
    if not isinstance(text, str) or (with_labels and not text.strip()):
        raise _BadLineError('needs a question, as "text" or "question"')
    answerable = _YES_OR_NO.get(str(fields.get("answerable")).strip().lower())
    if answerable is None:
        raise _BadLineError('should have yes or no as "answerable"')
    if fields.get("type") == "unanswerable":
        answerable = False
    evidence = fields.get("evidence") or (
        [fields] if fields.get("document") or fields.get("quote") else []
    )
    items = evidence if isinstance(evidence, list) else [evidence]
    labels = tuple(map(_label, items)) if with_labels else ()
    if not answerable and any(label.grade > 0 for label in labels):
        raise _BadLineError("is marked unanswerable, but has evidence")
    ids = (str(fields[key]).strip() for key in ("_id", "id") if fields.get(key) not in (None, ""))
    origin: Origin = fields["origin"] if fields.get("origin") in ("person", "model") else "file"
    answers = _answers(fields.get("answers", fields.get("answer"))) if answerable else ()
    return Question(next(ids, text.strip()), text.strip(), labels, answerable, origin, (), answers)


def _answers(given: Any) -> tuple[str, ...]:
    items = given if isinstance(given, list) else [given]
    texts = (str(each).strip() for each in items if isinstance(each, str | int | float))
    return tuple(filter(None, texts))


def _label(item: Any) -> Label:
    item = item if isinstance(item, Mapping) else {"document": item}
    document, quote, grade = (item.get(name) for name in ("document", "quote", "grade"))
    if not isinstance(document, str | int) or not str(document).strip():
        raise _BadLineError('has evidence with no "document"')
    grade = "1" if grade in (None, "") else str(grade).strip()
    if not _GRADE.fullmatch(grade):
        raise _BadLineError(f"has {grade} as a grade, which should be a whole number")
    return Label(str(document).strip(), str(quote or "").strip(), int(re.split("[.,]", grade)[0]))


def _rows(text: str, name: str, with_labels: bool) -> Iterator[tuple[int, dict[str, Any], str]]:
    """Yield each row's line number, fields and problem, as `read_lines` does for JSONL."""
    rows = read_rows(text)
    for first in islice(rows, _HEADER_WITHIN):
        header = [cell.lower() for cell in first.cells]
        if set(header) & set(_QUESTION_COLUMNS):
            break
    else:
        raise UnreadableFileError(
            f"{name}: line 1 should be a header, such as question,document,quote."
        )
    if with_labels and not set(header) & {"document", "answerable", "answer", "answers"}:
        raise UnreadableFileError(f"{name}: line {first.number} has no column named document.")
    too_many_cells = "has more cells than the header; put quotation marks round a text with a comma"
    for number, cells, problem in rows:
        fields = dict(zip(header, cells, strict=False))
        if not problem and any(cells[len(header) :]):
            problem = too_many_cells
        yield number, fields, problem


def _read_qrels(file: Path) -> dict[str, dict[str, Label]]:
    labels: dict[str, dict[str, Label]] = {}
    for number, line in enumerate(decode(_read_bytes(file), str(file)).text.split("\n"), start=1):
        cells = [cell.strip(' "') for cell in line.strip().split("\t")]
        if len(cells) == 3 and cells[1] and _GRADE.fullmatch(cells[2]):
            label = _label({"document": cells[1], "grade": cells[2]})
            labels.setdefault(cells[0], {})[label.document] = label
        elif any(cells) and (labels or not _is_header(cells)):
            raise UnreadableFileError(
                f"{file}: line {number} should be a question id, a document id and a whole "
                "number, with tabs between them."
            )
    return labels


def _is_header(cells: list[str]) -> bool:
    return len(cells) == 3 and not any(char.isdigit() for char in cells[2])


def _read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise UnreadableFileError(f"Cannot read {file}: {error.strerror}.") from None
