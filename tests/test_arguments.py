import numpy as np
import pytest

import voi_core as voi
from tests.support import guessing_game
from voi_core.arguments import whole_number
from voi_core.errors import QuestionError


def test_a_whole_number_comes_back_as_an_int():
    assert type(whole_number(np.int64(5), "runs", 5, 5)) is int
    assert whole_number(0, "seed") == 0


@pytest.mark.parametrize("value", [0, 1001, 2.0, "2", True, None])
def test_anything_else_is_refused_with_the_range(value):
    with pytest.raises(QuestionError, match="runs must be a whole number from 1 to 1,000, not"):
        whole_number(value, "runs", 1, 1000)
    with pytest.raises(QuestionError, match="runs must be a whole number, 2000 or more, not"):
        whole_number(value, "runs", 2000)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (voi.add_sensors, ("sensors.csv", "H")),
        (voi.apply_scenario, ("Drier",)),
        (voi.as_sensor, ("Test",)),
        (voi.learn, ("cases.csv",)),
        (voi.load_table, ("S", "table.csv")),
        (voi.paid_tests, ()),
        (voi.parameters, ()),
        (voi.save_table, ("S", "table.csv")),
        (voi.solve, ()),
        (voi.with_parameters, ({},)),
    ],
)
def test_a_file_name_is_not_a_model(function, arguments):
    with pytest.raises(QuestionError, match="Expected a Model"):
        function("model.json", *arguments)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: voi.parameters(model, "ST"), r"sensors must be a list of names, such as \['ST'\]"),
        (lambda model: voi.parameters(model, 1), "sensors must be a list of names, not 1"),
        (lambda model: voi.parameters(model, most=-1), "most must be a whole number"),
        (lambda model: voi.tornado(model, ["S"], kinds=None), "kinds must be a list"),
        (lambda model: voi.tornado(model, ["S"], kinds=[["cost"]]), "kinds must be a list drawn from"),
        (lambda model: voi.with_parameters(model, ["cost(S)"]), "values must be"),
        (lambda model: voi.compare_bounds(model, None), "methods must be a list"),
        (lambda model: voi.compare_bounds(model, [["gdd"]]), "no bound method"),
        (lambda model: voi.decompose(model, None), "ibound must be a whole number"),
        (lambda model: voi.uncertainty(model, executor=4), "executor must be"),
        (lambda model: voi.read_policy(voi.solve(model).policy, 1), "decisions must be a list"),
        (lambda model: voi.read_policy(voi.solve(model).policy, [["Guess"]]), "is not an open decision"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(QuestionError, match=message):
        call(guessing_game())
