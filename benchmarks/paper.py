"""Liao and Ji's experiments on every method: `python -m benchmarks.paper [CASES]`.

CASES is the number of random models for each structure and number of hypothesis states. The paper has 50.
"""

import sys
from pathlib import Path

import voi_core as voi
from benchmarks.common import heading, row, unit
from voi_core.analysis.accuracy import summarise
from voi_core.analysis.experiment import random_trials, subset_trials
from voi_core.value.result import Options

STRESS = Path(__file__).resolve().parents[1] / "sample_models" / "stress.json"
SHOWN = {
    "mean_error": lambda share: f"{share:.2%}",
    "median_error": lambda share: f"{share:.2%}",
    "evpi_error": lambda share: f"{share:.2%}",
    "distance": lambda distance: f"{distance:.3f}",
    "seconds": lambda seconds: f"{1000 * seconds:.2f} ms",
}


def table(title, trials, by, measure):
    """One measure, with a row for each value of the columns `by` and a column for each method."""
    summary = summarise(trials, [*by, "method"]).pivot(index=by, columns="method", values=measure)
    summary = summary.dropna(axis=1, how="all").map(SHOWN[measure]).reset_index()
    print(f"\n{title}\n")
    for cells in (summary.columns, ["---"] * summary.shape[1], *summary.itertuples(index=False)):
        print(f"| {' | '.join(map(str, cells))} |")


def main(cases):
    allowed = unit() / 20
    options = Options(time_limit=allowed)
    trials = random_trials(cases, options=options)
    trials["sensors"] = trials["dependent"].map({False: "independent", True: "dependent"})
    print(f"{30 * cases:,} random models, 9 sets each. Each method but exact has T/20 = {1000 * allowed:.0f} ms a set.")
    table("Mean relative error (Fig. 9a)", trials, ["sensors", "states"], "mean_error")
    table("Median relative error", trials, ["sensors", "states"], "median_error")
    table("Mean error as a share of EVPI", trials, ["sensors", "states"], "evpi_error")
    table("Mean relative error by set size", trials, ["size"], "mean_error")
    table("Median time by set size (Fig. 9c and d)", trials, ["size"], "seconds")

    stress = subset_trials(voi.load(STRESS), 100 * cases, options=options)
    table("Stress model: mean relative error (Fig. 11a)", stress, ["size"], "mean_error")
    table("Stress model: distance between action probabilities (Fig. 11b)", stress, ["size"], "distance")
    table("Stress model: median time (Fig. 11c)", stress, ["size"], "seconds")

    sampled = trials[trials["method"] == "sampled"]
    error, seconds = sampled["relative_error"].mean(), sampled["seconds"]
    covered = sampled["truth"].between(sampled["lower"] - 1e-12, sampled["upper"] + 1e-12).mean()
    print()
    heading()
    row(
        "`sampled`, the paper's experiment",
        "mean relative error under 0.2% within T/20 a set",
        f"{error:.3%} in T/{unit() / seconds.mean():.0f} a set on average, T/{unit() / seconds.max():.0f} at most",
        error < 0.002 and seconds.mean() <= allowed,
    )
    row("`sampled`, the same sets", "at least 93% of intervals hold the exact value", f"{covered:.1%}", covered >= 0.93)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 8)
