"""Questions, and the labels that say where their evidence is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

Item = TypeVar("Item")
Origin = Literal["file", "person", "model"]


@dataclass(frozen=True)
class Label:
    """Evidence for a question: a whole document, or the place in it that a quote marks.

    It names no chunk, so it holds however the document is cut. A grade of 0 means not relevant.
    """

    document: str
    quote: str = ""
    grade: int = 1


@dataclass(frozen=True)
class Rating:
    """A thumb on the answer given at some time, and what that says of the question."""

    asked_at: datetime
    thumb: bool
    labels: tuple[Label, ...] = ()
    is_right_refusal: bool = False


@dataclass(frozen=True)
class Question:
    """A question. One that is answerable but has no labels is waiting for them, and is not scored.

    `origin` says who labelled it, and `ratings` how its answers in Chat were rated.
    A right answer holds one of `answers`, if there are any.
    """

    id: str
    text: str
    labels: tuple[Label, ...] = ()
    answerable: bool = True
    origin: Origin = "file"
    ratings: tuple[Rating, ...] = ()
    answers: tuple[str, ...] = ()

    @property
    def evidence(self) -> list[Label]:
        """The labels with a grade above 0."""
        return [label for label in self.labels if label.grade > 0 and self.answerable]


@dataclass(frozen=True)
class QuestionSet:
    """Some questions under a name. A set read from a file is named by its path."""

    name: str
    questions: tuple[Question, ...]
    warnings: tuple[str, ...] = ()


def evenly_spaced(items: Sequence[Item], most: int | None) -> list[Item]:
    """Take up to `most` items, evenly spaced."""
    count = min(most or len(items), len(items))
    return [items[number * len(items) // count] for number in range(count)]
