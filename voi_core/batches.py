"""Independent pieces of work, run here or on any `concurrent.futures.Executor` with the same results."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from voi_core.errors import Cancelled
from voi_core.progress import report, stage, watching

if TYPE_CHECKING:
    from concurrent.futures import Executor

WORTH_SHARING = 0.012
"""Seconds of work below which a second core costs more than it saves."""
_MOST_CORES = 4

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def run_pieces(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], text: str, executor: "Executor | None" = None
) -> list[Result]:
    """`work` of each piece, in order, with progress. For other processes, `work` and the pieces must pickle."""
    if executor is not None:
        return _gather(work, pieces, executor, lambda fraction: report(fraction, text))
    results = []
    for i, piece in enumerate(pieces):
        with stage(i / len(pieces), (i + 1) / len(pieces), text):
            results.append(work(piece))
    return results


def on_cores(work: Callable[[Piece], Result], pieces: Sequence[Piece], seconds: float, text: str) -> list[Result]:
    """`run_pieces` on this machine's cores, for NumPy work that takes about `seconds` in all."""
    cores = min(os.cpu_count() or 1, _MOST_CORES, len(pieces))
    if cores < 2 or seconds < WORTH_SHARING:
        return run_pieces(work, pieces, text)
    from concurrent.futures import ThreadPoolExecutor

    stopped, done = threading.Event(), [0.0] * len(pieces)

    def watched(i: int) -> Result:
        def note(fraction: float, text: str) -> None:
            done[i] = fraction
            if stopped.is_set():
                raise Cancelled

        with watching(note):
            result = work(pieces[i])
        done[i] = 1
        return result

    with ThreadPoolExecutor(cores) as pool:
        try:
            return _gather(watched, range(len(pieces)), pool, lambda _: report(sum(done) / len(done), text))
        finally:
            stopped.set()


def _gather(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], executor: "Executor", tell: Callable[[float], None]
) -> list[Result]:
    from concurrent.futures import wait

    futures = [executor.submit(work, piece) for piece in pieces]
    try:
        for i, future in enumerate(futures):
            while not wait([future], timeout=0.2).done:
                tell(i / len(futures))
            future.result()
            tell((i + 1) / len(futures))
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
