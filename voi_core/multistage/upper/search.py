"""The record of a search for an upper bound, and the time limit on it."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context

from voi_core.progress import Deadline, report, watching


class _OutOfTime(Exception):
    """Raised where progress is reported, to leave work whose time is up."""


@contextmanager
def until(deadline: Deadline) -> Iterator[None]:
    """Leave the block at its first report of progress after the deadline."""
    outside, stop = copy_context(), _OutOfTime()

    def watch(fraction: float, text: str) -> None:
        outside.run(report, fraction, text)
        if deadline.passed:
            raise stop

    try:
        with watching(watch):
            yield
    except _OutOfTime as raised:
        if raised is not stop:
            raise


def by_the_clock(deadline: Deadline) -> AbstractContextManager[None]:
    """Show the progress of the block as the share of its time that is used."""
    outside = copy_context()
    return watching(lambda _, text: outside.run(report, deadline.elapsed / (deadline.seconds or 1e-9), text))


class Search:
    """Keeps the `best` upper bound that is offered, and calls `on_better` at each new one.

    The search is `settled` once that bound is down to `floor`, a value that no upper bound can pass.
    """

    def __init__(self, deadline: Deadline, on_better: Callable[[], None] = lambda: None) -> None:
        self.deadline, self._on_better = deadline, on_better
        self.best, self.floor = math.inf, -math.inf

    def offer(self, upper: float) -> None:
        if upper < self.best:
            self.best = upper
            self._on_better()

    @property
    def settled(self) -> bool:
        return self.best <= self.floor
