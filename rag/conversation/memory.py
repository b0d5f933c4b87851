"""What the model is told of earlier turns. None of it is ever a source."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from rag.answer.result import Answer, DeskLayer
from rag.answer.verify.citations import without_citations
from rag.conversation.history import History
from rag.core.documents import Floats
from rag.text.humanize import excerpt

_IN_FULL = 3  # turns
_IN_BRIEF = 12
_LONGEST_REPLY = 600  # characters
_LONGEST_BRIEF = 140
_RECALLED = 2
_SEARCHED = 1000  # the latest turns of other conversations
_SIMILAR = (0.7, 0.5)  # the cosine to reach, and the one to settle for


def recent_turns(earlier: Sequence[Answer]) -> list[Answer]:
    """Return the assistant's turns that are recent enough to be told."""
    return [each for each in earlier if each.layer not in get_args(DeskLayer)][
        -(_IN_FULL + _IN_BRIEF) :
    ]


def history_lines(earlier: Sequence[Answer]) -> list[str]:
    """Give a line for each turn, oldest first: the last three in full, the others in brief."""
    older, recent = earlier[:-_IN_FULL], earlier[-_IN_FULL:]
    return [
        *(f"Before that, in brief: {_brief(each)}" for each in older),
        *(f"User: {_asked(each)}\nAssistant: {_said(each, _LONGEST_REPLY)}" for each in recent),
    ]


def recalled_lines(recalled: Sequence[Answer]) -> list[str]:
    """Give a line for each turn of another conversation."""
    return [f"In another conversation: {_brief(each)}" for each in recalled]


def recall(
    question: str, history: History, conversation: int | None, embed: Callable[[str], Floats]
) -> list[Answer]:
    """Find the turns of other conversations whose questions are most like this one."""
    asked = history.questions_elsewhere(conversation, _SEARCHED)
    latest = {text: id_ for id_, text in reversed(asked.items())}
    vector = embed(question)
    cosines = {id_: float(np.vecdot(embed(text), vector)) for text, id_ in latest.items()}
    for least in _SIMILAR:
        similar = sorted((i for i in cosines if cosines[i] >= least), key=lambda i: -cosines[i])
        turns = (history.turn(id_) for id_ in similar[: 4 * _RECALLED])
        if found := [each for each in turns if each.sources and each.trusted][:_RECALLED]:
            return found
    return []


def _asked(turn: Answer) -> str:
    return " ".join(turn.standalone.split())


def _said(turn: Answer, most: int) -> str:
    """Leave out what had no support, and all that rests on a document that has gone."""
    is_stale = any(source.cited and source.standing != "stored" for source in turn.sources)
    return "" if is_stale else excerpt(without_citations(turn.trusted).replace("#", ""), most)


def _brief(turn: Answer) -> str:
    return f"{excerpt(_asked(turn), _LONGEST_BRIEF)} {_said(turn, _LONGEST_BRIEF)}".strip()
