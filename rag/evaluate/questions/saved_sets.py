"""The question sets saved in the file, and the one that ratings in Chat build up."""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from rag.answer.result import Answer
from rag.core.config.paths import located
from rag.core.config.validation import checked_name
from rag.core.documents import Passage
from rag.core.errors import NotFoundError, SettingsError
from rag.evaluate.questions import ratings
from rag.evaluate.questions.files import read_set
from rag.evaluate.questions.records import Label, Question, QuestionSet
from rag.evaluate.relevance import Anchors
from rag.retrieve.index.corpus import Corpus
from rag.support.knowledge_gaps import log_thumb
from rag.text.encoding import clean
from rag.text.humanize import list_some
from store.database import Cursor, Database
from store.key_value import QUESTION_SETS

FROM_CHAT = "From chat"
_QUESTIONS = TypeAdapter(tuple[Question, ...])


@dataclass(frozen=True)
class QuestionSets:
    """Saved question sets, by name."""

    _database: Database
    _corpus: Callable[[], Corpus]

    def names(self) -> list[str]:
        """List the saved sets."""
        with self._database.read() as cursor:
            return QUESTION_SETS.names(cursor)

    def get(self, source: QuestionSet | str | Path) -> QuestionSet:
        """Return the set saved under a name, or else read a BEIR folder, a JSONL or a CSV file."""
        if isinstance(source, QuestionSet):
            return source
        if isinstance(source, str) and source in self.names():
            with self._database.read() as cursor:
                return QuestionSet(source, _load(cursor, source))
        if not str(source) or not os.path.exists(located(source)):  # noqa: PTH110 - never raises
            saved = f" Saved sets: {list_some(self.names())}." if self.names() else ""
            raise NotFoundError(f"There is no file, folder or question set {source}.{saved}")
        found = read_set(located(source))
        return replace(found, name=clean(found.name))

    def save(self, name: str, questions: Iterable[Question], *, replace: bool = False) -> str:
        """Save a set and return its name. One of that name is replaced only on request."""
        name = checked_name(name, "question set")
        with self._database.record() as cursor:
            if not replace and QUESTION_SETS.get(cursor, name) is not None:
                raise SettingsError(f"There is a question set {name}. Choose another name.")
            _store(cursor, name, questions)
        return name

    def add(self, name: str, questions: Iterable[Question]) -> None:
        """Add questions to a set, or start it. One with a known id adds its labels to that one."""

        def merge(by_id: dict[str, Question]) -> None:
            for new in questions:
                known = by_id.get(new.id, new)
                if known.evidence and not new.answerable:
                    raise SettingsError(f"“{new.text}” has evidence in this set. Remove it first.")
                labels = tuple(dict.fromkeys([*known.labels, *new.labels]))
                answers = tuple(dict.fromkeys([*known.answers, *new.answers]))
                by_id[new.id] = replace(
                    known, labels=labels, answerable=new.answerable, answers=answers
                )

        self._change(checked_name(name, "question set"), merge)

    def remove(self, name: str, ids: Iterable[str]) -> None:
        """Take questions out of a saved set."""
        self._require(name)
        self._change(name, lambda by_id: [by_id.pop(each, None) for each in ids])

    def delete(self, name: str) -> None:
        """Delete a saved set. Its runs stay."""
        self._require(name)
        with self._database.record() as cursor:
            QUESTION_SETS.remove(cursor, name)

    def evidence(self, labels: Iterable[Label]) -> dict[int, list[Label]]:
        """Return the ids of the passages that some labels point to, each with its labels."""
        found: dict[int, list[Label]] = {}
        if labels := list(labels):
            anchors = Anchors(self._corpus(), self._database)
            for label in labels:
                target = anchors.target(label)
                for id_ in target if isinstance(target, frozenset) else ():
                    found.setdefault(id_, []).append(label)
        return found

    def from_chat(self, question: str) -> Question:
        """Return what has been said of a question in Chat so far."""
        with self._database.read() as cursor:
            return _in_chat({each.id: each for each in _load(cursor, FROM_CHAT)}, question)

    def thumbs(self) -> list[bool]:
        """List the thumbs that answers have had: True for up."""
        with self._database.read() as cursor:
            return [rating.thumb for each in _load(cursor, FROM_CHAT) for rating in each.ratings]

    def rate(self, answer: Answer, thumb: bool | None) -> None:
        """Record a thumb on an answer, or with None take it back.

        Up makes what it cites the question's evidence, or a refused question unanswerable. Down
        adds no label, so the question waits for passages to be marked, and is a gap to review.
        """
        self._change_in_chat(answer.topic, lambda known: ratings.with_rating(known, answer, thumb))
        with self._database.record() as cursor:
            log_thumb(cursor, answer, thumb)

    def mark(self, question: str, passage: Passage, *, relevant: bool = True) -> None:
        """Mark a passage as evidence for a question of Chat, or take that back."""
        if relevant:
            label = Label(passage.document, passage.text)
            self.add(FROM_CHAT, [Question(question, question, (label,), origin="person")])
        else:
            self.unlabel(
                question, self.evidence(self.from_chat(question).labels).get(passage.id, ())
            )

    def unlabel(self, question: str, labels: Collection[Label]) -> None:
        """Take labels off a question of Chat."""
        self._change_in_chat(question, lambda known: ratings.without_labels(known, labels))

    def _change_in_chat(self, question: str, change: Callable[[Question], Question]) -> None:
        def apply(by_id: dict[str, Question]) -> None:
            by_id[question] = changed = change(_in_chat(by_id, question))
            if changed == _in_chat({}, question):
                del by_id[question]

        self._change(FROM_CHAT, apply)

    def _change(self, name: str, change: Callable[[dict[str, Question]], object]) -> None:
        with self._database.record() as cursor:
            by_id = {question.id: question for question in _load(cursor, name)}
            change(by_id)
            _store(cursor, name, by_id.values())

    def _require(self, name: str) -> None:
        if name not in self.names():
            raise NotFoundError(f"No question set is saved as {name}.")


def _in_chat(by_id: dict[str, Question], question: str) -> Question:
    return by_id.get(question) or Question(question, question, origin="person")


def _load(cursor: Cursor, name: str) -> tuple[Question, ...]:
    return _QUESTIONS.validate_json(QUESTION_SETS.get(cursor, name) or "[]")


def _store(cursor: Cursor, name: str, questions: Iterable[Question]) -> None:
    QUESTION_SETS.put(cursor, name, _QUESTIONS.dump_json(tuple(questions)).decode())
