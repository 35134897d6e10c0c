"""What the readers share: a model under construction, with its size limit, its repairs and its notices.

A reader adds every node, then gives each its parents and table, then calls `build`. Nothing large is allocated before
`shape` has counted it against the limit.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from voi_core.errors import FormatError, ModelError, TooLargeError, listing
from voi_core.model.diagram import ROW_TOLERANCE, Model, check_size
from voi_core.model.parts import Array, Kind, Node

MAX_PARENTS = 30
"""Parents of one table. With two states each, 25 already fill the limit on entries."""
_ORDER_WORK = 1_000_000
"""Decisions times nodes, up to which the order of decisions is worked out while loading."""


@dataclass(eq=False)
class Entry:
    """A node as read so far. `place` says where the file defines it: `Line 12`."""

    name: str
    kind: Kind
    states: Sequence[str]
    place: str
    parents: Sequence[str] = ()
    table: Array | None = None
    cost: float | None = None
    label: str = ""
    description: str = ""
    position: tuple[float, float] | None = None
    counts: Array | None = None

    @property
    def scope(self) -> tuple[str, ...]:
        return (*self.parents, self.name) if self.kind == "chance" else tuple(self.parents)

    @property
    def where(self) -> str:
        return f"{self.place}: node '{self.name}'" if self.place else f"Node '{self.name}'"

    def fault(self, what: str) -> FormatError:
        """An error that continues `Line 12: node 'Oil' ...`."""
        return FormatError(f"{self.where} {what}.")

    def numbers(self, text: str) -> Array:
        """The numbers in a list separated by spaces, commas or brackets."""
        spaced = text.replace(",", " ").replace("(", " ").replace(")", " ").replace("\xa0", " ").strip()
        try:
            return np.fromstring(spaced, sep=" ")
        except ValueError:
            word = next((word for word in spaced.split(None, 100_000) if not is_number(word)), spaced)
            raise self.fault(f"has '{word:.30}' where a number should be") from None


class Draft:
    """The nodes of a file, in file order."""

    def __init__(self, name: str) -> None:
        self.settings: dict[str, Any] = {"name": name}
        self.entries: dict[str, Entry] = {}
        self.notices: list[str] = []
        self._affected: dict[str, dict[str, None]] = defaultdict(dict)
        self._cells: dict[str, int] = {}
        self._total = 0

    @classmethod
    def of(cls, model: Model) -> "Draft":
        """A draft holding the nodes of a model, to read more into."""
        draft = cls(model.name)
        for node in model.nodes:
            draft.add(node.name, node.kind, node.states, "", parents=node.parents)
            draft.entries[node.name].table = None if node.kind == "decision" else node.table
        return draft

    def add(self, name: str, kind: Kind, states: Iterable[str], place: str, **details: Any) -> Entry:
        entry = Entry(name, kind, () if kind == "utility" else tuple(states), place, **details)
        if not name.strip():
            raise FormatError(f"{place or 'The file'}: a node has no name.")
        if name in self.entries:
            raise entry.fault("is defined twice")
        if kind != "utility" and not entry.states:
            raise entry.fault("has no states")
        check_size(len(self.entries) + 1, 0)
        self.entries[name] = entry
        return entry

    def find(self, name: str, place: str) -> Entry:
        if name not in self.entries:
            raise FormatError(f"{place or 'The file'}: there is no node '{name:.60}'.")
        return self.entries[name]

    def note(self, sentence: str, subject: str) -> None:
        """A notice that may concern many nodes. It is given once, with `{}` replaced by all of them."""
        self._affected[sentence][subject] = None

    def ignore_finding(self, name: str) -> None:
        self.note("Saved findings on {} were ignored. Enter them as evidence if they still hold.", name)

    def ignore_policy(self, name: str) -> None:
        self.note("The saved policies of {} were ignored; decisions are solved afresh.", name)

    def shape(self, entry: Entry) -> tuple[int, ...]:
        """The shape of a node's table, once it is known to fit within the limits."""
        for parent in entry.parents:
            if parent not in self.entries or self.entries[parent].kind == "utility":
                why = "a utility" if parent in self.entries else "not in the file"
                raise entry.fault(f"has the parent '{parent:.60}', which is {why}")
        if len(entry.parents) > MAX_PARENTS:
            raise TooLargeError(f"{entry.where} has {len(entry.parents):,} parents; the limit is {MAX_PARENTS}.")
        if len(set(entry.scope)) < len(entry.scope):
            raise entry.fault("lists a parent twice, or is its own parent")
        shape = tuple(len(self.entries[name].states) for name in entry.scope)
        self._total += math.prod(shape) - self._cells.get(entry.name, 0)
        self._cells[entry.name] = math.prod(shape)
        try:
            check_size(0, self._total)
        except TooLargeError as error:
            raise TooLargeError(f"{entry.where} is too large. {error}") from None
        return shape

    def arrange(self, entry: Entry, values: Array, axes: Sequence[str]) -> Array:
        """Flat `values` over `axes`, slowest first, as an array that broadcasts against the node's table."""
        scope = entry.scope
        self.shape(entry)
        if len(set(axes)) < len(axes) or not set(axes) <= set(scope):
            raise entry.fault(f"has a table over {listing(axes)}, which does not match its parents")
        sizes = {name: len(self.entries[name].states) for name in axes}
        if values.size != math.prod(sizes.values()):
            raise entry.fault(f"needs {math.prod(sizes.values()):,} numbers in its table, but has {values.size:,}")
        ordered = values.reshape(list(sizes.values())).transpose([axes.index(name) for name in scope if name in sizes])
        return ordered.reshape([sizes.get(name, 1) for name in scope])

    def fill(self, entry: Entry, values: Array, axes: Sequence[str] | None = None) -> None:
        """Set a table from flat `values`. By default the first parent is slowest and the node's own state fastest."""
        entry.table = self.arrange(entry, values, entry.scope if axes is None else axes)

    def determine(self, entry: Entry, results: Sequence[str]) -> None:
        """Set a deterministic table from the resulting state of each row."""
        *rows, size = self.shape(entry)
        if len(results) != math.prod(rows):
            raise entry.fault(f"needs {math.prod(rows):,} resulting states, but has {len(results):,}")
        index = {state: i for i, state in enumerate(entry.states)}
        for unknown in (result for result in results if result not in index):
            raise entry.fault(f"has no state '{unknown:.60}'")
        self.fill(entry, np.equal.outer([index[result] for result in results], np.arange(size)).astype(float))

    def build(self, *, memory_stated: bool = True) -> Model:
        """The model. `memory_stated` is False if the format does not say whether decisions remember."""
        if not self.entries:
            raise FormatError("No nodes were found in the file.")
        for entry in self.entries.values():
            if entry.label == entry.name:
                entry.label = ""
        model = self.into(Model(()), self.entries.values(), **self.settings)
        assumed = _assumptions(model, memory_stated)
        return replace(model, notices=(*model.notices, *assumed)) if assumed else model

    def into(self, model: Model, entries: Iterable[Entry], **settings: Any) -> Model:
        """`model` with these nodes replaced or added, and with this draft's notices in place of its own."""
        for entry in self.entries.values():
            if entry.kind != "decision" and entry.table is None:
                raise entry.fault("has no table")
        self._repair_rows()
        notices = [*self.notices, *(sentence.format(listing(names)) for sentence, names in self._affected.items())]
        try:
            nodes = {node.name: node for node in (*model.nodes, *map(_node, entries))}
            return replace(model, nodes=tuple(nodes.values()), notices=tuple(notices), **settings)
        except ModelError as error:
            places = (e.place for e in self.entries.values() if e.place and str(error).startswith(f"Node '{e.name}'"))
            raise ModelError(": ".join(filter(None, [next(places, ""), str(error)]))) from None

    def _repair_rows(self) -> None:
        """Read percentages, placeholders and rows that cannot occur as their authors meant them."""
        empty = []
        for entry in self.entries.values():
            if entry.kind != "chance" or entry.table is None or not np.abs(entry.table).max() <= 101:
                continue
            table, sums = entry.table, entry.table.sum(-1)
            if np.abs(sums - 1).max() <= ROW_TOLERANCE:
                continue
            zeros, ones = ~table.any(-1), (table == 1).all(-1) & (sums > 1)
            if (given := ~(zeros | ones)).any() and np.abs(sums[given] / 100 - 1).max() <= ROW_TOLERANCE + 1e-12:
                table = table / 100
                self.note("The probabilities of {} were in percent and were divided by 100.", entry.name)
            if ones.any():
                self.note("Rows of all ones in {} were read as equal chances.", entry.name)
            entry.table = np.where(ones[..., None], 1 / len(entry.states), table)
            if zeros.any():
                empty.append((entry, np.asarray(zeros)))
        if empty:
            from voi_core.formats.impossible import fill_impossible_rows

            fill_impossible_rows(self, empty)


