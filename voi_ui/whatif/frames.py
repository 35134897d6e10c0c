"""The results of the what-if analyses as tables for people to read."""

from collections.abc import Iterable

import pandas as pd

from voi_core.analysis.breakevens import BreakEven
from voi_core.analysis.parameters import Parameter
from voi_core.analysis.risk import Prices, RiskProfile
from voi_core.analysis.scenarios import ScenarioComparison
from voi_core.analysis.tornadoes import Tornado
from voi_core.analysis.uncertain import Uncertainty
from voi_ui.text import with_unit
from voi_ui.whatif.findings import change, set_name

_WEIGHT = ("pays", "action", "set")


def bars(found: Tornado, unit: str) -> pd.DataFrame:
    amounts = {"value_low": "Value at low", "value_high": "Value at high", "net_low": "Net at low"}
    amounts |= {"net_high": "Net at high", "regret": "Best set's lead"}
    titles = {"parameter": "Parameter", "base": "Now", "low": "Low", "high": "High"}
    titles |= {key: with_unit(title, unit) for key, title in amounts.items()} | {"rule": "What else changes"}
    return found.table()[list(titles)].rename(columns=titles)


def break_evens(changes: Iterable[tuple[Parameter, BreakEven]]) -> pd.DataFrame:
    """Those at which the set stops or starts paying come first, then those nearest the present value."""

    def nearness(entry: tuple[Parameter, BreakEven]) -> tuple[int, float]:
        varied, found = entry
        return _WEIGHT.index(found.what), abs(found.at - varied.base) / (varied.high - varied.low)

    ordered = sorted(changes, key=nearness)
    paying = {(c.parameter, c.below, c.above) for _, c in ordered if c.what == "pays"}
    rows = [
        (
            varied.label,
            varied.base,
            "above" if found.at >= varied.base else "below",
            found.at,
            change(found, varied.base),
        )
        for varied, found in ordered
        if found.what != "set" or (found.parameter, found.below, found.above) not in paying
    ]
    return pd.DataFrame(rows, columns=["Parameter", "Now", "When", "Break-even", "What happens"])


def tornado_break_evens(found: Tornado) -> pd.DataFrame:
    return break_evens((bar.parameter, at) for bar in found.bars for at in bar.break_evens)


def contenders(found: Uncertainty, unit: str) -> pd.DataFrame:
    rows = [(100 * c.wins, c.net, c.regret, set_name(c.sensors, 1000)) for c in found.contenders]
    amounts = [with_unit(title, unit) for title in ("Mean net", "Mean shortfall")]
    return pd.DataFrame(rows, columns=["Wins (%)", *amounts, "Set"])


def payoffs(found: RiskProfile, unit: str, averse: bool) -> pd.DataFrame:
    rows = []
    for title, part in (("Without sensors", found.without), ("With the set, after its cost", found.informed)):
        amounts = {"Mean": part.mean, "Standard deviation": part.deviation}
        amounts |= {"Certainty equivalent": part.certainty_equivalent} if averse else {}
        amounts |= {"Worst": part.totals[0], "5% point": part.quantile(0.05), "Median": part.quantile(0.5)}
        amounts |= {"Best": part.totals[-1]}
        rows.append({with_unit("Payoff", unit): title} | amounts | {"Chance of a loss (%)": 100 * part.chance_below(0)})
    return pd.DataFrame(rows)


def prices(found: Prices, unit: str) -> pd.DataFrame:
    amounts = [with_unit(title, unit) for title in ("Risk tolerance", "Buying price", "Certainty equivalent without")]
    return found.table().set_axis([*amounts, "Best action without"], axis=1)


def scenarios(found: ScenarioComparison, unit: str, baseline: str) -> pd.DataFrame:
    """A row for each scenario that could be answered. `baseline` is what the value with no sensor is called."""
    amounts = [with_unit(title, unit) for title in (baseline, "Value", "Cost", "Net", "Best set's net")]
    rows = [
        (r.name, r.action, r.meu, r.value.value, r.value.cost, r.value.net, r.best_net, set_name(r.best_set, 1000))
        for r in found.results
        if r.value is not None
    ]
    return pd.DataFrame(rows, columns=["Scenario", "Best action", *amounts, "Best set"])


def differences(found: ScenarioComparison) -> pd.DataFrame:
    """A row for each thing that some scenario changes, and a column for each scenario. Empty means unchanged."""
    base, *others = found.results
    rows: dict[str, list[str]] = {}
    for column, result in enumerate(others, 1):
        for difference in result.differences:
            rows.setdefault(difference.what, [difference.base, *[""] * len(others)])[column] = difference.scenario
    titles = [base.name, *(result.name for result in others)]
    first = next(title for title in ("What differs" + " " * i for i in range(len(titles) + 1)) if title not in titles)
    return pd.DataFrame([[what, *cells] for what, cells in rows.items()], columns=[first, *titles])


def spelled(frame: pd.DataFrame) -> pd.DataFrame:
    """A library table with its sets written out."""
    return frame.assign(best_set=[set_name(sensors, 1000) for sensors in frame["best_set"]])
