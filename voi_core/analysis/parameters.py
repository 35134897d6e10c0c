"""The single numbers of a model that can be varied, each with a label, a default range and a rule for what follows.

Labels are how users name them: `P(Seismic = open | Oil = wet)`, `accuracy(Seismic)`, `U(Profit | Oil = dry, Drill =
yes)`, `cost(Seismic)`, `shared cost(Blood draw)` and `risk tolerance`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, Self, get_args

import numpy as np

from voi_core.analysis import tables
from voi_core.analysis.cases import Cases, Rows
from voi_core.arguments import as_list, check_model, whole_number
from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.model.diagram import Model
from voi_core.model.parts import LARGEST_NUMBER, Array, Node, number

Kind = Literal["prior", "accuracy", "probability", "utility", "cost", "risk"]
Ranges = Mapping[str, tuple[float, float]] | Sequence[str]

KINDS: tuple[Kind, ...] = get_args(Kind)
RISK_TOLERANCE = "risk tolerance"
SPREAD = 0.2
MAX_PARAMETERS = 100_000


@dataclass(frozen=True)
class Parameter:
    """A number of the model. It is `base` now, is varied from `low` to `high`, and can never leave `limits`.

    `rule` says in words what else changes with it. `name` is its node or shared cost, `cell` its place in a table.
    """

    label: str
    kind: Kind
    base: float
    low: float
    high: float
    limits: tuple[float, float]
    rule: str
    name: str = ""
    cell: tuple[int, ...] = ()

    def between(self, low: float | None, high: float | None) -> Self:
        """The same parameter over another range. None keeps an end as it is."""
        low = self.low if low is None else number(low, f"The low end for {self.label}")
        high = self.high if high is None else number(high, f"The high end for {self.label}")
        if low > high:
            raise QuestionError(f"The range for {self.label} runs backwards, from {low:g} to {high:g}.")
        least, most = self.limits
        if low < least or high > most:
            allowed = "above 0" if self.kind == "risk" else f"{least:g} or more"
            allowed = allowed if most == LARGEST_NUMBER else f"from {least:.6g} to {most:g}"
            raise QuestionError(f"{self.label} must be {allowed}, so it cannot run from {low:g} to {high:g}.")
        return replace(self, low=low, high=high)

    def over(self, ends: Sequence[float | None]) -> Self:
        """`between`, for a pair that the user gave."""
        if not isinstance(ends, Sequence | np.ndarray) or len(ends) != 2:
            raise QuestionError(f"The range for {self.label} must be (low, high), not {ends!r:.40}.")
        return self.between(*ends)

    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        """Give this parameter these values in some of the cases."""
        raise NotImplementedError


class Probability(Parameter):
    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        cases.fix(self.name, self.cell, rows, values)


class Accuracy(Parameter):
    """The chance of the right reading, averaged over the rows. The table moves straight towards useless or perfect."""

    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        table = cases.model[self.name].table
        worse = np.interp(values, [self.limits[0], self.base], [1, 0], right=0) * (values < self.base)
        better = np.interp(values, [self.base, 1], [0, 1], left=0) * (values > self.base)
        ends = np.stack([tables.useless(table), table, tables.perfect(table)])
        cases.table(self.name)[rows] = np.tensordot(np.stack([worse, 1 - worse - better, better], 1), ends, 1)


class Utility(Parameter):
    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        cases.table(self.name)[rows, *self.cell] = values


class Cost(Parameter):
    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        cases.costs.setdefault(self.name, np.full(cases.size, self.base))[rows] = values


class SharedCost(Parameter):
    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        cases.shared_costs.setdefault(self.name, np.full(cases.size, self.base))[rows] = values


class RiskTolerance(Parameter):
    def write(self, cases: Cases, rows: Rows, values: Array) -> None:
        if cases.risk_tolerance is None:
            cases.risk_tolerance = np.full(cases.size, self.base)
        cases.risk_tolerance[rows] = values


def parameters(
    model: Model,
    sensors: Iterable[str] | None = None,
    kinds: Collection[str] = KINDS,
    spread: float = SPREAD,
    *,
    still: bool = False,
    most: int | None = None,
) -> list[Parameter]:
    """The parameters that can bear on the value or cost of these sensors (default: all on offer).

    Each range is `spread` either way: of a probability's distance from 0 or 1, whichever is nearer, and of a utility's
    or a cost's size. The second state of a two-state row is left out. So are those that this leaves no room to move,
    such as a cost of 0, unless `still` is set. `most` cuts the list short.
    """
    check_model(model)
    if not 0 <= number(spread, "spread") <= 1:
        raise QuestionError(f"spread must be from 0 to 1, not {spread:g}.")
    kinds = as_list(kinds, "kinds")
    if any(kind not in KINDS for kind in kinds):
        raise QuestionError(f"kinds must be a list drawn from {listing(KINDS)}, not {kinds!r:.60}.")
    chosen = {model[name].name for name in (model.sensors if sensors is None else as_list(sensors, "sensors"))}
    above = model.ancestors([*chosen, *(node.name for node in model.nodes if node.kind != "chance")])
    found = (
        parameter
        for parameter in _all(model, [node for node in model.nodes if node.name in above], spread, kinds)
        if (still or parameter.low < parameter.high) and _stands_alone(model, parameter, chosen)
    )
    listed = list(islice(found, whole_number(most or MAX_PARAMETERS + 1, "most")))
    if len(listed) > MAX_PARAMETERS:
        raise TooLargeError(f"The model has more than {MAX_PARAMETERS:,} parameters. Name the ones to vary.")
    return listed


def resolve(model: Model, ranges: Ranges, spread: float = SPREAD) -> list[Parameter]:
    """The parameters with these labels, over the ranges given or their default ones. Spaces and case do not matter."""
    if isinstance(ranges, str) or not isinstance(ranges, Collection) or not all(isinstance(x, str) for x in ranges):
        raise QuestionError(f"Parameters are given as a list of labels or {{label: (low, high)}}, not {ranges!r:.60}.")
    typed = " ".join(map(_folded, ranges))
    known = {p.label: p for p in _all(model, [node for node in model.nodes if _folded(node.name) in typed], spread)}
    loose = {_folded(label): parameter for label, parameter in known.items()}
    found = []
    for label in ranges:
        parameter = known.get(label) or loose.get(_folded(label))
        if parameter is None:
            raise QuestionError(_unknown(model, label, known))
        found.append(parameter.over(ranges[label]) if isinstance(ranges, Mapping) else parameter)
    return found


def parameter(model: Model, label: str) -> Parameter:
    """The parameter with this label, over a range wide enough for a chart: all that is possible, where that ends."""
    (found,) = resolve(model, [label], spread=1.0)
    if found.kind in ("prior", "probability", "accuracy"):
        return found.between(*found.limits)
    if found.kind == "risk":
        return found.between(found.base / 10, found.base * 2)
    return found if found.low < found.high else found.between(None, found.base + (payoff_range(model) / 10 or 1.0))


def payoff_range(model: Model) -> float:
    """How far apart two total payoffs can be, at most."""
    return float(sum(np.ptp(node.table) for node in model.of_kind("utility")))


def _folded(label: str) -> str:
    return "".join(label.casefold().split())


def _unknown(model: Model, label: str, near: Iterable[str]) -> str:
    import difflib

    if _folded(label) == _folded(RISK_TOLERANCE):
        return "The model is risk neutral, so it has no risk tolerance to vary."
    if close := difflib.get_close_matches(label, list(islice(near, 2000)), n=1):
        return f"There is no parameter '{label}'. Did you mean '{close[0]}'?"
    examples = {found.kind: found.label for found in islice(_all(model, model.nodes, SPREAD), 2000)}
    return f"There is no parameter '{label}'. Labels look like {listing(examples.values())}."


def _stands_alone(model: Model, parameter: Parameter, sensors: Collection[str]) -> bool:
    """False for the mirror image of another parameter, and for the cost or accuracy of a node that is not read."""
    if isinstance(parameter, Probability):
        return model.sizes[parameter.name] > 2 or parameter.cell[-1] == 0
    if isinstance(parameter, SharedCost):
        return any(s.name == parameter.name and not set(s.sensors).isdisjoint(sensors) for s in model.shared_costs)
    return not isinstance(parameter, Cost | Accuracy) or parameter.name in sensors


def _all(model: Model, nodes: Iterable[Node], spread: float, kinds: Collection[str] = KINDS) -> Iterator[Parameter]:
    for node in nodes:
        if node.kind == "utility" and "utility" in kinds:
            yield from _utilities(model, node, spread)
        if node.kind == "chance":
            if (kind := "probability" if node.parents else "prior") in kinds:
                yield from _probabilities(model, node, kind, spread)  # type: ignore[arg-type]
            if "accuracy" in kinds:
                yield _accuracy(model, node, spread)
            if "cost" in kinds:
                yield _cost(Cost, f"cost({node.name})", node.name, node.cost or 0.0, spread)
    if "cost" in kinds:
        yield from (_cost(SharedCost, f"shared cost({s.name})", s.name, s.cost, spread) for s in model.shared_costs)
    if "risk" in kinds and (base := float(model.risk_tolerance or 0)):
        low, limits = base * max(1 - spread, 0.01), (1 / LARGEST_NUMBER, LARGEST_NUMBER)
        yield RiskTolerance(RISK_TOLERANCE, "risk", base, low, base * (1 + spread), limits, "nothing else changes")


def _probabilities(model: Model, node: Node, kind: Kind, spread: float) -> Iterator[Parameter]:
    for row in np.ndindex(node.table.shape[:-1]):
        given = f" | {model.row_label(node.name, row)}" if row else ""
        for i, base in enumerate(node.table[row].tolist()):
            others = node.states[:i] + node.states[i + 1 :]
            how = "in proportion" if base < 1 else "equally"
            rule = f"{listing(others, 4)} " + ("takes the rest" if len(others) == 1 else f"share the rest {how}")
            step, label = spread * max(min(base, 1 - base), 0), f"P({node.name} = {node.states[i]}{given})"
            limits = (0.0 if others else 1.0, 1.0)
            yield Probability(label, kind, base, base - step, base + step, limits, rule, node.name, (*row, i))


def _accuracy(model: Model, node: Node, spread: float) -> Parameter:
    table = np.eye(len(node.states)) if tables.has_effects(model, node.name) else node.table
    right = tables.perfect(table)
    base, chance = (min(float((rows * right).sum(-1).mean()), 1.0) for rows in (table, tables.useless(table)))
    least = min(chance, base)
    step = spread * (min(base - least, 1 - base) if base < 1 else (1 - least) / 2)
    rule = f"all rows move towards useless ({least:.3g}) or perfect (1)"
    label = f"accuracy({node.name})"
    return Accuracy(label, "accuracy", base, base - step, min(base + step, 1.0), (least, 1.0), rule, node.name)


def _utilities(model: Model, node: Node, spread: float) -> Iterator[Parameter]:
    """A utility's size is capped by its table's range, so an offset changes nothing. A 0 takes the smallest size."""
    sizes = np.minimum(np.abs(node.table), np.ptp(node.table) or np.inf)
    smallest = sizes[sizes > 0].min() if sizes.any() else 0.0
    limits = (-LARGEST_NUMBER, LARGEST_NUMBER)
    for cell in np.ndindex(node.table.shape):
        base, step = float(node.table[cell]), spread * float(sizes[cell] or smallest)
        label = f"U({node.name} | {model.row_label(node.name, cell)})" if cell else f"U({node.name})"
        yield Utility(label, "utility", base, base - step, base + step, limits, "nothing else changes", node.name, cell)


def _cost(make: type[Parameter], label: str, name: str, base: float, spread: float) -> Parameter:
    low, high = base * (1 - spread), base * (1 + spread)
    return make(label, "cost", base, low, high, (0.0, LARGEST_NUMBER), "nothing else changes", name)
