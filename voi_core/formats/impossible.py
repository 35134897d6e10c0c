"""Rows of zeros, which some authors write for combinations of parents that cannot occur.

Such a row may hold anything without changing an answer, but only if it really cannot occur. That is shown from the
zeros in the tables above it, whatever the decisions are. Leaving a table out of the proof can only make more
combinations look possible, so a row is never accepted wrongly.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voi_core.formats.draft import Draft, Entry

Mask = NDArray[np.bool_]

DEPTHS = (0, 200)
"""Ancestors looked at beyond the parents. The first try settles nearly every file."""
LARGEST_JOIN = 2**22


def fill_impossible_rows(draft: Draft, empty: Sequence[tuple[Entry, Mask]]) -> None:
    """Give equal chances to the marked rows of each node, or refuse one that can occur."""
    for entry, rows in empty:
        draft.shape(entry)
        for depth in DEPTHS:
            reached = rows & _possible(draft, entry, len(entry.parents) + depth)
            if not reached.any():
                break
        else:
            row = zip(entry.parents, np.unravel_index(reached.argmax(), reached.shape), strict=True)
            label = ", ".join(f"{parent} = {draft.entries[parent].states[int(i)]}" for parent, i in row)
            raise entry.fault(f"has only zeros in the row for {label}, which can occur" if label else "has only zeros")
    for entry, rows in empty:
        assert entry.table is not None
        entry.table = np.where(rows[..., None], 1 / len(entry.states), entry.table)
        draft.note(
            "Rows of zeros in {} cannot occur. They were given equal chances, which changes no answer.", entry.name
        )


def _possible(draft: Draft, entry: Entry, most: int) -> Mask:
    """The combinations of a node's parents that the tables of its nearest `most` ancestors allow."""
    nearest = list(entry.parents)
    masks: list[tuple[tuple[str, ...], Mask]] = []
    for name in nearest:
        above = draft.find(name, entry.place)
        if above.kind == "chance" and above.table is not None:
            nearest += [parent for parent in above.parents if parent not in nearest][: most - len(nearest)]
            if not above.table.all():
                masks.append((above.scope, above.table != 0))
    sizes = {name: len(draft.entries[name].states) for scope, _ in masks for name in scope}
    for name in reversed([name for name in sizes if name not in entry.parents]):
        axes: tuple[str, ...] = (name,)
        joined = np.ones(sizes[name], bool)
        for scope, mask in (pair for pair in masks if name in pair[0]):
            wider = tuple(dict.fromkeys(axes + scope))
            if len(wider) < 32 and math.prod(sizes[axis] for axis in wider) <= LARGEST_JOIN:
                axes, joined = wider, _along(joined, axes, wider) & _along(mask, scope, wider)
        masks = [pair for pair in masks if name not in pair[0]] + [(axes[1:], np.asarray(joined.any(0)))]
    possible = np.ones((), bool)
    for scope, mask in masks:
        possible = possible & _along(mask, scope, tuple(entry.parents))
    return possible


def _along(mask: Mask, scope: tuple[str, ...], axes: tuple[str, ...]) -> Mask:
    ordered = mask.transpose([scope.index(name) for name in axes if name in scope])
    return np.expand_dims(ordered, [i for i, name in enumerate(axes) if name not in scope])
