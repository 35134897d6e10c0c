"""Netica (.dne, .dnet). Equations are not evaluated: a node needs the table that Netica makes from them."""

from itertools import pairwise

from voi_core.errors import FormatError
from voi_core.formats.blocks import C_COMMENT, Block, parse_blocks, string, unexpected, words
from voi_core.formats.draft import Draft, Entry, is_number, point
from voi_core.model.diagram import Model
from voi_core.model.parts import Kind

_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_NOT_VARIABLES = ("CONSTANT", "ASSUME")
_MAX_UNNAMED_STATES = 1_000

Fields = dict[str, str]


def read(data: bytes, name: str) -> Model:
    networks = [block for block in parse_blocks(data, C_COMMENT) if block.heading.split()[:1] == ["bnet"]]
    if len(networks) != 1:
        raise FormatError(f"A Netica file must hold one bnet, but this one holds {len(networks)}.")
    fields = networks[0].fields()
    draft = Draft(string(fields.get("title", "")) or networks[0].heading[4:].strip() or name)
    draft.settings["description"] = string(fields.get("comment", ""))
    nodes = []
    for block in networks[0].blocks:
        keyword, *names = words(block.heading) or [""]
        if keyword != "node":
            if keyword not in ("visual", "define", "user") and "kind" in block.fields():
                raise unexpected(block.heading, block.line)
            continue
        if len(names) != 1:
            raise FormatError(f"{block.place}: '{block.heading:.60}' must have one name and inherit from no class.")
        fields = block.fields()
        if fields.get("kind", "").upper() in _NOT_VARIABLES:
            draft.note("The constants and notes {} are not variables and were left out.", names[0])
        else:
            nodes.append((_declare(draft, names[0], block, fields), fields))
    for entry, fields in nodes:
        if entry.kind != "decision":
            _table(draft, entry, fields)
        elif "functable" in fields or "probs" in fields:
            draft.ignore_policy(entry.name)
    return draft.build()


def _declare(draft: Draft, name: str, block: Block, fields: Fields) -> Entry:
    unknown, kind = Entry(name, "chance", (), block.place), fields.get("kind", "NATURE").upper()
    if kind not in _KINDS:
        raise unknown.fault(f"is of the kind {kind:.40}, which cannot be represented")
    if any(delay != "0" for delay in words(fields.get("delays", ""))):
        raise unknown.fault("has links with time delays. In Netica, expand the network in time and save the result")
    states = [] if kind == "UTILITY" else _states(unknown, fields)
    entry = draft.add(name, _KINDS[kind], states, block.place, parents=words(fields.get("parents", "")))
    entry.label = " ".join(string(fields.get("title", "")).split())
    entry.description = string(fields.get("comment", ""))
    for visual in [inner for inner in block.blocks if inner.heading.startswith("visual")][:1]:
        entry.position = point(visual.fields().get("center", ""))
    if fields.keys() & {"evidence", "likelihood", "value"}:
        draft.ignore_finding(name)
    return entry


def _states(entry: Entry, fields: Fields) -> list[str]:
    """State names, or else titles, or else the values or intervals of `levels`, or else numbers."""
    if names := words(fields.get("states", "")):
        return names
    titles, levels = words(fields.get("statetitles", "")), words(fields.get("levels", ""))
    if titles and all(map(str.strip, titles)) and len(set(titles)) == len(titles):
        return titles
    if levels and _continuous(fields):
        return [low if low == high else f"{low} to {high}" for low, high in pairwise(levels)]
    if levels and len(set(levels)) == len(levels):
        return levels
    size = fields.get("numstates", str(len(levels or titles)))
    if not (size.isdecimal() and 0 < int(size[:9]) <= _MAX_UNNAMED_STATES):
        raise entry.fault("is continuous or has no states. In Netica, discretize it and save again")
    return [f"state{i}" for i in range(int(size[:9]))]


def _continuous(fields: Fields) -> bool:
    return fields.get("discrete", "TRUE").upper() == "FALSE"


def _table(draft: Draft, entry: Entry, fields: Fields) -> None:
    text = fields.get("probs" if "probs" in fields and entry.kind == "chance" else "functable")
    if text is None:
        why = "has an equation but no table. In Netica, use Equation to Table and save again"
        raise entry.fault(why if "equation" in fields else "has no table")
    if "*" in text or "@undef" in text:
        raise entry.fault("has cells that were never filled in")
    levels = entry.numbers(fields.get("levels", ""))
    if entry.kind == "utility":
        values = [str(levels[_index(entry, word, len(levels))]) if word[:1] == "#" else word for word in words(text)]
        draft.fill(entry, entry.numbers(" ".join(values)))
    elif "probs" in fields:
        draft.fill(entry, entry.numbers(text.replace("@imposs", "0")))
    else:
        results = words(text)
        states = {word: _result(entry, word, levels.tolist(), _continuous(fields)) for word in set(results)}
        draft.determine(entry, [states[word] for word in results])
    if "equation" in fields and fields.get("eqndirty", "").upper() == "TRUE":
        draft.note("The equations of {} were edited after their tables were made. The tables were used.", entry.name)


def _result(entry: Entry, word: str, levels: list[float], continuous: bool) -> str:
    """The state that a cell of a deterministic table stands for: a name, `#index`, or a value among the levels."""
    if word[:1] == "#":
        return entry.states[_index(entry, word, len(entry.states))]
    if is_number(word) and len(levels) == len(entry.states) + continuous:
        value = float(word)
        if not continuous and value in levels:
            return entry.states[levels.index(value)]
        spans = [(min(pair), max(pair)) for pair in pairwise(levels)] if continuous else []
        inside = [i for i, (low, high) in enumerate(spans) if low <= value < high or low == value == high]
        for i in inside + [i for i, (_, high) in enumerate(spans) if value == high]:
            return entry.states[i]
    return word


def _index(entry: Entry, word: str, size: int) -> int:
    if not (word[1:].isdecimal() and len(word) < 10 and int(word[1:]) < size):
        raise entry.fault(f"has the cell '{word:.20}', but only {size} states or levels")
    return int(word[1:])
