"""Stored conversations: recording their turns, reading them back, and keeping them in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from rag.answer.result import Answer, Standing
from rag.conversation.transcript import as_markdown, as_pdf
from rag.core.config.validation import checked_name
from rag.core.conversations import Conversation
from rag.core.errors import NotFoundError, SettingsError
from rag.text.encoding import clean
from store import conversations, documents
from store.database import Cursor, Database
from store.support.cleanup import redact_desk_records

_ANSWER = TypeAdapter(Answer)
_STANDINGS: dict[bool | None, Standing] = {True: "stored", False: "changed", None: "deleted"}
_RUNNERS_UP = 20  # candidates kept beyond the results; each carries its passage's text


@dataclass(frozen=True)
class History:
    """The conversations in the file. A turn goes by the `id` of its answer."""

    _database: Database

    def listing(self, text: str = "") -> list[Conversation]:
        """List the conversations that have each word of a text, newest first."""
        with self._database.read() as cursor:
            return conversations.listing(cursor, clean(text).split())

    def get(self, conversation: int) -> Conversation:
        """Return a conversation's title and tags."""
        for each in self.listing():
            if each.id == conversation:
                return each
        raise _missing(conversation)

    def start(self, title: str = "") -> int:
        """Start a conversation and return its id. With no title, its first question gives one."""
        with self._database.record() as cursor:
            return conversations.create(cursor, clean(title))

    def record(self, answer: Answer, conversation: int | None = None) -> Answer:
        """Store a turn in a conversation, or a new one, and return it with its ids."""
        with self._database.record() as cursor:
            if conversation is None:
                conversation = conversations.create(cursor, "")
            _require(cursor, conversation)
            detail = _ANSWER.dump_json(answer.map_parts(_trimmed)).decode()
            id_ = conversations.add_turn(cursor, conversation, answer.question, answer.text, detail)
        return replace(answer, id=id_, conversation=conversation)

    def answers(self, conversation: int) -> list[Answer]:
        """Return a conversation's turns, oldest first, those that were answered again included."""
        with self._database.read() as cursor:
            _require(cursor, conversation)
            return _loaded(cursor, conversations.turns(cursor, conversation))

    def turn(self, turn: int) -> Answer:
        """Return one turn."""
        with self._database.read() as cursor:
            if not (found := conversations.turn(cursor, turn)):
                raise NotFoundError(f"There is no turn {turn}.")
            return _loaded(cursor, [found])[0]

    def questions_elsewhere(self, conversation: int | None, most: int) -> dict[int, str]:
        """Return the questions of the latest turns of all other conversations, by turn."""
        with self._database.read() as cursor:
            return conversations.questions_elsewhere(cursor, conversation, most)

    def rename(self, conversation: int, title: str) -> None:
        """Give a conversation another title."""
        with self._changing(conversation) as cursor:
            conversations.rename(cursor, conversation, checked_name(title, "conversation"))

    def tag(self, conversation: int, tags: Iterable[str]) -> None:
        """Replace a conversation's tags."""
        names = [checked_name(each, "tag") for each in ([tags] if isinstance(tags, str) else tags)]
        with self._changing(conversation) as cursor:
            conversations.tag(cursor, conversation, list(dict.fromkeys(names)))

    def clear(self, conversation: int) -> None:
        """Remove a conversation's turns. Its title, tags and link stay."""
        with self._changing(conversation) as cursor:
            conversations.clear(cursor, conversation)

    def delete(self, conversation: int) -> None:
        """Remove a conversation."""
        with self._changing(conversation) as cursor:
            conversations.remove(cursor, conversation)

    def flag(self, turn: int, comment: str | None) -> None:
        """Flag a turn with a comment, or with None take the flag off."""
        self.turn(turn)
        with self._database.record() as cursor:
            conversations.flag(cursor, turn, comment and clean(comment).strip())

    def export(self, conversation: int, to: str = "md") -> bytes:
        """Write a conversation with its sources, as Markdown (`md`) or as a `pdf`."""
        if to not in ("md", "pdf"):
            raise SettingsError(f"A conversation is exported to md or pdf, not to {to}.")
        answers = [each[-1] for each in versions(self.answers(conversation))]
        return (as_pdf if to == "pdf" else as_markdown)(self.get(conversation), answers)

    @contextmanager
    def _changing(self, conversation: int) -> Iterator[Cursor]:
        with self._database.record() as cursor:
            _require(cursor, conversation)
            yield cursor


def versions(answers: Sequence[Answer]) -> list[list[Answer]]:
    """Group each turn with the later answers to it, in the order of their first asking."""
    groups: dict[int | None, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(answer.redoes or answer.id, []).append(answer)
    return list(groups.values())


def rewrite(cursor: Cursor, change: Callable[[Answer], Answer]) -> int:
    """Apply a change to every stored answer, and count those that it affected."""
    affected, changed = 0, set()
    for turn in conversations.turns(cursor):
        before = _ANSWER.validate_json(turn.detail)
        if (after := change(before)) != before:
            detail = _ANSWER.dump_json(after).decode()
            conversations.replace_answer(cursor, turn.id, after.text, detail)
            affected += 1
            changed.add(turn.conversation_id)
    redact_desk_records(cursor, list(changed))
    return affected


def _trimmed(answer: Answer) -> Answer:
    trace = answer.trace
    last = max((result.rank for result in trace.results), default=0)
    return replace(answer, trace=replace(trace, candidates=trace.candidates[: last + _RUNNERS_UP]))


def _loaded(cursor: Cursor, turns: Sequence[conversations.StoredTurn]) -> list[Answer]:
    """Read turns, and mark each source with what has become of its document."""
    found = [
        replace(_ANSWER.validate_json(detail), id=id_, conversation=conversation, flag=flag)
        for id_, conversation, detail, flag in turns
    ]
    passages = [source.passage for answer in found for source in answer.sources]
    standings = dict(zip(passages, documents.are_still_stored(cursor, passages), strict=True))
    standings |= {passage: True for passage in passages if passage.is_shared}

    def marked(answer: Answer) -> Answer:
        sources = (replace(s, standing=_STANDINGS[standings[s.passage]]) for s in answer.sources)
        return replace(answer, sources=tuple(sources))

    return [answer.map_parts(marked) for answer in found]


def _require(cursor: Cursor, conversation: int) -> None:
    if not conversations.exists(cursor, conversation):
        raise _missing(conversation)


def _missing(conversation: int) -> NotFoundError:
    return NotFoundError(f"There is no conversation {conversation}.")
