import json

import pytest

import voi_core as voi
from tests import oracle
from tests.support import SHARED, needs_shared
from voi_core.formats.files import from_files

# Variable 0 (2 states) -> variable 1 (3 states), which is seen. Then come decisions 2 and 3.
FILES = {
    "m.uai": "ID 4  2 3 2 2  4  1 0  2 2 0  2 0 1  1 3\n2 .4 .6\n4 1 2 3 4\n6 .1 .2 .7 .5 .3 .2\n2 0 -5",
    "m.id": "4 C C D D 4 P U P U",
    "m.pvo": "4;\n4;\n0 ;\n3 ;\n2 ;\n1 ;\n",
}


def read(**changes):
    texts = {name: text.replace(*changes.get(name[2:], ("", ""))) for name, text in FILES.items()}
    return from_files({name: text.encode() for name, text in texts.items()})


def test_known_fault_axis_order():
    model = read()
    assert model["X1"].parents == ("X0",) and model["X1"].table[0, 2] == 0.7 and model["X1"].table[1, 0] == 0.5
    assert model["U1"].parents == ("D2", "X0") and model["U1"].table[1, 0] == 3


def test_a_decision_sees_every_later_block_unless_the_header_is_limid():
    assert read().known_at("D3") == ("X1", "D2")
    limid = read(uai=("ID", "LIMID"))
    assert (limid.memory, limid.known_at("D2"), limid.known_at("D3")) == ("limited", ("X1",), ("D2",))


def test_line_ends_letter_case_and_a_byte_order_mark_do_not_matter():
    saved = {name: text.lower().replace("\n", "\r\n\r\n").encode("utf-8-sig") for name, text in FILES.items()}
    assert from_files(saved) == read()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"uai": ("ID", "MARKOV")}, "ID or LIMID, not 'MARKOV'"),
        ({"uai": ("2 0 -5", "2 0")}, "ends in table 3"),
        ({"uai": ("-5", "-5 7")}, "'7' follows"),
        ({"uai": (".4", "x")}, "table 0 must hold only numbers"),
        ({"uai": (".4", "nan")}, "X0"),
        ({"uai": (".4", ".9")}, "X0.*sums to 1.5"),
        ({"uai": ("6 .1", "5 .1")}, "table 2 has 5 entries.*need 6"),
        ({"uai": ("2 0 1", "2 0 9")}, "variable of table 2.*from 0 to 3"),
        ({"uai": ("ID 4", "ID 4000000000")}, "4,000,000,000 nodes"),
        ({"uai": ("2 3 2 2", "2 3 2 999999999")}, "states in all"),
        ({"uai": ("2 3 2 2", "9999 9999 2 2")}, "entries; the limit"),
        ({"id": ("4 C", "5 C")}, r"m\.id.*5 variables"),
        ({"id": ("D D", "D X")}, "C or D, not 'X'"),
        ({"id": ("P U P", "U U P")}, "no probability table for variable '0'"),
        ({"id": ("P U P U", "P U P P")}, "table 3 must end in a chance variable"),
        ({"pvo": ("0 ;", "1 ;")}, r"m\.pvo.*exactly one block"),
        ({"pvo": ("2 ;\n1", "2 1")}, "mixes decisions and chance"),
    ],
)
def test_damaged_files_are_refused_by_cause(changes, cause):
    with pytest.raises(voi.VoiError, match=cause):
        read(**changes)


def test_a_missing_file_is_named(tmp_path):
    for name in ("m.uai", "m.id"):
        (tmp_path / name).write_text(FILES[name])
    with pytest.raises(voi.FormatError, match=r"m\.pvo"):
        voi.load(tmp_path / "m.uai")


@needs_shared
def test_the_published_instances_load():
    for listed in (SHARED / "multistage").glob("*/expected.json"):
        for name, expected in json.loads(listed.read_text()).items():
            model = voi.load(listed.with_name(f"{name}.uai"))
            assert (len(model.sizes), len(model.decisions)) == (expected["variables"], expected["decisions"])
    small = voi.load(SHARED / "multistage" / "FH-POMDP" / "pomdp2-2_2_2_2_3.uai")
    assert oracle.meu(small) == pytest.approx(4.2351578616)
