"""Question sets in the BEIR layout: queries.jsonl and qrels/test.tsv."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from rag.core.errors import UnreadableFileError
from rag.text.encoding import decode
from rag.text.jsonl import read_lines

_GRADE = re.compile(r"-?\d+(\.0*)?")


@dataclass(frozen=True)
class Question:
    """A question, with the grade of each document that was judged for it."""

    id: str
    text: str
    relevance: dict[str, int] = field(default_factory=dict)

    @property
    def relevant(self) -> list[str]:
        """The documents with a grade above 0."""
        return [name for name, grade in self.relevance.items() if grade > 0]


def read_questions(file: Path) -> list[Question]:
    """Read JSONL lines with `_id` and `text`. A malformed line is an error that names it."""
    questions: dict[str, Question] = {}
    for line in read_lines(_read(file)):
        text, problem = line.fields.get("text"), line.problem
        if not problem and not (line.id and isinstance(text, str)):
            problem = 'needs an "_id" and a "text"'
        if problem or line.id in questions:
            problem = problem or f"repeats the id {line.id}"
            raise UnreadableFileError(f"{file}: line {line.number} {problem}.")
        questions[line.id] = Question(line.id, str(text))
    if not questions:
        raise UnreadableFileError(f"{file} holds no questions.")
    return list(questions.values())


def read_beir(folder: Path) -> list[Question]:
    """Read a BEIR folder's questions with their labels."""
    questions = read_questions(folder / "queries.jsonl")
    grades = _read_qrels(folder / "qrels" / "test.tsv")
    return [replace(question, relevance=grades.get(question.id, {})) for question in questions]


def _read_qrels(file: Path) -> dict[str, dict[str, int]]:
    grades: dict[str, dict[str, int]] = {}
    for number, line in enumerate(_read(file).split("\n"), start=1):
        cells = [cell.strip(' "') for cell in line.strip().split("\t")]
        if len(cells) == 3 and _GRADE.fullmatch(cells[2]):
            grades.setdefault(cells[0], {})[cells[1]] = int(float(cells[2]))
        elif any(cells) and (grades or not _is_header(cells)):
            raise UnreadableFileError(
                f"{file}: line {number} should be a question id, a document id and a whole "
                "number, with tabs between them."
            )
    return grades


def _is_header(cells: list[str]) -> bool:
    return len(cells) == 3 and not any(char.isdigit() for char in cells[2])


def _read(file: Path) -> str:
    try:
        return decode(file.read_bytes(), str(file)).text
    except OSError as error:
        raise UnreadableFileError(f"Cannot read {file}: {error.strerror}.") from None
