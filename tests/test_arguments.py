import numpy as np
import pytest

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
