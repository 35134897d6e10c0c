"""Values a list of sensor sets in many variations of one model. Every sensitivity analysis is built on this.

Sets whose readings can be listed take the quick route of `tabulated`. Any other set, and any diagram with several open
decisions, takes the general one: edit the model and ask again.
"""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Self, TypeVar, get_args

import numpy as np

from voi_core.analysis import tabulated
from voi_core.analysis.actions import best_action
from voi_core.analysis.cases import Cases
from voi_core.analysis.parameters import payoff_range
from voi_core.analysis.points import Point, cases_at
from voi_core.batches import on_cores, run_pieces
from voi_core.errors import QuestionError, TooLargeError
from voi_core.model.parts import Array
from voi_core.progress import stage
from voi_core.value.question import Question, ask
from voi_core.value.result import Guarantee, Options
from voi_core.value.valuing import value_of

Sensors = tuple[str, ...]
Item = TypeVar("Item")

GUARANTEES: tuple[Guarantee, ...] = get_args(Guarantee)
MAX_VALUES = 2**24
"""Cases times sets in one analysis."""

_TIE, _NOISE = 1e-11, 1e-13
"""Two net values are tied within these shares of the highest value and of the payoffs' range."""
_BATCH_CELLS = 2**22
_SECONDS_PER_CELL = 4e-9


@dataclass(frozen=True)
class Outcomes:
    """A row for each case; `value` and `cost` have a column for each set. A case that cannot happen is NaN throughout.

    `meu` and `action` are without further sensors. `error` is the widest half-width of the row's values, and
    `guarantee` the position of their weakest guarantee in `GUARANTEES`.
    """

    value: Array
    cost: Array
    meu: Array
    action: np.ndarray
    error: Array
    guarantee: np.ndarray

    @property
    def net(self) -> Array:
        return self.value - self.cost

    def __getitem__(self, rows: Sequence[int] | slice) -> "Outcomes":
        return Outcomes(*(getattr(self, part.name)[rows] for part in fields(self)))

    @staticmethod
    def joined(parts: Sequence["Outcomes"]) -> "Outcomes":
        return Outcomes(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Outcomes)))


