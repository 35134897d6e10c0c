"""The paper's experiments."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest

import voi_core as voi
from tests import oracle
from tests.support import guessing_game
from voi_core.analysis.accuracy import summarise
from voi_core.analysis.experiment import random_trials, subset_trials
from voi_core.analysis.structures import STRUCTURES, random_case


def test_the_structures_are_those_of_table_3():
    models = [random_case(i, 3, np.random.default_rng(i)) for i in range(len(STRUCTURES))]
    largest = Counter(max(map(len, voi.partition(model, None))) for model in models)
    assert largest == {5: 2, 4: 3, 3: 3, 2: 1, 1: 1}
    for model in models:
        assert len(model.sensors) == 11
        assert model.sizes == dict.fromkeys(model.sizes, 4) | {"H": 3}
        below = nx.DiGraph(model.children).subgraph(model.descendants(["H"]))
        assert nx.dag_longest_path_length(below) <= 5


def test_random_trials_cover_every_structure_state_count_and_size():
    partial = []
    trials = random_trials(1, ["clt"], so_far=partial.append)
    assert len(trials) == len(partial[-1]) == 10 * 3 * 9 * 2
    assert set(trials["size"]) == set(range(3, 12))
    summary = summarise(trials, ["method", "dependent", "states"]).set_index("method")
    assert summary.loc["exact", "mean_error"].eq(0).all()
    assert summary.loc["clt", "mean_error"].gt(0).all()
    assert summary["sets"].value_counts().to_dict() == {9: 6, 81: 6}


def test_the_distance_is_between_true_and_normal_action_probabilities():
    from scipy.stats import norm

    model = guessing_game()
    trials = subset_trials(model, methods=["clt"]).set_index(["method", "sensors"])
    assert trials.loc["exact", "value"].tolist() == pytest.approx([oracle.voi(model, s) for s in ("S", "T", "ST")])
    # T's log ratio is ±ln 4, so under a its mean is 0.6 ln 4 and its deviation 0.8 ln 4. Four cells are equally off.
    assert trials.loc["clt", "distance"].tolist()[1] == pytest.approx(2 * abs(norm.cdf(0.6 / 0.8) - 0.8))


def test_a_wrong_number_of_cases_is_refused():
    with pytest.raises(voi.VoiError, match="cases"):
        random_trials(0)
