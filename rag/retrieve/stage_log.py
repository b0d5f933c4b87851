"""Running the stages of a search: each is timed, and one that fails costs only itself."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rag.core.errors import SearchError, ThroughlineError
from rag.core.timeline import step_of_request

_log = logging.getLogger(__name__)


@dataclass
class StageLog:
    """The times and failures of one search's stages."""

    timings_ms: dict[str, float] = field(default_factory=dict)
    strict: bool = False
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Add the time that a block takes to a stage's total, less any that is timed within it."""
        started, counted = time.perf_counter(), sum(self.timings_ms.values())
        try:
            with step_of_request(stage):
                yield
        finally:
            nested = sum(self.timings_ms.values()) - counted
            elapsed = max(0.0, 1000 * (time.perf_counter() - started) - nested)
            self.timings_ms[stage] = self.timings_ms.get(stage, 0.0) + elapsed

    @contextmanager
    def optional(self, stage: str, name: str) -> Iterator[None]:
        """Time a block that the search can do without. If it fails, warn; or raise, if strict."""
        try:
            with self.timed(stage):
                yield
        except Exception as error:
            is_expected = isinstance(error, ThroughlineError)
            cause = str(error) if is_expected else repr(error)
            if self.strict:
                raise SearchError(f"{name} failed. {cause}") from error
            if not is_expected:
                _log.exception("%s failed", name)
            self.failures.append(f"{name} failed and was left out. {cause}")
