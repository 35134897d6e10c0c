"""A plan as the user walks it: one step at a time, unfolded on demand."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any


@dataclass(frozen=True, eq=False)
class Step:
    """The point reached after `readings`, with this `probability`. Read `sensor` next or, if it is None, stop.

    `action` is the best action on the readings so far. `branches` leads on from each possible state of the sensor.
    Where `together` names sensors, the plan is to read them all and then act, and their readings are not listed.
    """

    readings: Mapping[str, str]
    probability: float
    action: str | None
    sensor: str | None = None
    together: tuple[str, ...] = ()
    unfold: Callable[["Step"], dict[str, "Step"]] | None = field(default=None, repr=False)

    @cached_property
    def branches(self) -> dict[str, "Step"]:
        return self.unfold(self) if self.unfold and self.sensor else {}

    def likeliest(self, most: int) -> list["Step"]:
        """About `most` steps from this one on, depth first. The likeliest are unfolded, each with all its branches."""
        tickets, opened = count(), set()
        heap, shown = [(-self.probability, next(tickets), self)], 1
        while heap and shown < most:
            step = heapq.heappop(heap)[2]
            opened.add(step)
            shown += len(step.branches)
            for branch in step.branches.values():
                heapq.heappush(heap, (-branch.probability, next(tickets), branch))
        steps, stack = [], [self]
        while stack:
            steps.append(stack.pop())
            if steps[-1] in opened:
                stack += reversed(steps[-1].branches.values())
        return steps

    def to_dict(self, most: int = 1000) -> dict[str, Any]:
        """Nested dictionaries of the likeliest steps. One that has a sensor but no branches goes on unlisted."""
        line: list[dict[str, Any]] = []
        for step in self.likeliest(most):
            del line[len(step.readings) - len(self.readings) :]
            entry: dict[str, Any] = {name: getattr(step, name) for name in ("probability", "sensor", "action")}
            entry |= {"together": step.together, "branches": {}}
            if line:
                line[-1]["branches"][step.readings[line[-1]["sensor"]]] = entry
            line.append(entry)
        return line[0]


@dataclass(frozen=True)
class Course:
    """A way of reading sensors, with its net value and its expected cost and number of readings.

    `complete` is False if its tree was too large, so that some unlikely branches stop sooner than its rule says.
    """

    tree: Step = field(repr=False)
    net: float
    cost: float
    readings: float
    complete: bool = True
