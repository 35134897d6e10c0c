"""Hugin (.net). A decision's information arcs are the parents in its potential."""

import re
from itertools import pairwise

import numpy as np

from voi_core.errors import FormatError
from voi_core.formats.blocks import Block, parse_blocks, string, unexpected, words
from voi_core.formats.draft import Draft, Entry, point
from voi_core.formats.exporting import centres, exportable, identifier, one_line, spelled
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Kind

_KINDS: dict[str, Kind] = {"node": "chance", "decision": "decision", "utility": "utility"}
_KEYWORDS = {"net", "class", "node", "decision", "utility", "function", "potential", "discrete", "continuous"}
_KEYWORDS |= {"instance", "temporal", "data", "normal"}
_POTENTIAL = re.compile(r"potential\s*+\(([^|]*+)(?:\|(.*))?", re.DOTALL | re.IGNORECASE)


def read(data: bytes, name: str) -> Model:
    draft = Draft(name)
    potentials = []
    for block in _contents(parse_blocks(data, r"%[^\n]*+")):
        if heading := _POTENTIAL.fullmatch(block.heading):
            potentials.append((" ".join(words(heading[1])), words(heading[2] or ""), block))
        elif block.heading.lower() == "net":
            fields = block.fields()
            draft.settings["name"] = string(fields.get("name", "")) or name
            draft.settings["description"] = string(fields.get("hr_desc", ""))
        else:
            _node(draft, block)
    waiting = dict(draft.entries)
    for child, parents, block in potentials:
        entry = draft.find(child, block.place)
        entry.parents, entry.place = parents, block.place
        if not waiting.pop(child, None):
            raise entry.fault("has two potentials")
        _potential(draft, entry, block.fields())
    for name in waiting:
        draft.note("The decisions {} have no potential, so nothing is known when they are taken.", name)
    return draft.build(memory_stated=False)


def write(model: Model) -> tuple[bytes, list[str]]:
    model, losses = exportable(model, "Hugin", _name, one_line, limid=True)
    blocks = [_block("net", node_size="(100 40)", name=_quoted(model.name), HR_Desc=_quoted(model.description))]
    places = centres(model)
    for node in model.nodes:
        fields = {"label": _quoted(node.label), "position": "({} {})".format(*places[node.name])}
        fields |= {"states": f"({' '.join(map(_quoted, node.states))})"} if node.states else {}
        fields |= {"HR_Desc": _quoted(node.description)} if node.description else {}
        blocks.append(_block(f"{'node' if node.kind == 'chance' else node.kind} {node.name}", **fields))
    for node in model.nodes:
        heading = " ".join([node.name, "|", *node.parents]) if node.parents else node.name
        fields = {} if node.kind == "decision" else {"data": _nested(node.table)}
        blocks.append(_block(f"potential ({heading})", **fields))
    return "\n".join(blocks).encode(), losses


def _contents(blocks: list[Block]) -> list[Block]:
    """Hugin also saves a plain network as a single class with no instances of other classes."""
    if len(blocks) == 1 and blocks[0].heading.split()[:1] == ["class"]:
        return [Block("net", blocks[0].line, blocks[0].statements), *blocks[0].blocks]
    return blocks


def _node(draft: Draft, block: Block) -> None:
    *kind, name = words(block.heading) or [""]
    keyword = " ".join(kind).lower().removeprefix("discrete ")
    if kind[:1] in (["class"], ["instance"]):
        raise FormatError(
            f"{block.place}: '{block.heading:.40}' is object-oriented. Save the unfolded network instead."
        )
    if not kind or block.blocks:
        raise unexpected(block.heading, block.line)
    if keyword not in _KINDS:
        raise Entry(name, "chance", (), block.place).fault(f"is a '{keyword:.40}', which cannot be represented")
    fields = block.fields()
    entry = draft.add(name, _KINDS[keyword], _states(fields), block.place)
    entry.label, entry.description = string(fields.get("label", "")), string(fields.get("hr_desc", ""))
    entry.position = point(fields.get("position", ""))


def _states(fields: dict[str, str]) -> list[str]:
    """Numbered and interval nodes may leave their labels empty."""
    labels, values = words(fields.get("states", "")), words(fields.get("state_values", ""))
    if len(values) == len(labels) + 1:
        values = [f"{low} - {high}" for low, high in pairwise(values)]
    return [
        label if label.strip() else values[i] if i < len(values) else f"State {i}" for i, label in enumerate(labels)
    ]


def _potential(draft: Draft, entry: Entry, fields: dict[str, str]) -> None:
    if entry.kind == "decision":
        if "data" in fields and len(set(words(fields["data"]))) > 1:
            draft.ignore_policy(entry.name)
    elif "data" in fields:
        draft.fill(entry, entry.numbers(fields["data"]))
    elif words(fields.get("model_data", "")):
        raise entry.fault("is given by expressions and has no table. In Hugin, generate its table and save again")
    else:
        entry.table = np.full(draft.shape(entry), 1 / len(entry.states) if entry.states else 0.0)
        draft.note("The tables of {} are empty. As in Hugin, that means equal chances or no utility.", entry.name)


def _name(name: str) -> str:
    return identifier(name) + "_" * (identifier(name) in _KEYWORDS)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _nested(table: Array, indent: int = 12) -> str:
    if table.ndim <= 1:
        return f"({spelled(table)})"
    return "(" + ("\n" + " " * indent).join(_nested(part, indent + 1) for part in table) + ")"


def _block(heading: str, **fields: str) -> str:
    return f"{heading}\n{{\n" + "".join(f"    {key} = {value};\n" for key, value in fields.items()) + "}\n"
