"""Scores for every next reading at once, over a batch of cases.

A case is some readings already taken. For a column c[t] of weights on the hypothesis, its score with one more reading r
is Σ over t of c[t] · p(case, r | t). An action's weights give its expected gain, and the prior gives a probability.
Readings are numbered through all the sensors' states in turn.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from voi_core.inference.engine import plan_for
from voi_core.inference.factors import BATCH, Factor, union
from voi_core.model.parts import Array
from voi_core.selection.grid import Indices
from voi_core.selection.market import Market
from voi_core.value.kernel import contenders
from voi_core.value.problem import Problem

Cases = NDArray
"""A reader's own description of each case lies along the first axis."""

_BLOCK = 2**15
"""Scores computed at once by independent sensors: they stay in a core's cache."""
_WIDEST = 2**20
"""The most entries in all the buckets of a network that is passed through for every case."""
_COLUMN = "\0"


class Reader(ABC):
    """`sensors` are a market's, then those at `fixed`, which are required or known and so are always read.

    `work` is about the multiplications for one case and one column, and `block` the cases best taken at once.
    """

    work: int
    block: int

    def __init__(self, problem: Problem, sensors: Sequence[str], fixed: Sequence[str]) -> None:
        self.problem = problem
        self.sensors = (*sensors, *fixed)
        self.fixed = tuple(range(len(sensors), len(self.sensors)))
        self.sizes = np.array([problem.situation.model.sizes[name] for name in self.sensors], np.intp)
        self.firsts = self.sizes.cumsum() - self.sizes
        self.rivals = contenders(problem.weights)
        self.stakes = np.abs(self.rivals).max(1)
        self.states_at_stake = int(np.count_nonzero(self.stakes))

    @abstractmethod
    def blank(self) -> Cases:
        """The one case in which nothing is read."""

    @abstractmethod
    def read(self, cases: Cases, readings: Indices) -> Cases:
        """The cases with one more reading each. The two broadcast against each other."""

    @abstractmethod
    def scores(self, cases: Cases, sensors: Indices, columns: Array) -> Iterator[Array]:
        """For each column, the scores [reading of `sensors`, case]. Those of a sensor already read mean nothing."""

    @abstractmethod
    def own_scores(self, cases: Cases, columns: Array) -> Array:
        """The scores [column, case] without a further reading."""

    def readings(self, sensors: Indices) -> Indices:
        shifts = np.repeat(self.firsts[sensors] - self.starts(sensors), self.sizes[sensors])
        return shifts + np.arange(len(shifts))

    def starts(self, sensors: Indices) -> Indices:
        """Where each sensor's readings begin among those of `sensors`."""
        return self.sizes[sensors].cumsum() - self.sizes[sensors]

    def branch(self, cases: Cases, sensors: Indices) -> Cases:
        """Cases [·, set, case] with every reading of one more sensor for each set. The sensors are of one size."""
        readings = self.firsts[sensors, None] + np.arange(self.sizes[sensors[0]])
        return self.read(cases[:, :, None], readings[:, :, None]).reshape(len(cases), len(sensors), -1)

    def every_case(self, sensors: Sequence[int], cases: Cases | None = None) -> Cases:
        """`cases`, or the blank one, with all joint readings of the sensors."""
        cases = self.blank() if cases is None else cases
        for sensor in sensors:
            cases = self.branch(cases[:, None], np.array([sensor]))[:, 0]
        return cases

    def own_gains(self, cases: Cases) -> Array:
        """The gain of acting on each case."""
        return self.own_scores(cases, self.rivals).max(0, initial=0.0)

    def best_scores(self, cases: Cases, sensors: Indices) -> Array:
        """The gain of acting on each case and each further reading."""
        best = np.zeros((self.sizes[sensors].sum(), cases.shape[1]))
        for score in self.scores(cases, sensors, self.rivals):
            np.maximum(best, score, out=best)
        return best

    def gains(self, cases: Cases, sensors: Indices, weights: Array | None = None) -> Array:
        """The gains [set, sensor] of cases [·, set, case] with each sensor added. `weights` scale a set's cases."""
        height, sets, each = cases.shape
        weights = np.ones(each) if weights is None else weights
        totals = np.zeros((self.sizes[sensors].sum(), sets))
        block = self._block(len(totals))
        together = max(block // each, 1)
        for i in range(0, sets, together):
            for j in range(0, each, block):
                part = cases[:, i : i + together, j : j + block]
                best = self.best_scores(part.reshape(height, -1), sensors).reshape(-1, part.shape[2])
                totals[:, i : i + together] += (best @ weights[j : j + block]).reshape(len(totals), -1)
        return np.add.reduceat(totals, self.starts(sensors)).T

    def _block(self, readings: int) -> int:
        return self.block


class Independent(Reader):
    """Sensors that are independent given the hypothesis. A case is its likelihoods, and scores are matrix products."""

    def __init__(self, problem: Problem, sensors: Sequence[str], fixed: Sequence[str], tables: Sequence[Array]) -> None:
        super().__init__(problem, sensors, fixed)
        self.tables = tables
        self.likelihoods = np.hstack([np.empty((len(problem.prior), 0)), *tables])
        self.work = max(self.likelihoods.shape[1] * (4 + len(problem.prior)) // 8, 1)
        self.block = self._block(self.likelihoods.shape[1])
        self._asked: tuple[bytes, Array] = (b"", self.likelihoods.T[:0])

    def blank(self) -> Cases:
        return np.ones((len(self.likelihoods), 1))

    def read(self, cases: Cases, readings: Indices) -> Cases:
        return cases * self.likelihoods[:, readings]

    def scores(self, cases: Cases, sensors: Indices, columns: Array) -> Iterator[Array]:
        if self._asked[0] != sensors.tobytes():
            self._asked = sensors.tobytes(), self.likelihoods.T[self.readings(sensors)]
        table = self._asked[1]
        return ((table * column) @ cases for column in columns.T)

    def own_scores(self, cases: Cases, columns: Array) -> Array:
        return columns.T @ cases

    def _block(self, readings: int) -> int:
        return max(_BLOCK // max(readings, 1), 64)


class Network(Reader):
    """Sensors of any dependence. A case is each sensor's state counted from 1, or 0 if it is not read.

    Each sensor gets a factor that marks the states which the case allows. The probability of the case is linear in that
    factor, so its derivatives are the probabilities with one more reading: a pass up the elimination tree and a pass
    back down give them for all sensors.
    """

    def __init__(self, problem: Problem, sensors: Sequence[str], fixed: Sequence[str]) -> None:
        super().__init__(problem, sensors, fixed)
        factors = problem.situation.factors([*self.sensors, *problem.hypothesis])
        self._tables = [Factor(scope, table / table.max()) for scope, table in factors if scope]
        self._plan = plan_for(self._tables, problem.hypothesis)
        self.work = 4 * self._plan.work + 2 * int(self.sizes.sum())
        self.block = int(np.clip(2**23 // self.work, 8, 4096))
        self._owners = np.repeat(np.arange(len(self.sensors)), self.sizes)
        self._shape = [problem.situation.model.sizes[name] for name in problem.hypothesis]
        self.usable = self._plan.work <= _WIDEST and self._plan.largest <= _WIDEST
        if self.usable:
            self._record()
            self._totals = self._joint(self._up(self.blank()), 1)[:, 0]
            self.usable = bool(self._totals.min() > 1e-200)

    def blank(self) -> Cases:
        return np.zeros((len(self.sensors), 1), np.min_scalar_type(self.sizes.max()))

    def read(self, cases: Cases, readings: Indices) -> Cases:
        owners = self._owners[readings]
        mine = np.arange(len(cases)).reshape(-1, *[1] * owners.ndim) == owners
        return cases + mine * (readings - self.firsts[owners] + 1).astype(cases.dtype)

    def scores(self, cases: Cases, sensors: Indices, columns: Array) -> Iterator[Array]:
        factors, hypothesis = self._up(cases), self.problem.hypothesis
        seed = np.zeros((*self._shape, columns.shape[1]))
        seed[tuple(self.problem.rows.values())] = columns / self._totals[:, None]
        wanted = set(sensors.tolist())
        for i, (a, b, _) in enumerate(self._steps, len(factors) - len(self._steps)):
            if a in wanted or b in wanted:
                wanted.add(i)
        slopes = {len(factors) - 1: Factor((*hypothesis, _COLUMN), seed)}
        for i, (a, b, _) in reversed(list(enumerate(self._steps, len(factors) - len(self._steps)))):
            slope = slopes.pop(i, None)
            for mine, other in ((a, b), (b, a)):
                if slope and mine in wanted:
                    slopes[mine] = _product(slope, factors[other], {*factors[mine].scope, _COLUMN, BATCH})
        result = np.empty((columns.shape[1], self.sizes[sensors].sum(), cases.shape[1]))
        for sensor, start in zip(sensors, self.starts(sensors), strict=True):
            result[:, start : start + self.sizes[sensor]] = slopes[sensor].along((_COLUMN, self.sensors[sensor], BATCH))
        return iter(result)

    def own_scores(self, cases: Cases, columns: Array) -> Array:
        parts = np.array_split(cases, max(cases.shape[1] // self.block, 1), axis=1)
        scaled = columns.T / self._totals
        return np.hstack([scaled @ self._joint(self._up(part), part.shape[1]) for part in parts])

    def _record(self) -> None:
        """List the products of two factors that elimination takes. Factors are numbered: marks, tables, products."""
        rank = {name: i for i, name in enumerate(self._plan.order)}
        scopes = [{name} for name in self.sensors] + [set(factor.scope) for factor in self._tables]
        buckets: list[list[int]] = [[] for _ in range(len(rank) + 1)]
        self._steps: list[tuple[int, int, set[str]]] = []

        def place(i: int) -> None:
            buckets[min((rank.get(name, len(rank)) for name in scopes[i]), default=len(rank))].append(i)

        self._tables.append(Factor((), np.array(1.0)))
        scopes.append(set())
        one = len(scopes) - 1
        for i in range(one):
            place(i)
        for name, bucket in zip((*self._plan.order, None), buckets, strict=True):
            product, *rest = sorted(bucket, key=lambda i: len(scopes[i])) or [one]
            for left, other in zip(range(len(rest) or 1, 0, -1), rest or [one], strict=True):
                scopes.append((scopes[product] | scopes[other]) - ({name} if left == 1 else set()))
                self._steps.append((product, other, scopes[-1] | {BATCH}))
                product = len(scopes) - 1
            if name is not None:
                place(product)

    def _up(self, cases: Cases) -> list[Factor]:
        factors = []
        for name, size, states in zip(self.sensors, self.sizes, cases, strict=True):
            if states.any():
                marks = (states == np.arange(1, size + 1)[:, None]) | (states == 0)
                factors.append(Factor((name, BATCH), marks.astype(float)))
            else:
                factors.append(Factor((name,), np.ones(size)))
        factors += self._tables
        for a, b, kept in self._steps:
            factors.append(_product(factors[a], factors[b], kept))
        return factors

    def _joint(self, factors: Sequence[Factor], cases: int) -> Array:
        """p(t, case), up to a constant."""
        table = np.broadcast_to(factors[-1].along((*self.problem.hypothesis, BATCH)), (*self._shape, cases))
        return table[tuple(self.problem.rows.values())].reshape(-1, cases)


def _product(a: Factor, b: Factor, kept: set[str]) -> Factor:
    """The product of two factors, summed over the variables outside `kept`."""
    axis = {name: i for i, name in enumerate(union([a.scope, b.scope]))}
    scope = tuple(name for name in axis if name in kept)
    of_a, of_b, of_result = ([axis[name] for name in names] for names in (a.scope, b.scope, scope))
    return Factor(scope, np.einsum(a.table, of_a, b.table, of_b, of_result, order="C"))  # type: ignore[call-overload]


def open_reader(market: Market) -> Reader | None:
    """The quickest reader for a market of relevant sensors, or None if its sets can only be valued one by one."""
    problem = market.question.problem
    if problem is None or not market.sensors or not problem.evpi:
        return None
    if all(len(group.sensors) == 1 for group in market.groups):
        tables = {group.sensors[0]: group.likelihood(problem.rows) for group in market.groups}
        return Independent(problem, market.sensors, market.fixed, [tables[n] for n in (*market.sensors, *market.fixed)])
    network = Network(problem, market.sensors, market.fixed)
    return network if network.usable else None
