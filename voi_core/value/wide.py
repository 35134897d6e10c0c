"""`sampled` for one decision whose hypothesis, or whose known readings, are too many to tabulate.

Whole cases are drawn from the network. Each utility is then averaged over its own few nodes given the case's readings,
with the sensors and without, and a sample is what the better informed action gains over the other.
"""

from collections.abc import Collection, Sequence

import numpy as np

from voi_core.inference.engine import check_plan, eliminate, plan_for
from voi_core.inference.factors import BATCH, Factor, combine, contract, union
from voi_core.model.parts import Array
from voi_core.progress import Deadline
from voi_core.value.groups import connected
from voi_core.value.payoffs import Payoffs
from voi_core.value.question import Question
from voi_core.value.replicates import REPLICATES, Means, Points, converge
from voi_core.value.result import Estimate, Options
from voi_core.value.sampling import NetworkSampler, Readings


def sampled_wide(question: Question, sensors: Sequence[str], options: Options) -> Estimate:
    deadline, situation = Deadline(options.time_limit), question.situation
    (decision,) = situation.model.decisions
    payoffs = Payoffs(situation, question.consequences)
    terms, hypothesis = [payoffs.expected(name) for name in payoffs.moved], payoffs.feeding()
    factors = situation.factors([*hypothesis, *sensors, *question.known])
    sampler = NetworkSampler(factors)
    blind, informed, perfect = views = [
        _View(factors, terms, decision, {*question.known, *read}) for read in ((), sensors, hypothesis)
    ]

    def score(points: Points) -> Array:
        case = sampler.draw({}, points)
        taken = blind.scores(case, points.size).argmax(0)[None]
        better = [view.scores(case, points.size) for view in (informed, perfect)]
        return np.array([scores.max(0) - np.take_along_axis(scores, taken, 0)[0] for scores in better])

    def shortfall(means: Means) -> float:
        return float(means.half[0] / max(options.tolerance * means.mean[1], 1e-300))

    span = sum(float(np.ptp(table, axis=scope.index(decision)).max()) for scope, table in terms if decision in scope)
    seconds = 4e-8 * len(factors) + sum(view.seconds for view in views)
    widest = max(len(factors), *(view.largest for view in views))
    batch = int(np.clip(min(2**22 / widest, 0.1 / seconds), REPLICATES, 2**14))
    most = options.most(seconds)
    means = converge(score, span, shortfall, batch=batch, most=most, deadline=deadline, seed=options.seed)
    (value, evpi), half = means.mean.tolist(), float(means.half[0])
    reason = f"Sampled {means.samples:,} cases, which also estimate EVPI. {question.no_problem}"
    return Estimate(value, max(value - half, 0), value + half, "statistical", "sampled", max(evpi, value), reason)


class _View:
    """The actions' expected utilities for someone who sees the nodes `read`."""

    def __init__(self, factors: list[Factor], terms: list[Factor], decision: str, read: Collection[str]) -> None:
        self._decision, self._read = decision, read
        component = connected([factor.scope for factor in factors], read)
        tables: dict[str, list[Factor]] = {}
        for factor in factors:
            if hidden := [name for name in factor.scope if name not in read]:
                tables.setdefault(component(hidden[0]), []).append(factor)
        unread, self._terms = dict.fromkeys(read, 0), []
        for term in (term for term in terms if decision in term.scope):
            hidden = [name for name in term.scope if name not in read and name != decision]
            bearing = [factor for key in union([map(component, hidden)]) for factor in tables[key]]
            plan = plan_for([factor.given(unread) for factor in bearing], hidden)
            check_plan(plan)
            self._terms.append((term, hidden, bearing, plan))
        self.largest = max((plan.largest for *_, plan in self._terms), default=1)
        self.seconds = sum(3e-8 * (1 + len(bearing)) + 2e-9 * plan.work for *_, bearing, plan in self._terms)

    def scores(self, case: Readings, size: int) -> Array:
        """A row for each action and a column for each case."""
        seen = {name: case[name] for name in self._read}
        total = np.zeros((1, size))
        for term, hidden, bearing, plan in self._terms:
            joint = eliminate([table.given_each(seen) for table in bearing], (*hidden, BATCH), plan, rescale=True)
            belief = Factor(joint.scope, joint.table / joint.table.sum(tuple(range(len(hidden)))))
            expected = contract(term.given_each(seen), belief, hidden) if hidden else combine([term.given_each(seen)])
            total = total + expected.along((self._decision, BATCH))
        return total
