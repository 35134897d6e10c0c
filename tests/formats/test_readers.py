import json
from itertools import product

import numpy as np
import pytest

import voi_core as voi
from tests.formats.support import FILES, cell, edited, said, workbook
from tests.support import SHARED, needs_shared
from voi_core.formats.files import from_bytes

EXPECTED = SHARED / "models" / "expected.json"
REAL_FILES = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else []
TYPED_FILES = sorted(path.name for path in FILES.iterdir() if path.stem in ("typed", "flat"))
TYPED_WORKBOOK = {
    "nodes ": [
        ["My model"],
        [],
        ["Kind", "NAME", "Parents", "States", "x", "y"],
        ["Chance", "A", None, "a0, a1", 10, 20],
        ["chance", " B", None, "b0; b1; b2"],
        ["chance", "C", "a, b", "c0,c1"],
        ["decision", "D", "C", "d0, d1, d2"],
        ["utility", "U", "A, D"],
    ],
    "TABLES": [
        ["Probabilities and payoffs"],
        *[["A", "a1", "a0"], [None, "70%", "0,3"], []],
        *[["B", "b0", "b1", "b2"], [None, 20, 35, 45]],
        ["c", "B", "A", "c1", "c0"],
        *[[None, "b2", "a0", 0.87, 0.13], [None, None, "a1", 0.77, 0.23]],
        *[[None, "b0", "a0", 0.89, 0.11], [None, None, "a1", 0.79, 0.21]],
        *[[None, "B1", "a0", 0.88, 0.12], [None, None, "a1", 0.78, 0.22]],
        *[["U", "A", "d2", "d1", "d0"], [None, "a1", 23, 22, 21], [None, "a0", 13, 12, 11]],
    ],
}


@needs_shared
@pytest.mark.parametrize("entry", REAL_FILES, ids=lambda entry: entry["file"])
def test_real_files_give_their_answers(entry):
    path = SHARED / "models" / entry["file"]
    if entry.get("expect") == "refuse":
        with pytest.raises(voi.FormatError, match=r"Line \d+: .*'\w+'"):
            voi.load(path)
        return
    model = voi.load(path)
    sizes = [len(model.of_kind(kind)) for kind in ("chance", "decision", "utility")]
    assert sizes == [entry["chance"], entry["decisions"], entry["utilities"]]
    if "meu" in entry:
        assert voi.solve(model).meu == pytest.approx(entry["meu"], rel=1e-9)
        assert list(model.decisions) == entry["decision_order"]
    else:
        found = voi.marginals(model)
        for name, expected in entry["marginals"].items():
            assert found[name] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize("name", [*TYPED_FILES, "typed.xlsx"])
def test_known_fault_each_cell_is_found_by_label(name):
    model = from_bytes(workbook(**TYPED_WORKBOOK) if name.endswith("xlsx") else (FILES / name).read_bytes(), name)
    assert [cell(model, "A", A="a1"), cell(model, "B", B="b1")] == [0.7, 0.35]
    for a, b in product(range(2), range(3)):
        chance = 0.1 * (a + 1) + 0.01 * (b + 1)
        assert cell(model, "C", A=f"a{a}", B=f"b{b}", C="c0") == pytest.approx(chance)
        assert cell(model, "C", A=f"a{a}", B=f"b{b}", C="c1") == pytest.approx(1 - chance)
        assert name.endswith(".bif") or cell(model, "U", A=f"a{a}", D=f"d{b}") == 10 * (a + 1) + b + 1
    assert name.endswith(".bif") or model["D"].parents == ("C",)
    assert name.endswith(".jgum") or model["A"].position == (10, 20)


