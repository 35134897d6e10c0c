"""The faults that a user can cause. Each message names the node, row, line or limit."""

from collections.abc import Iterable
from itertools import islice


class VoiError(Exception):
    """Base of every fault that a user can cause."""


class ModelError(VoiError):
    """The diagram, or an edit to it, is not valid."""


class FormatError(VoiError):
    """A file cannot be read or written."""


class QuestionError(VoiError):
    """The question does not apply to this model."""


class TooLargeError(VoiError):
    """The input or the job is past a stated limit."""


class Cancelled(VoiError):
    """A progress watcher stopped the job."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names for a message: `'a', 'b' and 'c'`, cut short when there are many."""
    rest = iter(names)
    shown = [f"'{name}'" for name in islice(rest, most)]
    if more := sum(1 for _ in rest):
        shown.append(f"{more:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
