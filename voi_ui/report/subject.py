"""What a report is asked to cover, and the answers that all its sections start from."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from voi_core.errors import QuestionError
from voi_core.model.diagram import Model
from voi_core.progress import stage
from voi_core.selection.best import Selection, select
from voi_core.value.question import Question
from voi_core.value.result import Options, Value
from voi_core.value.valuing import value_of
from voi_ui.whatif.effort import roomy

SECTION_SECONDS = 90
"""An analysis that is expected to take longer is left out, and the report says so."""


@dataclass(frozen=True)
class Request:
    """The options of `voi report`. `sensors` is the set to study, or None for the best; `without` names sections."""

    sensors: Sequence[str] | None = None
    budget: float | None = None
    before: str | None = None
    evidence: Mapping[str, str] | None = None
    without: Sequence[str] = ()
    tolerance: float = 1e-3
    time_limit: float = 10
    seed: int = 0

    @property
    def asked(self) -> dict[str, Any]:
        """The keywords that every analysis takes."""
        return {key: getattr(self, key) for key in ("before", "evidence", "tolerance", "seed")}

    def command(self, source: str) -> str:
        """The command line that asks for this report of the model file or sample `source`."""
        given = [("sensors", name) for name in ([] if self.sensors is None else self.sensors or [""])]
        given += [("evidence", f"{name}={state}") for name, state in (self.evidence or {}).items()]
        given += [("without", section) for section in self.without]
        for option in ("budget", "before", "tolerance", "time_limit", "seed"):
            if (value := getattr(self, option)) != getattr(Request, option):
                given.append((option.replace("_", "-"), str(value)))
        source = f"./{source}" if source.startswith("-") else source
        return shlex.join(
            ["voi", "report", source, *(word for option, value in given for word in (f"--{option}", value))]
        )


@dataclass(frozen=True)
class Subject:
    """The question of a report, its best set, and the value of the set that it studies."""

    question: Question
    request: Request
    best: Selection
    value: Value

    @classmethod
    def of(cls, question: Question, request: Request) -> "Subject":
        if question.before is None:
            raise QuestionError("The evidence fixes the decision, so there is nothing to recommend.")
        options = Options(request.tolerance, request.time_limit, request.seed)
        studied = None if request.sensors is None else question.check(request.sensors)
        with stage(0, 0.8):
            best = select(question.model, request.budget, time_limit=request.time_limit, **request.asked)
        with stage(0.8, 1):
            return cls(
                question, request, best, best if studied is None else value_of(question, studied, options=options)
            )

    @property
    def model(self) -> Model:
        return self.question.model

    @property
    def actions(self) -> tuple[str, ...]:
        return self.model[str(self.question.before)].states

    @cached_property
    def sensors(self) -> tuple[str, ...]:
        """The set whose sensitivity is shown. If buying nothing is best, it is the nearest rival."""
        if self.value.sensors or self.request.sensors is not None:
            return self.value.sensors
        return next((rival.sensors for rival in self.best.runners_up), self.question.on_offer[:1])

    @property
    def small(self) -> bool:
        return self.question.problem is not None and len(self.sensors) <= 10

    @property
    def settings(self) -> dict[str, Any]:
        """Those of a sensitivity analysis. Other sets compete only where searching them is quick."""
        among = None if roomy(self.question) else [rival.sensors for rival in (self.best, *self.rivals)]
        return self.request.asked | {"among": among, "budget": self.request.budget, "max_seconds": SECTION_SECONDS}

    @property
    def rivals(self) -> tuple[Value, ...]:
        return self.best.runners_up if self.small else ()
