"""Requisite elimination, relaxed wherever a table would be too large.

Every step either keeps the expected payoff of every policy or raises it:

- A table may be averaged given the history and anything else that the decisions cannot affect. To *reveal* more in this
  way keeps tables small, as the past behind what is revealed drops out.
- A table, or the maximum of a sum of tables, may be split into smaller ones whose sum is nowhere lower.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, takewhile

import numpy as np

from voi_core.inference.factors import Factor, total, union
from voi_core.inference.sampling import States
from voi_core.inference.valuations import Expectation, Scope, Viewpoint
from voi_core.multistage.stages import Diagram
from voi_core.multistage.upper.plain import causal_ranks, ceiling, decision_blocks
from voi_core.multistage.upper.revealing import Hiding, hide_in_turn
from voi_core.multistage.upper.splitting import split_loss, split_maximum, split_table
from voi_core.progress import report

_HELD = 2**27
"""Entries in all the tables that are held between steps: 1 GB."""
_LARGEST_SUM = 2**24
_JOINT_CHOICES = 2**8
"""How many joint choices a group may grow to when a maximum is split."""


class Relaxation:
    """One backward pass over a plain diagram, in steps of at most `limit` entries where the model's tables allow.

    `runs` of a good policy show where the bound needs to be tight.
    """

    def __init__(self, diagram: Diagram, runs: States, limit: int, hiding: Hiding) -> None:
        self._diagram, self._network, self._ranks = diagram, diagram.network, causal_ranks(diagram)
        self._runs, self._hiding = runs, hiding
        self._limit, self._sum_limit = limit, min(limit, _LARGEST_SUM)
        self._free = _HELD

    def value(self) -> float:
        """An upper bound on the MEU, less the diagram's offset."""
        tables = list(self._diagram.utilities)
        for block, earlier in pairwise([*decision_blocks(self._diagram), ()]):
            self._free = _HELD - _entries(tables)
            below = self._network.descendants(block)
            tables, affected = _part(tables, below)
            choices, penalties = self._choices(block)
            affected = self._average(affected, {*self._diagram.history(block[-1]), *choices}, below)
            rest, affected = _part([*affected, *penalties], set(choices))
            groups = self._groups_to_maximise(affected, choices, earlier)
            tables += rest + split_maximum(list(map(total, groups)), choices, self._runs)
        self._free = _HELD - _entries(tables)
        return float(total(self._project(tables, self._all_revealed(()))).table)

    def _all_revealed(self, block: Scope) -> Viewpoint:
        """The view of decisions that see all the past behind their history. With no decision, nothing is seen."""
        return Viewpoint(self._network, self._network.ancestors(self._diagram.history(block[-1])) if block else ())

    def _choices(self, block: Scope) -> tuple[Scope, list[Factor]]:
        """Decisions that are taken together, and the nodes that they alone determine, such as a count of actions.

        Averaging such a node out would tie all the decisions into one table. It is chosen along with them instead, and
        a penalty, which is 0 in every real run, holds it to its table.
        """
        choices, penalties = list(block), []
        for name in sorted(self._network.descendants(block) - set(block), key=self._ranks.__getitem__):
            scope, table = self._network.tables[name]
            if len(block) > 1 and set(scope) <= {*choices, name} and np.isin(table, (0, 1)).all():
                choices.append(name)
                penalties.append(Factor(scope, (table - 1) * ceiling(self._diagram)))
        return tuple(choices), penalties

    def _average(self, tables: list[Factor], seen: set[str], below: set[str]) -> list[Factor]:
        """Tables over what is seen or revealed, with no lower an expected sum. As little is revealed as fits."""
        past = self._network.ancestors(seen) - seen
        if averaged := self._hide(tables, seen, past):
            return averaged
        rest, tables = _part(self._project(tables, Viewpoint(self._network, seen | past)), below)
        return rest + (self._hide(tables, seen, past) or tables)

    def _hide(self, tables: list[Factor], seen: set[str], past: set[str]) -> list[Factor]:
        """The tables averaged with as much of the unseen past hidden as fits. Empty if that is none of it."""
        # A sum that nearly fills a step would have to be split at the next, which loses more than revealing does.
        size, room = self._diagram.size, min(self._limit // 8, _LARGEST_SUM)
        every_turn = hide_in_turn(self._diagram, [t.scope for t in tables], seen, past, self._hiding, self._ranks)
        turns = list(takewhile(lambda turn: size(turn[1] & seen) <= room, every_turn))
        counts = [i for i, (_, border) in enumerate(turns, 1) if size(border) <= room]
        tables, failures = sorted(tables, key=lambda table: -table.table.size), 0
        while counts:
            viewpoint = Viewpoint(self._network, (seen | past) - {name for name, _ in turns[: counts[-1]]})
            jobs = []
            for table in tables:
                if (job := self._plan(table, viewpoint, self._sum_limit)) is None:
                    break
                jobs.append(job)
            else:
                averaged: list[Factor] = []
                for job, table in zip(jobs, tables, strict=True):
                    _absorb(averaged, job.of([table]))
                return averaged
            failures += 1
            del counts[-failures:]
        return []

    def _plan(self, table: Factor, viewpoint: Viewpoint, room: int) -> Expectation | None:
        """The job of averaging a table, or None if a step is past the limit or the result is larger than `room`."""
        report(0, "Averaging over what is hidden")
        job = viewpoint.expectation([table.scope], self._limit)
        fits = job.plan.largest <= self._limit and self._diagram.size(job.scope) <= room
        return job if fits or not job.tables else None

    def _project(self, tables: list[Factor], viewpoint: Viewpoint) -> list[Factor]:
        """Average out all that is not seen, none of which has a seen descendant, splitting tables where it must.

        Each result may take a sixth of the room that is left, so that together they cannot fill it.
        """
        done: list[Factor] = []
        while tables:
            later: list[Factor] = []
            for table in tables:
                room = max((self._free - _entries(done) - _entries(later)) // 6, 1)
                if job := self._plan(table, viewpoint, room):
                    _absorb(done, job.of([table]))
                else:
                    for part in self._step_back(table, viewpoint, room):
                        _absorb(later, part)
            tables = later
        return done

    def _step_back(self, table: Factor, viewpoint: Viewpoint, room: int) -> list[Factor]:
        """Average a table over its latest hidden variables, first splitting off as many variables as that needs."""
        network, hidden = self._network, set(table.scope) - viewpoint.seen
        latest = {name for name in hidden if len(hidden & network.descendants([name])) == 1}
        before = Viewpoint(network, network.ancestors([*table.scope, *viewpoint.seen]) - latest)
        parts = []
        while (job := self._plan(table, before, room)) is None and len(table.scope) > 1:
            table, prices = split_table(table, self._cheapest_split(table, latest), self._runs)
            parts.append(prices)
        return [(job or before.expectation([table.scope])).of([table]), *parts]

    def _cheapest_split(self, table: Factor, latest: set[str]) -> str:
        """The variable that loosens the bound least for the size that it takes off the step."""
        brings = {name: self._network.tables[name].scope if name in latest else (name,) for name in table.scope}

        def price(name: str) -> float:
            stays = union(scope for other, scope in brings.items() if other != name)
            saved = math.log(self._diagram.size(set(brings[name]).difference(stays)))
            return split_loss(table, name, self._runs) / max(saved, 0.1)

        return min(table.scope, key=price)

    def _groups_to_maximise(self, tables: list[Factor], choices: Scope, earlier: Scope) -> list[list[Factor]]:
        """Groups as large as fit, unless the `earlier` decisions' stage would have to cut them down a long way."""
        size, ahead = self._diagram.size, self._all_revealed(earlier)
        whole = size(union(table.scope for table in tables)) <= self._sum_limit
        groups = [tables] if whole else self._groups(tables, self._sum_limit // 2, choices)
        scopes = [union(table.scope for table in group) for group in groups]
        grown = sum(size(ahead.mentioned([tuple(set(scope).difference(choices))])) for scope in scopes)
        if grown <= 64 * self._sum_limit and sum(map(size, scopes)) <= 2 * _LARGEST_SUM:
            return groups
        return self._groups(tables, int(self._sum_limit**0.6), choices)

    def _groups(self, tables: Iterable[Factor], limit: int, choices: Collection[str] = ()) -> list[list[Factor]]:
        """Largest first, each table joins the overlapping group that it widens least, within the limit."""
        size = self._diagram.size
        groups: list[tuple[set[str], list[Factor]]] = []

        def has_room(scope: set[str], table: Factor) -> bool:
            joined = scope.union(table.scope)
            small = size(joined) <= limit and size(joined.intersection(choices)) <= _JOINT_CHOICES
            return small or len(joined) == len(scope)

        for table in sorted(tables, key=lambda table: -table.table.size):
            report(0, "Grouping tables")
            hosts = [group for group in groups if not group[0].isdisjoint(table.scope) and has_room(group[0], table)]
            if not hosts:
                groups += (hosts := [(set(), [])])
            scope, members = min(hosts, key=lambda group: size(set(table.scope) - group[0]))
            scope.update(table.scope)
            members.append(table)
        return [members for _, members in groups]


def _part(tables: Sequence[Factor], names: set[str]) -> tuple[list[Factor], list[Factor]]:
    """The tables that hold none of these variables, and the others."""
    return [t for t in tables if names.isdisjoint(t.scope)], [t for t in tables if not names.isdisjoint(t.scope)]


def _entries(tables: Iterable[Factor]) -> int:
    return sum(table.size for _, table in tables)


def _absorb(tables: list[Factor], new: Factor) -> None:
    """Put a table in the list, added to another if either holds all the variables of both."""
    names = set(new.scope)
    for i, table in enumerate(tables):
        if names.issubset(table.scope) or names.issuperset(table.scope):
            tables[i] = total([table, new])
            return
    tables.append(new)
