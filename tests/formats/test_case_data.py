from itertools import product

import numpy as np
import pytest

import voi_core as voi
from tests.formats.support import said
from tests.support import guessing_game, random_diagram
from voi_core.analysis.learning import learn
from voi_core.formats.sheets import csv_bytes

GAME = guessing_game()


def cases(text):
    return "cases.csv", text.encode()


def test_tables_are_posterior_means_and_counts_are_kept():
    model = learn(GAME, cases("Ward 3\nid;h;S\n1;a;a\n2;A;a\n3;a;b\n4;b;b\n5;a;\n6;b;NA\n"), prior=0.5)
    assert model["H"].counts.tolist() == [4.5, 2.5]
    assert model["S"].counts.tolist() == [[2.5, 1.5], [0.5, 1.5]]
    assert model["S"].table.tolist() == [[0.625, 0.375], [0.25, 0.75]]
    assert model["T"] is GAME["T"] and model["S"].cost == 1
    assert said(model, "from 6 cases") and said(model, "'T' are unchanged") and said(model, "ignored: 'id'")


def test_a_row_with_no_cases_keeps_its_probabilities():
    assert learn(GAME, cases("H,S\na,b"))["S"].table == pytest.approx(np.array([[1 / 3, 2 / 3], [0.3, 0.7]]))


def test_a_prior_centred_on_the_model_adds_to_earlier_counts():
    first, second = "a,a\na,b\nb,b\n", "a,a\nb,a\n"
    stepwise = learn(learn(GAME, cases("H,S\n" + first)), cases("H,S\n" + second), centre="model")
    assert stepwise["S"].counts == pytest.approx(learn(GAME, cases("H,S\n" + first + second))["S"].counts)


def test_following_up_only_some_negatives_does_not_bias_the_estimate():
    # The truth: P(a) = 0.1, sensitivity 0.9, specificity 0.8. One negative test in ten was verified.
    model = learn(GAME, cases("H,S,count\na,a,90\nb,a,180\na,b,1\nb,b,72\n,b,657"), prior=0)
    assert model["H"].table == pytest.approx([0.1, 0.9], abs=1e-4)
    assert model["S"].table == pytest.approx(np.array([[0.9, 0.1], [0.2, 0.8]]), abs=1e-4)
    assert model["S"].counts.sum(-1) == pytest.approx([91, 252])


@pytest.mark.parametrize("seed", range(6))
def test_gaps_are_shared_out_as_enumeration_says(seed):
    rng, start = np.random.default_rng(seed), random_diagram(seed, chance=5, zeros=0)
    names, chance = list(start.sizes), start.of_kind("chance")
    worlds = np.array(list(product(*map(range, start.sizes.values()))))
    data = worlds[rng.integers(len(worlds), size=60)]
    data[rng.random(data.shape) < 0.3] = -1
    rows = [[start[name].states[i] if i >= 0 else "" for name, i in zip(names, row, strict=True)] for row in data]
    model = learn(start, ("c.csv", csv_bytes([names, *rows])))
    cells = {node.name: tuple(worlds[:, names.index(axis)] for axis in node.scope) for node in chance}
    joint = np.prod([model[name].table[at] for name, at in cells.items()], 0)
    fits = ((data[:, None] == worlds) | (data[:, None] < 0)).all(-1) * joint
    expected = (fits / fits.sum(1, keepdims=True)).sum(0)
    for name, at in cells.items():
        counts = np.ones(model[name].table.shape)
        np.add.at(counts, at, expected)
        assert model[name].table == pytest.approx(counts / counts.sum(-1, keepdims=True), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("H,S\na,a\nb,maybe\nb,maybe", {}, "Cell B3: 'maybe' is not a state of 'S'"),
        ("X,Y\na,a", {}, "No header row"),
        ("S\na", {}, "No table can be estimated"),
        ("H,h\na,a", {}, "Cell B1: a second column"),
        ("H\na", {"prior": -1}, "prior must be 0 or more"),
    ],
)
def test_faults_are_named(text, options, message):
    with pytest.raises(voi.VoiError, match=message):
        learn(GAME, cases(text), **options)
