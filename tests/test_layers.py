"""Imports run one way."""

import re

import pytest

from tests.support import ROOT

LAYERS = ["model", "formats", "inference", "multistage", "value", "selection", "analysis"]


@pytest.mark.parametrize("layer", LAYERS)
def test_the_core_imports_no_later_layer_and_no_interface(layer):
    later = [f"voi_core.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]]
    pattern = re.compile(
        rf"^\s*(?:from|import) ({'|'.join([*later, 'voi_ui', 'streamlit', 'plotly'])})\b", re.MULTILINE
    )
    files = (ROOT / "voi_core" / layer).rglob("*.py")
    assert [(file.name, name) for file in files for name in pattern.findall(file.read_text("utf-8"))] == []


def test_nothing_imports_a_page():
    files = (ROOT / "voi_ui").rglob("*.py")
    assert [file.name for file in files if re.search(r"^\s*(from|import) pages\b", file.read_text("utf-8"), re.M)] == []
