"""Why a set of sensors is worth what it is, in figures and in plain sentences."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from voi_core.analysis.switches import Switch, find_switches, listable
from voi_core.errors import TooLargeError, listing
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.model.parts import Array
from voi_core.progress import Deadline
from voi_core.selection.appraisal import QUICK_READINGS, Appraiser
from voi_core.selection.goals import EQUAL
from voi_core.selection.market import open_market
from voi_core.value.actions import action_probabilities
from voi_core.value.groups import find_groups
from voi_core.value.problem import Problem
from voi_core.value.question import Question, ask
from voi_core.value.result import Options, Value
from voi_core.value.valuing import value_of

MOST_PAIRED = 1000
_MOST_SAMPLED = 256
_NOTABLE = 0.05
"""Sensors help or repeat each other if their joint value is this far from the sum of their single values."""


@dataclass(frozen=True)
class Contribution:
    """A sensor's value `alone`, and what it has `added` to the rest of the set for the `cost` that it adds.

    `reason` says why, where either value is zero. A value is NaN if it could not be settled in the time.
    """

    sensor: str
    alone: float
    added: float
    cost: float
    reason: str = ""


@dataclass(frozen=True)
class Explanation:
    """`contributions` are exact unless `estimated`. `actions` gives the chance of each action once the set is read.

    `change` is the chance that the readings change the action, and `switches` are the likeliest readings that do.
    These three need a single decision. For a large set the chances are sampled, if at all, and no switch is listed.
    """

    value: Value
    contributions: tuple[Contribution, ...]
    estimated: bool
    actions: dict[str, float]
    change: float | None
    switches: tuple[Switch, ...]
    sentences: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Interactions:
    """`synergy[i, j]` is the value of two sensors together less their values `alone`. Below 0 they repeat each other.

    It is 0 on the diagonal, and NaN where time ran out.
    """

    sensors: tuple[str, ...]
    alone: Array
    synergy: Array


def explain(
    model: Model,
    sensors: Iterable[str] | None,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> Explanation:
    """What each of `sensors` adds to the set, which readings change the action, and why any value is zero."""
    options, deadline = Options(tolerance, time_limit, seed), Deadline(time_limit)
    question = ask(model, before, evidence)
    chosen, problem = question.check(sensors), question.problem
    value = value_of(question, chosen, "auto", replace(options, time_limit=time_limit / 4))
    appraiser = Appraiser(open_market(question, sensors=chosen).relevant(), options, deadline)
    contributions, estimated = _contributions(appraiser, value)
    actions: dict[str, float] = {}
    switches: tuple[Switch, ...] = ()
    change = None
    if problem and (listable(problem, chosen) or (len(chosen) <= _MOST_SAMPLED and not appraiser.out_of_time(0.5))):
        shares = problem.prior @ action_probabilities(problem, chosen, seed=seed)
        actions = dict(zip(problem.actions, shares.tolist(), strict=True))
        if listable(problem, chosen):
            switches, change = find_switches(problem, chosen)
        elif not problem.known:
            change = 1 - float(shares[problem.best])
    sentences = (*_on_the_action(question, value, change, switches), *_on_the_sensors(value, contributions))
    return Explanation(value, contributions, estimated, actions, change, switches, sentences)


def interactions(
    model: Model,
    sensors: Iterable[str] | None = None,
    *,
    before: str | None = None,
    evidence: Evidence = None,
    time_limit: float = 10,
) -> Interactions:
    """How much each pair of `sensors` (None: all on offer) help or repeat each other."""
    question = ask(model, before, evidence)
    chosen = question.check(sensors)
    if len(chosen) > MOST_PAIRED:
        raise TooLargeError(f"Pairs are compared for up to {MOST_PAIRED:,} sensors, not {len(chosen):,}. Name fewer.")
    market = open_market(question, sensors=chosen).relevant()
    appraiser = Appraiser(market, Options(time_limit=time_limit), Deadline(time_limit))
    places = [chosen.index(name) for name in market.sensors]
    alone, pairs = np.zeros(len(chosen)), np.full((len(places), len(places)), math.nan)
    alone[places] = singles = _singles(appraiser)
    for sensor in range(len(places)):
        together = appraiser.additions((sensor,), 0.9).values
        if appraiser.out_of_time(0.9):
            break
        pairs[sensor] = pairs[:, sensor] = together - singles - singles[sensor]
    synergy = np.zeros((len(chosen), len(chosen)))
    synergy[np.ix_(places, places)] = np.where(np.abs(pairs) <= EQUAL * appraiser.evpi, 0, pairs)
    np.fill_diagonal(synergy, 0)
    return Interactions(chosen, alone, synergy)


def why_zero(question: Question, sensor: str) -> str:
    """Why a sensor that is worth nothing alone is so."""
    problem = question.problem
    if not question.fresh([sensor]):
        return f"{sensor} is known anyway."
    if question.before is None:
        return "The evidence has fixed the decision."
    if problem is None:
        return f"No reading of {sensor} alone changes any decision for the better."
    if not problem.evpi:
        return f"Not even perfect information would change the action, so neither can {sensor}."
    given = replace(problem.situation, findings=problem.situation.findings | dict.fromkeys(problem.known, 0))
    if not find_groups(given, [sensor], problem.rows.keys() - set(problem.known))[0].boundary:
        return f"{sensor} is cut off in the graph: no open path joins it to {listing(problem.hypothesis)}."
    weak = f"{sensor} is too weak to cross a boundary by itself"
    return f"{weak}: none of its readings changes the action." if problem.known else _shortfall(problem, sensor, weak)


def _shortfall(problem: Problem, sensor: str, weak: str) -> str:
    """Follow the line from the belief now through each reading's belief, to the nearest boundary."""
    joint = problem.prior[:, None] * problem.likelihood([sensor])
    chance = joint.sum(0)
    moves = np.where(chance > 0, joint / np.maximum(chance, 1e-300) - problem.prior[:, None], 0)
    if np.abs(moves).max() < 1e-12:
        return f"No reading of {sensor} by itself changes the belief."
    behind = -problem.weights.sum(0)[:, None]
    reached = np.divide(problem.advantage.T @ moves, behind, out=np.zeros((len(behind), len(chance))), where=behind > 0)
    action, reading = np.unravel_index(reached.argmax(), reached.shape)
    state = int(moves[:, reading].argmax())
    now, move = problem.prior[state], moves[state, reading]
    if reached[action, reading] <= 0 or now + move / reached[action, reading] >= 1:
        return f"{weak}: '{problem.actions[problem.best]}' stays best after every reading."
    return (
        f"{weak}: reading '{problem.situation.model[sensor].states[reading]}' takes the chance of "
        f"'{problem.labels[state]}' from {_percent(now)} to {_percent(now + move)}, and '{problem.actions[action]}' "
        f"is better only from {_percent(now + move / reached[action, reading])}."
    )


