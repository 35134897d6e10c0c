"""A question about information, compiled once: the model, the evidence and the moment of reading."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from voi_core.arguments import as_list, check_model
from voi_core.errors import QuestionError, TooLargeError, listing
from voi_core.inference.situation import Evidence, Situation, situate
from voi_core.model.diagram import Model
from voi_core.value.problem import Problem, reduce_to_problem


@dataclass(frozen=True, eq=False)
class Question:
    """Sensors are read ahead of the open decision `before`; it is None when evidence has fixed all that they reach."""

    model: Model
    situation: Situation
    before: str | None

    @cached_property
    def known(self) -> tuple[str, ...]:
        """The chance nodes without evidence that the decision sees anyway."""
        model, findings = self.situation.model, self.situation.findings
        seen = model.known_at(self.before) if self.before else ()
        return tuple(name for name in seen if model[name].kind == "chance" and name not in findings)

    @cached_property
    def consequences(self) -> set[str]:
        """The decisions from `before` on and all that descends from them: what cannot be read yet."""
        model = self.situation.model
        return model.descendants(model.decisions[model.decisions.index(self.before) :] if self.before else ())

    @property
    def on_offer(self) -> tuple[str, ...]:
        """The sensors on offer that can be read at this moment, in file order."""
        return tuple(name for name in self.model.sensors if name not in self.consequences)

    @property
    def left_out(self) -> tuple[str, ...]:
        """The sensors on offer that cannot be read yet."""
        return tuple(name for name in self.model.sensors if name in self.consequences)

    def check(self, sensors: Iterable[str] | None) -> tuple[str, ...]:
        """The named chance nodes, each once and in the order given; None means all on offer."""
        if sensors is None:
            return self.on_offer
        nodes = Counter(self.model[name] for name in as_list(sensors, "sensors"))
        for node in nodes:
            if node.kind != "chance":
                raise QuestionError(f"'{node.name}' is a {node.kind} node. Only a chance node can be observed.")
            if node.name in self.consequences:
                model = self.situation.model
                causes = [name for name in model.decisions if name in model.ancestors([node.name]) & self.consequences]
                raise QuestionError(
                    f"'{node.name}' cannot be observed before '{self.before}': "
                    f"it is a consequence of the decision {listing(causes[-1:])}."
                )
        return tuple(node.name for node in nodes)

    def fresh(self, sensors: Iterable[str]) -> tuple[str, ...]:
        """Those of the sensors that are not known anyway."""
        given = {*self.known, *self.situation.findings}
        return tuple(name for name in sensors if name not in given)

    def cost(self, sensors: Iterable[str]) -> float:
        """What it costs to read the sensors. One that is known anyway is free."""
        return self.model.cost_of(self.fresh(sensors))

    @property
    def problem(self) -> Problem | None:
        """The single-decision reduction, or None where there is none; `no_problem` then says why."""
        return self._reduction if isinstance(self._reduction, Problem) else None

    @property
    def no_problem(self) -> str:
        return self._reduction if isinstance(self._reduction, str) else ""

    def require_problem(self, purpose: str) -> Problem:
        """The single-decision reduction, for a `purpose` that cannot do without it."""
        if self.problem is None:
            raise QuestionError(f"{purpose} needs one open decision and a hypothesis to tabulate. {self.no_problem}")
        return self.problem

    @cached_property
    def _reduction(self) -> Problem | str:
        decisions = self.situation.model.decisions
        if self.before is None:
            return "The evidence fixes the decision."
        if len(decisions) > 1:
            return f"This model has {len(decisions)} open decisions, {listing(decisions)}; evidence can fix some."
        try:
            return reduce_to_problem(self.situation, self.before, self.known)
        except TooLargeError as error:
            return str(error)


def ask(model: Model, before: str | None = None, evidence: Evidence = None) -> Question:
    """Compile a question. `before` defaults to the first decision that the evidence leaves open."""
    check_model(model)
    if not model.decisions:
        raise QuestionError("This model has no decision, so information has no value. Add a decision and utilities.")
    if before is not None and model[before].kind != "decision":
        raise QuestionError(f"before must name a decision ({listing(model.decisions)}), and '{before}' is not one.")
    situation = situate(model, evidence)
    reached = model.decisions[model.decisions.index(before) :] if before else model.decisions
    if before and model.memory == "limited":
        reached = reached[:1]
    return Question(model, situation, next((name for name in reached if name not in situation.findings), None))
