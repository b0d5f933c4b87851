"""Conversation memory: the earlier turns that the LLM is shown. They are never cited."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from rag.answer.result import Answer, DeskLayer
from rag.answer.verify.citations import without_citations
from rag.conversation.history import History
from rag.core.documents import Floats
from rag.text.humanize import excerpt

_FULL_TURNS = 3
_BRIEF_TURNS = 12
_MAX_REPLY_CHARS = 600
_MAX_BRIEF_CHARS = 140
_MAX_RECALLED = 2
_MAX_SEARCHED_TURNS = 1000  # the latest turns of other conversations
_RECALL_COSINES = (0.7, 0.5)  # the cosine to reach, and the one to settle for


def recent_turns(earlier: Sequence[Answer]) -> list[Answer]:
    """Return the assistant's own latest turns, as many as a prompt shows."""
    answered = [each for each in earlier if each.layer not in get_args(DeskLayer)]
    return answered[-(_FULL_TURNS + _BRIEF_TURNS) :]


def history_lines(earlier: Sequence[Answer]) -> list[str]:
    """Give a line for each turn, oldest first: the last three in full, the others in brief."""
    older, recent = earlier[:-_FULL_TURNS], earlier[-_FULL_TURNS:]
    return [
        *(f"Before that, in brief: {_brief(each)}" for each in older),
        *(
            f"User: {_question_text(each)}\nAssistant: {_answer_text(each, _MAX_REPLY_CHARS)}"
            for each in recent
        ),
    ]


def recalled_lines(recalled: Sequence[Answer]) -> list[str]:
    """Give a line for each turn of another conversation."""
    return [f"In another conversation: {_brief(each)}" for each in recalled]


def recall(
    question: str, history: History, conversation: int | None, embed: Callable[[str], Floats]
) -> list[Answer]:
    """Find the turns of other conversations whose questions are most like this one."""
    asked = history.questions_elsewhere(conversation, _MAX_SEARCHED_TURNS)
    latest = {text: id_ for id_, text in reversed(asked.items())}
    vector = embed(question)
    cosines = {id_: float(np.vecdot(embed(text), vector)) for text, id_ in latest.items()}
    for min_cosine in _RECALL_COSINES:
        similar = sorted(
            (i for i in cosines if cosines[i] >= min_cosine), key=lambda i: -cosines[i]
        )
        turns = (history.turn(id_) for id_ in similar[: 4 * _MAX_RECALLED])
        if found := [each for each in turns if each.sources and each.trusted][:_MAX_RECALLED]:
            return found
    return []


def _question_text(turn: Answer) -> str:
    return " ".join(turn.standalone.split())


def _answer_text(turn: Answer, max_chars: int) -> str:
    """Shorten an answer, without unsupported sentences; empty if a cited document has changed."""
    is_stale = any(source.cited and source.standing != "stored" for source in turn.sources)
    return "" if is_stale else excerpt(without_citations(turn.trusted).replace("#", ""), max_chars)


def _brief(turn: Answer) -> str:
    question = excerpt(_question_text(turn), _MAX_BRIEF_CHARS)
    return f"{question} {_answer_text(turn, _MAX_BRIEF_CHARS)}".strip()
