"""Loading: time per megabyte as files grow eightfold in each format, and BIF files against pgmpy if it is installed."""

import importlib.util
import tempfile
from pathlib import Path

import numpy as np

import voi_core as voi
from benchmarks.common import SHARED, document, heading, row, timed
from voi_core.formats.sheets import csv_bytes

SENSORS = 500
GROWTH = 8
LINEAR = 1.5
"""The most that the time per byte may grow."""


def numbers(values, separator=" "):
    return separator.join(map(repr, np.ravel(values).tolist()))


def bif(nodes):
    for node in nodes:
        yield f"variable {node.name} {{ type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }}; }}"
    for node in nodes:
        rows = [f"(s{i}) {numbers(line)};" for i, line in enumerate(node.table)]
        body = "\n".join(rows) if node.parents else f"table {numbers(node.table)};"
        yield f"probability ( {' | '.join((node.name, *node.parents))} ) {{\n{body}\n}}"


def dne(nodes):
    yield "bnet Random {"
    for node in nodes:
        lists = f"states = ({', '.join(node.states)}); parents = ({', '.join(node.parents)});"
        yield f"node {node.name} {{ kind = NATURE; {lists} probs = ({numbers(node.table, ', ')}); }};"
    yield "};"


def pgmx(nodes):
    def listed(tag, names):
        return f"<{tag}s>" + "".join(f'<{tag} name="{name}"/>' for name in names) + f"</{tag}s>"

    yield '<ProbModelXML><ProbNet type="BayesianNetwork"><Variables>'
    yield from (f'<Variable name="{n.name}" role="chance">{listed("State", n.states)}</Variable>' for n in nodes)
    yield "</Variables><Potentials>"
    for node in nodes:
        variables = listed("Variable", node.scope[::-1])
        yield f'<Potential type="Table">{variables}<Values>{numbers(node.table)}</Values></Potential>'
    yield "</Potentials></ProbNet></ProbModelXML>"


def jgum(nodes):
    variables = ", ".join(f'"{node.name}[{len(node.states)}]"' for node in nodes)
    parents = ", ".join(f'"{node.name}": ["H"]' for node in nodes if node.parents)
    tables = ", ".join(f'"{node.name}": [{numbers(node.table, ", ")}]' for node in nodes)
    yield f'{{"type": "BN", "nodes": [{variables}], "parents": {{{parents}}}, "cpt": {{{tables}}}}}'


TYPED = {".bif": bif, ".dne": dne, ".pgmx": pgmx, ".jgum": jgum}


def written(model, path):
    if path.suffix in TYPED:
        path.write_text("\n".join(TYPED[path.suffix](model.of_kind("chance"))))
    elif path.suffix == ".csv":
        rows = ([name, 1, *model[name].table[:, 0].tolist()] for name in model.sensors)
        path.write_bytes(csv_bytes([["name", "cost", "sensitivity", "specificity"], *rows]))
    else:
        voi.save(model, path)
    return path


def fastest(work, path):
    return min(timed(work, path)[0] for _ in range(3))


def growth(folder):
    models = [voi.Model.from_dict(document(size)) for size in (SENSORS, SENSORS * GROWTH)]
    for extension in (".json", ".xlsx", ".csv", ".xdsl", ".net", ".bifxml", *TYPED):
        paths = [written(model, folder / f"{len(model.nodes)}{extension}") for model in models]
        small, large = (fastest(voi.load, path) for path in paths)
        ratio = large / small / (paths[1].stat().st_size / paths[0].stat().st_size)
        measured = f"{ratio:.2f}× ({large:.2f} s for {SENSORS * GROWTH:,} sensors)"
        row(f"Load {extension}, {GROWTH}× the size", f"time per byte ≤ {LINEAR}×", measured, ratio <= LINEAR)


def against_pgmpy():
    if not importlib.util.find_spec("pgmpy") or not SHARED.is_dir():
        print("Skipped: the comparison needs pgmpy, and a folder 'shared' beside the checkout.")
        return
    from pgmpy.readwrite import BIFReader

    for name in ("asia", "child", "alarm", "insurance", "win95pts", "hepar2"):
        path = SHARED / "models" / "bif" / f"{name}.bif"
        ours, theirs = fastest(voi.load, path), fastest(lambda path: BIFReader(str(path)).get_model(), path)
        measured = f"{theirs / ours:.0f}× faster ({1000 * ours:.1f} ms)"
        row(f"Load {name}.bif", "no slower than pgmpy", measured, ours <= theirs)


if __name__ == "__main__":
    heading()
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
    against_pgmpy()
