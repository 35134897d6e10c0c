"""Batches give the same results here, on threads and on a Dask cluster on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner

from tests.support import case_model, guessing_game
from voi_core.analysis.sensitivity import two_way
from voi_core.analysis.tornadoes import tornado
from voi_core.analysis.uncertain import uncertainty
from voi_ui.cli import main


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", **quiet) as running:
        running.wait_for_workers(1)
        yield running


@pytest.fixture(params=["threads", "dask"])
def executor(request):
    if request.param == "threads":
        with ThreadPoolExecutor(3) as threads:
            yield threads
    else:
        with request.getfixturevalue("cluster").get_client() as client:
            yield client.get_executor(pure=False)


def test_results_do_not_depend_on_the_executor(executor):
    game, staged = guessing_game(0.4), case_model("Drill a well, with an optional paid sounding")
    for model, sensors, draws in [(game, ["S"], 600), (staged, ["Oil"], 20)]:
        here, there = (uncertainty(model, sensors, draws=draws, executor=where) for where in (None, executor))
        assert np.array_equal(here.values, there.values) and here.contenders == there.contenders
    assert tornado(game, ["S"], kinds=["prior"], executor=executor) == tornado(game, ["S"], kinds=["prior"])
    here, there = (two_way(game, ["S"], "P(H = a)", "accuracy(S)", executor=where) for where in (None, executor))
    assert np.array_equal(here.value, there.value) and np.array_equal(here.best, there.best)


@pytest.mark.parametrize(
    "arguments",
    [
        ["uncertainty", "gearbox-fault", "--draws", "300"],
        ["tornado", "oil-wildcatter"],
        ["sweep", "pig-farm"],
        ["sweep", "myopic-trap", "--method", "sampled", "--sizes", "3"],
    ],
    ids=" ".join,
)
def test_the_scheduler_option_gives_the_local_result(cluster, arguments):
    def run(*more):
        result = CliRunner().invoke(main, [*arguments, "--json", *more])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout, object_hook=lambda fields: {k: v for k, v in fields.items() if k != "seconds"})

    tasks = cluster.scheduler.n_tasks
    assert run("--scheduler", cluster.scheduler_address) == run()
    assert cluster.scheduler.n_tasks > tasks
