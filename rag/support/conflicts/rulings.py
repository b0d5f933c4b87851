"""Conflicts between passages: finding them, and ruling on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import md5
from typing import get_args

import numpy as np

from rag.access.merchants import Merchants, read_beside
from rag.core.config.settings import ReviewSettings
from rag.core.documents import Mask, OnProgress, Passage, Progress, Rows
from rag.core.errors import NotFoundError, SettingsError, StoreError
from rag.core.records import CATALOGUE, SUMMARIES
from rag.core.review import Conflict, Ruling, Side, State
from rag.retrieve.index.corpus import Corpus
from rag.retrieve.top_k import top_k
from rag.support.conflicts.contradiction_detection import Contradiction, ContradictionDetector
from rag.text.words import key_of
from store.database import Database
from store.support import conflicts

_NEIGHBOURS = 5
_BATCH_SIZE = 64
_NEVER_COMPARED = (*CATALOGUE, SUMMARIES)


@dataclass(frozen=True)
class Conflicts:
    """The conflicts between passages, and the rulings on them.

    A catalogue's records are not compared, since two products rightly differ. Nor are documents
    of different parties or periods, or of different merchants.
    """

    _database: Database
    _corpus: Callable[[], Corpus]
    _settings: ReviewSettings

    def listing(self, passages: Iterable[Passage] | None = None) -> list[Conflict]:
        """List the conflicts, both open and ruled on.

        Args:
            passages: List only those with a side in one of these passages.

        Returns:
            The conflicts, newest first.
        """
        digests = None if passages is None else [_digest(each.text) for each in passages]
        with self._database.read() as cursor:
            stored = conflicts.listing(cursor, digests)
        corpus, found = self._corpus(), []
        for id_, stored_pair, first, second, winner in stored:
            rows = corpus.rows_of(np.array([first, second]))
            if rows.min() >= 0 and (winner is not None or corpus.cards.are_comparable(*rows)):
                one, other = corpus.passages(rows)
                sides = (
                    Side(one, stored_pair.first_start, stored_pair.first_end),
                    Side(other, stored_pair.second_start, stored_pair.second_end),
                )
                rulings: dict[str | None, Ruling] = {
                    "": "both",
                    _digest(key_of(sides[0].sentence)): "first",
                    _digest(key_of(sides[1].sentence)): "second",
                }
                found.append(
                    Conflict(
                        id_, *sides, stored_pair.found_by, stored_pair.reason, rulings.get(winner)
                    )
                )
        return found

    def states(self) -> dict[int, State]:
        """Say how far each passage has been checked for conflicts.

        Returns:
            "conflict", "clear" or "not checked", by passage id.
        """
        corpus, unresolved = self._corpus(), [each for each in self.listing() if not each.ruling]
        in_conflict = {
            _digest(side.passage.text) for c in unresolved for side in (c.first, c.second)
        }
        with self._database.read() as cursor:
            compared = conflicts.compared(cursor)
        states: dict[int, State] = {}
        for row, digest in _digests_by_row(corpus).items():
            state: State = "clear" if compared.get(digest) else "not checked"
            states[int(corpus.ids[row])] = "conflict" if digest in in_conflict else state
        return states

    def rule(self, conflict: int, ruling: Ruling | None) -> None:
        """Rule on a conflict.

        The overruled sentence is left out of answers for as long as both sentences are stored.

        Args:
            conflict: The conflict's id.
            ruling: "first" or "second" for the side that prevails, "both" if both hold, or None to
                reopen the conflict.

        Raises:
            NotFoundError: There is no such conflict.
            SettingsError: The ruling is none of those.
        """
        if ruling not in (None, *get_args(Ruling)):
            raise SettingsError(f"A ruling cannot be {ruling!r}. Use first, second or both.")
        found = next((each for each in self.listing() if each.id == conflict), None)
        if found is None:
            raise NotFoundError(f"There is no conflict {conflict}.")
        first, second = found.first.sentence, found.second.sentence
        winners = {"first": _digest(key_of(first)), "second": _digest(key_of(second)), "both": ""}
        with self._database.record() as cursor:
            conflicts.rule(cursor, _pair_digest(first, second), winners.get(ruling or ""))

    def find(
        self, detector: ContradictionDetector, on_progress: OnProgress, *, again: bool = False
    ) -> None:
        """Compare each new passage with its nearest neighbours, and store the conflicts.

        With `again`, also compare those whose check was incomplete because a model was down.
        """
        corpus = self._corpus()
        with self._database.read() as cursor:
            compared = conflicts.compared(cursor)
        digests = _digests_by_row(corpus)
        new = [
            row
            for row, digest in digests.items()
            if digest not in compared or (again and not compared[digest])
        ]
        seen: dict[frozenset[str], bool] = {}
        for start in range(0, len(new), _BATCH_SIZE):
            rows, found, is_complete = new[start : start + _BATCH_SIZE], [], dict[int, bool]()
            for row, other in self._neighbours(corpus, np.array(rows)):
                on_progress(Progress("Looking for conflicts", start / len(new)))
                if (pair := frozenset((digests[row], digests[other]))) not in seen:
                    contradictions, seen[pair] = detector.compare(*corpus.passages([row, other]))
                    found += contradictions
                is_complete[row] = is_complete.get(row, True) and seen[pair]
            on_progress(Progress("Looking for conflicts", start / len(new)))
            with self._database.record() as cursor:
                conflicts.add(cursor, map(_as_stored_pair, found))
                for state in (True, False):
                    own = [digests[row] for row in rows if is_complete.get(row, True) == state]
                    conflicts.mark_compared(cursor, own, is_complete=state)

    def find_among_cited(
        self, detector: ContradictionDetector, passages: Sequence[Passage]
    ) -> None:
        """Compare cited passages that the review job has not reached, while answering.

        They are not marked as compared, so the job still checks them in full.
        """
        corpus = self._corpus()
        rows = corpus.rows_of(np.array([each.id for each in passages], dtype=np.intp))
        with self._database.read() as cursor:
            done = conflicts.compared(cursor, [_digest(each.text) for each in passages])
        is_new = [_digest(p.text) not in done and p.kind not in _NEVER_COMPARED for p in passages]
        pairs = self._neighbours(corpus, rows[(rows >= 0) & np.array(is_new, dtype=np.bool_)])
        found = [each for pair in pairs for each in detector.compare(*corpus.passages([*pair]))[0]]
        if found:
            with suppress(StoreError), self._database.record() as cursor:
                conflicts.add(cursor, map(_as_stored_pair, found))

    def _neighbours(self, corpus: Corpus, rows: Rows) -> Iterator[tuple[int, int]]:
        """Yield each row with the nearest passages of other documents."""
        if not len(rows):
            return
        merchants = Merchants(self._database).listing()

        @cache
        def is_compared_with(collection: str) -> Mask:
            beside = read_beside(collection, corpus.collections, merchants)
            return ~corpus.of_kinds(_NEVER_COMPARED) & corpus.with_value("collection", *beside)

        collections = corpus.values("collection", rows)
        for row, own, cosines in zip(
            rows.tolist(), collections, corpus.vectors.among(rows), strict=True
        ):
            is_near = is_compared_with(own) & (cosines >= self._settings.cosine)
            is_near &= corpus.documents != corpus.documents[row]
            is_near &= corpus.cards.comparable_with(row, corpus.size)
            yield from (
                (row, other) for other in top_k(np.where(is_near, cosines, 0), _NEIGHBOURS).tolist()
            )


def _digests_by_row(corpus: Corpus) -> dict[int, str]:
    rows = np.flatnonzero(~corpus.of_kinds(_NEVER_COMPARED))
    texts = corpus.values("text", rows)
    return dict(zip(rows.tolist(), map(_digest, texts), strict=True))


def _as_stored_pair(found: Contradiction) -> conflicts.ConflictPair:
    one, other = found.first, found.second
    return conflicts.ConflictPair(
        first=_digest(one.passage.text),
        first_start=one.start,
        first_end=one.end,
        second=_digest(other.passage.text),
        second_start=other.start,
        second_end=other.end,
        sentences=_pair_digest(one.text, other.text),
        found_by=found.found_by,
        reason=found.reason,
    )


def _pair_digest(*sentences: str) -> str:
    return _digest("\n".join(sorted(map(key_of, sentences))))


def _digest(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
