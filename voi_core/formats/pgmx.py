"""OpenMarkov's ProbModelXML (.pgmx). A potential lists its variables fastest first, starting with the child."""

import html
import re
from functools import cache
from itertools import count
from xml.etree.ElementTree import Element

import numpy as np

from voi_core.errors import FormatError, TooLargeError, listing
from voi_core.formats.draft import Draft, Entry, is_number, point
from voi_core.formats.expanding import Combination, combine, noisy_gate
from voi_core.formats.markup import parse_xml, place, text_of
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Kind

MAX_BRANCHES = 100_000
"""Branches of one tree, with references followed."""

_MEMORY = {"InfluenceDiagram": "perfect", "BayesianNetwork": "perfect", "LIMID": "limited"}
_KINDS: dict[str, Kind] = {"chance": "chance", "decision": "decision", "utility": "utility"}
_TABLES = ("Table", "ProbTable", "TableDelta", "Exact", "ExactDistr")
_FIRST_WINS = {"OR / MAX": False, "GeneralizedMax": False, "AND / MIN": True, "GeneralizedMin": True}


def read(data: bytes, name: str) -> Model:
    root = parse_xml(data, "probmodelxml")
    network = root.find("probnet")
    if network is None:
        raise FormatError("The file holds no ProbNet.")
    if (kind := network.get("type", "")) not in _MEMORY:
        raise FormatError(f"{place(network)}: the network type is '{kind:.40}'; only {listing(_MEMORY)} can be read.")
    draft = Draft(name)
    draft.settings |= {"memory": _MEMORY[kind], "description": _comment(network)}
    for variable in network.iterfind("variables/variable"):
        _variable(draft, variable)
    _links(draft, network)
    for policy in root.iterfind("policies/*"):
        raise _owner(draft, policy).fault("has an imposed policy. In OpenMarkov, remove it and save again")
    combinations = {}
    for potential in network.iterfind("potentials/potential"):
        entry = _owner(draft, potential)
        parents = [name for name in _names(potential) if name != entry.name]
        if entry.kind == "decision" or entry.table is not None or entry.name in combinations:
            raise entry.fault("has an imposed policy" if entry.kind == "decision" else "has two potentials")
        if entry.kind == "utility" and potential.get("type") in ("Sum", "Product"):
            combinations[entry.name] = Combination([(p, 1.0) for p in parents], potential.get("type") == "Product")
        else:
            entry.parents = list(dict.fromkeys([*parents, *entry.parents]))
            entry.table = np.broadcast_to(_potential(draft, entry, potential), draft.shape(entry))
    for finding in root.iterfind("evidence//finding"):
        draft.ignore_finding(finding.get("variable", ""))
    combine(draft, combinations, _scales(draft, root))
    return draft.build()


def _variable(draft: Draft, variable: Element) -> None:
    name, role = variable.get("name", ""), variable.get("role", "")
    unknown = Entry(name, "chance", (), place(variable))
    if role not in _KINDS or "timeslice" in variable.attrib:
        raise unknown.fault("is temporal" if role in _KINDS else f"has the role '{role:.40}'")
    if role != "utility" and variable.get("type") == "numeric":
        raise unknown.fault("is continuous, which cannot be represented")
    entry = draft.add(name, _KINDS[role], _names(variable, "states/state"), place(variable))
    entry.description = _comment(variable)
    for at in variable.iterfind("coordinates"):
        entry.position = point(f"{at.get('x')} {at.get('y')}")


def _links(draft: Draft, network: Element) -> None:
    parents: dict[str, dict[str, None]] = {name: {} for name in draft.entries}
    for link in network.iterfind("links/link"):
        ends = _names(link, "variable") or [link.get("var1", ""), link.get("var2", "")]
        ends = [draft.find(end, place(link)).name for end in ends]
        if len(ends) != 2 or link.get("directed") == "false" or any(part.tag == "potential" for part in link):
            raise FormatError(f"{place(link)}: the link of {listing(ends)} is not a plain directed arc.")
        parents[ends[1]][ends[0]] = None
    for name, entry in draft.entries.items():
        entry.parents = list(parents[name])


def _owner(draft: Draft, potential: Element) -> Entry:
    names = _names(potential, "utilityvariable") or _names(potential) or [""]
    entry = draft.find(names[0], place(potential))
    entry.place = place(potential)
    return entry


