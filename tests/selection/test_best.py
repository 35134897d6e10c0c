import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import voi_core as voi
from tests.selection.cases import PATIENT, all_sets, mixed, naive, paired, priced, ranked
from tests.support import SHARED, case_model, guessing_game, needs_shared, random_diagram
from voi_core import progress
from voi_core.model import edits
from voi_core.selection import menus, optimal
from voi_core.selection.appraisal import Appraiser
from voi_core.selection.best import STRATEGIES, select
from voi_core.selection.ceilings import fine_ceilings
from voi_core.selection.frontier import frontier
from voi_core.selection.market import open_market
from voi_core.value.question import ask
from voi_core.value.result import Options

SCORES = {"net": lambda value, cost: value - cost, "gross": lambda value, cost: value}


def limits_for(seed, model):
    """Limits by turns, and the sets that keep to them."""
    sets, offered = all_sets(model), ask(model).fresh(ask(model).on_offer)
    budget = 0.6 * model.cost_of(offered) if seed % 2 else None
    most = 2 if seed % 7 == 0 else None
    required = offered[-1:] if seed % 6 == 2 else ()
    excluded = offered[:1] if seed % 11 == 3 and len(offered) > 1 else ()
    allowed = {
        sensors: figures
        for sensors, figures in sets.items()
        if figures[1] <= (budget or np.inf) and len(sensors) <= (most or 99)
        if set(required) <= set(sensors) and set(excluded).isdisjoint(sensors)
    }
    return {"budget": budget, "max_sensors": most, "required": required, "excluded": excluded, **PATIENT}, allowed


def check_against_brute_force(seed):
    model = mixed(seed)
    limits, allowed = limits_for(seed, model)
    for objective, score in SCORES.items():
        chosen = select(model, objective=objective, **limits)
        assert chosen.sensors == ranked(allowed, score)[0], seed
        assert chosen.proven and chosen.bound == pytest.approx(score(chosen.value, chosen.cost), abs=1e-9)
        for value in (chosen, *chosen.runners_up):
            assert (value.value, value.cost) == pytest.approx(allowed[value.sensors], abs=1e-9)
    top = max(value for value, _ in allowed.values())
    if top > 1e-6:
        enough = {sensors: figures for sensors, figures in allowed.items() if figures[0] >= 0.8 * top}
        cheapest = select(model, share=0.8 * top / chosen.evpi, **limits)
        assert cheapest.proven and cheapest.sensors == ranked(enough, lambda value, cost: -cost)[0], seed
    best, steps = -1, []
    for sensors in sorted(allowed, key=lambda sensors: (allowed[sensors][1], -allowed[sensors][0])):
        if allowed[sensors][0] > best + 1e-9:
            best, steps = allowed[sensors][0], [*steps, sensors]
    traced = frontier(model, **limits)
    assert traced.proven and [point.sensors for point in traced.points] == steps, seed


def test_the_best_sets_and_the_frontier_match_brute_force():
    for seed in range(100):
        check_against_brute_force(seed)


def test_branch_and_bound_matches_brute_force(search_only):
    for seed in range(100, 220):
        check_against_brute_force(seed)


@pytest.mark.parametrize(("states", "strength"), [(2, 1), (2, 0.4), (3, 1), (4, 0.6)])
def test_bounds_on_the_grid_cut_off_no_good_set(states, strength, search_only):
    model = priced(naive(9, states, states, strength=strength), 0, 0.002, 0.02, shared=True)
    expected = voi.sweep(model, method="exact").sort_values("net", ascending=False)[:4]
    chosen = select(model, **PATIENT)
    assert chosen.proven
    assert [value.sensors for value in (chosen, *chosen.runners_up)] == list(expected.sensors)


