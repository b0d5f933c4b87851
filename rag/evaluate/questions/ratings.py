"""Relevance feedback: turning a thumb up or down on an answer into labels for its question."""

from collections.abc import Collection
from dataclasses import replace

from rag.answer.result import Answer
from rag.core.filters import Filters
from rag.evaluate.questions.records import Label, Question, Rating


def rating_of(question: Question, answer: Answer) -> Rating | None:
    """Return the rating of one of a question's answers, if it has one."""
    return next((each for each in question.ratings if each.asked_at == answer.asked_at), None)


def with_rating(question: Question, answer: Answer, thumb: bool | None) -> Question:
    """Replace one answer's rating. Labels that were marked, or that other ratings give, stay."""
    given = {label for each in question.ratings for label in each.labels}
    marked = [label for label in question.labels if label not in given]
    ratings = [each for each in question.ratings if each.asked_at != answer.asked_at]
    if thumb is not None:
        cited = tuple(label for label in _cited(answer) if thumb and label not in marked)
        # Under a filter, the answer may well be in what was left out.
        is_right = thumb and answer.layer == "refused" and answer.trace.filters == Filters()
        ratings.append(Rating(answer.asked_at, thumb, cited, is_right))
    labels = tuple(dict.fromkeys([*marked, *(label for each in ratings for label in each.labels)]))
    answerable = bool(labels) or not any(each.is_right_refusal for each in ratings)
    return replace(question, labels=labels, answerable=answerable, ratings=tuple(ratings))


def without_labels(question: Question, unwanted: Collection[Label]) -> Question:
    """Take labels off a question, and off the ratings that gave them."""

    def kept(labels: tuple[Label, ...]) -> tuple[Label, ...]:
        return tuple(label for label in labels if label not in unwanted)

    ratings = tuple(replace(each, labels=kept(each.labels)) for each in question.ratings)
    return replace(question, labels=kept(question.labels), ratings=ratings)


def _cited(answer: Answer) -> list[Label]:
    """Make a label of each cited passage, or of its first quote: later ones are often filler."""
    return [
        Label(source.passage.document, source.passage.text[start:end])
        for source in answer.sources
        if source.cited and answer.layer != "searched"
        for start, end in source.quotes[:1] or [(0, len(source.passage.text))]
    ]
