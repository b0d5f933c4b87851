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
from rag.evaluate.relevance import Anchors, name_of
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
        """Load a question set.

        Args:
            source: A saved set's name, or else the path of a BEIR folder or a JSONL or CSV file. A
                `QuestionSet` is returned as it is.

        Returns:
            The set.

        Raises:
            NotFoundError: There is no such set, file or folder.
            UnreadableFileError: The file cannot be read, or a line is malformed.
        """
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
        """Save a question set.

        Args:
            name: What to call it.
            questions: Its questions.
            replace: Overwrite a set that has this name.

        Returns:
            The name, with surrounding spaces removed.

        Raises:
            SettingsError: The name is invalid, or is taken and `replace` is false.
        """
        name = checked_name(name, "question set")
        with self._database.record() as cursor:
            if not replace and QUESTION_SETS.get(cursor, name) is not None:
                raise SettingsError(f"There is a question set {name}. Choose another name.")
            _store(cursor, name, questions)
        return name

    def add(self, name: str, questions: Iterable[Question]) -> None:
        """Add questions to a saved set, creating it if need be.

        Args:
            name: The set.
            questions: What to add. One whose id is already there adds its labels and answers to the
                stored question.

        Raises:
            SettingsError: The name is invalid, or a question that has evidence would become
                unanswerable.
        """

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
        """Take questions out of a saved set.

        Args:
            name: The set.
            ids: The questions' ids. Unknown ones are ignored.

        Raises:
            NotFoundError: There is no such set.
        """
        self._require(name)
        self._change(name, lambda by_id: [by_id.pop(each, None) for each in ids])

    def delete(self, name: str) -> None:
        """Delete a saved set. Its evaluation runs stay.

        Args:
            name: The set.

        Raises:
            NotFoundError: There is no such set.
        """
        self._require(name)
        with self._database.record() as cursor:
            QUESTION_SETS.remove(cursor, name)

    def rewrite(self, change: Callable[[Question], Question]) -> None:
        """Apply a change to the questions of every workspace. One that loses its id is dropped."""
        with self._database.read() as cursor:
            stored = QUESTION_SETS.everywhere.items(cursor)
        for name, detail in stored.items():
            before = _QUESTIONS.validate_json(detail)
            if (after := tuple(map(change, before))) != before:
                kept = _QUESTIONS.dump_json(tuple(each for each in after if each.id)).decode()
                with self._database.record() as cursor:
                    QUESTION_SETS.everywhere.put(cursor, name, kept)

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

    def unmatched(self, questions: Iterable[Question]) -> list[str]:
        """Name the labels of some questions that point to nothing in the knowledge base."""
        anchors = Anchors(self._corpus(), self._database)
        labels = dict.fromkeys(label for each in questions for label in each.evidence)
        return [name_of(label) for label in labels if anchors.target(label) == label]

    def from_chat(self, question: str) -> Question:
        """Return a question with the labels and ratings that it has been given in Chat."""
        with self._database.read() as cursor:
            return _chat_question({each.id: each for each in _load(cursor, FROM_CHAT)}, question)

    def thumbs(self) -> list[bool]:
        """List the thumbs that answers have had: True for up."""
        with self._database.read() as cursor:
            return [rating.thumb for each in _load(cursor, FROM_CHAT) for rating in each.ratings]

    def rate(self, answer: Answer, thumb: bool | None) -> None:
        """Record a thumb up or down on an answer, in the set "From chat".

        A thumb up makes the cited passages the question's evidence, or marks a refused question as
        unanswerable. A thumb down adds no label, and logs the question as a gap to review.

        Args:
            answer: The answer to rate.
            thumb: True for up, False for down, or None to take a rating back.
        """
        self._change_chat_question(
            answer.topic, lambda known: ratings.with_rating(known, answer, thumb)
        )
        with self._database.record() as cursor:
            log_thumb(cursor, answer, thumb)

    def mark(self, question: str, passage: Passage, *, relevant: bool = True) -> None:
        """Mark a passage as evidence for a question, in the set "From chat".

        Args:
            question: The question's text.
            passage: The passage.
            relevant: False takes the mark back.
        """
        if relevant:
            label = Label(passage.document, passage.text)
            self.add(FROM_CHAT, [Question(question, question, (label,), origin="person")])
        else:
            self.unlabel(
                question, self.evidence(self.from_chat(question).labels).get(passage.id, ())
            )

    def unlabel(self, question: str, labels: Collection[Label]) -> None:
        """Take labels off a question of Chat."""
        self._change_chat_question(question, lambda known: ratings.without_labels(known, labels))

    def _change_chat_question(self, question: str, change: Callable[[Question], Question]) -> None:
        def apply(by_id: dict[str, Question]) -> None:
            by_id[question] = changed = change(_chat_question(by_id, question))
            if changed == _chat_question({}, question):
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


def _chat_question(by_id: dict[str, Question], question: str) -> Question:
    return by_id.get(question) or Question(question, question, origin="person")


def _load(cursor: Cursor, name: str) -> tuple[Question, ...]:
    return _QUESTIONS.validate_json(QUESTION_SETS.get(cursor, name) or "[]")


def _store(cursor: Cursor, name: str, questions: Iterable[Question]) -> None:
    QUESTION_SETS.put(cursor, name, _QUESTIONS.dump_json(tuple(questions)).decode())
