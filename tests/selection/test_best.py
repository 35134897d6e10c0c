from dataclasses import replace

import numpy as np
import pytest

from tests import oracle
from tests.selection.cases import all_sets, mixed, naive, paired, priced, ranked
from tests.support import case_model, guessing_game, random_diagram
from voi_core.errors import Cancelled, VoiError
from voi_core.model.parts import Node, SharedCost
from voi_core.progress import watching
from voi_core.selection.best import STRATEGIES, select
from voi_core.value.valuing import value_of_information


def net(value, cost):
    return value - cost


@pytest.mark.parametrize("start", range(0, 200, 50))
def test_the_best_sets_match_brute_force(start):
    for seed in range(start, start + 50):
        model = mixed(seed)
        sets = all_sets(model)
        budget = [None, 0.5 * max(cost for _, cost in sets.values())][seed % 2]
        most = 2 if seed % 7 == 0 else None
        fitting = {s: v for s, v in sets.items() if v[1] <= (budget or np.inf) and len(s) <= (most or 99)}
        for objective, score in (("net", net), ("gross", lambda value, cost: value)):
            chosen = select(model, budget, most, objective=objective)
            assert chosen.sensors == ranked(fitting, score)[0], seed
            assert (chosen.value, chosen.cost) == pytest.approx(sets[chosen.sensors], abs=1e-9)
            assert chosen.proven and chosen.bound == pytest.approx(score(chosen.value, chosen.cost), abs=1e-9)
