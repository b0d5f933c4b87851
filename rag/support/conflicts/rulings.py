"""Conflicts between passages: finding them, and ruling on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import md5
from typing import get_args

import numpy as np

from rag.core.config.settings import ReviewSettings
from rag.core.documents import OnProgress, Passage, Progress, Rows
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
_BATCH = 64
_APART = (*CATALOGUE, SUMMARIES)
_STATES: dict[bool | None, State] = {True: "clear", False: "not checked", None: "not checked"}


@dataclass(frozen=True)
class Conflicts:
    """A catalogue's records are not compared, since two products rightly differ."""

    _database: Database
    _corpus: Callable[[], Corpus]
    _settings: ReviewSettings

    def listing(self, passages: Iterable[Passage] | None = None) -> list[Conflict]:
        """List all conflicts, or those of some passages; newest first."""
        digests = None if passages is None else [_digest(each.text) for each in passages]
        with self._database.read() as cursor:
            stored = conflicts.listing(cursor, digests)
        corpus, found = self._corpus(), []
        for id_, clash, first, second, winner in stored:
            rows = corpus.rows_of(np.array([first, second]))
            if rows.min() >= 0:
                one, other = corpus.passages(rows)
                sides = Side(one, *clash[1:3]), Side(other, *clash[4:6])
                rulings: dict[str | None, Ruling] = {
                    "": "both",
                    _digest(key_of(sides[0].sentence)): "first",
                    _digest(key_of(sides[1].sentence)): "second",
                }
                found.append(
                    Conflict(id_, *sides, clash.found_by, clash.reason, rulings.get(winner))
                )
        return found

    def states(self) -> dict[int, State]:
        """Return the state of each passage that is compared, by its id."""
        corpus, open_ = self._corpus(), [each for each in self.listing() if not each.ruling]
        clashing = {_digest(side.passage.text) for c in open_ for side in (c.first, c.second)}
        with self._database.read() as cursor:
            compared = conflicts.compared(cursor)
        return {
            int(corpus.ids[row]): "conflict"
            if digest in clashing
            else _STATES[compared.get(digest)]
            for row, digest in _digests(corpus).items()
        }

    def rule(self, conflict: int, ruling: Ruling | None) -> None:
        """Say which side prevails, "first" or "second"; that "both" hold; or with None, reopen it.

        The other's sentence is left out of answers for as long as both sentences are stored.
        """
        if ruling not in (None, *get_args(Ruling)):
            raise SettingsError(f"A ruling cannot be {ruling!r}. Use first, second or both.")
        found = next((each for each in self.listing() if each.id == conflict), None)
        if found is None:
            raise NotFoundError(f"There is no conflict {conflict}.")
        first, second = found.first.sentence, found.second.sentence
        winners = {"first": _digest(key_of(first)), "second": _digest(key_of(second)), "both": ""}
        with self._database.record() as cursor:
            conflicts.rule(cursor, _pair(first, second), winners.get(ruling or ""))

    def find(
        self, comparer: ContradictionDetector, on_progress: OnProgress, *, again: bool = False
    ) -> None:
        """Compare each new passage with its neighbours; `again`, those not wholly checked too."""
        corpus = self._corpus()
        with self._database.read() as cursor:
            compared = conflicts.compared(cursor)
        digests = _digests(corpus)
        new = [
            row
            for row, digest in digests.items()
            if digest not in compared or (again and not compared[digest])
        ]
        seen: dict[frozenset[str], bool] = {}
        for start in range(0, len(new), _BATCH):
            rows, found, is_whole = new[start : start + _BATCH], [], dict[int, bool]()
            for row, other in self._neighbours(corpus, np.array(rows)):
                on_progress(Progress("Looking for conflicts", start / len(new)))
                if (pair := frozenset((digests[row], digests[other]))) not in seen:
                    clashes, seen[pair] = comparer.compare(*corpus.passages([row, other]))
                    found += clashes
                is_whole[row] = is_whole.get(row, True) and seen[pair]
            on_progress(Progress("Looking for conflicts", start / len(new)))
            with self._database.record() as cursor:
                conflicts.add(cursor, map(_as_row, found))
                for state in (True, False):
                    own = [digests[row] for row in rows if is_whole.get(row, True) == state]
                    conflicts.note_compared(cursor, own, is_whole=state)

    def glance(self, comparer: ContradictionDetector, passages: Sequence[Passage]) -> None:
        """Compare passages that an answer cites, if nothing has yet. They stay to be reviewed."""
        corpus = self._corpus()
        rows = corpus.rows_of(np.array([each.id for each in passages], dtype=np.intp))
        with self._database.read() as cursor:
            done = conflicts.compared(cursor, [_digest(each.text) for each in passages])
        is_new = [_digest(p.text) not in done and p.kind not in _APART for p in passages]
        pairs = self._neighbours(corpus, rows[(rows >= 0) & np.array(is_new, dtype=np.bool_)])
        found = [each for pair in pairs for each in comparer.compare(*corpus.passages([*pair]))[0]]
        if found:
            with suppress(StoreError), self._database.record() as cursor:
                conflicts.add(cursor, map(_as_row, found))

    def _neighbours(self, corpus: Corpus, rows: Rows) -> Iterator[tuple[int, int]]:
        """Yield each row with the nearest passages of other documents."""
        if not len(rows):
            return
        is_compared = ~corpus.of_kinds(_APART)
        for row, cosines in zip(
            rows.tolist(), corpus.vectors[rows] @ corpus.vectors.T, strict=True
        ):
            is_near = is_compared & (cosines >= self._settings.cosine)
            is_near &= corpus.documents != corpus.documents[row]
            yield from ((row, other) for other in top_k(cosines * is_near, _NEIGHBOURS).tolist())


def _digests(corpus: Corpus) -> dict[int, str]:
    rows = np.flatnonzero(~corpus.of_kinds(_APART))
    texts = corpus.table["text"].take(rows).to_pylist()
    return dict(zip(rows.tolist(), map(_digest, texts), strict=True))


def _as_row(found: Contradiction) -> conflicts.ConflictPair:
    one, other = found.first, found.second
    return conflicts.ConflictPair(
        *(_digest(one.passage.text), one.start, one.end),
        *(_digest(other.passage.text), other.start, other.end),
        *(_pair(one.text, other.text), found.found_by, found.reason),
    )


def _pair(*sentences: str) -> str:
    return _digest("\n".join(sorted(map(key_of, sentences))))


def _digest(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()
