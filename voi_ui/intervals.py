"""A bound on the MEU in words, for the page and the command line."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from voi_core.multistage.bounds import Bound
from voi_core.multistage.racing import Race
from voi_ui.text import amount, number, with_unit

METHOD_NOTES = {
    "auto": "Exact if that fits the time. Otherwise it relaxes only the steps that are too wide.",
    "jgdid": "Join graph decomposition. Clusters are solved apart, and trade costs and weights to agree.",
    "mini-bucket": "One pass that splits each wide step. Quick, and loose unless the i-bound is high.",
    "relaxation": "Each decision is shown enough of the hidden state to make its history irrelevant.",
    "gdd": "Dual decomposition, after the utilities are rewritten as one product.",
    "wmb": "Weighted mini-buckets, after every row of every rule is made a variable. For small diagrams.",
}


def digits(found: Bound) -> int:
    """Enough significant digits to tell the two ends apart."""
    size = max(abs(found.lower), abs(found.upper))
    return min(max(math.ceil(math.log10(size / found.gap)) + 2, 4), 12) if found.gap else 6


def ends(found: Bound, unit: str) -> tuple[str, str]:
    """The ends of an interval are rounded outwards, so that they hold as shown."""
    shown = digits(found)
    if not found.gap:
        return amount(found.lower, unit, shown), amount(found.upper, unit, shown)
    lower, upper = (
        amount(float(Context(shown, way).create_decimal(f"{end:.13g}")), unit, shown)
        for end, way in zip((found.lower, found.upper), (ROUND_FLOOR, ROUND_CEILING), strict=True)
    )
    return lower, upper


def sentence(found: Bound, unit: str) -> str:
    lower, upper = ends(found, unit)
    if found.guarantee == "exact":
        return f"The best policy is worth exactly {lower}. No policy can do better."
    simulated = ", by simulation" if found.guarantee == "statistical" else ""
    return (
        f"The best policy is worth between {lower} and {upper}. The policy found earns at least {lower}{simulated}, "
        f"so no other can gain more than {amount(found.gap, unit, 3)} on it."
    )


def race_table(race: Race, unit: str) -> tuple[list[str], list[tuple[str, float, float, float, str]]]:
    """A row for each method, the tightest first."""
    header = ["Method", with_unit("Upper bound", unit), with_unit("Gap", unit), "Seconds", "Note"]
    rows = [(method, found.upper, found.gap, found.seconds, _note(found)) for method, found in race.bounds.items()]
    rows.sort(key=lambda row: row[1])
    return header, rows + [(method, math.nan, math.nan, math.nan, why) for method, why in race.refused.items()]


def _note(found: Bound) -> str:
    said = [f"i-bound {found.ibound}"] if found.ibound else []
    if found.guarantee == "exact":
        said.append("exact")
    elif found.uncapped > found.upper:
        reached = (
            f"reached only {number(found.uncapped)}" if math.isfinite(found.uncapped) else "too large or too slow here"
        )
        said.append(f"{reached}, so the trivial bound stands")
    return "; ".join(said)
