"""The bound methods side by side on one diagram, and the join graph that some of them work on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from voi_core.arguments import as_list, whole_number
from voi_core.errors import TooLargeError
from voi_core.inference.situation import Evidence, situate
from voi_core.model.diagram import Model
from voi_core.multistage.bounds import METHODS, Bound, Step, bound_situation, check_options
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.joingraph import JoinGraph, Query, join_graph, mini_buckets
from voi_core.multistage.upper.plain import plain
from voi_core.progress import Deadline, stage

Traces = Mapping[str, Sequence[Step]]


@dataclass(frozen=True)
class Race:
    """Each method's result, or why it was refused. All share the policy, and so the lower end, of the first."""

    bounds: Mapping[str, Bound]
    refused: Mapping[str, str]

    @property
    def traces(self) -> Traces:
        return {method: found.trace for method, found in self.bounds.items()}


@dataclass(frozen=True)
class Decomposition:
    """A diagram's join graph, with each cluster's entries. From the i-bound `width` up, nothing is split."""

    graph: JoinGraph
    entries: tuple[int, ...]
    decisions: frozenset[str]
    width: int


def compare_bounds(
    model: Model,
    methods: Sequence[str] = METHODS,
    ibound: int | None = None,
    time_limit: float = 10,
    evidence: Evidence = None,
    seed: int = 0,
    watch: Callable[[Traces], object] = lambda traces: None,
) -> Race:
    """Run the methods in turn, each for up to `time_limit`. `watch` gets all the traces so far at every improvement."""
    methods = [methods] if isinstance(methods, str) else as_list(methods, "methods")
    for method in methods:
        check_options(method, ibound, seed)
    methods = list(dict.fromkeys(methods))
    if len(methods) > 1:
        for library in ("scipy.optimize", "networkx"):  # Loaded now, so that no one method is charged for them.
            import_module(library)
    situation = situate(model, evidence)
    traces: dict[str, tuple[Step, ...]] = {}
    bounds: dict[str, Bound] = {}
    refused: dict[str, str] = {}

    def note(method: str, step: Step) -> None:
        traces[method] = (*traces.get(method, ()), step)
        watch(dict(traces))

    for i, method in enumerate(methods):
        heard, first = partial(note, method), next(iter(bounds.values()), None)
        try:
            with stage(i / len(methods), (i + 1) / len(methods), method if len(methods) > 1 else None):
                bounds[method] = bound_situation(
                    situation, Deadline(time_limit), method, ibound, seed, on_step=heard, start=first
                )
        except TooLargeError as error:
            if not bounds and method == methods[-1]:
                raise
            refused[method] = str(error)
            traces.pop(method, None)
    return Race(bounds, refused)


def decompose(model: Model, ibound: int = 1, evidence: Evidence = None) -> Decomposition:
    """The join graph on which `jgdid` works at this i-bound. No table is built, so any i-bound will do."""
    ibound = whole_number(ibound, "ibound", 1)
    query = Query.of(plain(Diagram.of(situate(model, evidence))))
    graph = join_graph(query, ibound)
    width = max((len(part.scope) - 1 for part in mini_buckets(query, len(query.order))), default=0)
    return Decomposition(graph, tuple(map(query.size, graph.scopes)), query.maximised, width)
