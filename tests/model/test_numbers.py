import pytest

from voi_core import ModelError
from voi_core.model.numbers import parse_number

SPELLINGS = {
    "0,25": 0.25, "0,125": 0.125, "12,5 %": 0.125, "1/4": 0.25, "1e-5": 1e-5, " −3 ": -3, "1.250": 1.25,
    "1,250.5": 1250.5, "1.250,5": 1250.5, "1 250": 1250, "1,250,000": 1250000, "1'250.25": 1250.25, "7%": 0.07,
}  # fmt: skip


@pytest.mark.parametrize("typed", SPELLINGS)
def test_spellings(typed):
    assert parse_number(typed, "B2") == SPELLINGS[typed]


@pytest.mark.parametrize("typed", ["", "abc", "1/0", "nan", "1e999", "1,25,0", "1_0", "1,250"])
def test_the_cell_is_named_when_it_is_no_number_or_could_be_two(typed):
    with pytest.raises(ModelError, match="B2"):
        parse_number(typed, "B2")


def test_a_probability_cannot_be_thousands():
    assert parse_number("1,000", "B2", probability=True) == 1