@dataclass(frozen=True, eq=False)
class Study:
    """`sets` are in the order in which ties are settled. One that costs more than `budget` is never the best.

    `before` is as the user gave it. `actual` names the node behind each sensor that `with_readings` has split.
    """

    question: Question
    before: str | None
    sets: tuple[Sensors, ...]
    options: Options
    budget: float | None = None
    actual: Mapping[str, str] = field(default_factory=dict)
    max_seconds: float = math.inf

    def only(self, sets: Iterable[Sensors]) -> Self:
        """The same study of fewer sets."""
        kept = {(), *sets}
        return replace(self, sets=tuple(chosen for chosen in self.sets if chosen in kept))

    def between(self, first: Sensors, second: Sensors) -> Self:
        """The same study as a contest of two sets, the first of which wins a tie."""
        return replace(self, sets=(first, second))

    def scores(self, outcomes: Outcomes) -> Array:
        """The net values, with -inf for a set over the budget."""
        over = outcomes.cost > (math.inf if self.budget is None else self.budget * (1 + _TIE))
        return np.where(over, -np.inf, outcomes.net)

    def winners(self, outcomes: Outcomes) -> np.ndarray:
        """The position of the best set in each case, or -1 where the case cannot happen."""
        scores = self.scores(outcomes)
        tie = self._noise + _TIE * outcomes.value.max(1, keepdims=True)
        best = (scores >= scores.max(1, keepdims=True) - tie).argmax(1)
        return np.where(np.isnan(outcomes.value[:, 0]), -1, best)

    def at(self, points: Sequence[Point], text: str, executor: Executor | None = None) -> Outcomes:
        """The outcomes at these points. Those that differ only in costs are valued once."""
        distinct: dict[tuple[tuple[str, float], ...], tuple[int, Point]] = {}
        rows, costs = [], []
        for point in points:
            rest = tuple((p, x) for p, x in point if p.kind != "cost")
            rest = () if all(x == p.base for p, x in rest) else rest
            rows.append(distinct.setdefault(tuple((p.label, x) for p, x in rest), (len(distinct), rest))[0])
            costs.append(tuple((p, x) for p, x in point if p.kind == "cost"))
        self.check_size(len(points), len(distinct))
        make = partial(cases_at, self.question.model, self.actual)
        outcomes = self.over(make, [point for _, point in distinct.values()], text, executor)
        return replace(outcomes[rows], cost=self._cost(make(costs)))

    def over(
        self, make: Callable[[Sequence[Item]], Cases], items: Sequence[Item], text: str, executor: Executor | None
    ) -> Outcomes:
        """The outcomes of the cases that `make` builds, one from each item. No piece depends on the executor."""
        cells = max(
            [sum(node.table.size for node in self.question.model.nodes), *(t.largest for t, *_ in self._tables)]
        )
        step = min(max(_BATCH_CELLS // cells, min(4 * _BATCH_CELLS // cells, 8), 1), 256 if self.quick else 8)
        pieces = [items[start : start + step] for start in range(0, len(items), step)]
        if executor is None and self.quick:
            return Outcomes.joined(on_cores(partial(self._run, make), pieces, len(items) * self.seconds, text))
        return Outcomes.joined(run_pieces(partial(self._run, make), pieces, text, executor))

    @property
    def quick(self) -> bool:
        """Whether every set takes the quick route."""
        return not self._asked

    @cached_property
    def seconds(self) -> float:
        """About how long one case takes."""
        cells = sum(table.largest * (1 + math.log2(1 + len(columns)) / 4) for table, columns, _ in self._tables)
        return cells * _SECONDS_PER_CELL + (0 if self.quick else self._unchanged[1])

    def check_size(self, cases: int, valued: int) -> None:
        """Refuse at once a job of so many cases, of which `valued` differ in more than costs, if it is too large."""
        if cases * len(self.sets) > MAX_VALUES:
            raise TooLargeError(f"{cases:,} cases of {len(self.sets):,} sets are more than {MAX_VALUES:,} values.")
        if (seconds := valued * self.seconds) > self.max_seconds:
            raise TooLargeError(
                f"Valuing {valued:,} variations would take about {seconds / 60:,.0f} min; the limit is "
                f"{self.max_seconds / 60:.3g} min. Use fewer sensors, parameters or points, or run it on a cluster."
            )

    @cached_property
    def _noise(self) -> float:
        return _NOISE * payoff_range(self.question.model)

    @cached_property
    def _fresh(self) -> list[Sensors]:
        return [self.question.fresh(chosen) for chosen in self.sets]

    @cached_property
    def _base_cost(self) -> Array:
        return np.array([self.question.model.cost_of(chosen) for chosen in self._fresh])

    @cached_property
    def _tables(self) -> list[tabulated.Cover]:
        return tabulated.covers(self.question, self._fresh)

    @cached_property
    def _asked(self) -> list[int]:
        """The positions of the sets that take the general route."""
        listed = {column for _, columns, _ in self._tables for column in columns}
        return [column for column in range(len(self.sets)) if column not in listed]

    @cached_property
    def _bearing(self) -> list[set[str]]:
        """For each set, the nodes on whose tables its value depends."""
        model, findings = self.question.model, self.question.situation.findings
        always = [*findings, *(node.name for node in model.nodes if node.kind != "chance")]
        return [model.ancestors([*always, *chosen]) for chosen in self.sets]

    @cached_property
    def _unchanged(self) -> tuple[dict[int, tuple[float, float, int]], float]:
        """The general route's answers for the model as it is, and the seconds that they took."""
        start = time.perf_counter()
        with stage(0, 0, "Valuing the model as it is"):
            answers = {column: self._answer(self.question, column) for column in self._asked}
        return answers, time.perf_counter() - start

    def _answer(self, question: Question, column: int) -> tuple[float, float, int]:
        if not self._fresh[column]:
            return 0.0, 0.0, 0
        found = value_of(question, self.sets[column], options=self.options)
        return found.value, (found.upper - found.lower) / 2, GUARANTEES.index(found.guarantee)

    def _cost(self, cases: Cases) -> Array:
        return self._base_cost + cases.extra_cost(self._fresh)

    def _run(self, make: Callable[[Sequence[Item]], Cases], items: Sequence[Item]) -> Outcomes:
        cases = make(items)
        size, cost = cases.size, self._cost(cases)
        blank = np.full(size, np.nan), np.full(size, "", object), np.zeros(size), np.zeros(size, int)
        outcomes = Outcomes(np.full_like(cost, np.nan), cost, *blank)
        done = np.zeros(size, bool)
        if self._tables and (listed := tabulated.evaluate(self.question, self._tables, cases, self._noise)):
            for (_, columns, _), values in zip(self._tables, listed.values, strict=True):
                outcomes.value[:, columns] = values
            outcomes.meu[:], outcomes.action[:], done[:] = listed.meu, listed.actions, listed.sound
        for case in np.flatnonzero(~done).tolist() if self.quick else range(size):
            with stage(case / size, (case + 1) / size):
                self._ask_again(cases, case, outcomes, bool(done[case]))
        return outcomes

    def _ask_again(self, cases: Cases, case: int, outcomes: Outcomes, listed: bool) -> None:
        """Fill in one row by the general route: all of it, unless the quick route has `listed` its part."""
        model, findings = self.question.model, self.question.situation.findings
        evidence, changed = {name: model[name].states[i] for name, i in findings.items()}, cases.changed(case)
        try:
            question = ask(cases.edited(case), self.before, evidence)
        except QuestionError:  # The probabilities exceed 1, or the evidence cannot happen.
            outcomes.value[case], outcomes.meu[case], outcomes.action[case] = np.nan, np.nan, ""
            return
        if not listed:
            outcomes.meu[case], outcomes.action[case] = best_action(question)
        columns = self._asked if listed else range(len(self.sets))
        for done, column in enumerate(columns):
            same = column in self._unchanged[0] and self._bearing[column].isdisjoint(changed)
            with stage(done / len(columns), (done + 1) / len(columns)):
                value, error, guarantee = self._unchanged[0][column] if same else self._answer(question, column)
            outcomes.value[case, column] = value
            outcomes.error[case] = max(outcomes.error[case], error)
            outcomes.guarantee[case] = max(outcomes.guarantee[case], guarantee)