@pytest.mark.parametrize("seed", range(6))
def test_the_bound_holds_wherever_time_runs_out(seed, search_only, monkeypatch):
    model = priced(naive(8, 2 + seed % 3, seed, strength=0.6, hidden=seed // 3 * 2), seed, 0.005, 0.03)
    budget = model.cost_of(model.sensors) / 2
    table = voi.sweep(model, method="exact")
    best = table[table.cost <= budget].net.max()
    clock = itertools.count()
    monkeypatch.setattr(progress, "time", type("Ticks", (), {"perf_counter": lambda: next(clock)}))
    for ticks in (0, 60, 200, 600):
        chosen = select(model, budget, time_limit=ticks)
        assert chosen.cost <= budget and chosen.lower - chosen.cost <= best + 1e-9 <= chosen.bound + 2e-9
        assert not chosen.proven or chosen.net == pytest.approx(best)


def test_no_set_is_worth_more_than_the_ceiling_of_its_level(monkeypatch):
    for seed in range(60):
        monkeypatch.setattr(menus, "_MOST_READINGS", [256, 6][seed % 2])
        monkeypatch.setattr(menus, "_MOST_LISTED", [4, 1, 2][seed % 3])
        model = mixed(seed)
        question, sets = ask(model), all_sets(model)
        market = open_market(question, required=question.fresh(question.on_offer)[: seed % 4 == 1]).relevant()
        if market.sensors and question.problem.evpi:
            appraiser = Appraiser(market, Options(), progress.Deadline(0.3))
            ceilings = fine_ceilings(appraiser, np.arange(len(market.sensors)), np.inf)
            for sensors, (value, _) in sets.items():
                level = np.isin(market.sensors, sensors) @ ceilings.weights
                assert value <= ceilings.values[level] + 1e-9, seed


@pytest.mark.parametrize("shape", [{"states": 2}, {"states": 3}, {"states": 8}, {"states": 2, "hidden": 20}])
def test_the_bound_on_a_large_market_uses_the_budget(shape):
    model = naive(60, seed=1, strength=0.2, **shape)
    model = edits.set_costs(model, dict.fromkeys(model.sensors, 1.0))
    tight, loose = (select(model, budget, objective="gross", time_limit=0.4) for budget in (4, 50))
    assert tight.value <= tight.bound < loose.bound <= loose.evpi


@pytest.mark.parametrize("seed", range(16))
def test_choosing_ahead_of_any_of_several_decisions(seed, search_only, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(optimal, "_CLIMB_SHARE", 0)
    model = priced(random_diagram(seed, 4, 2), seed, high=0.05)
    for before in model.decisions:
        chosen, sets = select(model, before=before, **PATIENT), all_sets(model, before)
        assert chosen.proven and chosen.sensors == ranked(sets, SCORES["net"])[0]
        assert chosen.value == pytest.approx(sets[chosen.sensors][0], abs=1e-9)
        assert chosen.left_out == ask(model, before).left_out


def test_evidence_changes_the_choice():
    model = guessing_game()
    assert select(model).sensors == ("T",)
    assert select(model, evidence={"T": "a"}).sensors == ()
    assert select(model, evidence={"S": "a"}).net == pytest.approx(0)
    fixed = select(model, evidence={"Guess": "a"})
    assert fixed.sensors == () and fixed.proven


def test_only_the_best_set_sees_sensors_that_work_in_pairs():
    model = edits.set_costs(paired(0, 1), {"Key0": 0.1, "Lock0": 0.1, "Plain": 9})
    chosen = {strategy: select(model, strategy=strategy) for strategy in STRATEGIES}
    assert chosen["optimal"].sensors == ("Key0", "Lock0")
    assert chosen["greedy"].sensors == chosen["myopic"].sensors == ()
    assert [value.proven for value in chosen.values()] == [True, False, False, False]


def test_heckerman_escapes_the_myopic_trap_and_is_reported_at_its_true_value():
    model = edits.set_costs(case_model("myopic trap"), {f"T{i}": 0.1 for i in range(1, 6)})
    assert select(model, strategy="myopic").sensors == ()
    chosen = select(model, strategy="heckerman")
    assert len(chosen.sensors) == 5 and chosen.value == pytest.approx(5.307, abs=1e-3) and chosen.guarantee == "exact"


@pytest.mark.parametrize("seed", range(20))
def test_greedy_and_myopic_follow_their_rules(seed):
    model = mixed(seed)
    nets = {frozenset(sensors): value - cost for sensors, (value, cost) in all_sets(model).items()}
    greedy = frozenset()
    while nets[step := max((s for s in nets if greedy <= s and len(s - greedy) < 2), key=nets.get)] > nets[greedy]:
        greedy = step
    assert set(select(model, strategy="greedy").sensors) == greedy
    paying = {name for sensors, net in nets.items() if len(sensors) == 1 and net > 0 for name in sensors}
    assert set(select(model, strategy="myopic").sensors) == paying


@pytest.mark.parametrize("searching", [False, True])
def test_ties_go_to_the_cheaper_then_the_smaller_then_file_order(searching, request):
    if searching:
        request.getfixturevalue("search_only")
    game = guessing_game()
    model = game.with_nodes(*(replace(game["S"], name=name, table=np.eye(2)) for name in ("S", "T", "V")))
    assert select(model).sensors == ("S",)
    assert select(edits.set_costs(model, {"V": 0.5}), objective="gross").sensors == ("V",)
    assert select(edits.set_costs(model, dict.fromkeys("STV", 0))).sensors == ("S",)


def test_many_equal_sensors_need_no_long_search():
    game = guessing_game()
    model = game.with_nodes(*(replace(game["T"], name=f"T{i}", cost=0.01) for i in range(150)))
    chosen = select(model, max_sensors=5, excluded=["S", "T"], **PATIENT)
    assert chosen.proven and chosen.sensors == ("T0", "T1", "T2", "T3", "T4")


def test_free_sensors_are_all_taken():
    chosen = select(naive(40, 2, 0, strength=0.3))
    assert chosen.proven and len(chosen.sensors) == 40


def test_a_budget_is_met_despite_round_off():
    model = edits.set_costs(guessing_game(), {"S": 0.1, "T": 0.2})
    assert select(model, 0.3).sensors == ("S", "T")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_sensors_on_offer(strategy):
    chosen = select(edits.set_costs(guessing_game(), {"S": None, "T": None}), strategy=strategy)
    assert (chosen.sensors, chosen.value, chosen.net, chosen.evpi) == ((), 0, 0, 5)


def test_known_fault_cancellation():
    assert select(guessing_game(offset=1e9)).net == pytest.approx(2.5)
    assert voi.plan(guessing_game(offset=1e9)).net == pytest.approx(voi.plan(guessing_game()).net)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"budget": -1}, "budget"),
        ({"budget": float("nan")}, "budget"),
        ({"max_sensors": 1.5}, "max_sensors"),
        ({"strategy": "best"}, "greedy"),
        ({"objective": "cheapest"}, "share"),
        ({"share": 80}, "0 to 1"),
        ({"share": 0.9}, "The most is 66%"),
        ({"required": ["S"], "budget": 0.5}, "cost 1"),
        ({"required": ["S", "T"], "max_sensors": 1}, "2 are required"),
        ({"required": ["S"], "excluded": ["S"]}, "both"),
        ({"excluded": ["Z"]}, "'Z'"),
        ({"excluded": "S"}, "list"),
        ({"time_limit": -1}, "time_limit"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, named):
    with pytest.raises(voi.VoiError, match=named):
        select(guessing_game(), **arguments)


def test_a_search_can_be_cancelled():
    def cancel(fraction, text):
        raise voi.Cancelled

    with voi.watching(cancel), pytest.raises(voi.Cancelled):
        select(naive(30, 3, 0), max_sensors=5)


@needs_shared
@pytest.mark.parametrize("case", range(3))
def test_the_best_three_on_real_networks(case):
    case = json.loads((SHARED / "cases/real-networks.json").read_text())[case]
    network, costs = voi.load(SHARED / "cases" / case["file"]), dict.fromkeys(case["sensors"], 0)
    model = edits.add_decision(network, case["hypothesis"], case["actions"], case["utility"], costs=costs)
    chosen = select(model, max_sensors=3, **PATIENT)
    assert chosen.proven and set(chosen.sensors) == set(case["best_3"]["sensors"])
    assert chosen.value == pytest.approx(case["best_3"]["voi"], abs=1e-6)
