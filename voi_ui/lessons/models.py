"""The lessons' models as their controls set them, and the curves drawn from them. All numbers are illustrative."""

from dataclasses import replace

import numpy as np
import pandas as pd

from voi_core.model import edits
from voi_core.model.diagram import Model
from voi_core.model.parts import Array, Node
from voi_core.value.valuing import value_of_information
from voi_ui.samples import sample

CROWDS = ("Alike and independent", "One far stronger", "All read one hidden node")
CROWD_SIZE = 9

_QUALITY = ("faulty", "sound")


def _batch(prior: float, *others: Node) -> Model:
    """Ship a batch for 100, losing 300 if it is faulty, or scrap it. The boundary is at 25%."""
    batch = Node("Batch", "chance", _QUALITY, (), np.array([prior, 1 - prior]))
    payoff = Node("Profit", "utility", (), ("Batch", "Fate"), np.array([[-300, 0], [100, 0]]))
    return Model((batch, *others, Node("Fate", "decision", ("ship", "scrap")), payoff), "Ship or scrap", unit="k€")


def _mirrored(*row: float) -> Array:
    return np.array([row, row[::-1]])


def inspection(prior: float, accuracy: float) -> Model:
    return _batch(prior, Node("Test", "chance", ("fails", "passes"), ("Batch",), _mirrored(accuracy, 1 - accuracy), 0))


def value_by_prior(accuracy: float) -> pd.DataFrame:
    """VOI and EVPI at the priors where either bends; both are straight between them."""
    ratio = accuracy / (1 - accuracy)
    priors = [0, 1 / (1 + 3 * ratio), 0.25, ratio / (ratio + 3), 1]
    values = [value_of_information(inspection(prior, accuracy), ["Test"]) for prior in priors]
    return pd.DataFrame({"VOI": [v.value for v in values], "EVPI": [v.evpi for v in values]}, priors)


def diagnosis(prior: float) -> Model:
    return edits.set_table(sample("myopic-trap"), "Infection", np.array([prior, 1 - prior]))


def beach(surcharge: float) -> Model:
    """The lake, with warnings made dearer."""
    model = sample("sensor-groups")
    return edits.set_table(model, "Outcome", model["Outcome"].table - np.array([0, surcharge, 0]))


def lake(crosstalk: bool) -> Model:
    """With `crosstalk`, O7 repeats O6 three times in ten."""
    model = sample("sensor-groups")
    if not crosstalk:
        return model
    table = 0.7 * model["O7"].table[:, None] + 0.3 * np.eye(4)
    return model.with_nodes(replace(model["O7"], parents=("Oxygen", "O6"), table=table))


def crowd(kind: str) -> Model:
    """Weak gauges of one batch, of a `kind` in `CROWDS`."""
    hidden = kind == CROWDS[2]
    nodes = [Node("Heat", "chance", ("high", "low"), ("Batch",), _mirrored(0.72, 0.28))] if hidden else []
    for i in range(CROWD_SIZE):
        lean = 0.22 if hidden else 0.07 + 0.006 * i
        row = (0.9, 0.02, 0.08) if i == 0 and kind == CROWDS[1] else (0.3 + lean, 0.4, 0.3 - lean)
        parent = "Heat" if hidden else "Batch"
        nodes.append(Node(f"Gauge {i + 1}", "chance", ("high", "middle", "low"), (parent,), _mirrored(*row), 0))
    return _batch(0.25, *nodes)


def value_by_count(model: Model) -> pd.DataFrame:
    """The exact and the CLT value of the first sensor, the first two, and so on."""
    counts = range(1, len(model.sensors) + 1)
    values = {m: [value_of_information(model, model.sensors[:n], m).value for n in counts] for m in ("exact", "clt")}
    return pd.DataFrame(values, counts)