def _singles(appraiser: Appraiser) -> Array:
    if appraiser.reader:
        return appraiser.additions((), math.inf).values
    many = range(len(appraiser.market.sensors))
    return np.array([math.nan if appraiser.out_of_time(0.9) else _settled(appraiser.value([i])) for i in many])


def _settled(value: Value) -> float:
    """The value, or NaN if its interval is too wide to draw conclusions from."""
    return value.value if value.upper - value.lower <= 2 * _NOTABLE * value.evpi else math.nan


def _contributions(appraiser: Appraiser, whole: Value) -> tuple[tuple[Contribution, ...], bool]:
    market, question = appraiser.market, appraiser.market.question
    everyone = range(len(market.sensors))
    alone, added = dict(zip(market.sensors, _singles(appraiser).tolist(), strict=True)), {}
    counted = appraiser.reader is None or (whole.guarantee == "exact" and math.prod(market.sizes) <= QUICK_READINGS)
    for sensor, name in reversed(list(enumerate(market.sensors))):
        rest = tuple(other for other in everyone if other != sensor)
        if appraiser.out_of_time(0.7):
            added[name] = math.nan
        elif counted:
            added[name] = _settled(whole) - _settled(appraiser.value(rest))
        else:
            own, values, _ = appraiser.additions(rest, math.inf)
            added[name] = float(values[sensor]) - own
    exact = counted and whole.guarantee == "exact"
    contributions = []
    for name in whole.sensors:
        lead = 0.0 if added.get(name, 0.0) <= EQUAL * whole.evpi else added[name]
        reason = why_zero(question, name) if alone.get(name, 0.0) <= EQUAL * whole.evpi else ""
        if exact and not lead and not reason:
            reason = f"Once the others are read, no reading of {name} changes the action."
        cost = whole.cost - question.cost(other for other in whole.sensors if other != name)
        contributions.append(Contribution(name, alone.get(name, 0.0), lead, cost, reason))
    return tuple(contributions), not exact


def _on_the_action(question: Question, value: Value, change: float | None, switches: Sequence[Switch]) -> list[str]:
    problem = question.problem
    if problem is None or change is None or not value.sensors:
        return []
    usual = "the action" if problem.known else f"the action from '{problem.actions[problem.best]}'"
    if not change:
        return [f"No reading changes {usual}, so this information has no value."]
    sentences = [f"The readings change {usual} with a chance of {_percent(change)}."]
    if switches:
        first = switches[0]
        readings = " and ".join(f"{sensor} = {state}" for sensor, state in first.readings.items())
        if len(switches) == 1:
            sentences.append(f"That happens only when {readings}; then '{first.action}' is best.")
        else:
            chance = _percent(first.probability)
            sentences.append(f"The likeliest way is {readings} ({chance}); then '{first.action}' is best.")
    return sentences


def _on_the_sensors(value: Value, contributions: Sequence[Contribution]) -> list[str]:
    sentences, apart = [], sum(part.alone for part in contributions)
    known = [part for part in contributions if not math.isnan(part.added)]
    if len(contributions) > 1 and value.value > 0 and known:
        together = f"Together these sensors are worth {_percent(value.value / value.evpi)} of EVPI"
        if apart == 0:
            sentences.append(f"{together}, although each is worth nothing alone.")
        elif abs(value.value - apart) > _NOTABLE * value.value:
            how = "strengthen" if value.value > apart else "partly repeat"
            sentences.append(
                f"{together}, and one by one {_percent(apart / value.evpi)} in all: they {how} each other."
            )
        most, least = max(known, key=lambda part: part.added), min(known, key=lambda part: part.added)
        if len(known) == len(contributions) and most.added > least.added + EQUAL * value.evpi:
            high, low = _percent(most.added / value.evpi), _percent(least.added / value.evpi)
            sentences.append(f"{most.sensor} adds most to the rest ({high} of EVPI), and {least.sensor} least ({low}).")
    reasons = [part.reason for part in sorted(contributions, key=lambda part: part.added) if part.reason]
    return sentences + list(dict.fromkeys(reasons))[:2]


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
