"""Splitting a shop's visitors between two profiles, and recording what they then do."""

import secrets
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import sha256
from typing import Literal, NamedTuple

from pydantic import TypeAdapter

from rag.core.config.profile import Profile
from rag.core.config.validation import checked_name
from rag.core.errors import NotFoundError, SettingsError, StoreError
from rag.core.times import Moment
from rag.evaluate.live.rates import Difference, Rate
from rag.retrieve.profiles import Profiles, is_within
from rag.text.encoding import clean
from store import experiments
from store.database import Cursor, Database, new_ids
from store.key_value import EXPERIMENTS

Outcome = Literal["click", "conversion"]
Side = Literal["a", "b"]


@dataclass(frozen=True)
class Experiment:
    """A `share` of the visitors get profile `b`. Both `profiles` stay as they were at the start."""

    id: int
    name: str
    a: str
    b: str
    profiles: tuple[Profile, Profile]
    share: float
    started_at: Moment
    stopped_at: Moment | None = None


@dataclass(frozen=True)
class ExperimentResult:
    """Each side's `searches`, and the share of its visitors who clicked and who converted."""

    experiment: Experiment
    searches: tuple[int, int]
    clicks: Difference
    conversions: Difference


class Assignment(NamedTuple):
    """Where a visitor stands in the experiment that is running."""

    experiment: int
    side: Side
    name: str
    profile: Profile


_EXPERIMENT = TypeAdapter(Experiment)


@dataclass(frozen=True)
class Experiments:
    """A workspace's experiments, of which one runs at a time. A team with none joins the file's."""

    _database: Database
    _profiles: Profiles

    def start(self, name: str, a: str, b: str, share: float = 0.5) -> Experiment:
        """Begin to split the visitors."""
        name = checked_name(name, "experiment")
        profiles = self._profiles.get(a), self._profiles.get(b)
        if profiles[0] == profiles[1]:
            raise SettingsError(f"{a} and {b} rank alike. Choose two profiles that differ.")
        with self._database.record() as cursor:
            if running := _running(cursor):
                raise SettingsError(f"{running.name} is still running. Stop it first.")
            if EXPERIMENTS.get(cursor, name):
                raise SettingsError(f"There is an experiment {name}. Choose another name.")
            new = Experiment(new_ids(cursor, 1)[0], name, a, b, profiles, share, datetime.now())
            _put(cursor, new)
        return new

    def stop(self, name: str) -> None:
        """End the split. A click on one of its searches still counts."""
        with self._database.record() as cursor:
            found = _get(cursor, name)
            _put(cursor, replace(found, stopped_at=found.stopped_at or datetime.now()))

    def delete(self, name: str) -> None:
        """Delete an experiment with its searches."""
        with self._database.record() as cursor:
            experiments.remove(cursor, _get(cursor, name).id)
            EXPERIMENTS.remove(cursor, name)

    def results(self) -> list[ExperimentResult]:
        """Say how each experiment stands, the latest first."""
        with self._database.read() as cursor:
            return [_result(cursor, x) for x in sorted(_all(cursor), key=lambda x: -x.id)]

    def assignment(self, visitor: str) -> Assignment | None:
        """Put a visitor on a side, always the same, if an experiment is running."""
        for database in reversed(self._database.with_inherited()):
            with database.read() as cursor:
                found = _running(cursor)
            if found and all(is_within(each, self._database.viewer) for each in found.profiles):
                draw = int(_digest(f"{found.id}\n{visitor}"), 16) / 2**128
                if draw < found.share:
                    return Assignment(found.id, "b", found.b, found.profiles[1])
                return Assignment(found.id, "a", found.a, found.profiles[0])
        return None

    def record_search(self, visitor: str, query: str, assignment: Assignment | None) -> str | None:
        """Store a search under a hash of its visitor, and return its id; None if it cannot be."""
        id_ = secrets.token_hex(16)
        experiment, side = assignment[:2] if assignment else (None, "")
        try:
            with self._database.record() as cursor:
                experiments.add_search(cursor, id_, _digest(visitor), query, experiment, side)
        except StoreError:  # on a replica or a full disk, the shop still gets its results
            return None
        return id_

    def record_outcome(self, search_id: str, outcome: Outcome, record: str) -> None:
        """Store a click or a conversion. Sent twice, it counts once."""
        with self._database.record() as cursor:
            if not experiments.add_outcome(cursor, clean(search_id), outcome, clean(record)):
                raise NotFoundError(f"There is no search {search_id}.")


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]


def _all(cursor: Cursor) -> list[Experiment]:
    return [_EXPERIMENT.validate_json(each) for each in EXPERIMENTS.items(cursor).values()]


def _running(cursor: Cursor) -> Experiment | None:
    return next((each for each in _all(cursor) if not each.stopped_at), None)


def _get(cursor: Cursor, name: str) -> Experiment:
    if stored := EXPERIMENTS.get(cursor, clean(name)):
        return _EXPERIMENT.validate_json(stored)
    raise NotFoundError(f"There is no experiment {name}.")


def _put(cursor: Cursor, experiment: Experiment) -> None:
    EXPERIMENTS.put(cursor, experiment.name, _EXPERIMENT.dump_json(experiment).decode())


def _result(cursor: Cursor, experiment: Experiment) -> ExperimentResult:
    counts = experiments.counts(cursor, experiment.id)
    a, b = (counts.get(side, (0, 0, 0, 0)) for side in "ab")
    clicks, conversions = (
        Difference.between(Rate.of(a[at], a[1]), Rate.of(b[at], b[1])) for at in (2, 3)
    )
    return ExperimentResult(experiment, (a[0], b[0]), clicks, conversions)