@pytest.mark.parametrize("name", ["typed.json", "typed.net", "typed.dne"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(name, encoding):
    text = (FILES / name).read_text("utf-8").replace("\n", "\r\n")
    model = from_bytes(text.encode(encoding), name.upper())
    assert model == voi.load(FILES / name)
    assert model["A"].label == "Größe"


def test_json_as_typed_by_hand():
    changes = ('"kind": "chance"', '"Kind": " Chance"', "[0.3, 0.7]", '["30 %", "0,7"]', '["A", "B"]', '["a", "B "]')
    assert edited("typed.json", *changes) == voi.load(FILES / "typed.json")
    with pytest.raises(voi.VoiError, match=r"'U'.*entry 2, entry 1: '1,250' could mean"):
        edited("typed.json", "[21,", '["1,250",')


def test_repairs_are_told():
    percent = edited("typed.net", "(0.3 0.7)", "(30 70)")
    assert cell(percent, "A", A="a0") == 0.3 and said(percent, "'A' were in percent")
    ones = edited("typed.net", "(0.12 0.88)", "(1 1)")
    assert cell(ones, "C", A="a0", B="b1", C="c0") == 0.5 and said(ones, "all ones in 'C'")
    assert said(edited("typed.net", "(0.3 0.7)", "(0.3 0.695)"), "rescaled")
    assert said(edited("typed.dne", "parents = (C);", "parents = (C); evidence = d1;"), "findings on 'D'")
    second = edited("typed.net", "utility U", 'decision E { states = ("e"); } utility U')
    assert said(second, "file order is used: D → E") and said(second, "remember")


def test_a_row_of_zeros_is_accepted_only_if_it_cannot_occur():
    zero_row = ("(0.12 0.88)", "(0 0)")
    with pytest.raises(voi.FormatError, match="Line 9: node 'C' has only zeros in the row for A = a0, B = b1"):
        edited("typed.net", *zero_row)
    # A and B are tied only through their common parent Z: a0 goes with z0, and b1 with z1.
    tied = edited(
        "typed.net",
        *zero_row,
        *("utility U", 'node Z { states = ("z0" "z1"); } potential (Z) { data = (0.5 0.5); } utility U'),
        *("(A) { data = (0.3 0.7)", "(A | Z) { data = (1 0 0 1)"),
        *("(B) { data = (0.2 0.35 0.45)", "(B | Z) { data = (0.5 0 0.5 0.2 0.3 0.5)"),
    )
    assert said(tied, "'C' cannot occur")


def strongest_of(causes):
    """The distribution of the least index among independent draws, by enumeration."""
    result = np.zeros(len(causes[0]))
    for draws in product(range(len(result)), repeat=len(causes)):
        result[min(draws)] += np.prod([cause[draw] for cause, draw in zip(causes, draws, strict=True)])
    return result


def test_noisy_max_with_permuted_strengths():
    a = {"a1": [0.6, 0.3, 0.1], "a0": [0, 0, 1]}
    b = {"b1": [0.5, 0.25, 0.25], "b2": [0.1, 0.2, 0.7], "b0": [0, 0, 1]}
    leak = [0.01, 0.04, 0.95]
    numbers = " ".join(str(p) for row in (*a.values(), *b.values(), leak) for p in row)
    gate = f"""<noisymax id="N"><state id="bad"/><state id="mild"/><state id="none"/><parents>A B</parents>
        <strengths>1 0 1 2 0</strengths><parameters>{numbers}</parameters></noisymax></nodes>"""
    model = edited("typed.xdsl", "</nodes>", gate)
    for i, j in product(a, b):
        assert model["N"].table[int(i[1]), int(j[1])] == pytest.approx(strongest_of([a[i], b[j], leak]))


@pytest.mark.parametrize(
    "total",
    [
        '<mau id="T"><parents>M U</parents><weights>2 1</weights></mau>',
        '<maux id="T"><parents>M U</parents><expression>2 * M + U</expression></maux>',
    ],
)
def test_weighted_utilities_replace_their_parts(total):
    inner = '<utility id="V"><utilities>5</utilities></utility>'
    inner += '<mau id="M"><parents>U V</parents><weights>0.25 -1</weights></mau>'
    model = edited("typed.xdsl", "</nodes>", inner + total + "</nodes>")
    assert [cell(model, "U", A="a1", D="d1"), cell(model, "V")] == [33, -10]
    assert [node.name for node in model.of_kind("utility")] == ["U", "V"]


def test_xdsl_written_by_agrum_has_the_first_parent_fastest():
    swapped = ("0.12 0.88 0.13 0.87 0.21 0.79 0.22 0.78", "0.21 0.79 0.12 0.88 0.22 0.78 0.13 0.87")
    model = edited("typed.xdsl", "<genie ", '<genie app="aGrUM 3.3.1" ', *swapped)
    assert model["C"].table.tolist() == voi.load(FILES / "typed.xdsl")["C"].table.tolist()
    assert said(model, "aGrUM")


def test_bif_states_with_spaces_and_brackets():
    model = edited("typed.bif", "a0", "very low", "b0", "[0_5)", "b1", "(5_9]")
    assert cell(model, "C", A="very low", B="(5_9]", C="c0") == 0.12
    assert model["B"].states == ("[0_5)", "(5_9]", "b2")


def test_netica_levels_indexes_and_deterministic_nodes():
    nodes = """node L { discrete = FALSE; levels = (0, 5, INFINITY); parents = (B); functable = (7.5, #0, 5); };
        node W { kind = UTILITY; discrete = TRUE; levels = (-4, 9); parents = (A); functable = (#1, #0); };
        node Note { kind = CONSTANT; title = "a; \\"b\\" // c"; }; node U"""
    model = edited("typed.dne", "node U", nodes)
    assert model["L"].states == ("0 to 5", "5 to INFINITY")
    assert model["L"].table.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert model["W"].table.tolist() == [9, -4]
    assert said(model, "'Note'")


def potential(kind, names, body=""):
    variables = "".join(f'<Variable name="{name}"/>' for name in names)
    body = f"<Values>{body}</Values>" if kind == "Table" else body
    return f'<Potential type="{kind}"><Variables>{variables}</Variables>{body}</Potential>'


def with_potentials(utilities, *potentials, chance=""):
    variables = "".join(f'<Variable name="{name}" role="utility"/>' for name in utilities)
    variables += (
        chance and '<Variable name="N" role="chance"><States><State name="no"/><State name="yes"/></States></Variable>'
    )
    old = '<Variable name="U" type="numeric" role="utility" />'
    return edited("typed.pgmx", old, old + variables, "</Potentials>", "".join(potentials) + chance + "</Potentials>")


def test_openmarkov_products():
    parts = potential("Table", "VB", "2 3 5"), potential("Table", "K", "-0.5")
    model = with_potentials("VKPQ", *parts, potential("Product", "PUV"), potential("Product", "QPK"))
    assert [node.name for node in model.of_kind("utility")] == ["P"]
    assert cell(model, "P", A="a1", B="b2", D="d0") == -0.5 * 21 * 5


def test_openmarkov_trees_and_noisy_or():
    def branch(states, body):
        return "<Branch><States>" + "".join(f'<State name="{s}"/>' for s in states) + f"</States>{body}</Branch>"

    branches = branch(["b2"], "<Label>x</Label>" + potential("Table", "VA", "7 8")) + branch(
        ["b0"], "<Reference>x</Reference>"
    )
    branches += branch(["b1"], potential("Delta", "V", "<NumericValue>3</NumericValue>"))
    tree = potential("Tree/ADD", "VAB", f'<TopVariable name="B"/><Branches>{branches}</Branches>')
    causes = potential("Table", "NA", "1 0 0.2 0.8") + potential("Table", "N", "0.9 0.1")
    gate = potential("ICIModel", "NA", f"<Model>OR / MAX</Model><Subpotentials>{causes}</Subpotentials>")
    model = with_potentials("V", tree, chance=gate)
    assert model["V"].table.tolist() == [[7, 3, 7], [8, 3, 8]]
    assert model["N"].table[:, 1] == pytest.approx([0.1, 1 - 0.2 * 0.9])


def test_openmarkov_says_when_memory_is_limited():
    assert edited("typed.pgmx", "InfluenceDiagram", "LIMID").memory == "limited"


def test_agrum_ranges_and_intervals():
    model = edited("typed.jgum", "B{b0|b1|b2}", "B[2,4]", "A{a0|a1}", "A[0,0.5,3]")
    assert (model["A"].states, model["B"].states) == (("[0;0.5[", "[0.5;3]"), ("2", "3", "4"))


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("typed.xdsl", "</nodes>", '<noisyadder id="X"/></nodes>', "Line 10: node 'X' is of the kind 'noisyadder'"),
        (
            "typed.xdsl",
            "</nodes>",
            '<maux id="X"><parents>U</parents><expression>U*U</expression></maux></nodes>',
            "'X'",
        ),
        ("typed.xdsl", "0.23 0.77", "0.23", "Line 6: node 'C' needs 12 numbers"),
        ("typed.xdsl", "0.23 0.77", "0.23 0.9", "Line 6: Node 'C': the row for A = a1, B = b2 sums to 1.13"),
        ("typed.bifxml", 'TYPE="decision"', 'TYPE="gaussian"', "Line 9: node 'D'"),
        ("typed.net", "discrete node B", "continuous node B", "Line 3: node 'B'"),
        (
            "typed.net",
            "data = (0.3 0.7)",
            "model_data = (Binomial(1, 0.7))",
            "Line 7: node 'A' is given by expressions",
        ),
        ("typed.net", "0.35", "O.35", "Line 8: node 'B' has 'O.35' where a number"),
        ("typed.dne", "probs = (0.3, 0.7)", 'equation = "A() = 1"', "Line 3: node 'A' has an equation but no table"),
        (
            "typed.pgmx",
            "</ProbNet>",
            f"</ProbNet><Policies>{potential('Uniform', 'D')}</Policies>",
            "'D' has an imposed",
        ),
        ("typed.pgmx", 'type="Table" role', 'type="Function" role', "Line 26: node 'U' has a potential of the type"),
        ("typed.bif", "(a0, b2) 0.13, 0.87;", "", r"Line 7: node 'C' has no numbers for the row \(a0, b2\)"),
        ("typed.json", '"label"', '"table": [0.5, 0.5], "label"', "'table' occurs twice"),
    ],
)
def test_what_cannot_be_represented_is_refused_by_name_and_line(name, old, new, message):
    with pytest.raises(voi.VoiError, match=message):
        edited(name, old, new)
