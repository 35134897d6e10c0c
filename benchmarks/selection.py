"""Choosing sensors, against the baseline: python -m benchmarks.selection"""

import json
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np

import voi_core as voi
from benchmarks.common import baseline, document, heading, reference, row, timed, unit
from voi_core.model import edits
from voi_core.value.question import ask

RNG = np.random.default_rng()


def fresh(sensors, states, costs=None, binary=False, **shape):
    """A random model whose sensors cost between these shares of EVPI."""
    model = voi.Model.from_dict(document(sensors, states, **shape))
    evpi = ask(model).problem.evpi
    for name in model.sensors:
        node = replace(model[name], cost=evpi * RNG.uniform(*costs) if costs else 0)
        if binary:
            node = replace(node, states=("a", "b"), table=node.table.reshape(states, 2, 2).sum(2))
        model = model.with_nodes(node)
    return model, evpi


def within(work, multiple, seconds, good=True, note=""):
    target = "T" if multiple == 1 else f"{multiple}T"
    row(work, f"within {target}", f"{seconds / unit():.2f} T{note}", good and seconds <= multiple * unit())


def proven(work, multiple, solve, model, **limits):
    seconds, found = timed(solve, model, **limits)
    within(work, multiple, seconds, found.proven, "" if found.proven else ", not proven")


def hepar():
    case = json.loads(reference("cases/real-networks.json").read_text())[0]
    network, sensors, hypothesis = voi.load(reference("models/bif/hepar2.bif")), case["sensors"], case["hypothesis"]
    model = edits.add_decision(network, hypothesis, case["actions"], case["utility"], costs=dict.fromkeys(sensors, 0))
    seconds, found = timed(voi.select, model, max_sensors=3)
    nodes = sorted(model.to_dict()["nodes"], key=lambda node: (node["kind"] != "chance", model.order[node["name"]]))
    net, utility = baseline().prepare({"nodes": nodes})
    loop, best = timed(max, combinations(sensors, 3), key=lambda three: baseline().voi(net, utility, three, hypothesis))
    met = found.proven and set(found.sensors) == set(best) and loop >= 10 * seconds
    row("best 3 of Hepar II's 41, proven", "10x a loop over the baseline", f"{loop / seconds:.0f}x", met)


def greedy_then_swaps(model, budget):
    """The better of two greedy sets, each improved by single moves. Two states are followed on a fine scale of odds."""
    weights, costs = ask(model).problem.weights, np.array([model[name].cost for name in model.sensors])
    tables = np.array([model[name].table for name in model.sensors])

    def read(cases, sensor):
        cases = (cases[:, :, None] * tables[sensor][:, None]).reshape(len(cases), -1)
        if len(cases) > 2 or cases.shape[1] <= 1024:
            return cases
        bins = np.unique(np.round(100 * np.log(cases[0] / cases[1])), return_inverse=True)[1]
        return np.array([np.bincount(bins, likelihoods) for likelihoods in cases])

    def nets(chosen):
        """The net value of a set, and of the set with each sensor added."""
        cases, spent = reduce(read, chosen, np.ones((len(weights), 1))), costs[chosen].sum()
        more = np.full(len(costs), -np.inf)
        for sensor in np.setdiff1d(np.flatnonzero(spent + costs <= budget), chosen):
            scores = (weights[:, :, None] * tables[sensor][:, None]).transpose(1, 2, 0) @ cases
            more[sensor] = scores.max(0).sum() - spent - costs[sensor]
        return (weights.T @ cases).max(0).sum() - spent, more

    def climb(divisor):
        chosen = []
        while (found := nets(chosen))[1].max() > found[0]:
            chosen.append(int(((found[1] - found[0]) / divisor).argmax()))
        while True:
            moves = []
            for rest in [chosen, *([other for other in chosen if other != sensor] for sensor in chosen)]:
                own, more = nets(rest)
                moves += [(own, rest), (more.max(), [*rest, int(more.argmax())])]
            best, moved = max(moves)
            if best <= moves[0][0] + 1e-5 * weights.max(1).sum():
                return voi.value_of_information(model, [model.sensors[sensor] for sensor in chosen], tolerance=1e-5)
            chosen = moved

    return max(climb(1), climb(costs), key=lambda value: value.net)


def two_hundred(states, strength, costs, budget):
    model, evpi = fresh(200, states, costs, strength=strength)
    seconds, found = timed(voi.select, model, budget * evpi)
    rival = greedy_then_swaps(model, budget * evpi)
    lead = (found.net - rival.net) / evpi
    no_worse = found.upper - found.cost >= rival.lower - rival.cost - 1e-9 * evpi
    note = f"; net {found.net / evpi:.1%} of EVPI ({lead:+.2%} on the rival), bound {found.bound / evpi:.1%}"
    work = f"200 {'weak ' * (strength < 1)}sensors under a budget, {states} states, against greedy and swaps"
    within(work, 5, seconds, no_worse and found.bound < evpi, note)


def main():
    voi.select(fresh(20, 2)[0], max_sensors=2)  # Imports are not timed.
    heading()
    hepar()
    for states in (2, 3, 4):
        proven(f"best 6 of 30, {states} states, proven", 1, voi.select, fresh(30, states)[0], max_sensors=6)
    for sensors, states in ((16, 2), (12, 3), (12, 4)):
        model, _ = fresh(sensors, states, (0.005, 0.02))
        proven(f"best net value of {sensors}, {states} states, proven", 2, voi.select, model)
    for states in (2, 3, 4):
        two_hundred(states, 1.0, (0.005, 0.02), 0.04)
    two_hundred(2, 0.4, (0.001, 0.004), 0.03)
    for sensors, kind in ((10, "four-state"), (14, "binary")):
        for states in (2, 4):
            model, _ = fresh(sensors, states, (0.005, 0.02), kind == "binary")
            proven(f"exact plan, {sensors} {kind} sensors, {states} states", 1, voi.plan, model)


if __name__ == "__main__":
    main()
