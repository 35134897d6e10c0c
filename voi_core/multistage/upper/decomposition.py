"""Bounds that hold for any shifts and weights on a join graph, tightened by L-BFGS on all parameters at once."""

import math
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
from scipy.optimize import minimize

from voi_core.inference.factors import Factor
from voi_core.model.parts import Array
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.clusters import Clusters
from voi_core.multistage.upper.joingraph import Query, check_entries, covers_width, join_graph
from voi_core.multistage.upper.onepass import mini_bucket, weighted_pass
from voi_core.multistage.upper.search import Search, until
from voi_core.multistage.upper.translations import exp_or_inf, interleaved, logarithm
from voi_core.progress import Deadline, report

MAX_ENTRIES = 2**22
"""Entries in all the clusters, each counted once and again for every edge that it has: under 2 GB while optimising."""
SMOOTHINGS = (0.1, 0.03, 0.01, 0.003, 0.001)
"""The weights given to maximised variables in turn. Descent stalls at the kinks of a true maximum."""
_ROUNDING = 1e-12
_CHECK_EVERY = 10

Objective = Callable[[Array, float], tuple[float, Array]]


def clusters_of(query: Query, ibound: int) -> Clusters:
    graph = join_graph(query, ibound)
    sizes = [query.size(scope) for scope in graph.scopes]
    check_entries(sum(sizes) + sum(sizes[a] + sizes[b] for a, b, _ in graph.edges), MAX_ENTRIES, ibound)
    return Clusters(query, graph)


class ProductBound:
    """Hölder's bound on the logarithm of sums and maxima of a product: Σ log Z over the clusters.

    The parameters are the shifts and then the weights' logits.
    """

    def __init__(self, clusters: Clusters, tables: Sequence[Factor | None]) -> None:
        self.clusters = clusters
        self.logs = clusters.spread([table and logarithm(table) for table in tables])
        self.start = np.zeros(clusters.shifts.shape[1] + len(clusters.slots))

    def objective(self, parameters: Array, smoothing: float) -> tuple[float, Array]:
        clusters = self.clusters
        shifts, logits = np.split(parameters, [clusters.shifts.shape[1]])
        weights, to_logits = clusters.weights(logits, smoothing)
        log_z, pullback = clusters.powered_sums(self.logs + clusters.shifts @ shifts, weights)
        by_log, by_weight = pullback(np.ones_like(log_z))
        return float(log_z.sum()), np.concatenate([by_log @ clusters.shifts, to_logits(by_weight)])


class UtilityBound:
    """The join graph decomposition bound of Lee, Ihler and Dechter (2018), in units of a typical table's range.

    Cluster c has probabilities P, utilities u and a constant A. With S for its powered sum, Z_c = S[P] and
    r_c = S[P·max(u + A, 0)] / Z_c. Then MEU ≤ L = Π Z_c · Σ r_c − Σ A. The constants are taken off outside the product;
    inside it, as the poster prints the formula, the result is no bound.

    The parameters are those of `mass`, the bound on log Π Z_c, then the utility shifts, then the constants.
    """

    def __init__(self, diagram: Diagram, clusters: Clusters) -> None:
        self.clusters = clusters
        chances = list(diagram.network.tables.values())
        self.mass = ProductBound(clusters, [*chances, *(None for _ in diagram.utilities)])
        self.unit = float(np.median([table.max() for _, table in diagram.utilities]))
        self.utilities = clusters.spread([*(None for _ in chances), *diagram.utilities]) / self.unit
        self._cuts = np.cumsum([clusters.shifts.shape[1], len(clusters.slots), clusters.shifts.shape[1]])

    def start(self, of_mass: Array) -> Array:
        return np.concatenate([of_mass, np.zeros(self.clusters.shifts.shape[1] + len(self.clusters.sizes))])

    def objective(self, parameters: Array, smoothing: float) -> tuple[float, Array]:
        """log(L + 1) and its gradient. Smoothing also rounds off the clip at 0, from above, so L stays a bound."""
        clusters = self.clusters
        log_shifts, logits, utility_shifts, constants = np.split(parameters, self._cuts)
        weights, to_logits = clusters.weights(logits, smoothing)
        logs = self.mass.logs + clusters.shifts @ log_shifts
        lifted = self.utilities + clusters.shifts @ utility_shifts + np.repeat(constants, clusters.sizes)
        # The positive root of y·(y − lifted) = soft², written so that nothing cancels.
        soft = max(smoothing / 2, 1e-30)
        root = np.hypot(lifted, 2 * soft)
        clipped = np.maximum(lifted, 0) + 2 * soft**2 / (root + np.abs(lifted))
        log_z, z_pullback = clusters.powered_sums(logs, weights)
        log_e, e_pullback = clusters.powered_sums(logs + np.log(clipped), weights)
        ratios, inverse_z = np.exp(log_e - log_z), math.exp(-log_z.sum())
        # (L + 1) / Z. Its two terms can nearly cancel, so their rounding is allowed for.
        scaled = ratios.sum() * (1 + _ROUNDING) + (1 - constants.sum()) * inverse_z
        z_by_log, z_by_weight = z_pullback((ratios.sum() - ratios) / scaled)
        e_by_log, e_by_weight = e_pullback(ratios / scaled)
        by_utility = e_by_log / root
        gradient = [
            (z_by_log + e_by_log) @ clusters.shifts,
            to_logits(z_by_weight + e_by_weight),
            by_utility @ clusters.shifts,
            np.add.reduceat(by_utility, clusters.starts) - inverse_z / scaled,
        ]
        return float(log_z.sum() + math.log(scaled)), np.concatenate(gradient)

    def value(self, objective: float) -> float:
        """L in the model's unit."""
        return (exp_or_inf(objective) - 1) * self.unit