def is_number(word: str) -> bool:
    try:
        return math.isfinite(float(word))
    except ValueError:
        return False


def point(text: str) -> tuple[float, float] | None:
    """The centre of `(x, y)` or of `left top right bottom`. Anything else gives no position."""
    words = text.strip(' ()"\t\r\n\xa0')[:200].replace(",", " ").split()
    if len(words) not in (2, 4) or not all(map(is_number, words)):
        return None
    xs, ys = ([float(word) for word in words[start::2]] for start in (0, 1))
    return sum(xs) / len(xs), sum(ys) / len(ys)


def _node(entry: Entry) -> Node:
    fields = {key: value for key, value in vars(entry).items() if key != "place" and value is not None}
    return Node(**fields)


def _assumptions(model: Model, memory_stated: bool) -> list[str]:
    decisions = len(model.of_kind("decision"))
    if decisions < 2 or model.memory == "limited":
        return []
    if decisions * len(model.nodes) > _ORDER_WORK:
        return ["Decisions are assumed to remember everything, and to follow file order where the arcs leave it open."]
    notices = [model.order_notice] if model.order_notice else []
    earlier = pairwise(model.decisions)
    if any(not {first, *model[first].parents} <= set(model[then].parents) for first, then in earlier):
        why = "" if memory_stated else " The file does not say; for a LIMID, set the model's memory to limited."
        notices.append(f"Each decision is assumed to remember all earlier observations and decisions.{why}")
    return notices
