"""`auto`: the strongest guarantee that meets the tolerance promptly.

The choice rests on each method's estimate of its own time and never on the clock, so it is the same on every run.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from voi_core.model.diagram import count
from voi_core.progress import Deadline
from voi_core.value.exact import exact_estimate, plan_groups
from voi_core.value.problem import Problem
from voi_core.value.result import Estimate, Options

PROMPT = 0.5
"""Seconds that are always worth waiting for a stronger guarantee."""
_INSTANT = 0.005


def auto(problem: Problem, sensors: Sequence[str], options: Options) -> Estimate:
    deadline, groups = Deadline(options.time_limit), problem.groups(sensors)
    plan, readings = plan_groups(problem, groups), count(math.prod(group.size for group in groups))
    if plan.seconds <= max(min(PROMPT, options.effort), _INSTANT):
        return exact_estimate(problem, plan.gain(), f"Exact, as all {readings} joint readings are quick to count.")

    from voi_core.value.certified import Bracket
    from voi_core.value.replicates import samples_for
    from voi_core.value.sampled import sample_with
    from voi_core.value.sampling import Sampler

    sampler, bracket = Sampler(problem, groups), Bracket(problem, groups)
    share = (problem.perfect - problem.base) / problem.perfect
    sampling = sampler.seconds * samples_for(options.tolerance * share)
    patience = min(max(4 * PROMPT, sampling), options.effort, plan.seconds)
    too_many = f"{readings} joint readings are too many to count promptly"

    def certified() -> Estimate:
        return bracket.estimate._replace(reason=f"Certified, as {too_many}. {bracket.estimate.reason}")

    if bracket.converges and bracket.refine(options, deadline, patience):
        return certified()
    if plan.seconds <= min(max(PROMPT, sampling), options.effort):
        return exact_estimate(problem, plan.gain(), "Exact, as nothing else meets this tolerance sooner.")
    if bracket.converges and sampling > options.effort:
        # Nothing meets the tolerance in time. A lattice gets the time if it can match what sampling would reach.
        reachable = math.sqrt(samples_for(1.0) * sampler.seconds / max(options.effort, 1e-9)) / share
        if bracket.refine(replace(options, tolerance=reachable), deadline, options.effort):
            bracket.refine(options, deadline)
            return certified()
    estimate, bounds = sample_with(sampler, problem, options, deadline), bracket.estimate
    value, lower, upper = (min(max(end, bounds.lower), bounds.upper) for end in estimate[:3])
    if lower == upper or bounds.half_width <= estimate.half_width:
        return certified()
    why = (
        "would be slow to meet the tolerance" if bracket.converges else "need few states and groups that can be listed"
    )
    reason = f"Sampled, as {too_many} and certified bounds {why}. {estimate.reason}"
    return estimate._replace(value=value, lower=lower, upper=upper, reason=reason)