def jgdid(diagram: Diagram, ibound: int, search: Search) -> None:
    """The probabilities go first and alone, as Z starts far above 1 and multiplies all else. That part is convex.

    The constants are held at 0 for the first descent. Left free, they clip every cluster and stop at the trivial bound.
    """
    query = Query.of(diagram)
    if covers_width(query, ibound):
        return mini_bucket(diagram, ibound, search)
    bound = UtilityBound(diagram, clusters_of(query, ibound))
    of_mass = _descend(bound.mass.objective, bound.mass.start, SMOOTHINGS[0], search.deadline.left / 6, lambda _: None)

    def objective(parameters: Array, smoothing: float) -> tuple[float, Array]:
        value, gradient = bound.objective(parameters, smoothing)
        if smoothing == SMOOTHINGS[0]:
            gradient[-len(bound.clusters.sizes) :] = 0
        return value, gradient

    _anneal(objective, bound.start(of_mass), bound.value, search)


def gdd(diagram: Diagram, ibound: int, search: Search) -> None:
    """Generalised dual decomposition (Ping, Liu and Ihler 2015) of the diagram as sums and maxima of one product."""
    query, unit = interleaved(diagram)
    if covers_width(query, ibound):
        return search.offer(unit * weighted_pass(query, ibound))
    bound = ProductBound(clusters_of(query, ibound), query.tables)
    _anneal(bound.objective, bound.start, lambda log: unit * exp_or_inf(log), search)


def _anneal(objective: Objective, parameters: Array, value: Callable[[float], float], search: Search) -> None:
    """Descend at each smoothing for an equal share of the time that is left, offering the unsmoothed bound."""

    def offer(at: Array) -> None:
        search.offer(value(objective(at, 0.0)[0]))

    offer(parameters)
    for done, smoothing in enumerate(SMOOTHINGS):
        if not search.settled:
            seconds = search.deadline.left / (len(SMOOTHINGS) - done + 0.05)
            parameters = _descend(objective, parameters, smoothing, seconds, offer)


def _descend(
    objective: Objective, start: Array, smoothing: float, seconds: float, offer: Callable[[Array], None]
) -> Array:
    """The best parameters that L-BFGS finds before it stalls or the time is up."""
    best, lowest, calls = start, math.inf, count(1)

    def watched(parameters: Array) -> tuple[float, Array]:
        nonlocal best, lowest
        report(0, "Shifting costs and weights")
        value, gradient = objective(parameters, smoothing)
        if value < lowest:
            best, lowest = parameters.copy(), value
        if next(calls) % _CHECK_EVERY == 0:
            offer(best)
        return value, gradient

    with until(Deadline(seconds)):
        minimize(watched, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7, "gtol": 1e-7, "maxiter": 3000})
    offer(best)
    return best
