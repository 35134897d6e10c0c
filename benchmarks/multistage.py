"""Exact values and bounds on the JGDID authors' instances: `python -m benchmarks.multistage --help`.

Each instance runs in a fresh process, so that its peak memory can be read. A method stops when it has converged, and
the time limit is the most that it may take.
"""

import json
import resource
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor

import click

import voi_core as voi
from benchmarks.common import heading, reference, row

FAMILIES = ("BN", "FH-MDP", "FH-POMDP", "RAND", "SysAdmin-MDP", "SysAdmin-POMDP")
TARGETS = ("exact", "auto", "jgdid", "rivals", "random")
RIVALS = ("jgdid", "mini-bucket", "relaxation", "gdd", "wmb")
AGREEMENT = 2e-6
"""Some instances' rows sum to 1 only within 5e-7, so correct solvers differ by this share."""


def instances(families, match):
    for family in families:
        listed = reference(f"multistage/{family}/expected.json")
        for name, known in json.loads(listed.read_text("utf-8")).items():
            if match in name:
                yield known | {"name": name, "family": family, "path": listed.with_name(f"{name}.uai")}


def measure(path, method, ibound, time_limit):
    found = voi.bound(voi.load(path), method, ibound, time_limit)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return {name: getattr(found, name) for name in ("lower", "upper", "guarantee", "seconds")} | {"GB": peak}


def run(case, method, ibound, time_limit):
    with ProcessPoolExecutor(1) as fresh:
        return case | fresh.submit(measure, case["path"], method, ibound, time_limit).result()


def authors_best(case):
    """Their lowest bound in print or from their program, leaving out those below the exact value."""
    bounds = [entry["upper_bound"] for entry in case["published_bounds"]]
    bounds += [entry["bound"] for entry in case["authors_code_runs"] if entry["bound"] and "note" not in entry]
    return min(bounds, default=None)


def at_most(value, limit):
    return limit is None or value <= limit + AGREEMENT * abs(limit)


def right_side(result):
    """Against the exact value or, without one, the prototypes' certified ends."""
    prototype = result.get("prototype") or {}
    lowest = result["exact_meu"] or prototype.get("spu_lower_bound") or result["lower"]
    highest = result["exact_meu"] or prototype.get("upper_bound")
    return at_most(lowest, result["upper"]) and at_most(result["lower"], highest)


def ratio(result):
    return result["upper"] / result["lower"] if result["lower"] > 0 else float("inf")


def tally(work, passed, needed=None):
    if passed:
        needed = len(passed) if needed is None else needed
        return work, f"{needed} of {len(passed)}", f"{sum(passed)} of {len(passed)}", sum(passed) >= needed


def auto_rows(cases, time_limit):
    print("| Instance | Lower | Upper | Ratio | Guarantee | Authors' best | Trivial | Seconds | GB |")
    print("| --- " * 9 + "|")
    results = []
    for case in cases:
        results.append(r := run(case, "auto", None, time_limit))
        theirs = f"{best:.5g}" if (best := authors_best(r)) else ""
        print(
            f"| {r['name']} | {r['lower']:.6g} | {r['upper']:.6g} | {ratio(r):.3f} | {r['guarantee']} | {theirs} "
            f"| {r['trivial_upper_bound']:.5g} | {r['seconds']:.1f} | {r['GB']:.1f} |",
            flush=True,
        )
    known = [r for r in results if r["exact_meu"] is not None]
    solved = [r["guarantee"] == "exact" and abs(r["lower"] / r["exact_meu"] - 1) < AGREEMENT for r in known]
    yield tally("Instances with a known MEU solved exactly", solved)
    tight = [at_most(r["upper"], r["trivial_upper_bound"]) and at_most(r["upper"], authors_best(r)) for r in results]
    yield tally("`auto` upper bound at most the trivial one and the authors' best", tight)
    close = [ratio(r) <= 1.1 for r in results if "SysAdmin" not in r["family"]]
    yield tally("Upper over lower at most 1.1, outside SysAdmin", close, round(len(close) * 21 / 24))
    if ratios := [ratio(r) for r in results if "SysAdmin" in r["family"] and r["exact_meu"] is None]:
        median = statistics.median(ratios)
        yield "Median upper over lower, SysAdmin with no exact value", "≤ 1.15", f"{median:.3f}", median <= 1.15
    yield tally("`auto` on the right side", [right_side(r) for r in results])
    if results:
        seconds, memory = (max(r[key] for r in results) for key in ("seconds", "GB"))
        yield "Longest run", "≤ 30 s", f"{seconds:.1f} s", seconds <= 30
        yield "Most memory", "≤ 4 GB", f"{memory:.1f} GB", memory <= 4


def jgdid_rows(cases):
    for case in cases:
        for entry in case["authors_code_runs"]:
            if (entry["method"], entry["i_bound"]) == ("JGDID", 1):
                found, theirs = run(case, "jgdid", 1, 6), entry["bound"]
                target = f"≤ {theirs:.5g} (authors, 60 s)" if theirs else "any bound (the authors' run fails)"
                measured = f"{found['upper']:.5g} in {found['seconds']:.1f} s"
                met = at_most(found["upper"], theirs) and right_side(found)
                yield f"`jgdid`, i-bound 1, 6 s, {case['name']}", target, measured, met


def rival_rows(cases, time_limit):
    print(f"\n| Upper bound in {time_limit:g} s | {' | '.join(RIVALS)} | Trivial |\n" + "| --- " * 7 + "|")
    sides = []
    for case in cases:
        model = voi.load(case["path"])
        bounds = voi.compare_bounds(model, RIVALS, time_limit=time_limit).bounds
        sides += [right_side(case | vars(found)) for found in bounds.values()]
        cells = " | ".join(f"{bounds[method].upper:.5g}" if method in bounds else "refused" for method in RIVALS)
        print(f"| {case['name']} | {cells} | {case['trivial_upper_bound']:.5g} |", flush=True)
    yield tally("The other methods on the right side", sides)


def random_rows(many):
    from tests.bounds.sides import wrong_sides

    wrong = [found for seed in range(1000, 1000 + many) for found in wrong_sides(seed, 0.1 * (seed % 23 == 0))]
    yield f"Bounds on the wrong side, {many:,} random diagrams by brute force", "0", str(wrong or 0), not wrong


@click.command()
@click.option("--family", "families", multiple=True, type=click.Choice(FAMILIES), default=FAMILIES)
@click.option("--match", default="", help="Only instances with this in their name.")
@click.option(
    "--target",
    "targets",
    multiple=True,
    type=click.Choice(TARGETS),
    default=("auto", "jgdid", "random"),
    show_default=True,
    help="`exact` is `auto` on the instances with a known MEU. `rivals` runs the other methods on every instance.",
)
@click.option("--time-limit", default=29.0, show_default=True, help="Seconds for `auto` on one instance.")
@click.option("--rival-time-limit", default=1.0, show_default=True)
@click.option("--random", "many", default=2000, show_default=True, help="How many random diagrams.")
def main(families, match, targets, time_limit, rival_time_limit, many):
    cases, rows = list(instances(families, match)), []
    if "auto" in targets or "exact" in targets:
        rows += auto_rows([c for c in cases if "auto" in targets or c["exact_meu"] is not None], time_limit)
    if "jgdid" in targets:
        rows += jgdid_rows(cases)
    if "rivals" in targets:
        rows += rival_rows(cases, rival_time_limit)
    if "random" in targets:
        rows += random_rows(many)
    print()
    heading()
    for cells in filter(None, rows):
        row(*cells)


if __name__ == "__main__":
    main()
