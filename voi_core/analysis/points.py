"""From values of parameters to the models that have them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from voi_core.analysis.cases import Cases
from voi_core.analysis.parameters import Accuracy, Parameter, Probability, resolve
from voi_core.analysis.tables import with_readings
from voi_core.arguments import check_model
from voi_core.errors import QuestionError
from voi_core.model.diagram import Model

Point = tuple[tuple[Parameter, float], ...]
"""The parameters that differ from the model in one case, each with its value."""


def with_parameters(model: Model, values: Mapping[str, float]) -> Model:
    """The model with these parameters, {label: value}, set as the sensitivity analyses set them."""
    check_model(model)
    if not isinstance(values, Mapping):
        raise QuestionError(f"values must be {{label: value}}, not {values!r:.60}.")
    varied = resolve(model, {label: (value, value) for label, value in values.items()})
    return cases_at(*made_ready(model, varied), [tuple((parameter, parameter.low) for parameter in varied)]).edited(0)


def made_ready(model: Model, varied: Iterable[Parameter]) -> tuple[Model, dict[str, str]]:
    """`with_readings` of the sensors whose accuracy is varied."""
    return with_readings(model, [parameter.name for parameter in varied if isinstance(parameter, Accuracy)])


def cases_at(model: Model, actual: Mapping[str, str], points: Sequence[Point]) -> Cases:
    """The points as a batch, given what `made_ready` returned."""
    cases = Cases(model, len(points))
    settings: dict[str, tuple[Parameter, list[int], list[float]]] = {}
    for row, point in enumerate(points):
        for parameter, value in point:
            _, rows, values = settings.setdefault(parameter.label, (parameter, [], []))
            rows.append(row)
            values.append(value)
    # An accuracy replaces a whole table, so it goes first and a probability in that table is set on top of it.
    for parameter, rows, values in sorted(settings.values(), key=lambda entry: not isinstance(entry[0], Accuracy)):
        if isinstance(parameter, Probability) and parameter.name in actual:
            parameter = replace(parameter, name=actual[parameter.name])
        parameter.write(cases, np.array(rows), np.array(values))
    cases.rebalance()
    return cases
