"""Independent pieces of work, run here or on any `concurrent.futures.Executor` with the same results."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, wait
from typing import TypeVar

from voi_core.progress import report, stage

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def run_pieces(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], text: str, executor: Executor | None = None
) -> list[Result]:
    """`work` of each piece, in order, with progress. For other processes, `work` and the pieces must pickle."""
    if executor is None:
        results = []
        for i, piece in enumerate(pieces):
            with stage(i / len(pieces), (i + 1) / len(pieces), text):
                results.append(work(piece))
        return results
    futures = [executor.submit(work, piece) for piece in pieces]
    try:
        for i, future in enumerate(futures):
            while not wait([future], timeout=0.2).done:
                report(i / len(futures), text)
            future.result()
            report((i + 1) / len(futures), text)
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()
