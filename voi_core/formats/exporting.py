"""What the writers of other programs' formats share: legal names, and saying what a format cannot hold."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count, pairwise

from voi_core.errors import listing
from voi_core.model.diagram import Model
from voi_core.model.layout import positions
from voi_core.model.parts import Array, Node

Rule = Callable[[str], str]

_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def identifier(name: str) -> str:
    """The nearest name made of a letter followed by letters, digits and underscores."""
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    word = re.sub(r"\W+", "_", letters, flags=re.ASCII)
    return word if word[:1].isalpha() else "x" + word


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("_", text.strip())


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def exportable(model: Model, title: str, names: Rule, states: Rule, *, limid: bool) -> tuple[Model, list[str]]:
    """The model as another program can take it, and sentences for what had to go or change.

    `limid` says that the program's decisions know only their parents, so that memory has to be drawn as arcs.
    """
    losses = _dropped(model, title)
    parents = {node.name: node.parents for node in model.nodes} | _decision_arcs(model, limid)
    if drawn := [name for name in model.decisions if parents[name] != model[name].parents]:
        why = "remember earlier observations and decisions" if limid else "keep their order"
        losses.append(f"Arcs into {listing(drawn)} were added, so that decisions {why} in {title}.")
    new = _legal([node.name for node in model.nodes], names)
    nodes, changed = [], [f"{old} → {name}" for old, name in new.items() if name != old]
    for node in model.nodes:
        labels = _legal(node.states, states)
        changed += [f"{node.name}: {old} → {label}" for old, label in labels.items() if label != old]
        label = one_line(node.label or (node.name if new[node.name] != node.name else ""))
        fields = (new[node.name], node.kind, tuple(labels.values()), tuple(new[name] for name in parents[node.name]))
        nodes.append(Node(*fields, node.table, None, label, printable(node.description), node.position))
    if changed:
        losses.append(f"{title} does not allow some names, so they were changed: {listing(changed, 20)}.")
    result = Model(tuple(nodes), one_line(model.name), description=printable(model.description))
    before, after = (_texts(model), _texts(result))
    if any(old and old != text for old, text in zip(before, after, strict=True)):
        losses.append("Stray spaces and control characters in labels and descriptions were replaced.")
    return result, losses


def spelled(values: Array) -> str:
    """Numbers with all their digits."""
    return " ".join(map(repr, values.ravel().tolist()))


def centres(model: Model) -> dict[str, tuple[int, int]]:
    """A place for every node in whole pixels, moved if need be to clear the top left corner."""
    places = positions(model)
    least = [min((point[axis] for point in places.values()), default=1) for axis in (0, 1)]
    right, down = (0 if edge > 0 else 80 - edge for edge in least)
    return {name: (round(x + right), round(y + down)) for name, (x, y) in places.items()}


def _dropped(model: Model, title: str) -> list[str]:
    parts = {
        f"the costs of {listing(model.sensors)}": model.sensors,
        "shared costs": model.shared_costs,
        "scenarios": model.scenarios,
        "case counts": any(node.counts is not None for node in model.nodes),
        "the unit": model.unit,
    }
    losses = [f"{title} files cannot hold {what}." for what, present in parts.items() if present]
    if model.risk_tolerance:
        losses.append(f"{title} files cannot hold the risk tolerance, so answers from this file are risk-neutral.")
    if model.memory == "limited":
        losses.append(f"{title} files cannot say that memory is limited; read as perfect, the answers may differ.")
    return losses


def _decision_arcs(model: Model, limid: bool) -> dict[str, tuple[str, ...]]:
    if model.memory == "limited":
        return {}
    arcs = {}
    for first, then in pairwise(model.decisions):
        if limid or first not in model.ancestors([then]):
            arcs[then] = tuple(dict.fromkeys([*model[then].parents, *(model.known_at(then) if limid else [first])]))
    return arcs


def _legal(names: Iterable[str], rule: Rule) -> dict[str, str]:
    """A distinct legal name for each. Names that are legal already stay as they are."""
    legal = {name: rule(name) for name in names}
    taken = {name for name, new in legal.items() if new == name}
    suffixes = count(2)
    for name, new in legal.items():
        if new != name:
            while legal[name] in taken:
                legal[name] = f"{new}_{next(suffixes)}"
            taken.add(legal[name])
    return legal


def _texts(model: Model) -> list[str]:
    return [model.name, model.description, *(text for node in model.nodes for text in (node.label, node.description))]
