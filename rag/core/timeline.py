"""When each stage of a request ran, and within which other, for its trace spans."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

_MOST_STEPS = 200  # within one step; an evaluation makes thousands of searches


@dataclass
class Step:
    """A stretch of work, in nanoseconds since 1970, and those within it."""

    name: str
    started: int = field(default_factory=time.time_ns)
    ended: int = 0
    error: str = ""
    steps: list["Step"] = field(default_factory=list)


_CURRENT: ContextVar[Step | None] = ContextVar("step", default=None)


@contextmanager
def recording(step: Step) -> Iterator[None]:
    """Time a block, and put the steps that are taken in it under this one."""
    token = _CURRENT.set(step)
    try:
        yield
    except Exception as error:
        step.error = type(error).__name__
        raise
    finally:
        step.ended = time.time_ns()
        _CURRENT.reset(token)


@contextmanager
def step_of_request(name: str) -> Iterator[None]:
    """Record a block within the step that is under way, if one is being recorded."""
    if (outer := _CURRENT.get()) is None:
        yield
        return
    step = Step(name)
    if len(outer.steps) < _MOST_STEPS:
        outer.steps.append(step)
    with recording(step):
        yield
