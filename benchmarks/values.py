"""The value of one set and of all subsets, against the baseline: `python -m benchmarks.values [WORD ...]`.

Words pick sections by name. Every model is fresh, and each figure is the median over several models.
"""

import json
import statistics
import sys
import tracemalloc

import numpy as np

import voi_core as voi
from benchmarks.common import baseline, document, heading, names, reference, row, timed, unit
from tests.value.models import awkward
from voi_core.value.certified import gain_bounds
from voi_core.value.exact import plan_exact
from voi_core.value.question import ask

REPEATS = 5


def value(doc, method, **options):
    """Seconds and result, with nothing compiled beforehand."""
    return timed(voi.value_of_information, voi.Model.from_dict(doc), None, method, **options)


def weak(sensors, states):
    """A model whose sensors together are worth 20-80% of EVPI."""
    strength = 2 / sensors**0.5
    while True:
        doc = document(sensors, states, strength=min(strength, 1))
        _, result = value(doc, "sampled", tolerance=0.02)
        if 0.22 < result.value / result.evpi < 0.78:
            return doc
        strength *= 1.2 if result.value < result.evpi / 2 else 0.8


def within(work, share, runs, quality=None):
    """A row for runs of (seconds, result) that must end within `share` of T, with `quality` as (name, limit,
    measure)."""
    seconds = statistics.median(seconds for seconds, _ in runs)
    target, measured, met = f"T/{1 / share:.0f}" if share < 1 else "T", f"T/{unit() / seconds:.1f}", True
    if quality:
        name, limit, measure = quality
        worst = max(measure(result) for _, result in runs)
        target, measured, met = f"{name} {limit:g} of EVPI in {target}", f"{worst:.1e} in {measured}", worst <= limit
    row(work, target, measured, met and seconds <= share * unit())


def gap(result):
    return (result.upper - result.lower) / result.evpi


def exact():
    for states, hidden, target in [(2, 0, 500), (3, 0, 60), (4, 0, 60), (3, 1, 60), (3, 3, 60), (4, 1, 60), (4, 3, 60)]:
        ratios = []
        for _ in range(3):
            doc = document(12, states, hidden=hidden)
            theirs, expected = timed(baseline().voi, *baseline().prepare(doc), names(12))
            ours, result = value(doc, "exact")
            assert abs(result.value - expected) < 1e-7
            ratios.append(theirs / ours)
        tracemalloc.start()
        value(doc, "exact")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        ratio, joint = statistics.median(ratios), 8 * states * 4**12
        work = f"exact, 12 sensors, {states} states" + (f", {hidden} hidden" if hidden else "")
        measured = f"{ratio:.0f}x, {peak / 1e6:.0f} MB where the joint table takes {joint / 1e6:.0f} MB"
        row(work, f"{target}x, a tenth of the memory", measured, ratio >= target and peak < joint / 10)
    for sensors, states in [(20, 2), (15, 3)]:
        runs = [value(document(sensors, states), "exact") for _ in range(REPEATS)]
        within(f"exact, {sensors} sensors, {states} states", 1, runs)


def sweeps():
    for states in (2, 3, 4):
        targets = dict([("exact", 40), ("clt", 10)][: 1 + (states < 4)])
        ratios = {method: [] for method in targets}
        for _ in range(REPEATS):
            doc = document(11, states)
            runs = {method: timed(voi.sweep, voi.Model.from_dict(doc), method=method) for method in targets}
            theirs, expected = timed(baseline().sweep, *baseline().prepare(doc), names(11))
            table = runs["exact"][1]
            assert np.allclose(table.value, [expected[frozenset(sensors)] for sensors in table.sensors])
            for method, (ours, _) in runs.items():
                ratios[method].append(theirs / ours)
        for method, target in targets.items():
            ratio = statistics.median(ratios[method])
            row(f"{method}, all subsets of 11 sensors, {states} states", f"{target}x", f"{ratio:.0f}x", ratio >= target)


def certified():
    for sensors, states, limit in [(1000, 2, 1e-4), (100, 3, 1e-3)]:
        runs = [value(weak(sensors, states), "certified", tolerance=limit / 2) for _ in range(REPEATS)]
        within(f"certified, {sensors:,} weak sensors, {states} states", 1, runs, ("gap", limit, gap))


def auto():
    for states in (4, 7, 10):
        runs = [value(weak(100, states), "auto", tolerance=5e-3) for _ in range(REPEATS)]
        within(f"auto, 100 weak sensors, {states} states", 1, runs, ("half-width", 5e-3, lambda r: gap(r) / 2))
    for case in json.loads(reference("cases/real-networks.json").read_text())[:2]:
        network = voi.load(reference("cases") / case["file"])
        model = voi.add_decision(network, case["hypothesis"], case["actions"], case["utility"])
        runs = [timed(voi.value_of_information, model, case["sensors"], tolerance=0.01, seed=s) for s in range(3)]
        within(f"auto, 41 Hepar II sensors, {case['hypothesis']}", 1, runs, ("half-width", 0.01, lambda r: gap(r) / 2))
    for states in (2, 3, 4):
        within(f"auto, 8 sensors, {states} states", 1 / 500, [value(document(8, states), "auto") for _ in range(21)])


def growth():
    def one_pass(model):
        problem = ask(model).problem
        tables = [group.likelihood(problem.rows) for group in problem.groups(model.sensors)]
        gain_bounds(problem.weights, tables, 2048, 1e-6 * problem.perfect)

    seconds, peaks = [], []
    for sensors in (100, 1000, 10_000):
        model = voi.Model.from_dict(document(sensors, 2, strength=2 / sensors**0.5))
        seconds.append(timed(one_pass, model)[0] / sensors)
        tracemalloc.start()
        one_pass(model)
        peaks.append(tracemalloc.get_traced_memory()[1] / sensors)
        tracemalloc.stop()
    measured = "; ".join(f"{s * 1e6:.0f} µs and {p / 1e3:.1f} kB" for s, p in zip(seconds, peaks, strict=True))
    met = seconds[2] < 2 * seconds[0] and peaks[2] < 2 * peaks[0]
    row("certified at a fixed grid, per sensor at 100, 1,000 and 10,000", "about constant", measured, met)


def coverage(models=2000):
    """Small sets would be counted outright, so the lattice is called directly."""
    missed = covered = valued = 0
    for seed in np.random.default_rng().integers(2**31, size=10 * models):
        model = awkward(seed)
        problem = ask(model).problem
        if not problem.evpi:
            continue
        truth = plan_exact(problem, model.sensors).gain()
        tables = [group.likelihood(problem.rows) for group in problem.groups(model.sensors)]
        lower, upper = gain_bounds(problem.weights, tables, (6, 12, 24)[seed % 3], 1e-4 * problem.perfect)
        missed += not lower <= truth <= upper
        result = voi.value_of_information(model, None, "sampled", tolerance=0.01, seed=int(seed))
        covered += result.lower - 1e-12 * result.evpi <= truth <= result.upper + 1e-12 * result.evpi
        if (valued := valued + 1) == models:
            break
    row(f"certified intervals that miss, {valued:,} awkward models", "0", missed, not missed)
    row("statistical intervals that cover, the same models", "93%", f"{covered / valued:.1%}", covered >= 0.93 * valued)


if __name__ == "__main__":
    for method in ("certified", "sampled", "clt"):
        voi.sweep(voi.Model.from_dict(document(30, strength=0.3)), method=method, sample=2)
    print(f"T = {unit():.2f} s\n")
    heading()
    for section in (exact, sweeps, certified, auto, growth, coverage):
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
