"""The results of the what-if analyses in plain sentences. Nothing is escaped, and nothing here needs Streamlit."""

from collections.abc import Sequence

import numpy as np

from voi_core.analysis.breakevens import BreakEven
from voi_core.analysis.contenders import Basis
from voi_core.analysis.parameters import Parameter
from voi_core.analysis.risk import Prices, RiskProfile
from voi_core.analysis.scenarios import ScenarioComparison
from voi_core.analysis.sensitivity import Curve, Map, Requirement
from voi_core.analysis.tornadoes import Tornado
from voi_core.analysis.uncertain import Uncertainty
from voi_ui.text import amount, counted, names, number, percent


def set_name(sensors: Sequence[str] | None, most: int = 12) -> str:
    return "cannot happen" if sensors is None else names(sensors, most, "no sensors")


def short_name(sensors: Sequence[str], beside: Sequence[str], called: str) -> str:
    """A set by how it differs from another, which is `called` something, where that is shorter than its own names."""
    added, dropped = [s for s in sensors if s not in beside], [s for s in beside if s not in sensors]
    if len(sensors) <= len(added) + len(dropped) + 2:
        return set_name(sensors, 6)
    return " ".join(
        [called, *([f"+ {names(added, 4)}"] if added else []), *([f"− {names(dropped, 4)}"] if dropped else [])]
    )


def this_set(sensors: Sequence[str]) -> str:
    return set_name(sensors) if len(sensors) <= 2 else f"this set of {len(sensors)} sensors"


def level(value: float, parameter: Parameter) -> str:
    """A parameter's value, with digits enough to tell it from its neighbours in the range."""
    room = (parameter.high - parameter.low) or abs(value) or 1
    return number(value, min(4 + max(int(np.log10(abs(value) / room + 1e-300)), 0), 15))


def extent(parameter: Parameter) -> str:
    return f"{level(parameter.low, parameter)} to {level(parameter.high, parameter)}"


def change(found: BreakEven, base: float) -> str:
    """What happens at a break-even point, coming from the parameter's present value."""
    old, new = (found.below, found.above) if found.at >= base else (found.above, found.below)
    if found.what == "action":
        return f"the best action becomes “{new}”"
    if found.what == "pays":
        return "the set starts to pay" if new else "the set stops paying"
    added, dropped = names([s for s in new if s not in old], 5, ""), names([s for s in old if s not in new], 5, "")
    if not new:
        return "it is best to buy nothing"
    if added and dropped:
        return f"the best set takes {added} in place of {dropped}"
    return f"the best set gains {added}" if added else f"the best set loses {dropped}"


def footing(basis: Basis, unit: str, rivals: bool = True) -> str:
    """What the numbers rest on."""
    off = amount(basis.error, unit, 2)
    accuracy = {
        "exact": "Every value is exact.",
        "certified": f"Every value is certified to within {off}.",
        "statistical": f"Values are estimates, each within {off} with 95% confidence.",
        "none": "Some values carry no guarantee.",
    }[basis.guarantee]
    return (
        f"{accuracy} “Best action” means without sensors. The best set is sought among {basis.among}."
        if rivals
        else accuracy
    )


def _best_buy(basis: Basis) -> str:
    return "The best buy" if basis.complete else "Of the sets compared, the best buy"


def about_tornado(found: Tornado, unit: str) -> str:
    if not found.bars or not found.bars[0].net.swing:
        return f"No parameter in these ranges moves the net value of {amount(found.net, unit)}."
    top, subject = found.bars[0], this_set(found.basis.sensors)
    flips = sum((bar.net.least <= 0) if found.net > 0 else (bar.net.most > 0) for bar in found.bars)
    many = counted(len(found.bars), "parameter")
    if found.net > 0:
        verdict = f"{flips:,} of {many} can stop it paying" if flips else f"It pays over the whole range of all {many}"
    else:
        verdict = f"{flips:,} of {many} can make it pay" if flips else f"None of {many} can make it pay"
    return (
        f"The net value of {subject} is {amount(found.net, unit)}. {verdict}. {top.parameter.label} matters most: "
        f"it moves the net value between {amount(top.net.least, unit)} and {amount(top.net.most, unit)}."
    )


def about_regret(found: Tornado, unit: str) -> str:
    """Whether another set would do much better anywhere in the tornado."""
    worst = max(found.bars, key=lambda bar: bar.regret, default=None)
    if worst is None or worst.regret <= 1e-9 * abs(found.value):
        return "No set compared does better at either end of any range."
    now = (
        "" if found.best_set == found.basis.sensors else f"{_best_buy(found.basis)} now is {set_name(found.best_set)}. "
    )
    lead = amount(worst.regret, unit)
    return f"{now}The most that another set gains over this one is {lead}, along {worst.parameter.label}."


def about_curve(found: Curve, unit: str) -> str:
    varied, subject = found.parameter, this_set(found.basis.sensors)
    if np.isnan(found.value).all():
        return f"The evidence cannot happen with {varied.label} from {extent(varied)}."
    least, most = (amount(end(found.value), unit) for end in (np.nanmin, np.nanmax))
    worth = f"stays worth {most}" if least == most else f"is worth between {least} and {most}"
    first = f"As {varied.label} goes from {extent(varied)}, {subject} {worth}."
    decisive = [c for c in found.break_evens if c.what == "pays"] or found.break_evens
    if not decisive:
        return f"{first} Neither the best action nor the best set changes."
    near = min(decisive, key=lambda c: abs(c.at - varied.base))
    side, now = "rises above" if near.at >= varied.base else "falls below", level(varied.base, varied)
    return f"{first} From the present {now}, once it {side} {level(near.at, varied)}, {change(near, varied.base)}."


