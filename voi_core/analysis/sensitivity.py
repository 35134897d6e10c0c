"""How a set's value, the best action and the best set move with one parameter or with two."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Unpack

import numpy as np

from voi_core.analysis.breakevens import BreakEven, Line, action_changes, set_changes, trace
from voi_core.analysis.contenders import Basis, Settings, question_of, set_up
from voi_core.analysis.parameters import Parameter, Probability
from voi_core.analysis.parameters import parameter as find_parameter
from voi_core.analysis.study import Sensors, Study
from voi_core.arguments import whole_number
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.progress import stage

if TYPE_CHECKING:
    import pandas as pd

Range = tuple[float | None, float | None]

MAX_POINTS = 1001


@dataclass(frozen=True)
class Curve:
    """One entry for each of `points`, which include the present value and every change of the best action.

    `value` and `net` are those of `basis.sensors`. `meu` and `actions` are without sensors. Where the evidence cannot
    happen, numbers are NaN and the best set is None.
    """

    parameter: Parameter
    basis: Basis
    points: Array
    value: Array
    net: Array
    meu: Array
    actions: tuple[str, ...]
    best_sets: tuple[Sensors | None, ...]
    best_net: Array
    break_evens: tuple[BreakEven, ...]

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        numbers = {self.parameter.label: self.points, "value": self.value, "net": self.net, "meu": self.meu}
        return pd.DataFrame(numbers | {"action": self.actions, "best_set": self.best_sets, "best_net": self.best_net})


@dataclass(frozen=True)
class Map:
    """Tables with a row for each of `ys` and a column for each of `xs`.

    `best` holds positions in `sets`, the sets that win somewhere, largest region first. Where a point cannot happen,
    as when two probabilities of one row exceed 1, it holds -1 and the numbers are NaN.
    """

    x: Parameter
    y: Parameter
    basis: Basis
    xs: Array
    ys: Array
    value: Array
    net: Array
    actions: np.ndarray
    sets: tuple[Sensors, ...]
    best: np.ndarray
    best_net: Array

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        xs, ys = np.meshgrid(self.xs, self.ys)
        columns = {self.x.label: xs, self.y.label: ys, "value": self.value, "net": self.net, "action": self.actions}
        frame = pd.DataFrame({name: table.ravel() for name, table in columns.items()})
        frame["best_set"] = [None if i < 0 else self.sets[i] for i in self.best.flat]
        return frame.assign(best_net=self.best_net.ravel())


@dataclass(frozen=True)
class Requirement:
    """What a sensor must be like to pay when it is added to the set `alongside`.

    It adds `worth`, the most that it may cost, and it does add `cost`, shared costs included. At that cost it pays from
    `least_accuracy` up, which is None if even a perfect one does not. `worths` is its worth at each of `accuracies`.
    """

    sensor: str
    alongside: Sensors
    accuracy: Parameter
    worth: float
    cost: float
    least_accuracy: float | None
    accuracies: Array
    worths: Array
    basis: Basis

    @property
    def pays(self) -> bool:
        return self.worth > self.cost


def one_way(
    model: Model,
    sensors: Iterable[str] | None,
    parameter: str,
    low: float | None = None,
    high: float | None = None,
    *,
    points: int = 41,
    **settings: Unpack[Settings],
) -> Curve:
    """Vary one parameter, named by its label, and follow `sensors` (None: the best set)."""
    varied = find_parameter(question_of(model, settings).model, parameter).between(low, high)
    grid = _grid(varied, points, with_base=True)
    with stage(0, 0.1):
        study, basis = set_up(model, sensors, [varied], [((varied, x),) for x in _grid(varied, 5)], settings)
    with stage(0.1, 1):
        (line,), (changes,) = follow(study, basis.sensors, [(varied, grid)], settings.get("executor"))
    outcomes, column = line.outcomes, study.sets.index(basis.sensors)
    return Curve(
        varied,
        basis.after(outcomes),
        line.points,
        outcomes.value[:, column],
        outcomes.net[:, column],
        outcomes.meu,
        tuple(outcomes.action),
        tuple(None if i < 0 else study.sets[i] for i in study.winners(outcomes)),
        study.scores(outcomes).max(1),
        changes,
    )


def follow(
    study: Study,
    sensors: Sensors,
    grids: Sequence[tuple[Parameter, Sequence[float]]],
    executor: Executor | None,
    searched: int | None = None,
) -> tuple[list[Line], list[tuple[BreakEven, ...]]]:
    """Each parameter's line and break-even points. Changes of set are sought on the `searched` steepest lines.

    A value peaks where the best action changes, so those points are found first and join the grid.
    """
    with stage(0, 0.1):
        actions = action_changes(study, trace(study.only([]), grids, "Finding the best action", executor), executor)
    grids = [(p, sorted({*grid, *(c.at for c in found)})) for (p, grid), found in zip(grids, actions, strict=True)]
    with stage(0.1, 0.7):
        lines = trace(study, grids, "Valuing the variations", executor)
    column, alone = study.sets.index(sensors), study.only([sensors])
    steepest = sorted(range(len(lines)), key=lambda i: -swing(lines[i].outcomes.net[:, column]))[:searched]
    with stage(0.7, 0.9):
        sets = set_changes(study, [lines[i] for i in steepest], "set", executor)
    with stage(0.9, 1):
        pays = set_changes(alone, [lines[i].of(study, alone) for i in steepest], "pays", executor)
    for i, *more in zip(steepest, sets, pays, strict=True):
        actions[i] += more[0] + more[1]
    return lines, [tuple(sorted(changes, key=lambda change: change.at)) for changes in actions]


def swing(amounts: Array) -> float:
    """The highest less the lowest, leaving out what cannot happen."""
    return float(np.nan_to_num(np.fmax.reduce(amounts) - np.fmin.reduce(amounts)))


def two_way(
    model: Model,
    sensors: Iterable[str] | None,
    x: str,
    y: str,
    x_range: Range = (None, None),
    y_range: Range = (None, None),
    *,
    points: int = 40,
    **settings: Unpack[Settings],
) -> Map:
    """Vary two parameters over a grid of `points` by `points`, and follow `sensors` (None: the best set)."""
    question_of(model, settings)
    across, up = (find_parameter(model, label).over(ends) for label, ends in ((x, x_range), (y, y_range)))
    _check_pair(model, across, up)
    xs, ys = _grid(across, points), _grid(up, points)
    scouted = [((across, a), (up, b)) for a, b in product(_grid(across, 3), _grid(up, 3))]
    with stage(0, 0.2):
        study, basis = set_up(model, sensors, [across, up], scouted, settings)
    with stage(0.2, 1):
        grid = [((across, a), (up, b)) for b in ys for a in xs]
        outcomes = study.at(grid, "Valuing the variations", settings.get("executor"))
    winners, column, shape = study.winners(outcomes), study.sets.index(basis.sensors), (len(ys), len(xs))
    wins = np.bincount(winners[winners >= 0], minlength=len(study.sets))
    order = np.argsort(-wins, kind="stable")
    return Map(
        across,
        up,
        basis.after(outcomes),
        np.array(xs),
        np.array(ys),
        outcomes.value[:, column].reshape(shape),
        outcomes.net[:, column].reshape(shape),
        outcomes.action.reshape(shape),
        tuple(study.sets[i] for i in order if wins[i]),
        np.where(winners < 0, -1, np.argsort(order)[winners]).reshape(shape),
        study.scores(outcomes).max(1).reshape(shape),
    )


def sensor_requirement(
    model: Model, sensor: str, alongside: Iterable[str] = (), *, points: int = 41, **settings: Unpack[Settings]
) -> Requirement:
    """How accurate or how cheap `sensor` must be to pay, on top of the sensors `alongside`."""
    question, executor = question_of(model, settings), settings.get("executor")
    if not question.fresh(question.check([sensor])):
        raise QuestionError(f"'{sensor}' is known anyway, so there is nothing to pay for.")
    others = [name for name in question.check(alongside) if name != sensor]
    accuracy = find_parameter(model, f"accuracy({sensor})")
    study, basis = set_up(model, [*others, sensor], [accuracy], [], settings | {"among": [others], "budget": None})
    pair = study.between(tuple(name for name in basis.sensors if name != sensor), basis.sensors)
    with stage(0, 0.8):
        (line,) = trace(pair, [(accuracy, _grid(accuracy, points, with_base=True))], "Varying the accuracy", executor)
    with stage(0.8, 1):
        (changes,) = set_changes(pair, [line], "pays", executor)
    worths = np.maximum(line.outcomes.value[:, 1] - line.outcomes.value[:, 0], 0)
    now, cost = int(np.searchsorted(line.points, accuracy.base)), float(np.ptp(line.outcomes.cost[0]))
    at_best = pair.winners(line.outcomes)[-1] == 1
    least = next((c.at for c in changes if c.above == basis.sensors), accuracy.low if at_best else None)
    basis = basis.after(line.outcomes)
    return Requirement(sensor, pair.sets[0], accuracy, float(worths[now]), cost, least, line.points, worths, basis)


def _grid(parameter: Parameter, points: int, *, with_base: bool = False) -> list[float]:
    whole_number(points, "points", 2, MAX_POINTS)
    grid = (np.geomspace if parameter.kind == "risk" else np.linspace)(parameter.low, parameter.high, points)
    if with_base and parameter.low <= parameter.base <= parameter.high:
        near = np.abs(grid - parameter.base) <= 1e-9 * np.abs(np.gradient(grid))
        grid = np.append(grid[~near], parameter.base)
    return np.unique(grid).tolist()


def _check_pair(model: Model, x: Parameter, y: Parameter) -> None:
    if x.label == y.label:
        raise QuestionError(f"A map needs two different parameters, but both are {x.label}.")
    both = isinstance(x, Probability) and isinstance(y, Probability)
    if both and (x.name, x.cell[:-1]) == (y.name, y.cell[:-1]) and model.sizes[x.name] == 2:
        raise QuestionError(f"{x.label} and {y.label} add up to 1, so they cannot vary apart.")
