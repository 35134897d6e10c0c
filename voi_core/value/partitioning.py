"""The partition of a sensor set into groups that are independent given the hypothesis, and the reasons for it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.value.groups import find_groups
from voi_core.value.payoffs import Payoffs
from voi_core.value.question import Question, ask


@dataclass(frozen=True)
class Link:
    """Two sensors that stay dependent given the hypothesis. `path` runs from one to the other along arcs."""

    path: tuple[str, ...]
    reason: str

    @property
    def sensors(self) -> tuple[str, str]:
        return self.path[0], self.path[-1]


def partition(
    model: Model, sensors: Iterable[str] | None, evidence: Evidence = None, *, before: str | None = None
) -> list[list[str]]:
    """The sensors in groups that are independent given the hypothesis and the evidence, in the order named."""
    return groups_of(ask(model, before, evidence), sensors)


def groups_of(question: Question, sensors: Iterable[str] | None) -> list[list[str]]:
    """`partition` for a compiled question. What is known anyway can tie sensors, but is listed only if named."""
    chosen = question.check(sensors)
    seen = [name for name in dict.fromkeys([*chosen, *question.known]) if name not in question.situation.findings]
    found = find_groups(question.situation, seen, set(hypothesis_of(question)))
    leader = {name: group.sensors[0] for group in found for name in group.sensors}
    groups: dict[str, list[str]] = {}
    for name in chosen:
        groups.setdefault(leader.get(name, name), []).append(name)
    return list(groups.values())


def hypothesis_of(question: Question) -> tuple[str, ...]:
    """The nodes without evidence, upstream of the decisions still to come, that feed what those decisions change."""
    return Payoffs(question.situation, question.consequences).feeding()


def links(question: Question, sensors: Iterable[str] | None) -> Iterator[Link]:
    """The d-connected pairs, each with a shortest open path. A path may pass through what the decision sees anyway."""
    given = {*hypothesis_of(question), *question.situation.findings}
    for group in groups_of(question, sensors):
        for i, start in enumerate(group[:-1]):
            paths = _open_paths(question.situation.model, start, given, question.known)
            for end in group[i + 1 :]:
                if end in paths:
                    yield Link(paths[end], _reason(question.situation.model, paths[end], given))


def _open_paths(model: Model, start: str, given: set[str], known: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Breadth-first search over (node, whether it was entered from a parent)."""
    opened = model.ancestors([*given, *known])
    queue = deque[tuple[tuple[str, ...], bool]]([((start,), False)])
    seen = {(start, False)}
    paths: dict[str, tuple[str, ...]] = {}
    while queue:
        path, from_parent = queue.popleft()
        name = path[-1]
        paths.setdefault(name, path)
        down = [] if name in given else [child for child in model.children[name] if model[child].kind == "chance"]
        up = model[name].parents if (name in opened if from_parent else name not in given) else ()
        for step in (*((child, True) for child in down), *((parent, False) for parent in up)):
            if step not in seen:
                seen.add(step)
                queue.append(((*path, step[0]), step[1]))
    return paths


def _reason(model: Model, path: tuple[str, ...], given: set[str]) -> str:
    downward = [a in model[b].parents for a, b in pairwise(path)]
    turns = list(zip(path[1:], downward, downward[1:], strict=False))
    for name, into, onward in turns:
        if into and not onward:
            told = "is given" if name in given else "is partly known from what lies below it"
            return f"Both bear on {name}, which {told}, so one can explain the other away."
    for name, into, onward in turns:
        if onward and not into:
            return f"Both depend on {name}, which the hypothesis does not settle."
    cause, effect = (path[0], path[-1]) if downward[0] else (path[-1], path[0])
    return f"{cause} influences {effect} without passing through the hypothesis."
