"""GeNIe and SMILE (.xdsl). The tag of each element under `nodes` is its kind; the drawing is under `extensions`."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from voi_core.errors import FormatError
from voi_core.formats.decoding import find_all
from voi_core.formats.draft import Draft, Entry, point
from voi_core.formats.expanding import Combination, combine, noisy_gate
from voi_core.formats.exporting import centres, exportable, identifier, spelled
from voi_core.formats.markup import add, parse_xml, place, text_of, xml_bytes
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Kind

_KINDS: dict[str, Kind] = {
    "cpt": "chance",
    "deterministic": "chance",
    "noisymax": "chance",
    "decision": "decision",
    "utility": "utility",
    "mau": "utility",
    "maux": "utility",
}
_TAGS = {"chance": "cpt", "decision": "decision", "utility": "utility"}
_ID = re.compile(r"\S+")
_NUMBER = r"(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?"
_TERM = re.compile(rf"([+-]++)(?:({_NUMBER})\*)?([^\W\d]\w*+)(?:\*({_NUMBER}))?")


def read(data: bytes, name: str) -> Model:
    root = parse_xml(data, "smile")
    draft = Draft(name)
    elements = root.findall("nodes/*")
    entries = [_declare(draft, element) for element in elements]
    for section in root.iterfind("dynamic"):
        raise FormatError(f"{place(section)}: this is a dynamic network. In GeNIe, unroll it and save the result.")
    by_agrum = any(genie.get("app", "").startswith("aGrUM") for genie in root.iterfind("extensions/genie"))
    combinations = {}
    for entry, element in zip(entries, elements, strict=True):
        if element.tag in ("mau", "maux"):
            combinations[entry.name] = _combination(entry, element)
        elif element.tag == "deterministic":
            draft.determine(entry, find_all(_ID, text_of(element, "resultingstates")))
        elif element.tag == "noisymax":
            entry.table = noisy_gate(draft, entry, _effects(draft, entry, element), first_wins=True)
        elif element.tag == "utility":
            draft.fill(entry, entry.numbers(text_of(element, "utilities")))
        elif element.tag == "cpt":
            parents = entry.parents[::-1] if by_agrum else entry.parents
            draft.fill(entry, entry.numbers(text_of(element, "probabilities")), [*parents, entry.name])
            if parents != entry.parents:
                draft.note("aGrUM wrote this file, so the rows of {} were read in its order, not GeNIe's.", entry.name)
    _drawing(draft, root)
    combine(draft, combinations)
    return draft.build()


def write(model: Model) -> tuple[bytes, list[str]]:
    model, losses = exportable(model, "GeNIe", identifier, identifier, limid=False)
    root = Element("smile", version="1.0", id=identifier(model.name), numsamples="10000")
    nodes = add(root, "nodes")
    drawing = add(add(root, "extensions"), "genie", version="1.0", app="VOI Studio", name=model.name)
    if model.description:
        add(drawing, "comment", model.description)
    places = centres(model)
    for node in map(model.__getitem__, _parents_first(model)):
        element = add(nodes, _TAGS[node.kind], id=node.name)
        for state in node.states:
            add(element, "state", id=state)
        if node.parents:
            add(element, "parents", " ".join(node.parents))
        if node.kind != "decision":
            add(element, "probabilities" if node.kind == "chance" else "utilities", spelled(node.table))
        shape, (x, y) = add(drawing, "node", id=node.name), places[node.name]
        add(shape, "name", node.label or node.name)
        add(shape, "interior", color="e5f6f7")
        add(shape, "outline", color="000080")
        add(shape, "font", color="000000", name="Arial", size="8")
        add(shape, "position", f"{x - 48} {y - 24} {x + 48} {y + 24}")
        if node.description:
            add(shape, "comment", node.description)
    return xml_bytes(root), losses


def _parents_first(model: Model) -> list[str]:
    """GeNIe needs parents defined before children. The model's own order is kept where it allows that."""
    rank = {node.name: i for i, node in enumerate(model.nodes)}
    after: dict[str, int] = {}
    for name in model.order:
        after[name] = max([rank[name], *(after[parent] for parent in model[name].parents)])
    return sorted(model.order, key=after.__getitem__)


