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

    It names no chunk, so it stays valid under any chunking. A grade of 0 means not relevant.
    """

    document: str
    quote: str = ""
    grade: int = 1


@dataclass(frozen=True)
class Rating:
    """A thumb up or down on the answer given at `asked_at`, and the labels that it implies."""

    asked_at: datetime
    thumb: bool
    labels: tuple[Label, ...] = ()
    is_right_refusal: bool = False


@dataclass(frozen=True)
class Question:
    """A test question. An answerable one is not scored until it has labels.

    `origin` says who labelled it, and `ratings` how its answers in Chat were rated. A correct
    answer contains one of `answers`, if there are any.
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
