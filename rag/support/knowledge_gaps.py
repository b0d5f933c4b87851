"""Gaps: the questions that went unanswered, grouped by meaning, and the ways to close them."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rag.answer.query.coreference import with_subject_of
from rag.answer.result import Answer
from rag.answer.verify.meaning_changes import meaning_change
from rag.core.config.profile import Profile
from rag.core.errors import NotFoundError, SettingsError, UnreadableFileError
from rag.core.filters import Filters
from rag.core.records import DOCUMENTS, FAQ
from rag.core.review import Cause, Gap
from rag.ingest.report import IngestReport
from rag.retrieve.retriever import Retriever
from rag.support.faq_match import ALSO_ASKED
from rag.text.encoding import clean
from rag.text.language import are_comparable_in_english
from rag.text.words import words
from store import files
from store.database import Cursor, Database
from store.support import gaps

_SAME_MEANING_COSINE = 0.72
_MAX_GROUPED_WORDINGS = 2000  # rarer ones are listed once these are closed
_MAX_RERUN_WORDINGS = 5


def find_gaps(answer: Answer) -> Iterator[tuple[Cause, str]]:
    """Yield the cause and the question of each part that was refused or failed verification."""
    question = ""
    for part in answer.leaves:
        question = with_subject_of(question, part.question) if answer.parts else answer.standalone
        if part.layer == "refused":
            yield "refused" if answer.layer == "refused" else "missed", question
        elif any(claim.verdict == "unsupported" for claim in part.claims):
            yield "unverified", question


def log_gap(cursor: Cursor, answer: Answer, cause: Cause, question: str) -> None:
    """Record a gap event, with the profile and filters that `Gaps.rerun` needs."""
    if words(question):
        trace, asked = answer.trace, answer.question or question
        # The kinds are left out: the policy guard may have set them, and will again on a re-run.
        filters = trace.filters.replace(kind=()).model_dump(mode="json", exclude_defaults=True)
        scope = json.dumps([trace.profile.model_dump(mode="json"), filters])
        event = gaps.GapEvent(
            0, cause, question, asked, answer.asked_at, answer.conversation, scope
        )
        gaps.add(cursor, event)


def log_thumb(cursor: Cursor, answer: Answer, thumb: bool | None) -> None:
    """Record a thumbs-down, or take one back. A thumbs-up on a refusal says that it was right."""
    gaps.withdraw(cursor, "thumbs_down", answer.asked_at)
    if thumb is False:
        log_gap(cursor, answer, "thumbs_down", answer.topic)
    elif thumb:
        gaps.withdraw(cursor, "refused", answer.asked_at)


@dataclass(frozen=True)
class Gaps:
    """The open knowledge gaps. A gap can be looked up by the id of any of its events."""

    _database: Database
    _retriever: Retriever
    _ask: Callable[[str, Profile, Filters], Answer]
    _upload: Callable[..., IngestReport]

    def listing(self) -> list[Gap]:
        """List the open gaps.

        Questions are grouped by meaning, unless they differ in a name, a number or a negation.

        Returns:
            The gaps, most often asked first.
        """
        by_wording: dict[tuple[str, str], list[gaps.GapEvent]] = {}
        for event in self._events():
            by_wording.setdefault((event.question, _collection_of(event)), []).append(event)
        ordered = sorted(by_wording, key=lambda key: (-len(by_wording[key]), by_wording[key][0].id))
        corpus, groups = self._retriever.corpus(), list[list[tuple[str, str]]]()
        vectors = [
            self._retriever.embed(wording, corpus) for wording, _ in ordered[:_MAX_GROUPED_WORDINGS]
        ]
        group_vectors = np.zeros_like(vectors)
        for key, vector in zip(ordered, vectors, strict=False):
            cosines = group_vectors[: len(groups)] @ vector
            near = sorted(
                np.flatnonzero(cosines >= _SAME_MEANING_COSINE), key=lambda at: -cosines[at]
            )
            alike = (groups[at] for at in near if groups[at][0][1] == key[1])
            if group := next((g for g in alike if _may_be_grouped(g[0][0], key[0])), None):
                group.append(key)
            else:
                group_vectors[len(groups)] = vector
                groups.append([key])
        found = [
            _gap_from_events([event for key in group for event in by_wording[key]])
            for group in groups
        ]
        return sorted(found, key=lambda gap: (gap.count, gap.last_asked), reverse=True)

    def get(self, gap: int) -> Gap:
        """Look up an open gap.

        Args:
            gap: The gap's id.

        Returns:
            The gap.

        Raises:
            NotFoundError: There is no such open gap.
        """
        if found := next((each for each in self.listing() if gap in each.events), None):
            return found
        raise NotFoundError(f"There is no open gap {gap}. `throughline review gaps` lists them.")

    def answer(
        self,
        gap: int,
        text: str,
        *,
        question: str | None = None,
        wordings: Sequence[str] | None = None,
        collection: str | None = None,
        images: Sequence[str] = (),
        links: Sequence[str] = (),
    ) -> str:
        """Close a gap by adding an approved FAQ entry, which becomes the fixed reply to it.

        Args:
            gap: The gap's id.
            text: The entry's answer.
            question: The entry's question; by default the gap's commonest wording.
            wordings: Other wordings of the question; by default the gap's. Any of the gap's that
                is left out stays open.
            collection: Where to put the entry; by default where the question was asked, or "faq".
            images: Addresses of images to attach to the reply.
            links: Addresses of pages to attach to the reply.

        Returns:
            The new record's id.

        Raises:
            NotFoundError: There is no such open gap.
            SettingsError: The question or the answer is empty, or the collection holds neither FAQ
                entries nor documents.
            UnreadableFileError: The entry could not be ingested.
        """
        found = self.get(gap)
        question, text = clean(question or found.question).strip(), clean(text).strip()
        if not (words(text) and words(question)):
            raise SettingsError("An entry needs both a question and an answer.")
        viewer = self._database.viewer
        collection = collection or found.collection or next(iter(viewer.own_collections), FAQ)
        viewer.require_own(collection)
        with self._database.read() as cursor:
            kind = files.collection_kinds(cursor).get(collection, FAQ)
        if kind not in (FAQ, DOCUMENTS):
            raise SettingsError(f"{collection} holds {kind}. Choose a collection for FAQ entries.")
        covered = found.wordings if wordings is None else (question, *wordings)
        open_events = (each for each in self._events() if each.id in found.events)
        events = [each.id for each in open_events if each.question in covered] or found.events[:1]
        record_id = f"answer-{gap if gap in events else events[0]}"  # the rest may get their own
        others = [x for x in (found.wordings if wordings is None else wordings) if x != question]
        entry = {"_id": record_id, "question": question, "answer": text, ALSO_ASKED: others}
        content = json.dumps(entry | {"image": [*images], "url": [*links]}, ensure_ascii=False)
        upload = [(f"{record_id}.jsonl", content.encode())]
        report = self._upload(upload, collection=collection, kind=kind, replace=True)
        if not report.ok:
            raise UnreadableFileError(report.files[0].message)
        self._close(events, record_id)
        return record_id

    def rerun(self, gap: int) -> tuple[bool, Answer]:
        """Ask a gap's questions again, as they were asked, and close those that are now answered.

        After a thumbs-down or a handoff, the new answer must cite something added since.

        Args:
            gap: The gap's id.

        Returns:
            Whether the whole gap is closed; and the answer to the first question that is still
            open, or else to the first question.

        Raises:
            NotFoundError: There is no such open gap.
        """
        found = self.get(gap)
        events = [event for event in self._events() if event.id in found.events]
        answers, closed = {}, []
        for event in events:
            key = (event.question, event.scope)
            if key not in answers and event.question in found.wordings[:_MAX_RERUN_WORDINGS]:
                profile, filters = json.loads(event.scope)
                scope = Profile.checked(profile), Filters.checked(filters)
                answers[key] = self._ask(event.question, *scope)
            if key in answers and _resolves(answers[key], event):
                closed.append(event)
        self._close([event.id for event in closed], "a second asking")
        still_open = [event for event in events if event not in closed]
        open_answers = (answers.get((event.question, event.scope)) for event in still_open)
        return not still_open, next(filter(None, open_answers), next(iter(answers.values())))

    def dismiss(self, gap: int) -> None:
        """Close a gap without answering it. It comes back if it is asked again.

        Args:
            gap: The gap's id.

        Raises:
            NotFoundError: There is no such open gap.
        """
        self._close(self.get(gap).events, "dismissal")

    def _events(self) -> list[gaps.GapEvent]:
        with self._database.read() as cursor:
            return gaps.still_open(cursor)

    def _close(self, events: Sequence[int], by: str) -> None:
        with self._database.record() as cursor:
            gaps.close(cursor, events, by)


def _may_be_grouped(one: str, other: str) -> bool:
    return are_comparable_in_english(one, other) and not meaning_change(one, other)


def _gap_from_events(events: Sequence[gaps.GapEvent]) -> Gap:
    ids = sorted(event.id for event in events)
    return Gap(
        id=ids[0],
        wordings=tuple(dict.fromkeys(event.question for event in events)),
        count=len({event.asked_at for event in events}),
        causes=dict(Counter(event.cause for event in events).most_common()),
        last_asked=max(event.asked_at for event in events),
        collection=_collection_of(events[0]),
        events=tuple(ids),
    )


def _collection_of(event: gaps.GapEvent) -> str:
    profile, filters = json.loads(event.scope)
    named = filters.get("collection", [])
    return str(profile["private"] or (named[0] if len(named) == 1 else ""))


def _resolves(answer: Answer, event: gaps.GapEvent) -> bool:
    """Tell whether a new answer closes a gap event."""
    # Events and passages draw their ids from one sequence.
    is_new = any(source.cited and source.passage.id > event.id for source in answer.sources)
    is_answered = bool(answer.sources) and not any(find_gaps(answer))
    return is_answered and (is_new or event.cause not in ("thumbs_down", "handoff"))