def _declare(draft: Draft, element: Element) -> Entry:
    name = element.get("id", "")
    unknown = Entry(name, "chance", (), place(element))
    if element.tag not in _KINDS:
        kind = "a continuous equation node" if element.tag == "equation" else f"of the kind '{element.tag:.40}'"
        raise unknown.fault(f"is {kind}, which cannot be represented")
    if "dynamic" in element.attrib:
        raise unknown.fault("belongs to a dynamic network. In GeNIe, unroll it and save the result")
    states = [state.get("id", "") for state in element.iterfind("state")]
    parents = find_all(_ID, text_of(element, "parents"))
    return draft.add(name, _KINDS[element.tag], states, place(element), parents=parents)


def _effects(draft: Draft, entry: Entry, element: Element) -> Iterator[Array]:
    """A distribution for each state of each parent, listed in the order of `strengths`, and then the leak."""
    *sizes, width = draft.shape(entry)
    rows, strengths = (entry.numbers(text_of(element, tag)) for tag in ("parameters", "strengths"))
    if rows.size != (sum(sizes) + 1) * width:
        raise entry.fault(f"needs {(sum(sizes) + 1) * width} noisy-MAX parameters, but has {rows.size}")
    rows, start = rows.reshape(-1, width), 0
    for parent, size in zip(entry.parents, sizes, strict=True):
        order = strengths[start : start + size] if strengths.size else np.arange(size)
        if sorted(order) != list(range(size)):
            raise entry.fault(f"has strengths that do not list each state of '{parent}' once")
        yield draft.arrange(entry, rows[start : start + size][np.argsort(order)], [parent, entry.name])
        start += size
    yield rows[-1]


def _combination(entry: Entry, element: Element) -> Combination:
    if element.tag == "mau":
        weights = entry.numbers(text_of(element, "weights")).tolist()
        if len(weights) != len(entry.parents):
            raise entry.fault(f"has {len(weights)} weights for {len(entry.parents)} parents")
        return Combination(list(zip(entry.parents, weights, strict=True)))
    expressions = ["+" + "".join((each.text or "").split()) for each in element.iterfind("expression")]
    parts, end = [], 0
    while len(expressions) == 1 and (term := _TERM.match(expressions[0], end)):
        signs, before, name, after = term.groups()
        parts.append((name, (-1) ** signs.count("-") * float(before or 1) * float(after or 1)))
        end = term.end()
    if not parts or end < len(expressions[0]):
        shown = "; ".join(expression[1:] for expression in expressions)
        raise entry.fault(f"is a maux node whose expression '{shown:.60}' is not a weighted sum of utilities")
    return Combination([(parent, 0.0) for parent in entry.parents] + parts)


def _drawing(draft: Draft, root: Element) -> None:
    for genie in root.iterfind("extensions/genie"):
        draft.settings |= {
            "name": genie.get("name") or draft.settings["name"],
            "description": text_of(genie, "comment"),
        }
        for shape in genie.iter("node"):
            if entry := draft.entries.get(shape.get("id", "")):
                entry.label, entry.description = text_of(shape, "name"), text_of(shape, "comment")
                entry.position = point(text_of(shape, "position"))
        _place_submodels(draft, genie)
    for finding in root.iterfind("cases/case/evidence"):
        draft.ignore_finding(finding.get("node", ""))
    for cost in root.iterfind("observationcost/node"):
        _observation_cost(draft, cost)


def _place_submodels(draft: Draft, genie: Element) -> None:
    """Each submodel has a canvas of its own. They are put one below another, or their nodes would overlap."""
    bottom = 0.0
    for canvas in (genie, *genie.iter("submodel")):
        top = bottom
        for entry in filter(None, (draft.entries.get(shape.get("id", "")) for shape in canvas.iterfind("node"))):
            if entry.position:
                entry.position = (entry.position[0], entry.position[1] + top)
                bottom = max(bottom, entry.position[1] + 60)
        if canvas is not genie:
            draft.note("The submodels {} were flattened, which changes only the drawing.", canvas.get("id", ""))


def _observation_cost(draft: Draft, element: Element) -> None:
    entry = draft.find(element.get("id", ""), place(element))
    costs = set(entry.numbers(text_of(element, "cost")).tolist())
    if entry.kind == "chance" and len(costs) == 1 and min(costs) >= 0:
        entry.cost = costs.pop()
        draft.note("The observation costs of {} were read as sensor costs, in the unit of the utilities.", entry.name)
    else:
        draft.note("The observation costs of {} are negative or depend on other nodes, and were left out.", entry.name)