def _potential(draft: Draft, entry: Entry, potential: Element) -> Array:
    """A potential as an array that broadcasts against the node's table."""
    kind = potential.get("type", "")
    if kind == "UnivariateDistr":
        kind = potential.get("distribution", "")
    if kind in _TABLES:
        axes = [name for name in _names(potential)[::-1] if name != entry.name or entry.kind == "chance"]
        values = text_of(potential, "values") or text_of(potential, "parameters")
        return draft.arrange(entry, entry.numbers(values), axes)
    if kind == "Uniform":
        return np.array(1 / len(entry.states) if entry.states else 0.0)
    if kind == "Delta" and entry.kind == "utility":
        return draft.arrange(entry, entry.numbers(text_of(potential, "numericvalue")), [])
    if kind == "Delta":
        state, index = text_of(potential, "state"), text_of(potential, "stateindex")
        return np.array([label == state or str(i) == index for i, label in enumerate(entry.states)], float)
    if kind == "Tree/ADD":
        return _tree(draft, entry, potential)
    if kind == "ICIModel" and (kind := text_of(potential, "model")) in _FIRST_WINS and entry.kind == "chance":
        causes = potential.findall("subpotentials/potential")
        if not 0 < len(causes) <= len(entry.parents) + 1:
            raise entry.fault("needs one noisy table for each parent, and at most one leak")
        effects = (_potential(draft, entry, cause) for cause in causes)
        return noisy_gate(draft, entry, effects, first_wins=_FIRST_WINS[kind])
    raise entry.fault(f"has a potential of the type '{kind:.40}', which cannot be represented")


def _tree(draft: Draft, entry: Entry, root: Element) -> Array:
    """Each branch fills the part of the table that its states select. It may refer to another branch by label."""
    table, visits = np.full(draft.shape(entry), np.nan), count()
    labelled = {text_of(branch, "label"): branch.find("potential") for branch in root.iter("branch")}
    labelled.pop("", None)
    leaf = cache(lambda potential: np.broadcast_to(_potential(draft, entry, potential), table.shape))

    def walk(potential: Element | None, region: list[list[int]]) -> None:
        if next(visits) > MAX_BRANCHES:
            raise TooLargeError(f"{entry.where} has a tree of more than the limit of {MAX_BRANCHES:,} branches.")
        if potential is None:
            raise entry.fault("has a branch with no potential")
        if potential.get("type") != "Tree/ADD":
            cells = np.ix_(*region)
            table[cells] = leaf(potential)[cells]
            return
        top = "".join(_names(potential, "topvariable"))
        if top not in entry.scope:
            raise entry.fault(f"branches on '{top:.60}', which is not among its parents")
        axis = entry.scope.index(top)
        left = {draft.entries[top].states[i]: i for i in region[axis]}
        for branch in potential.iterfind("branches/branch"):
            if chosen := [left.pop(state) for state in _names(branch, "states/state") if state in left]:
                inner = labelled.get(text_of(branch, "reference"), branch.find("potential"))
                walk(inner, [*region[:axis], chosen, *region[axis + 1 :]])
        if left:
            raise entry.fault(f"has no branch for {top} = {listing(left)}")

    walk(root, [list(range(size)) for size in table.shape])
    return table


def _scales(draft: Draft, root: Element) -> dict[str, float]:
    """What each utility is multiplied by, to bring criteria such as cost and effectiveness to one unit."""
    options = "inferenceoptions/multicriteriaoptions/unicriterion"
    scales = {}
    for scale in root.iterfind(f"{options}/scales/scale"):
        if not is_number(scale.get("value", "")):
            raise FormatError(f"{place(scale)}: the scale of '{scale.get('criterion')}' is not a number.")
        scales[scale.get("criterion", "").casefold()] = float(scale.get("value", ""))
    default = _names(root, "probnet/decisioncriteria/criterion")[:1]
    utilities = root.iterfind("probnet/variables/variable[@role='utility']")
    criteria = {each.get("name", ""): "".join(_names(each, "criterion") or default).casefold() for each in utilities}
    if len(used := dict.fromkeys(criteria.values())) > 1:
        if not used.keys() <= scales.keys():
            raise FormatError(
                f"The utilities measure different criteria ({listing(used)}) and the file gives no scales to add them "
                "with. In OpenMarkov, set the unicriterion scales under inference options and save again."
            )
        weighted = listing(f"{name} × {scales[name]:g}" for name in used)
        draft.notices.append(f"The criteria were added up with the file's unicriterion scales: {weighted}.")
    draft.settings["unit"] = text_of(root, f"{options}/unit").strip("-")
    return {name: scales.get(criterion, 1.0) for name, criterion in criteria.items()}


def _names(element: Element, path: str = "variables/variable") -> list[str]:
    return [each.get("name", "") for each in element.iterfind(path)]


def _comment(element: Element) -> str:
    """A comment without its HTML."""
    text = text_of(element, "comment").replace("<<Double click to add/modify comment>>", "")
    return " ".join(html.unescape(re.sub(r"<[^<>]*+>|(?<=&#)\d{9,}+", " ", text)).split())
