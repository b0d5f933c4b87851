"""The operations on the labelled questions that evaluations use."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from rag.answer.result import Answer
from rag.core.config.paths import DEMO_FOLDER
from rag.core.documents import Passage
from rag.core.errors import SettingsError
from rag.evaluate.questions.files import parse_questions, to_jsonl
from rag.evaluate.questions.records import Label, Question, QuestionSet
from rag.serve.operations.base import Operations, operation


class ChatLabels(NamedTuple):
    """What an answer's `question` was labelled with in Chat, and the set that keeps it.

    `thumb` is that of this answer: True for up, False for down, and None if it has none.
    """

    question_set: str
    question: Question
    thumb: bool | None


class QuestionSetService(Operations):
    """The part of the Service that keeps question sets."""

    @operation("readonly")
    def question_set_names(self) -> list[str]:
        """List the saved question sets.

        Returns:
            Their names.
        """
        return self._workbench.question_sets.names()

    @operation("readonly")
    def question_set(self, name: str) -> QuestionSet:
        """Return a saved set, or read one from a file or a folder.

        Args:
            name: The set's name, or a path that the caller may read or that a stored run used.

        Returns:
            The set.

        Raises:
            NotFoundError: There is no such set or path.
            UnreadableFileError: The file holds no questions.
        """
        sets = self._workbench.question_sets
        is_known = name in sets.names() or bool(self._workbench.runs.listing(name))
        return sets.get(name if is_known else self.caller.checked_path(name))

    @operation("readonly")
    def demo_questions(self) -> tuple[Question, ...]:
        """Read the questions that come with the demo.

        Returns:
            The questions, marked as model-labelled.
        """
        demo = self._workbench.question_sets.get(DEMO_FOLDER / "queries.jsonl")
        return tuple(replace(each, origin="model") for each in demo.questions)

    @operation("user")
    def import_question_file(self, name: str, file_name: str, content: bytes) -> QuestionSet:
        """Save the questions of a CSV or JSONL file as a new set.

        Args:
            name: The new set's name.
            file_name: The file's name, which tells its format.
            content: The file's bytes.

        Returns:
            The saved set.

        Raises:
            SettingsError: The name is taken.
            UnreadableFileError: The file holds no questions.
        """
        questions = tuple(parse_questions(file_name, content))
        return QuestionSet(self._workbench.question_sets.save(name, questions), questions)

    @operation("user")
    def import_question_folder(self, name: str, path: str) -> QuestionSet:
        """Save the questions of a BEIR folder as a new set.

        Args:
            name: The new set's name, or "" for the folder's.
            path: The folder.

        Returns:
            The saved set.

        Raises:
            NotFoundError: There is no such folder.
            SettingsError: The name is taken.
        """
        sets = self._workbench.question_sets
        found = sets.get(self.caller.checked_path(path))
        saved = sets.save(name or PurePath(found.name).name, found.questions)
        return QuestionSet(saved, found.questions)

    @operation("readonly")
    def unmatched_labels(self, questions: Sequence[Question]) -> list[str]:
        """Name the labels that point to nothing in the knowledge base.

        Args:
            questions: The questions that have them.

        Returns:
            Each label's document, and any quote.
        """
        return self._workbench.question_sets.unmatched(questions)

    @operation("readonly")
    def export_questions(self, questions: QuestionSet) -> str:
        """Write a set in the form that `import_question_file` reads.

        Args:
            questions: The set.

        Returns:
            A line of JSON for each question.
        """
        return to_jsonl(questions.questions)

    @operation("user")
    def add_question(self, name: str, question: Question) -> None:
        """Add a question to a set, or add its labels if the set has it.

        Args:
            name: The set, which is made if need be.
            question: The question with its labels.

        Raises:
            SettingsError: Its labels point to no stored passage.
        """
        if question.labels and not self.evidence(question.labels):
            raise SettingsError("Those words are not in that file.")
        self._workbench.question_sets.add(name, [question])

    @operation("user")
    def draft_questions(self, name: str, count: int) -> tuple[Sequence[Question], int]:
        """Have the LLM write questions on some passages, and add them to a set.

        Args:
            name: The set, which is made if need be.
            count: How many passages to ask about.

        Returns:
            The new questions, and the number of replies that held none.

        Raises:
            ModelUnavailableError: The LLM cannot be used.
        """
        questions, unusable = self._workbench.draft_questions(
            count, settings=self._workbench.preferences.changes(), on_progress=self.on_progress
        )
        if questions:
            self._workbench.question_sets.add(name, questions)
        return questions, unusable

    @operation("user")
    def remove_questions(self, name: str, ids: Iterable[str]) -> None:
        """Take questions out of a saved set.

        Args:
            name: The set.
            ids: The questions' ids.
        """
        self._workbench.question_sets.remove(name, ids)

    @operation("user")
    def delete_question_set(self, name: str) -> None:
        """Delete a saved set. Its runs stay.

        Args:
            name: The set.
        """
        self._workbench.question_sets.delete(name)

    @operation("readonly")
    def evidence(self, labels: Iterable[Label]) -> set[int]:
        """Find the passages that some labels point to.

        Args:
            labels: Documents, and perhaps quotes from them.

        Returns:
            The passages' ids.
        """
        return set(self._workbench.question_sets.evidence(labels))

    @operation("readonly")
    def chat_labels(self, answer: Answer) -> ChatLabels:
        """Look up the thumb and the labels that an answer's question got in Chat.

        Args:
            answer: A stored turn.

        Returns:
            The labelled question, and this answer's thumb.
        """
        from rag.evaluate.questions.ratings import rating_of
        from rag.evaluate.questions.saved_sets import FROM_CHAT

        question = self._workbench.question_sets.from_chat(answer.topic)
        rating = rating_of(question, answer)
        return ChatLabels(FROM_CHAT, question, rating.thumb if rating else None)

    @operation("user")
    def mark_passage(self, answer: Answer, passage: Passage, *, relevant: bool) -> None:
        """Label a passage as evidence for a question of Chat, or take that back.

        Args:
            answer: The turn that asked the question.
            passage: Any stored passage.
            relevant: False takes the label off.
        """
        self._workbench.question_sets.mark(answer.topic, passage, relevant=relevant)

    @operation("user")
    def remove_label(self, answer: Answer, label: Label) -> None:
        """Take a label off a question of Chat.

        Args:
            answer: The turn that asked the question.
            label: One of the question's labels.
        """
        self._workbench.question_sets.unlabel(answer.topic, [label])
