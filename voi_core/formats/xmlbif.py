"""XMLBIF 0.3 (.bifxml, .xmlbif, .xml), as aGrUM, JavaBayes, Weka and AIspace write it."""

from xml.etree.ElementTree import Element

from voi_core.formats.draft import Draft, Entry, point
from voi_core.formats.exporting import centres, exportable, one_line, spelled
from voi_core.formats.markup import add, parse_xml, place, text_of, xml_bytes
from voi_core.model.diagram import Model
from voi_core.model.parts import Kind

_KINDS: dict[str, Kind] = {"nature": "chance", "chance": "chance", "decision": "decision", "utility": "utility"}


def read(data: bytes, name: str) -> Model:
    root = parse_xml(data, "bif")
    draft = Draft(text_of(root, "network/name") or name)
    for network in root.iterfind("network"):
        draft.settings["description"] = _properties(network).get("comment", "")
    for variable in root.iter("variable"):
        _variable(draft, variable)
    defined: dict[str, object] = {}
    for definition in (element for element in root.iter() if element.tag in ("definition", "probability")):
        entry = draft.find(text_of(definition, "for"), place(definition))
        entry.parents, entry.place = _texts(definition, "given"), place(definition)
        contents = entry.parents, text_of(definition, "table")
        if defined.setdefault(entry.name, contents) != contents:
            raise entry.fault("has two different definitions")
        if entry.kind != "decision":
            draft.fill(entry, entry.numbers(text_of(definition, "table")))
        elif text_of(definition, "table"):
            draft.ignore_policy(entry.name)
    return draft.build(memory_stated=False)


def write(model: Model) -> tuple[bytes, list[str]]:
    model, losses = exportable(model, "XMLBIF", one_line, one_line, limid=True)
    root = Element("BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", model.name or "Untitled")
    if model.description:
        add(network, "PROPERTY", f"comment = {model.description}")
    places = centres(model)
    for node in model.nodes:
        variable = add(network, "VARIABLE", TYPE="nature" if node.kind == "chance" else node.kind)
        add(variable, "NAME", node.name)
        for state in node.states or ["0"]:
            add(variable, "OUTCOME", state)
        properties = {"description": node.label, "position": places[node.name], "comment": node.description}
        for key, value in properties.items():
            if value:
                add(variable, "PROPERTY", f"{key} = {value}")
    for node in model.nodes:
        definition = add(network, "DEFINITION")
        add(definition, "FOR", node.name)
        for parent in node.parents:
            add(definition, "GIVEN", parent)
        if node.kind != "decision":
            add(definition, "TABLE", spelled(node.table))
    return xml_bytes(root), losses


def _variable(draft: Draft, variable: Element) -> None:
    name, kind = text_of(variable, "name"), variable.get("type", "nature").strip().lower()
    if kind not in _KINDS:
        raise Entry(name, "chance", (), place(variable)).fault(
            f"is of the type '{kind:.40}', which cannot be represented"
        )
    entry = draft.add(name, _KINDS[kind], _texts(variable, "outcome") or _texts(variable, "value"), place(variable))
    properties = _properties(variable)
    entry.label, entry.description = properties.get("description", ""), properties.get("comment", "")
    entry.position = point(properties.get("position", ""))
    if variable.find("observed") is not None or "observed" in properties:
        draft.ignore_finding(name)


def _properties(element: Element) -> dict[str, str]:
    """Properties are free text: `key = value`, JavaBayes's `observed state`, or a bare label."""
    found = {}
    for text in _texts(element, "property"):
        key, equals, value = text.partition("=")
        if equals:
            found[key.strip()] = value.strip()
        else:
            found.setdefault("observed" if text.startswith("observed ") else "description", text)
    return found


def _texts(element: Element, tag: str) -> list[str]:
    return [(each.text or "").strip() for each in element.iterfind(tag)]
