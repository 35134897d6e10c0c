"""What every benchmark shares: the baseline, fresh random models and the table of results."""

import importlib.util
import statistics
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np

SHARED = Path(__file__).resolve().parents[2] / "shared"


def reference(path):
    """A reference file kept beside the checkout. Without it the benchmark is skipped."""
    if not (SHARED / path).exists():
        print(f"Skipped: this benchmark needs {path} in a folder 'shared' beside the checkout.")
        sys.exit(0)
    return SHARED / path


@cache
def baseline():
    spec = importlib.util.spec_from_file_location("baseline", reference("baseline.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def timed(work, *args, **kwargs):
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = work(*args, **kwargs)
    return time.perf_counter() - start, result


def document(sensors, states=2, seed=None, strength=1.0, hidden=0):
    """A model file's contents: four-state sensors S0, S1, ... of a hypothesis H, and four actions.

    `strength` below 1 blends each sensor's rows with a common one. With `hidden`, the sensors read that many four-state
    children of H in turn.
    """
    rng = np.random.default_rng(seed)

    def chance(name, size, parent=None, rows=None, blend=1.0):
        table = rng.dirichlet(np.full(size, 1.0 if parent else 5.0), rows)
        table = blend * table + (1 - blend) * rng.dirichlet(np.full(size, 5.0))
        labels, parents = [f"s{i}" for i in range(size)], [parent] if parent else []
        return {"name": name, "kind": "chance", "states": labels, "parents": parents, "table": table.tolist()}

    nodes = [chance("H", states), *(chance(f"Z{i}", 4, "H", states) for i in range(hidden))]
    for i in range(sensors):
        parent, rows = (f"Z{i % hidden}", 4) if hidden else ("H", states)
        nodes.append(chance(f"S{i}", 4, parent, rows, strength) | {"cost": 0})
    utility = np.zeros((states, 4))
    while len(set(utility.argmax(1))) < 2:
        utility = rng.uniform(0, 100, (states, 4))
    nodes.append({"name": "D", "kind": "decision", "states": list("abcd"), "parents": []})
    nodes.append({"name": "U", "kind": "utility", "parents": ["H", "D"], "table": utility.tolist()})
    return {"format": 1, "name": "Random", "nodes": nodes}


def names(sensors):
    return [f"S{i}" for i in range(sensors)]


@cache
def unit():
    """T: the baseline's median time for one set of 12 four-state sensors, over 2, 3 and 4 hypothesis states."""
    peer = baseline()
    return statistics.median(timed(peer.voi, *peer.prepare(document(12, h)), names(12))[0] for h in (2, 3, 4))


def heading():
    print("| Work | Target | Measured | Met |\n| --- | --- | --- | --- |")


def row(work, target, measured, met):
    print(f"| {work} | {target} | {measured} | {'yes' if met else '**no**'} |", flush=True)
