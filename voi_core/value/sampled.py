"""`sampled`: importance sampling for any number of hypothesis states and any dependence.

Draw the hypothesis t with probability top[t] / perfect, where top[t] = max_d weights[t, d], then readings o given t,
and average

    max_d Σ_t weights[t, d] · p(o | t)  /  Σ_t top[t] · p(o | t)

Every sample lies in [0, 1] and the mean is gain / perfect. A rare hypothesis that carries the value is drawn often.
"""

from collections.abc import Sequence

import numpy as np

from voi_core.model.parts import Array
from voi_core.progress import Deadline
from voi_core.value.kernel import contenders
from voi_core.value.problem import Problem
from voi_core.value.replicates import Means, Points, converge
from voi_core.value.result import Estimate, Options
from voi_core.value.sampling import Inversion, Sampler

_SPARE_SECONDS = 0.04
"""Sampling goes on for this long past the tolerance while the interval is wide beside the value itself."""
_LEAST_SAMPLES = 4096


def sampled(problem: Problem, sensors: Sequence[str], options: Options) -> Estimate:
    deadline = Deadline(options.time_limit)
    return sample_with(Sampler(problem, problem.groups(sensors)), problem, options, deadline)


def sample_with(sampler: Sampler, problem: Problem, options: Options, deadline: Deadline) -> Estimate:
    top, rivals = problem.weights.max(1), contenders(problem.weights).T
    hypotheses = Inversion(top[None])

    def score(points: Points) -> Array:
        likelihood = sampler.draw(hypotheses.draw(0, points.whole()), points)
        return np.maximum((rivals @ likelihood).max(0), 0) / (top @ likelihood)

    def estimate(means: Means) -> Estimate:
        gains = (means.mean[0] + means.half[0] * np.array([0, -1, 1])) * problem.perfect
        value, lower, upper = problem.values(gains).tolist()
        reason = f"Sampled {means.samples:,} sets of readings."
        return Estimate(value, lower, upper, "statistical", "sampled", problem.evpi, reason)

    def shortfall(means: Means) -> float:
        so_far = estimate(means)
        spare = means.samples * sampler.seconds < _SPARE_SECONDS
        wanted = options.tolerance * (min(problem.evpi, 2 * so_far.value) if spare else problem.evpi)
        return max(so_far.half_width / max(wanted, 1e-15 * problem.evpi), _LEAST_SAMPLES / means.samples)

    most = options.most(sampler.seconds)
    return estimate(converge(score, 1, shortfall, batch=sampler.batch, most=most, deadline=deadline, seed=options.seed))
