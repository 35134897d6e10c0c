"""When to look: each sensor's value ahead of each decision."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from voi_core.errors import TooLargeError
from voi_core.inference.situation import Evidence
from voi_core.model.diagram import Model
from voi_core.progress import Deadline, stage
from voi_core.value.question import ask
from voi_core.value.result import Options
from voi_core.value.valuing import value_of

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 20_000
_GRACE = 2
"""Seconds past the time limit in which quick exact values are still worked out."""
_FIELDS = ("value", "lower", "upper", "guarantee", "evpi", "cost", "net")


def timing(
    model: Model,
    sensors: Iterable[str] | None = None,
    *,
    evidence: Evidence = None,
    tolerance: float = 1e-3,
    time_limit: float = 10,
    seed: int = 0,
) -> "pd.DataFrame":
    """A row for each sensor alone (None: all on offer) and each open decision, named in the column `before`.

    `status` is `open`, `known` if the decision sees the sensor anyway, or `too early` if the sensor is a consequence of
    that decision or a later one; then the figures are missing. So they are, with the status `out of time`, once the
    `time_limit` for the whole table has passed.
    """
    import pandas as pd

    options, deadline = Options(tolerance, time_limit, seed), Deadline(time_limit)
    first = ask(model, None, evidence)
    chosen = replace(first, before=None).check(sensors)
    moments = [replace(first, before=decision) for decision in first.situation.model.decisions]
    cells = [(sensor, moment) for sensor in chosen for moment in moments]
    if len(cells) > MAX_CELLS:
        raise TooLargeError(f"The timing table would have {len(cells):,} cells; the limit is {MAX_CELLS:,}.")
    rows = []
    for i, (sensor, moment) in enumerate(cells):
        row: dict[str, object] = {"sensor": sensor, "before": moment.before, "status": "too early"}
        if sensor not in moment.consequences and deadline.elapsed > deadline.seconds + _GRACE:
            row["status"] = "out of time"
        elif sensor not in moment.consequences:
            share = replace(options, time_limit=deadline.left * min(2 / (len(cells) - i), 1))
            with stage(i / len(cells), (i + 1) / len(cells), f"Valuing '{sensor}' before '{moment.before}'"):
                value = value_of(moment, [sensor], "auto", share)
            row["status"] = "open" if moment.fresh([sensor]) else "known"
            row |= {name: getattr(value, name) for name in _FIELDS}
        rows.append(row)
    return pd.DataFrame(rows, columns=["sensor", "before", "status", *_FIELDS])
