"""Progress, cancellation and time limits for long jobs.

Long loops call `report`. Whoever wants to follow or stop them installs a watcher with `watching`; a watcher stops the
job by raising `Cancelled`. The watcher is a context variable, so each thread has its own.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from voi_core.errors import QuestionError

Watcher = Callable[[float, str], None]

_watcher: ContextVar[Watcher] = ContextVar("watcher", default=lambda fraction, text: None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Call `watcher(fraction done, what is running)` during the jobs inside the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(fraction: float, text: str) -> None:
    """Tell the watcher how far the job is. This is also where a job can be cancelled."""
    _watcher.get()(min(fraction, 1.0), text)


@contextmanager
def stage(start: float, end: float, text: str | None = None) -> Iterator[None]:
    """Show the progress of the jobs inside the block as the part from `start` to `end` of the enclosing job."""
    outer = _watcher.get()
    outer(start, text or "")
    with watching(lambda fraction, inner: outer(start + fraction * (end - start), text or inner)):
        yield


class Deadline:
    """A time limit that starts now."""

    def __init__(self, seconds: float) -> None:
        if not isinstance(seconds, int | float | np.number) or not seconds >= 0:
            raise QuestionError(f"time_limit must be a number of seconds, 0 or more, not {seconds!r}.")
        self.seconds = float(seconds)
        self._start = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._start

    @property
    def left(self) -> float:
        return max(self.seconds - self.elapsed, 0.0)

    @property
    def passed(self) -> bool:
        return self.elapsed >= self.seconds
