"""The parts of a diagram. Each checks what it can see alone; `Model` checks how they fit together."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
from frozendict import frozendict
from numpy.typing import NDArray

from voi_core.errors import ModelError, listing

Array = NDArray[np.float64]
Kind = Literal["chance", "decision", "utility"]

KINDS = ("chance", "decision", "utility")
LARGEST_NUMBER = 1e100
"""Sums and squares of utilities and costs stay finite below this."""


@dataclass(frozen=True, eq=False)
class Node:
    """A chance, decision or utility node.

    The axes of `table` are the parents in order, then a chance node's own states. A decision has no table. A chance
    node with a `cost` is a sensor on offer. `counts`, shaped like the table, are the cases behind it, prior included.
    `position` is the node's centre in pixels, with y growing downwards.
    """

    name: str
    kind: Kind
    states: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    table: Array = field(default_factory=lambda: np.empty(0))
    cost: float | None = None
    label: str = ""
    description: str = ""
    position: tuple[float, float] | None = None
    counts: Array | None = None

    def __post_init__(self) -> None:
        _name(self.name, "A node's name")
        where = f"Node '{self.name}'"
        if not isinstance(self.kind, str) or self.kind not in KINDS:
            raise ModelError(f"{where}: the kind must be chance, decision or utility, not {self.kind!r}.")
        assign(
            self,
            states=_names(self.states, f"{where}: states"),
            parents=_names(self.parents, f"{where}: parents"),
            table=_array(self.table, f"{where}: the table"),
            cost=None if self.cost is None else _cost(self.cost, f"{where}: the cost"),
            label=text(self.label, f"{where}: the label"),
            description=text(self.description, f"{where}: the description"),
            position=None if self.position is None else _point(self.position, f"{where}: the position"),
            counts=None if self.counts is None else _array(self.counts, f"{where}: the counts"),
        )
        if (self.kind == "utility") == bool(self.states):
            raise ModelError(f"{where}: a {self.kind} node {'has no' if self.states else 'needs'} states.")
        if (self.kind == "decision") == bool(self.table.size):
            raise ModelError(f"{where}: a {self.kind} node {'has no' if self.table.size else 'needs a'} table.")
        if self.kind != "chance" and (self.cost is not None or self.counts is not None):
            raise ModelError(f"{where}: only a chance node can have a cost or counts.")
        if self.counts is not None and (self.counts.shape != self.table.shape or self.counts.min() < 0):
            raise ModelError(f"{where}: the counts must be shaped like the table, and none can be negative.")

    @property
    def scope(self) -> tuple[str, ...]:
        """The nodes along the table's axes."""
        return (*self.parents, self.name) if self.kind == "chance" else self.parents

    @cached_property
    def drift(self) -> float:
        """How far the worst row of a chance node's table is from summing to 1; infinite if an entry is negative."""
        return math.inf if self.table.min() < 0 else float(np.abs(self.table.sum(-1) - 1).max())

    def index(self, state: str) -> int:
        """The position of a state."""
        if not isinstance(state, str) or state not in self.states:
            raise ModelError(f"Node '{self.name}' has no state {state!r}. Its states are {listing(self.states)}.")
        return self.states.index(state)


@dataclass(frozen=True)
class SharedCost:
    """A cost paid once if any of `sensors` is read: one blood draw, many assays."""

    name: str
    cost: float
    sensors: tuple[str, ...]

    def __post_init__(self) -> None:
        where = f"Shared cost '{_name(self.name, 'The name of a shared cost')}'"
        assign(self, cost=_cost(self.cost, where), sensors=_names(self.sensors, f"{where}: sensors"))


@dataclass(frozen=True)
class Setting:
    """A new value for the cells of `node`'s table that match `at`, which is {node on an axis: state}.

    An axis left out of `at` means all its states. In a chance node's row, the cells that are not set share what is
    left in their old proportions.
    """

    node: str
    at: Mapping[str, str]
    value: float

    def __post_init__(self) -> None:
        where = f"The setting for '{_name(self.node, 'The node of a setting')}'"
        assign(self, at=_mapping(self.at, _name, f"{where}: at"), value=number(self.value, where))


@dataclass(frozen=True)
class Scenario:
    """A named variation of the model and of the question.

    `reliability` maps a sensor to the chance that it works: at 0 it has failed and its reading says nothing.
    `sensors` is the set to value, or None for the one under study.
    """

    name: str
    description: str = ""
    settings: tuple[Setting, ...] = ()
    costs: Mapping[str, float] = field(default_factory=dict)
    reliability: Mapping[str, float] = field(default_factory=dict)
    evidence: Mapping[str, str] = field(default_factory=dict)
    sensors: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        where = f"Scenario '{_name(self.name, 'The name of a scenario')}'"
        assign(
            self,
            description=text(self.description, f"{where}: the description"),
            settings=tuple(self.settings),
            costs=_mapping(self.costs, _cost, f"{where}: costs"),
            reliability=_mapping(self.reliability, number, f"{where}: reliability"),
            evidence=_mapping(self.evidence, _name, f"{where}: evidence"),
            sensors=None if self.sensors is None else _names(self.sensors, f"{where}: sensors"),
        )
        for sensor, share in self.reliability.items():
            if not 0 <= share <= 1:
                raise ModelError(f"{where}: the reliability of '{sensor}' must be from 0 to 1, not {share:g}.")


def assign(frozen: object, **fields: object) -> None:
    """Store checked values on a frozen dataclass while it is being built."""
    frozen.__dict__.update(fields)


def number(value: Any, what: str) -> float:
    """`value` as a finite float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) <= LARGEST_NUMBER:  # type: ignore[operator]
        raise ModelError(f"{what} must be a finite number (at most 1e100 in size), not {value!r:.40}.")
    return float(value)


def text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise ModelError(f"{what} must be text, not {value!r:.40}.")
    return value


def _name(value: Any, what: str) -> str:
    if not text(value, what).strip():
        raise ModelError(f"{what} cannot be empty.")
    return value


def _cost(value: Any, what: str) -> float:
    if number(value, what) < 0:
        raise ModelError(f"{what} cannot be negative, but is {value:g}.")
    return float(value)


def _names(values: Any, what: str) -> tuple[str, ...]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise ModelError(f"{what} must be a list of names, not {values!r:.40}.")
    names = tuple(_name(value, f"{what}: each name") for value in values)
    if len(set(names)) < len(names):
        raise ModelError(f"{what}: '{Counter(names).most_common(1)[0][0]}' is listed twice.")
    return names


def _mapping(values: Any, check: Any, what: str) -> Mapping[str, Any]:
    if not isinstance(values, Mapping):
        raise ModelError(f"{what} must be keyed by node name, not {values!r:.40}.")
    return frozendict({_name(key, f"{what}: a key"): check(value, f"{what}: '{key}'") for key, value in values.items()})


def _point(value: Any, what: str) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ModelError(f"{what} must be two numbers, x and y.")
    return number(value[0], what), number(value[1], what)


def _array(values: Any, what: str) -> Array:
    """A private, read-only copy."""
    try:
        array = np.array(values, order="C")
    except ValueError:
        raise ModelError(f"{what} has rows of different lengths.") from None
    if array.dtype.kind not in "fiu" or not np.abs(array).max(initial=0) <= LARGEST_NUMBER:
        cells = np.array(values, dtype=object)
        for index, cell in enumerate(cells.ravel()):
            number(cell, f"{what}: row {index // max(cells.shape[-1:], default=1) + 1}")
    array = array.astype(float, copy=False)
    array.flags.writeable = False
    return array
