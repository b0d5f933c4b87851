"""Stored conversations: recording their turns, reading them back, and keeping them in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from rag.answer.result import Answer, Standing
from rag.conversation.transcript import as_markdown, as_pdf
from rag.core.config.validation import checked_name
from rag.core.conversations import Conversation
from rag.core.errors import ForbiddenError, NotFoundError, SettingsError
from rag.text.encoding import clean
from store import conversations, documents
from store.access import owners
from store.database import Cursor, Database
from store.support.cleanup import redact_desk_records

_ANSWER_JSON = TypeAdapter(Answer)
_STANDINGS: dict[bool | None, Standing] = {True: "stored", False: "changed", None: "deleted"}
_EXTRA_CANDIDATES = 20  # candidates kept beyond the results; each carries its passage's text


@dataclass(frozen=True)
class History:
    """The stored conversations. A turn is identified by the `id` of its answer."""

    _database: Database

    def listing(self, text: str = "") -> list[Conversation]:
        """List or search the conversations.

        Args:
            text: Words that must all be in its title, tags, messages or flags.

        Returns:
            The conversations, newest first.
        """
        with self._database.read() as cursor:
            return conversations.listing(cursor, clean(text).split())

    def get(self, conversation: int) -> Conversation:
        """Look up a conversation.

        Args:
            conversation: The conversation's id.

        Returns:
            Its title, tags and count of flags, without its turns.

        Raises:
            NotFoundError: There is no such conversation.
        """
        for each in self.listing():
            if each.id == conversation:
                return each
        raise _not_found(conversation)

    def start(self, title: str = "") -> int:
        """Start a conversation.

        Args:
            title: By default, its first question becomes its title.

        Returns:
            Its id, to pass to `Workbench.ask` as `conversation`.
        """
        with self._database.record() as cursor:
            return conversations.create(cursor, clean(title))

    def record(self, answer: Answer, conversation: int | None = None) -> Answer:
        """Store an answer as a turn.

        Args:
            answer: An answer that was asked outside a conversation.
            conversation: The id of the conversation to add it to. None starts a new one.

        Returns:
            The answer, with its `id` and `conversation` set.

        Raises:
            NotFoundError: There is no such conversation.
        """
        with self._database.record() as cursor:
            if conversation is None:
                conversation = conversations.create(cursor, "")
            _require_conversation(cursor, conversation)
            detail = _ANSWER_JSON.dump_json(answer.map_parts(_with_trimmed_trace)).decode()
            id_ = conversations.add_turn(cursor, conversation, answer.question, answer.text, detail)
        return replace(answer, id=id_, conversation=conversation)

    def answers(self, conversation: int) -> list[Answer]:
        """Read a conversation's turns.

        Args:
            conversation: The conversation's id.

        Returns:
            Every answer, oldest first. A turn that was answered again has one for each time.

        Raises:
            NotFoundError: There is no such conversation.
        """
        with self._database.read() as cursor:
            _require_conversation(cursor, conversation)
            return _load_answers(cursor, conversations.turns(cursor, conversation))

    def turn(self, turn: int) -> Answer:
        """Read one turn.

        Args:
            turn: The `id` of the turn's answer.

        Returns:
            Its answer.

        Raises:
            NotFoundError: There is no such turn.
        """
        with self._database.read() as cursor:
            if not (found := conversations.turn(cursor, turn)):
                raise NotFoundError(f"There is no turn {turn}.")
            return _load_answers(cursor, [found])[0]

    def require_own(self, conversation: int) -> None:
        """Refuse a conversation in which the viewer may not ask."""
        with self._database.read() as cursor:
            _require_conversation(cursor, conversation)
            if not owners.may_continue(cursor, conversation):
                raise _not_own(conversation)

    def unanswered(self, conversation: int) -> dict[str, str]:
        """Return the questions that were held and never released, each by its key."""
        with self._database.read() as cursor:
            is_there = conversations.exists(cursor, conversation)
            return conversations.unanswered(cursor, conversation) if is_there else {}

    def hold(self, conversation: int, key: str, question: str | None) -> None:
        """Keep a question while it is being answered, so that a restart cannot lose it.

        Args:
            conversation: The conversation's id.
            key: Any name for this asking of it.
            question: Its text. None releases it.
        """
        with self._database.record() as cursor:
            if not owners.may_change(cursor, conversation) and question:
                raise _not_own(conversation)
            held = conversations.unanswered(cursor, conversation) | {key: clean(question or "")}
            conversations.save_unanswered(
                cursor, conversation, {k: x for k, x in held.items() if x}
            )

    def questions_elsewhere(self, conversation: int | None, limit: int) -> dict[int, str]:
        """Return the questions of the latest turns of all other conversations, by turn."""
        with self._database.read() as cursor:
            return conversations.questions_elsewhere(cursor, conversation, limit)

    def rename(self, conversation: int, title: str) -> None:
        """Give a conversation another title.

        Args:
            conversation: The conversation's id.
            title: The new title.

        Raises:
            NotFoundError: There is no such conversation.
            SettingsError: The title is empty or not a valid name.
        """
        with self._editing(conversation) as cursor:
            conversations.rename(cursor, conversation, checked_name(title, "conversation"))

    def tag(self, conversation: int, tags: Iterable[str]) -> None:
        """Replace a conversation's tags.

        Args:
            conversation: The conversation's id.
            tags: All the tags that it is to have.

        Raises:
            NotFoundError: There is no such conversation.
            SettingsError: A tag is empty or not a valid name.
        """
        names = [checked_name(each, "tag") for each in ([tags] if isinstance(tags, str) else tags)]
        with self._editing(conversation) as cursor:
            conversations.tag(cursor, conversation, list(dict.fromkeys(names)))

    def clear(self, conversation: int) -> None:
        """Remove a conversation's turns. Its id, title and tags stay.

        Args:
            conversation: The conversation's id.

        Raises:
            NotFoundError: There is no such conversation.
        """
        with self._editing(conversation) as cursor:
            conversations.clear(cursor, conversation)

    def delete(self, conversation: int) -> None:
        """Remove a conversation with its turns.

        Args:
            conversation: The conversation's id.

        Raises:
            NotFoundError: There is no such conversation.
        """
        with self._editing(conversation, by_staff_too=True) as cursor:
            conversations.remove(cursor, conversation)

    def flag(self, turn: int, comment: str | None) -> None:
        """Flag a turn for attention.

        Args:
            turn: The `id` of the turn's answer.
            comment: What is wrong with it, which may be empty. None removes the flag.

        Raises:
            NotFoundError: There is no such turn.
        """
        self.turn(turn)
        with self._database.record() as cursor:
            conversations.flag(cursor, turn, comment and clean(comment).strip())

    def export(self, conversation: int, to: str = "md") -> bytes:
        """Export a conversation with its sources.

        Args:
            conversation: The conversation's id.
            to: "md" for Markdown, or "pdf".

        Returns:
            The file's bytes.

        Raises:
            NotFoundError: There is no such conversation.
            SettingsError: The format is unknown.
        """
        if to not in ("md", "pdf"):
            raise SettingsError(f"A conversation is exported to md or pdf, not to {to}.")
        answers = [each[-1] for each in versions(self.answers(conversation))]
        return (as_pdf if to == "pdf" else as_markdown)(self.get(conversation), answers)

    @contextmanager
    def _editing(self, conversation: int, *, by_staff_too: bool = False) -> Iterator[Cursor]:
        with self._database.record() as cursor:
            _require_conversation(cursor, conversation)
            is_for_staff = by_staff_too and owners.is_a_customers(cursor, conversation)
            if not (is_for_staff or owners.may_change(cursor, conversation)):
                raise _not_own(conversation)
            yield cursor


def versions(answers: Sequence[Answer]) -> list[list[Answer]]:
    """Group each turn with the later answers to it, in the order of their first asking."""
    groups: dict[int | None, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.redoes or answer.id, []).append(answer)
    return list(groups.values())


def rewrite(cursor: Cursor, change: Callable[[Answer], Answer]) -> int:
    """Apply a change to every stored answer, and count those that it affected."""
    changed: dict[int, int] = {}
    for turn in conversations.turns(cursor):
        before = _ANSWER_JSON.validate_json(turn.detail)
        if (after := change(before)) != before:
            detail = _ANSWER_JSON.dump_json(after).decode()
            conversations.replace_answer(cursor, turn.id, after.text, detail)
            changed[turn.id] = turn.conversation_id
    redact_desk_records(cursor, changed)
    return len(changed)


def _with_trimmed_trace(answer: Answer) -> Answer:
    """Drop the lowest-ranked candidates from an answer's trace, to keep the file small."""
    trace = answer.trace
    last = max((result.rank for result in trace.results), default=0)
    return replace(
        answer, trace=replace(trace, candidates=trace.candidates[: last + _EXTRA_CANDIDATES])
    )


def _load_answers(cursor: Cursor, turns: Sequence[conversations.StoredTurn]) -> list[Answer]:
    """Read turns, and mark each source with what has become of its document."""
    found = [
        replace(_ANSWER_JSON.validate_json(detail), id=id_, conversation=conversation, flag=flag)
        for id_, conversation, detail, flag in turns
    ]
    passages = [source.passage for answer in found for source in answer.sources]
    standings = dict(zip(passages, documents.are_still_stored(cursor, passages), strict=True))
    standings |= {passage: True for passage in passages if passage.is_shared}

    def with_standings(answer: Answer) -> Answer:
        sources = (replace(s, standing=_STANDINGS[standings[s.passage]]) for s in answer.sources)
        return replace(answer, sources=tuple(sources))

    return [answer.map_parts(with_standings) for answer in found]


def _require_conversation(cursor: Cursor, conversation: int) -> None:
    if not conversations.exists(cursor, conversation):
        raise _not_found(conversation)


def _not_found(conversation: int) -> NotFoundError:
    return NotFoundError(f"There is no conversation {conversation}.")


def _not_own(conversation: int) -> ForbiddenError:
    return ForbiddenError(f"Conversation {conversation} is somebody else's. Start a new one.")
