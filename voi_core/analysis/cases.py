"""A batch of variations of one model, held as tables with one more axis."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from voi_core.analysis.tables import rebalanced
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.model.parts import Array

Rows = NDArray[np.intp] | slice


@dataclass
class Cases:
    """`size` variations of `model`. Only what varies is stored, and the first axis of each array is the case."""

    model: Model
    size: int
    tables: dict[str, Array] = field(default_factory=dict)
    costs: dict[str, Array] = field(default_factory=dict)
    shared_costs: dict[str, Array] = field(default_factory=dict)
    risk_tolerance: Array | None = None
    _fixed: dict[str, NDArray[np.bool_]] = field(default_factory=dict)

    def table(self, name: str) -> Array:
        """A node's table in every case, to be written into."""
        if name not in self.tables:
            self.tables[name] = np.repeat(self.model[name].table[None], self.size, axis=0)
        return self.tables[name]

    def fix(self, name: str, cell: tuple[int, ...], rows: Rows, values: Array) -> None:
        """Set a probability in some cases. `rebalance` then makes the rest of its row fit."""
        table = self.table(name)
        if name not in self._fixed:
            self._fixed[name] = np.zeros(table.shape, bool)
        table[rows, *cell] = values
        self._fixed[name][rows, *cell] = True

    def rebalance(self) -> None:
        while self._fixed:
            name, fixed = self._fixed.popitem()
            self.tables[name] = rebalanced(self.tables[name], fixed)

    @property
    def possible(self) -> NDArray[np.bool_]:
        """False for a case in which the probabilities set in some row add up to more than 1."""
        sums = (table.reshape(self.size, -1).sum(1) for table in self.tables.values())
        return ~np.isnan(sum(sums, np.zeros(self.size)))

    def extra_cost(self, sets: list[tuple[str, ...]]) -> Array:
        """How much more than in the model each set costs in each case."""
        cost = np.zeros((self.size, len(sets)))
        for name, costs in self.costs.items():
            cost += np.outer(costs - (self.model[name].cost or 0.0), [name in chosen for chosen in sets])
        for shared in self.model.shared_costs:
            if shared.name in self.shared_costs:
                used = [not set(shared.sensors).isdisjoint(chosen) for chosen in sets]
                cost += np.outer(self.shared_costs[shared.name] - shared.cost, used)
        return cost

    def changed(self, case: int) -> list[str]:
        """The nodes whose tables differ from the model's in one case. A new risk tolerance changes every utility."""
        names = [name for name, table in self.tables.items() if not np.array_equal(table[case], self.model[name].table)]
        if self.risk_tolerance is not None and self.risk_tolerance[case] != self.model.risk_tolerance:
            names += [node.name for node in self.model.of_kind("utility")]
        return names

    def edited(self, case: int) -> Model:
        """One case as a model of its own."""
        if not self.possible[case]:
            raise QuestionError("The probabilities set in one row add up to more than 1.")
        changes = {name: {"table": self.tables[name][case]} for name in self.changed(case) if name in self.tables}
        for name, costs in self.costs.items():
            changes.setdefault(name, {})["cost"] = costs[case]
        nodes = tuple(
            replace(node, **changes[node.name]) if node.name in changes else node for node in self.model.nodes
        )
        shared = tuple(
            replace(part, cost=self.shared_costs[part.name][case]) if part.name in self.shared_costs else part
            for part in self.model.shared_costs
        )
        risk = self.model.risk_tolerance if self.risk_tolerance is None else float(self.risk_tolerance[case])
        return replace(self.model, nodes=nodes, shared_costs=shared, risk_tolerance=risk, scenarios=())