def about_map(found: Map) -> str:
    possible = found.best >= 0
    if not possible.any():
        return "No point of this map can happen."
    share, pays = (found.best == 0).sum() / possible.sum(), (found.net[possible] > 0).mean()
    lead = "everywhere on this map" if share == 1 else f"on {percent(share, 2)} of this map"
    rest = f", and {counted(len(found.sets) - 1, 'other set')} on the rest" if share < 1 else ""
    own = f" The set under study pays on {percent(pays, 2)} of it." if found.basis.sensors else ""
    return f"{_best_buy(found.basis)} is {set_name(found.sets[0], 8)} {lead}{rest}.{own}"


def about_requirement(found: Requirement, unit: str) -> str:
    on_top = f" on top of {this_set(found.alongside).replace('this set of', 'the other')}" if found.alongside else ""
    worth, cost = amount(found.worth, unit), amount(found.cost, unit)
    first = f"{found.sensor} adds {worth}{on_top} and costs {cost}, so it {'pays' if found.pays else 'does not pay'}."
    price = f"It pays at any cost below {worth}" if found.worth > 0 else "No price makes it pay as it is"
    if found.least_accuracy is None:
        return f"{first} {price}, and at its present cost not even a perfect one would."
    least, now = percent(found.least_accuracy), percent(found.accuracy.base)
    return f"{first} {price}. At its present cost it needs an accuracy above {least}, and has {now}."


def about_uncertainty(found: Uncertainty, unit: str) -> str:
    low, high = (amount(end, unit) for end in found.interval)
    usual, safest = max(found.contenders, key=lambda contender: contender.wins), found.contenders[0]
    text = (
        f"In 95% of {len(found.values):,} draws, {this_set(found.basis.sensors)} is worth between {low} and {high}. "
        f"It pays in {percent(found.pays)} of them. {_best_buy(found.basis)} on average is "
        f"{set_name(safest.sensors, 8)}, which wins {percent(safest.wins)} of the draws."
    )
    return text if usual is safest else f"{text} Another set wins more often, {percent(usual.wins)}."


def about_risk(found: RiskProfile, unit: str) -> str:
    before, after, about = found.without, found.informed, "" if found.informed.exact else "about "
    if not found.value.sensors:
        mean, spread = amount(before.mean, unit), amount(before.deviation, unit)
        return f"With no sensor the payoff averages {mean}, with a standard deviation of {spread}."

    def moves(what: str, old: float, new: float) -> str:
        old_shown, new_shown = amount(old, unit), amount(new, unit)
        verb = "leaves" if old_shown == new_shown else "raises" if new > old else "lowers"
        return f"{verb} {what} " + (
            f"at {new_shown}" if verb == "leaves" else f"from {old_shown} to {about}{new_shown}"
        )

    mean = moves("the average payoff", before.mean, after.mean)
    spread = moves("its standard deviation", before.deviation, after.deviation)
    return f"Paying for {this_set(found.value.sensors)} {mean}, and {spread}."


def about_runs(found: RiskProfile) -> str:
    if found.informed.exact and found.without.exact:
        return "Both distributions are exact, each under the best policy found for it."
    return "There are too many cases to list, so the chances are estimated from random runs."


def about_prices(found: Prices, unit: str) -> str:
    curve = found.curve
    peak, low = int(np.nanargmax(curve.value)), amount(curve.points[0], unit)
    text = (
        f"Someone neutral to risk would pay up to {amount(found.neutral, unit)}; "
        f"with a risk tolerance of {low}, up to {amount(curve.value[0], unit)}."
    )
    if 0 < peak < len(curve.points) - 1 and curve.value[peak] > 1.01 * max(found.neutral, curve.value[0]):
        at = amount(curve.points[peak], unit)
        text += f" The price peaks at {amount(curve.value[peak], unit)}, at a tolerance of {at}."
    return text


def about_scenarios(found: ScenarioComparison, unit: str) -> str:
    base, *others = found.results
    first = f"In the base case the best buy is {set_name(base.best_set, 8)}, for a net {amount(base.best_net, unit)}."
    answered = [result for result in others if not result.fault]
    changed = [f"“{result.name}”" for result in answered if result.best_set != base.best_set]
    if not answered:
        return first
    if not changed:
        return f"{first} That holds in {'every scenario' if len(answered) > 1 else f'“{answered[0].name}” too'}."
    return f"{first} It changes in {len(changed)} of {counted(len(answered), 'scenario')}: {names(changed, 4)}."


def scenario_footing(found: ScenarioComparison, unit: str) -> str:
    answered = [(result, result.value) for result in found.results if result.value is not None]
    error = max((value.upper - value.lower) / 2 for _, value in answered)
    exact = all(value.guarantee == "exact" for _, value in answered)
    accuracy = "They are exact." if exact else f"They are estimates, to within about {amount(error, unit, 2)}."
    unproven = names((f"“{result.name}”" for result, _ in answered if not result.proven), empty="")
    proof = f"In {unproven} the best set is the best found, not proven." if unproven else "Every best set is proven."
    return (
        f"“Best action” means without sensors. Value, cost and net are those of the set under study. {accuracy} {proof}"
    )
