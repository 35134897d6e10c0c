"""Sensitivity on the stress sample with 8 sensors, against T, the baseline's time for one set of 12.

Run with `python -m benchmarks.sensitivity`. The first rows follow the set's value alone. The later ones also find the
best set in every case, as the defaults do.
"""

from pathlib import Path

from benchmarks.common import heading, row, timed, unit
from voi_core import load, value_of_information
from voi_core.analysis.points import with_parameters
from voi_core.analysis.sensitivity import two_way
from voi_core.analysis.tornadoes import tornado
from voi_core.analysis.uncertain import uncertainty

STRESS = Path(__file__).parents[1] / "sample_models" / "stress.json"
X, Y = "P(Workload = high)", "accuracy(HeartRate)"


def measure(work, target, analysis, *args, **settings):
    """`work` describes the result. Each run gets a freshly loaded model."""
    model = load(STRESS)
    seconds, result = timed(analysis, model, model.sensors[:8], *args, **settings)
    wanted = f"{target} T" if target > 1 else "T"
    row(
        work(result),
        wanted,
        f"{seconds / unit():.2f} T ({seconds:.2f} s)",
        seconds <= target * unit(),
    )
    return result


def main():
    print(f"T = {unit():.2f} s\n")
    heading()
    measure(lambda found: f"Tornado over {len(found.bars)} parameters", 1, tornado, among=[])
    plane = measure(lambda found: "40 by 40 map of the set's value", 1, two_way, X, Y, among=[])
    measure(lambda found: "1,000 draws", 2, uncertainty, among=[])
    measure(lambda found: f"Tornado with its {len(found.break_evens)} break-even points", 1, tornado)
    measure(lambda found: f"40 by 40 map, and the best of {found.basis.among.split()[0]} sets", 1, two_way, X, Y)
    measure(lambda found: f"1,000 draws, and the best of {found.basis.among.split()[0]} sets", 2, uncertainty)
    model = load(STRESS)
    again = value_of_information(with_parameters(model, {X: plane.xs[7], Y: plane.ys[23]}), model.sensors[:8])
    assert abs(plane.value[23, 7] - again.value) < 1e-9


if __name__ == "__main__":
    main()
