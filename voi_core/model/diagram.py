"""The influence diagram: an immutable, validated graph of chance, decision and utility nodes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from voi_core.errors import ModelError, TooLargeError, listing
from voi_core.model.parts import Kind, Node, Scenario, SharedCost, assign, number, text

MAX_NODES = 100_000
MAX_CELLS = 2**25
"""Entries in all of a model's tables together."""

ROW_TOLERANCE = 0.01
"""A row of probabilities this close to summing to 1 is rescaled; any other is refused."""
QUIET_DRIFT = 1e-4
"""Rescaling by less than this is ordinary rounding and gets no notice."""
ROUND_OFF = 1e-12


@dataclass(frozen=True, eq=False)
class Model:
    """An influence diagram. Utilities add up, and a decision's parents are what is known when it is taken.

    `unit` names the unit of utilities and costs. `notices` say what was changed or assumed on the way in; they are not
    saved. Use `dataclasses.replace`, `with_nodes` or `voi_core.model.edits` to get a changed copy.
    """

    nodes: tuple[Node, ...]
    name: str = "Untitled"
    memory: Literal["perfect", "limited"] = "perfect"
    risk_tolerance: float | None = None
    description: str = ""
    unit: str = ""
    shared_costs: tuple[SharedCost, ...] = ()
    scenarios: tuple[Scenario, ...] = ()
    notices: tuple[str, ...] = ()
    _by_name: dict[str, Node] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        assign(self, nodes=tuple(self.nodes), shared_costs=tuple(self.shared_costs), scenarios=tuple(self.scenarios))
        assign(self, _by_name={node.name: node for node in self.nodes}, notices=tuple(self.notices))
        self._check_settings()
        self._check_arcs()
        self._rescale_rows()
        self._check_references()

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Model":
        """Build a model from the contents of a model file."""
        from voi_core.model.document import read_document

        return read_document(document)

    def to_dict(self) -> dict[str, Any]:
        """The contents of this model's file."""
        from voi_core.model.document import write_document

        return write_document(self)

    def with_nodes(self, *changed: Node) -> "Model":
        """A copy in which these nodes replace their namesakes, or are added at the end."""
        return replace(self, nodes=tuple((self._by_name | {node.name: node for node in changed}).values()))

    def __getitem__(self, name: str) -> Node:
        if name in self:
            return self._by_name[name]
        import difflib

        folded = {known.casefold(): known for known in self._by_name}
        close = difflib.get_close_matches(str(name).casefold(), folded, n=1)
        raise ModelError(f"There is no node {name!r}." + "".join(f" Did you mean '{folded[c]}'?" for c in close))

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._by_name

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Model) and self.to_dict() == other.to_dict())

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self.nodes)} nodes, {len(self.sensors)} sensors>"

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that answers depend on. Positions and descriptive text are left out."""
        import hashlib  # Slow to load, and `voi value` never gets here.

        digest = hashlib.blake2b(repr((self.memory, self.risk_tolerance, self.shared_costs, self.scenarios)).encode())
        for node in self.nodes:
            digest.update(repr((node.name, node.kind, node.states, node.parents, node.cost)).encode())
            digest.update(node.table.tobytes() + (b"" if node.counts is None else node.counts.tobytes()))
        return digest.hexdigest()[:32]

    def of_kind(self, kind: Kind) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if node.kind == kind)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """The number of states of each chance and decision node."""
        return {node.name: len(node.states) for node in self.nodes if node.states}

    @cached_property
    def sensors(self) -> tuple[str, ...]:
        """The sensors on offer, in file order."""
        return tuple(node.name for node in self.nodes if node.cost is not None)

    def cost_of(self, sensors: Iterable[str]) -> float:
        """What it costs to read these nodes, each shared cost paid once."""
        chosen = set(sensors)
        own = [self[name].cost or 0.0 for name in chosen]
        return math.fsum(own + [shared.cost for shared in self.shared_costs if not chosen.isdisjoint(shared.sensors)])

    def row_label(self, name: str, row: Sequence[int]) -> str:
        """The row of a node's table at these parent states, in words: `Oil = dry, Drill = yes`."""
        parents = self[name].parents
        return ", ".join(f"{parent} = {self[parent].states[i]}" for parent, i in zip(parents, row, strict=True))

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {name: [] for name in self._by_name}
        for node in self.nodes:
            for parent in node.parents:
                children[parent].append(node.name)
        return children

    @cached_property
    def order(self) -> dict[str, int]:
        """Every node with its rank, parents before children."""
        try:
            names = list(TopologicalSorter({node.name: node.parents for node in self.nodes}).static_order())
        except CycleError as error:
            raise ModelError(f"The arcs form a cycle: {' → '.join(error.args[1])}.") from None
        return {name: rank for rank, name in enumerate(names)}

    def ancestors(self, names: Iterable[str]) -> set[str]:
        """These nodes and all above them."""
        return reachable(names, lambda name: self._by_name[name].parents)

    def descendants(self, names: Iterable[str]) -> set[str]:
        """These nodes and all below them."""
        return reachable(names, self.children.__getitem__)

    @cached_property
    def decisions(self) -> tuple[str, ...]:
        """The decisions in the order taken: repeatedly the first listed with no untaken ancestor."""
        waiting = {node.name: self.ancestors(node.parents) for node in self.of_kind("decision")}
        taken: list[str] = []
        while waiting:
            taken.append(next(name for name, above in waiting.items() if waiting.keys().isdisjoint(above)))
            del waiting[taken[-1]]
        return tuple(taken)

    @cached_property
    def order_notice(self) -> str | None:
        """A sentence for results that rest on file order, when the arcs leave the order of decisions open."""
        if self.memory == "limited" or all(a in self.ancestors([b]) for a, b in pairwise(self.decisions)):
            return None
        return f"The arcs leave the order of decisions open, so file order is used: {' → '.join(self.decisions)}."

    def known_at(self, decision: str) -> tuple[str, ...]:
        """What is known when a decision is taken, oldest first: its parents and, with perfect memory, all before."""
        if self.memory == "limited":
            return self[decision].parents
        earlier = self.decisions[: self.decisions.index(decision) + 1]
        return tuple(dict.fromkeys(name for taken in earlier for name in (*self[taken].parents, taken)))[:-1]

    def _check_settings(self) -> None:
        for key in ("name", "description", "unit"):
            text(getattr(self, key), f"The model's {key}")
        if not isinstance(self.memory, str) or self.memory not in ("perfect", "limited"):
            raise ModelError(f"memory must be 'perfect' or 'limited', not {self.memory!r:.40}.")
        if self.risk_tolerance is not None and number(self.risk_tolerance, "risk_tolerance") <= 0:
            raise ModelError(f"risk_tolerance must be above 0, not {self.risk_tolerance:g}.")
        check_size(len(self.nodes), sum(node.table.size for node in self.nodes))
        for what, parts in (("nodes", self.nodes), ("shared costs", self.shared_costs), ("scenarios", self.scenarios)):
            for name, count in Counter(part.name for part in parts).most_common(1):
                if count > 1:
                    raise ModelError(f"Two {what} are named '{name}'.")

    def _check_arcs(self) -> None:
        for node in self.nodes:
            for parent in node.parents:
                if parent not in self.sizes:
                    why = "is a utility, which cannot have children" if parent in self else "is not in the model"
                    raise ModelError(f"Node '{node.name}': its parent '{parent}' {why}.")
        _ = self.order
        for node in self.nodes:
            shape = tuple(self.sizes[name] for name in node.scope)
            if node.kind != "decision" and node.table.shape != shape:
                found, wanted = (" × ".join(map(str, s)) or "a single number" for s in (node.table.shape, shape))
                axes = f" (the states of {listing(node.scope)})" if shape else ""
                raise ModelError(f"Node '{node.name}': the table's shape is {found}, but must be {wanted}{axes}.")

    def _rescale_rows(self) -> None:
        notices = []
        for node in self.of_kind("chance"):
            if node.drift <= ROUND_OFF:
                continue
            sums, negative = node.table.sum(-1), node.table.min(-1) < 0
            row = np.unravel_index(np.argmax(np.where(negative, np.inf, np.abs(sums - 1))), sums.shape)
            label = self.row_label(node.name, [int(i) for i in row])
            where = f"Node '{node.name}': the row" + (f" for {label}" if label else "")
            if negative[row]:
                raise ModelError(f"{where} has a negative probability, {node.table[row].min():g}.")
            if node.drift > ROW_TOLERANCE + ROUND_OFF:
                raise ModelError(f"{where} sums to {sums[row]:.6g}, not 1.")
            if node.drift > QUIET_DRIFT:
                others = int((np.abs(sums - 1) > QUIET_DRIFT).sum()) - 1
                more = f", as {'was 1 other row' if others == 1 else f'were {others:,} other rows'}" if others else ""
                notices.append(f"{where} summed to {sums[row]:.6g} and was rescaled to 1{more}.")
            self._by_name[node.name] = replace(node, table=node.table / sums[..., None])
        assign(self, nodes=tuple(self._by_name.values()), notices=(*self.notices, *notices))

    def _check_references(self) -> None:
        for shared in self.shared_costs:
            self._check_sensors(f"Shared cost '{shared.name}'", shared.sensors)
        for scenario in self.scenarios:
            where = f"Scenario '{scenario.name}'"
            self._check_sensors(where, [*scenario.costs, *scenario.reliability, *(scenario.sensors or ())])
            try:
                for states in (scenario.evidence, *(setting.at for setting in scenario.settings)):
                    for name, state in states.items():
                        self[name].index(state)
                for setting in scenario.settings:
                    node = self[setting.node]
                    if node.kind == "decision" or not set(setting.at) <= set(node.scope):
                        raise ModelError(f"'{node.name}' has no table with the axes {listing(setting.at)}.")
                    if node.kind == "chance" and not (node.name in setting.at and 0 <= setting.value <= 1):
                        raise ModelError(f"a setting for '{node.name}' needs one of its states and a probability.")
            except ModelError as error:
                raise ModelError(f"{where}: {error}") from None

    def _check_sensors(self, where: str, names: Iterable[str]) -> None:
        for name in names:
            if name not in self or self[name].kind != "chance":
                raise ModelError(f"{where} names '{name}', which is not a chance node of the model.")


def check_size(nodes: int, cells: int) -> None:
    """Refuse a model past the limits. Readers and edits call this before they build a large table."""
    if nodes > MAX_NODES:
        raise TooLargeError(f"The model has {nodes:,} nodes; the limit is {MAX_NODES:,}.")
    if cells > MAX_CELLS:
        raise TooLargeError(f"The model's tables would hold {count(cells)} entries; the limit is {MAX_CELLS:,}.")


def count(many: int) -> str:
    """A count for a message, however large."""
    if many < 10**12:
        return f"{many:,}"
    exponent = math.floor(math.log10(many))
    return f"{many / 10**exponent:.1f}e{exponent}"


def reachable(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    """All that repeated steps reach from `start`, itself included."""
    seen = set(start)
    stack = list(seen)
    while stack:
        for name in step(stack.pop()):
            if name not in seen:
                seen.add(name)
                stack.append(name)
    return seen
