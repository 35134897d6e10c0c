"""Jobs in worker threads, and the fair sharing of one server among its visitors.

Every job starts in the quick lane. One that outlasts `QUICK_SECONDS` moves to the heavy lane or, when that is full,
lets go of its memory and queues to start again there. No visitor can fill either lane.
"""

import os
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import psutil

from voi_core.errors import Cancelled, TooLargeError
from voi_core.progress import watching

QUICK_SECONDS = 1.0
TURN_SECONDS = 120.0
"""How long a heavy job may keep its place while another visitor waits for one."""
PLACES_EACH = 2

_running: ContextVar["Job"] = ContextVar("running")


class Lane:
    """A number of places, given first to whoever holds the fewest and then in order of arrival."""

    def __init__(self, places: int) -> None:
        self.places = places
        self._holders: list[Job] = []
        self._queue: list[Job] = []
        self._changed = threading.Condition()

    def enter(self, job: "Job", *, wait: bool = True) -> bool:
        with self._changed:
            self._queue.append(job)
            while wait and not job.cancelled and self._next() is not job:
                self._changed.wait(0.2)
            if admitted := not job.cancelled and self._next() is job:
                self._holders.append(job)
            self._queue.remove(job)
            self._changed.notify_all()
            return admitted

    def leave(self, job: "Job") -> None:
        with self._changed:
            if job in self._holders:
                self._holders.remove(job)
                self._changed.notify_all()

    def keeps_others_waiting(self) -> bool:
        with self._changed:
            return len(self._holders) >= self.places and any(self._held(other) == 0 for other in self._queue)

    def _held(self, job: "Job") -> int:
        return sum(holder.visitor is job.visitor for holder in self._holders)

    def _next(self) -> "Job | None":
        first = min(self._queue, key=self._held)
        free = len(self._holders) < self.places and self._held(first) < min(PLACES_EACH, max(self.places - 1, 1))
        return first if free else None


class Server:
    """The limits that all visitors share."""

    def __init__(self, heavy_jobs: int | None = None, memory_gb: float | None = None) -> None:
        self.quick = Lane(8)
        self.heavy = Lane(heavy_jobs or max(os.cpu_count() or 1, 3))
        self.memory = memory_gb * 1e9 if memory_gb else psutil.virtual_memory().total * 0.6

    @property
    def out_of_memory(self) -> bool:
        return psutil.Process().memory_info().rss > self.memory


class _NoPlace(BaseException):
    """Unwinds a job that has turned out heavy while the heavy lane is full."""


class Job:
    """`work` running in a thread of its own. Once `finished` is set, it has a `result` or an `error`."""

    def __init__(self, work: Callable[[], Any], visitor: object, server: Server) -> None:
        self.visitor = visitor
        self.fraction, self.text = 0.0, "Waiting for its turn"
        self.partial: Any = None
        self.result: Any = None
        self.error: Exception | None = None
        self.cancelled = False
        self.finished = threading.Event()
        self._server = server
        self._lane = server.quick
        self._started = self._checked = time.monotonic()
        threading.Thread(target=self._run, args=(work,), name="voi-job", daemon=True).start()

    @property
    def heavy(self) -> bool:
        return self._lane is self._server.heavy

    def cancel(self) -> None:
        """The job stops when it next reports progress."""
        self.cancelled = not self.finished.is_set() or self.cancelled

    def _run(self, work: Callable[[], Any]) -> None:
        _running.set(self)
        try:
            if not self._attempt(work):
                self.fraction, self.text, self.partial = 0.0, "Waiting for its turn: the server is busy", None
                self._lane = self._server.heavy
                self._attempt(work)
        except MemoryError:
            self.error = TooLargeError("The machine ran out of memory for this job.")
        except (Cancelled, TooLargeError) as error:
            self.error = error.with_traceback(None)  # The traceback would keep the job's arrays alive.
        except Exception as error:
            self.error = error
        finally:
            self.finished.set()

    def _attempt(self, work: Callable[[], Any]) -> bool:
        if not self._lane.enter(self):
            raise Cancelled("Cancelled.")
        try:
            self.text, self._started = "", time.monotonic()
            with watching(self._watch):
                self.result = work()
        except _NoPlace:
            return False
        finally:
            self._lane.leave(self)
        return True

    def _watch(self, fraction: float, text: str) -> None:
        if self.cancelled:
            raise Cancelled("Cancelled.")
        self.fraction, self.text = fraction, text
        if (now := time.monotonic()) - self._checked > 0.1:
            self._checked = now
            self._keep_limits(now - self._started)

    def _keep_limits(self, seconds: float) -> None:
        server = self._server
        if seconds > QUICK_SECONDS and not self.heavy:
            if not server.heavy.enter(self, wait=False):
                raise _NoPlace
            server.quick.leave(self)
            self._lane = server.heavy
        if self.heavy and server.out_of_memory:
            raise Cancelled(f"Stopped: the server has reached its memory limit of {server.memory / 1e9:.3g} GB.")
        if seconds > TURN_SECONDS and server.heavy.keeps_others_waiting():
            raise Cancelled(f"Stopped after {seconds:.0f} s, because other visitors are waiting for their turn.")


def publish(partial: Any) -> None:
    """Offer what a job has so far to the page. Outside a job this does nothing."""
    if job := _running.get(None):
        job.partial = partial
