"""A partition with its reasons, and the work that it saves (Liao and Ji's section 3.5)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from voi_core.progress import report
from voi_core.value.partitioning import Link, groups_of, hypothesis_of, links
from voi_core.value.question import Question

MOST_LINKS = 1500


@dataclass(frozen=True)
class Grouping:
    """`readings` counts each group's joint readings. `links` holds every joined pair if it is `complete`."""

    hypothesis: tuple[str, ...]
    groups: list[list[str]]
    readings: list[int]
    links: list[Link]
    complete: bool

    @property
    def joint_readings(self) -> int:
        """The columns of one table over all the sensors."""
        return math.prod(self.readings)

    @property
    def grouped_readings(self) -> int:
        """The columns of one table for each group."""
        return sum(self.readings)


def grouping(question: Question, sensors: Iterable[str] | None) -> Grouping:
    """The partition. The groups share `MOST_LINKS` joined pairs, and each gets at least one for each of its sensors."""
    groups, sizes = groups_of(question, sensors), question.model.sizes
    joined = [group for group in groups if len(group) > 1]
    pairs = sum(math.comb(len(group), 2) for group in joined)
    found: list[Link] = []
    complete = True
    for i, group in enumerate(joined):
        report(i / len(joined), "Finding why sensors are joined")
        every = links(question, group)
        found += islice(every, max(len(group), MOST_LINKS * math.comb(len(group), 2) // pairs))
        complete = complete and next(every, None) is None
    readings = [math.prod(sizes[name] for name in group) for group in groups]
    return Grouping(hypothesis_of(question), groups, readings, found, complete)


def explain_pair(question: Question, groups: Iterable[list[str]], first: str, second: str) -> Link:
    """Why two sensors are in one group or not. The path is empty unless they are joined directly."""
    if link := next(links(question, [first, second]), None):
        return link
    if any(first in group and second in group for group in groups):
        return Link((), "No open path joins them, but each is tied to other sensors of the same group.")
    given = "the hypothesis and the evidence" if question.situation.findings else "the hypothesis"
    return Link((), f"They are independent: given {given}, no open path joins them.")
