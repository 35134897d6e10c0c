"""Probability tables estimated from cases, with a Dirichlet prior.

Each row of a table is the posterior mean, (cases in the cell + prior) / (the same, summed over the row). An empty cell
with nothing recorded below it says nothing and is skipped. Any other is shared among its states by expectation
maximisation (Lauritzen 1995), which stays right when the chance of a gap depends on what was recorded, as when only
positive tests are followed up. Dropping such cases would not.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from voi_core.arguments import check_model
from voi_core.errors import QuestionError, listing
from voi_core.formats.case_data import UNKNOWN, read_cases
from voi_core.formats.files import Source
from voi_core.inference.beliefs import bucket_joints, marginal
from voi_core.inference.engine import plan_for
from voi_core.inference.factors import BATCH, Factor
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Node, number
from voi_core.progress import Deadline, report, stage

CENTRES = ("uniform", "model")
SETTLED = 1e-6
"""The rounds stop when no probability moves by more than this."""
BATCH_CELLS = 2**22

States = Mapping[str, NDArray[np.int32]]
Masks = Mapping[str, NDArray[np.bool_]]


def learn(model: Model, cases: Source, prior: float = 1.0, centre: str = "uniform", time_limit: float = 60) -> Model:
    """The model with tables estimated from a CSV or Excel file of cases. Its notices are those of this estimate.

    A chance node is estimated if it and its parents have columns. The prior is worth `prior` cases per cell: spread
    evenly, or with `centre="model"` as the present table, whose own counts are used if it has any. A row that no case
    bears on keeps its probabilities. `counts` gets the weight of the prior and of the cases that record the whole row.
    """
    check_model(model)
    if number(prior, "prior") < 0 or centre not in CENTRES:
        raise QuestionError(f"prior must be 0 or more and centre 'uniform' or 'model', not {prior:g} and {centre!r}.")
    deadline = Deadline(time_limit)
    with stage(0, 0.3):
        data = read_cases(model, cases)
    recorded = {name: states for name, states in data.states.items() if (states != UNKNOWN).any()}
    nodes = [node for node in model.of_kind("chance") if set(node.scope) <= recorded.keys()]
    if not nodes:
        raise QuestionError("No table can be estimated: no chance node has cases for itself and all its parents.")
    priors = {node.name: _prior(node, prior, centre) for node in nodes}
    whole = {node.name: _count(node, recorded, data.weights) for node in nodes}
    seen, notices = _fill_gaps(model, recorded, data.weights, whole, priors, deadline)
    learned = []
    for node in nodes:
        table = _mean(node, seen[node.name], priors[node.name])
        strength = (whole[node.name] + priors[node.name]).sum(-1, keepdims=True)
        learned.append(replace(node, table=table, counts=(table * strength).round(9)))
    summary = _summary(model, seen, float(data.weights.sum()))
    return replace(model.with_nodes(*learned), notices=(*summary, *notices, *data.notices))


def _prior(node: Node, prior: float, centre: str) -> Array:
    if centre == "uniform":
        return np.full(node.table.shape, prior)
    return node.table * prior * len(node.states) if node.counts is None else node.counts


def _mean(node: Node, seen: Array, prior: Array) -> Array:
    total = seen + prior
    return np.divide(total, total.sum(-1, keepdims=True), out=node.table.copy(), where=seen.any(-1, keepdims=True))


def _count(node: Node, states: States, weights: Array) -> Array:
    """The cases in each cell, among those that record the node and all its parents."""
    whole = np.all([states[name] != UNKNOWN for name in node.scope], 0)
    cells = np.ravel_multi_index([states[name][whole] for name in node.scope], node.table.shape)
    return np.bincount(cells, weights[whole], node.table.size).astype(float).reshape(node.table.shape)


def _fill_gaps(
    model: Model, states: States, weights: Array, whole: dict[str, Array], priors: dict[str, Array], deadline: Deadline
) -> tuple[dict[str, Array], list[str]]:
    """The expected cases in each cell, those with gaps included."""
    above = model.ancestors(states)
    names = [name for name in model.order if name in above]
    known = {name: states[name] != UNKNOWN if name in states else np.zeros(len(weights), bool) for name in names}
    bears = dict(known)
    for name in reversed(names):
        for parent in model[name].parents if model[name].kind == "chance" else ():
            bears[parent] = bears[parent] | bears[name]
    partial = {name: bears[name] & ~np.all([known[axis] for axis in model[name].scope], 0) for name in whole}
    partial = {name: rows for name, rows in partial.items() if rows.any()}
    if not partial:
        return whole, []
    gaps = _Gaps(model, names, states, weights, partial)
    tables = {name: _mean(model[name], seen, priors[name] + SETTLED) for name, seen in whole.items()}
    moved, first = math.inf, 0.0
    while moved > SETTLED and not (first and deadline.passed):
        done = 0.3 + 0.7 * (math.log(moved / first) / math.log(SETTLED / first) if first else 0)
        with stage(max(done, 0.3), max(done, 0.3), "Sharing out the empty cells"):
            extra = gaps.expected(tables)
        seen = {name: counted + extra.get(name, 0) for name, counted in whole.items()}
        old, tables = tables, {name: _mean(model[name], seen[name], priors[name]) for name in whole}
        moved = max(float(np.abs(tables[name] - old[name]).max()) for name in tables)
        first = first or moved
    notices = [
        f"Empty cells that bear on {listing(partial)} were shared among their states by expectation maximisation."
    ]
    if moved > SETTLED:
        notices.append(f"Time ran out while probabilities were still moving by {moved:.1g} a round.")
    return seen, notices


class _Gaps:
    """The distinct cases in which a gap bears on a table. `partial` marks those cases for each table."""

    def __init__(self, model: Model, names: Sequence[str], states: States, weights: Array, partial: Masks) -> None:
        rows = np.flatnonzero(np.any(list(partial.values()), 0))
        grid = np.stack([column[rows] for column in states.values()], 1)
        keys = grid.view(f"V{grid.itemsize * len(states)}").ravel()
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        rows, times = rows[firsts], np.bincount(kinds, weights[rows])
        self.model, self.size = model, len(rows)
        self.states = {name: states[name][rows] if name in states else np.full(len(rows), UNKNOWN) for name in names}
        self.weights = {name: times * marked[rows] for name, marked in partial.items()}
        self.hidden = {name: None for name in names if (self.states[name] == UNKNOWN).any()}
        chance = (model[name] for name in names if model[name].kind == "chance")
        self.nodes = [node for node in chance if not self.hidden.keys().isdisjoint(node.scope)]
        self.plan = plan_for(self._factors({}, slice(0, 1)))

    def expected(self, tables: Mapping[str, Array]) -> dict[str, Array]:
        """How these cases fall into each table's cells, given `tables`."""
        extra = {name: np.zeros(self.model[name].table.shape) for name in self.weights}
        step = max(1, int(BATCH_CELLS // self.plan.work))
        for start in range(0, self.size, step):
            report(0, "")
            batch = slice(start, start + step)
            joints = bucket_joints(self._factors(tables, batch), self.plan)
            for name, weights in self.weights.items():
                scope = self.model[name].scope
                open_ = [axis for axis in scope if axis in self.hidden]
                found = [axis for axis in scope if axis not in self.hidden]
                shares = marginal(joints, self.plan, open_).along((BATCH, *open_))
                shares = shares * weights[batch].reshape(-1, *[1] * len(open_))
                cells = Factor(scope, extra[name]).along((*found, *open_))
                np.add.at(cells, tuple(self.states[axis][batch] for axis in found), shares if found else shares.sum(0))
        return extra

    def _factors(self, tables: Mapping[str, Array], batch: slice) -> list[Factor]:
        found = {name: states[batch] for name, states in self.states.items() if name not in self.hidden}
        factors = [Factor(node.scope, tables.get(node.name, node.table)).given_each(found) for node in self.nodes]
        for name in self.hidden:
            states = self.states[name][batch]
            allowed = (np.arange(self.model.sizes[name])[:, None] == states) | (states == UNKNOWN)
            factors.append(Factor((name, BATCH), allowed.astype(float)))
        return factors


def _summary(model: Model, seen: Mapping[str, Array], cases: float) -> list[str]:
    notices = [f"The tables of {listing(seen)} were estimated from {cases:,.10g} cases."]
    if others := [node.name for node in model.of_kind("chance") if node.name not in seen]:
        notices.append(f"The tables of {listing(others)} are unchanged: they or their parents have no cases.")
    if unseen := [name for name, counted in seen.items() if not counted.any(-1).all()]:
        notices.append(f"Some rows of {listing(unseen)} have no cases, and keep their probabilities.")
    return notices
