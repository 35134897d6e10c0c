"""Methods compared on one set and over subsets."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.support import case_model, guessing_game
from tests.views.test_samples import sample
from voi_core.analysis.accuracy import compare_subsets
from voi_core.analysis.comparison import MethodComparison, compare_methods
from voi_core.errors import Cancelled, VoiError
from voi_core.progress import watching
from voi_core.value.result import Value
from voi_core.value.valuing import METHODS, value_of_information


def answers(**ends):
    """A comparison from each method's (lower, upper), with an EVPI of 10."""
    guarantees = {"exact": "exact", "certified": "certified", "sampled": "statistical", "clt": "none"}
    blank = Value((), 0, 0, 0, "none", "", 10, 0, 0, 0)
    values = {
        method: replace(
            blank, value=(low + high) / 2, lower=low, upper=high, guarantee=guarantees[method], method=method
        )
        for method, (low, high) in ends.items()
    }
    return MethodComparison((), values, {})


def test_every_method_is_measured_against_the_exact_value():
    found = compare_methods(guessing_game(), ["S", "T"])
    table = found.to_frame().set_index("method")
    assert list(table.index) == list(METHODS)
    assert found.reference.value == pytest.approx(3.3)
    assert table["error"].to_numpy() == pytest.approx(table["value"].to_numpy() - 3.3, abs=1e-8)
    assert table["net"].to_numpy() == pytest.approx(table["value"].to_numpy() - 1.5)
    clt = value_of_information(guessing_game(), ["S", "T"], "clt").value
    assert found.relative_error("clt") == pytest.approx(clt / 3.3 - 1)


def test_a_method_that_refuses_says_why_and_the_rest_answer():
    found = compare_methods(sample("plant-monitoring"), None, ["exact", "clt", "certified"], tolerance=0.01)
    assert list(found.values) == ["clt", "certified"]
    assert "joint readings" in found.refusals["exact"]
    assert found.reference.method == "certified"
    assert found.to_frame()["guarantee"].tolist() == ["none", "certified", "refused"]


def test_several_decisions_are_accepted():
    model = case_model("when to look")
    found = compare_methods(model, ["Survey"], before="Expand")
    assert found.reference.value == pytest.approx(18.9)
    assert set(found.refusals) == {"clt", "clt-joint"}
    swept = compare_subsets(model, ["Survey"])
    assert swept.to_frame()["value"].tolist() == pytest.approx([0, 25.8])
    assert set(swept.refusals) == {"clt", "clt-joint"}
    assert swept.by_size["method"].tolist() == ["exact"]


@pytest.mark.parametrize(
    ("clt", "flags"),
    [
        (5, []),
        (5.3, ["outside the sampled interval"]),
        (7, ["outside the certified and sampled intervals"]),
        (-1, ["below 0", "outside the certified and sampled intervals"]),
        (11, ["above EVPI", "outside the certified and sampled intervals"]),
    ],
)
def test_the_clt_is_flagged_where_it_cannot_be_right(clt, flags):
    found = answers(certified=(4.5, 5.5), sampled=(4.9, 5.1), clt=(clt, clt))
    assert found.flags("clt") == flags
    assert found.reference.method == "sampled"
    assert found.flags("certified") == found.flags("sampled") == []


def test_a_statistical_interval_that_misses_is_flagged_too():
    assert "miss" in answers(exact=(5, 5), sampled=(5.1, 5.2)).flags("sampled")[0]


def test_there_is_no_relative_error_against_zero_and_no_error_without_a_reference():
    assert math.isnan(answers(exact=(0, 0), clt=(1, 1)).relative_error("clt"))
    assert math.isnan(answers(clt=(1, 1)).error("clt"))


def test_errors_by_size_are_the_papers_mean_relative_errors():
    model = sample("myopic-trap")
    found = compare_subsets(model, methods=["clt", "certified"])
    table = found.to_frame()
    truth = np.array([oracle.voi(model, sensors) for sensors in table["sensors"]])
    assert len(table) == 64
    assert table["clt error"].to_numpy() == pytest.approx(table["clt"].to_numpy() - truth, abs=1e-6)
    assert (table["certified lower"] <= truth + 1e-9).all()
    by_size = found.by_size.set_index(["method", "size"])
    pairs = (table["size"] == 2) & (truth > 1e-6)
    assert 0 < pairs.sum() < 15
    assert by_size.loc[("clt", 2), "mean_error"] == pytest.approx(abs(table["clt"][pairs] / truth[pairs] - 1).mean())
    assert math.isnan(by_size.loc[("clt", 1), "mean_error"])
    assert by_size.loc[("clt", 1), "out_of_range"] == (table["clt"][table["size"] == 1] < -1e-6).sum()
    assert by_size.loc[("exact", 1), "seconds"] > 0


def test_every_method_gets_the_same_sample_of_subsets():
    found = compare_subsets(sample("plant-monitoring"), None, ["clt"], iter([2, 40]), 6, tolerance=0.01)
    assert found.reference["size"].tolist() == [2, 2, 2, 40, 40, 40]
    assert found.sweeps["clt"]["sensors"].tolist() == found.reference["sensors"].tolist()
    assert not found.exact


def test_a_comparison_can_be_cancelled_and_keeps_what_it_has():
    seen = []

    def stop_after_two(fraction, text):
        if len(seen) == 2:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled), watching(stop_after_two):
        compare_methods(guessing_game(), ["S"], so_far=seen.append)
    assert [list(found.values) for found in seen] == [["auto"], ["auto", "exact"]]


@pytest.mark.parametrize("compare", [compare_methods, compare_subsets])
@pytest.mark.parametrize(("methods", "words"), [("clt", "list of names"), (["magic"], "no method 'magic'")])
def test_wrong_methods_are_refused(compare, methods, words):
    with pytest.raises(VoiError, match=words):
        compare(guessing_game(), ["S"], methods)
