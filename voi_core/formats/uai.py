"""The UAI influence diagram format: tables in `.uai`, kinds in `.id` and the order of events in `.pvo`.

The files hold no names, so chance variable 3 becomes `X3`, decision 4 `D4`, table 7 `U7`, and states count from `0`.
"""

import math
from collections.abc import Mapping

import numpy as np

from voi_core.errors import FormatError, listing
from voi_core.formats.decoding import decode
from voi_core.model.diagram import Model, check_size
from voi_core.model.parts import Array, Node

SIBLINGS = (".id", ".pvo")
"""The files that must lie beside a `.uai` file, under the same name."""

MAX_STATES = 2**20
"""States of all variables together. A decision's states take no room in the file, so its size does not limit them."""


class _Tokens:
    """A file's words, read in turn."""

    def __init__(self, text: str, where: str) -> None:
        self._words, self._at, self._where = text.split(), 0, where

    def fault(self, message: str) -> FormatError:
        return FormatError(f"{self._where}, {message}")

    def words(self, many: int, what: str) -> list[str]:
        if self._at + many > len(self._words):
            raise self.fault(f"the file ends in {what}.")
        self._at += many
        return self._words[self._at - many : self._at]

    def count(self, what: str, least: int = 0, below: float = math.inf) -> int:
        (word,) = self.words(1, what)
        if not (word.isdecimal() and len(word) < 19 and least <= int(word) < below):
            span = f"{least} or more" if below == math.inf else f"from {least} to {below - 1}"
            raise self.fault(f"{what} must be a whole number, {span}, not '{word:.40}'.")
        return int(word)

    def numbers(self, many: int, what: str) -> Array:
        try:
            return np.array(self.words(many, what), dtype=float)
        except ValueError as error:
            raise self.fault(f"{what} must hold only numbers ({error!s:.80}).") from None

    def letters(self, many: int, what: str, allowed: tuple[str, str]) -> list[str]:
        if (stated := self.count(f"the number of {what}")) != many:
            raise self.fault(f"it lists {stated:,} {what}, but the .uai file has {many:,}.")
        letters = [word.upper() for word in self.words(many, f"the kinds of the {what}")]
        if wrong := [letter[:40] for letter in letters if letter not in allowed]:
            raise self.fault(f"the {what} must be marked {' or '.join(allowed)}, not '{wrong[0]}'.")
        return letters

    def finish(self) -> None:
        if self._at < len(self._words):
            raise self.fault(f"'{self._words[self._at]:.40}' follows what should be the end of the file.")


def read(data: bytes, name: str, siblings: Mapping[str, bytes]) -> Model:
    """The model in `NAME.uai`. `siblings` holds the other files by extension."""
    if missing := [name + suffix for suffix in SIBLINGS if suffix not in siblings]:
        raise FormatError(f"The diagram cannot be read without {listing(missing)}, which must come with this file.")
    tokens = _Tokens(decode(data), "In the tables")
    header = tokens.words(1, "the header")[0].upper()
    if header not in ("ID", "LIMID"):
        raise tokens.fault(f"an influence diagram starts with ID or LIMID, not '{header:.40}'.")
    sizes, tables = _tables(tokens)

    kinds = _Tokens(decode(siblings[".id"]), f"In {name}.id")
    decided = [letter == "D" for letter in kinds.letters(len(sizes), "variables", ("C", "D"))]
    roles = kinds.letters(len(tables), "tables", ("P", "U"))
    kinds.finish()

    names = [f"{'D' if decision else 'X'}{i}" for i, decision in enumerate(decided)]
    states = [tuple(map(str, range(size))) for size in sizes]
    seen = _information(_blocks(decode(siblings[".pvo"]), f"In {name}.pvo", decided), decided, header == "LIMID")
    nodes = {i: Node(names[i], "decision", states[i], tuple(names[p] for p in seen[i])) for i in seen}
    utilities = []
    for j, ((scope, table), role) in enumerate(zip(tables, roles, strict=True)):
        axes = tuple(names[i] for i in scope)
        if role == "U":
            utilities.append(Node(f"U{j}", "utility", (), axes, table))
        elif not scope or scope[-1] in nodes:
            raise tokens.fault(f"probability table {j} must end in a chance variable that has no other table.")
        else:
            nodes[scope[-1]] = Node(axes[-1], "chance", states[scope[-1]], axes[:-1], table)
    if bare := [i for i in range(len(sizes)) if i not in nodes]:
        raise tokens.fault(f"there is no probability table for variable {listing(bare)}.")
    ordered = (*(nodes[i] for i in range(len(sizes))), *utilities)
    return Model(ordered, name, "limited" if header == "LIMID" else "perfect")


def _tables(tokens: _Tokens) -> tuple[list[int], list[tuple[list[int], Array]]]:
    """The variables' numbers of states, and each table with its scope."""
    variables = tokens.count("the number of variables")
    check_size(variables, 0)
    sizes = [tokens.count(f"the number of states of variable {i}", 1) for i in range(variables)]
    if sum(sizes) > MAX_STATES:
        raise tokens.fault(f"the variables have {sum(sizes):,} states in all; the limit is {MAX_STATES:,}.")
    many = tokens.count("the number of tables")
    check_size(many, 0)
    scopes = []
    for j in range(many):
        axes = tokens.count(f"the number of variables of table {j}", below=33)
        scopes.append([tokens.count(f"a variable of table {j}", below=variables) for _ in range(axes)])
    shapes = [[sizes[i] for i in scope] for scope in scopes]
    check_size(0, sum(map(math.prod, shapes)))
    tables = []
    for j, (scope, shape) in enumerate(zip(scopes, shapes, strict=True)):
        if (entries := tokens.count(f"the number of entries of table {j}")) != math.prod(shape):
            raise tokens.fault(f"table {j} has {entries:,} entries, but its variables need {math.prod(shape):,}.")
        tables.append((scope, tokens.numbers(entries, f"table {j}").reshape(shape)))
    tokens.finish()
    return sizes, tables


def _blocks(text: str, where: str, decided: list[bool]) -> list[list[int]]:
    """The blocks of variables in order of time, which is the reverse of the file's."""
    parts = [part for part in text.split(";") if part.strip()]
    tokens = _Tokens(" ".join(parts), where)
    variables, many = tokens.count("the number of variables"), tokens.count("the number of blocks")
    if variables != len(decided):
        raise tokens.fault(f"it lists {variables:,} variables, but the .uai file has {len(decided):,}.")
    if many < len(parts) - 2:
        raise tokens.fault(f"it announces {many:,} blocks, but has {len(parts) - 2:,}.")
    blocks = [[tokens.count("a variable", below=variables) for _ in part.split()] for part in parts[2:]]
    times = np.bincount([i for block in blocks for i in block], minlength=variables)
    if (times != 1).any():
        raise tokens.fault(f"variable {listing(np.flatnonzero(times != 1))} must be in exactly one block.")
    for block in blocks:
        if len({decided[i] for i in block}) > 1:
            raise tokens.fault(f"the block {listing(block)} mixes decisions and chance variables.")
    return blocks[::-1]


def _information(blocks: list[list[int]], decided: list[bool], limited: bool) -> dict[int, list[int]]:
    """Each decision's parents: the block before it or, with perfect memory, all from the last decision on."""
    parents: dict[int, list[int]] = {}
    new: list[int] = []
    for block in blocks:
        for i in block:
            if decided[i]:
                parents[i] = new
                new = new if limited else [i]
        if limited:
            new = block
        elif not decided[block[0]]:
            new = new + block
    return parents
