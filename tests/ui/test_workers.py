import threading

import pytest

from tests.ui.waiting import until
from voi_core.errors import Cancelled, QuestionError
from voi_core.progress import report
from voi_ui import workers
from voi_ui.workers import Job, Server, publish


class Endless:
    """Work that reports until it is released."""

    def __init__(self):
        self.release, self.starts = threading.Event(), 0

    def __call__(self):
        self.starts += 1
        publish("so far")
        while not self.release.wait(0.01):
            report(0.5, "working")
        return "done"


@pytest.fixture
def start(monkeypatch):
    """Start endless work and wait until it has a heavy place or queues for one."""
    monkeypatch.setattr(workers, "QUICK_SECONDS", 0)
    jobs = []

    def start(server, visitor):
        work = Endless()
        jobs.append(job := Job(work, visitor, server))
        until(lambda: job.heavy or job.finished.is_set())
        return work, job

    yield start
    for job in jobs:
        job.cancel()


def test_a_job_gives_its_result_or_its_error():
    def refuse():
        raise QuestionError("No.")

    good, bad = Job(lambda: 42, "ann", Server()), Job(refuse, "ann", Server())
    assert good.finished.wait(60) and bad.finished.wait(60)
    assert (good.result, good.error, str(bad.error)) == (42, None, "No.")


def test_cancel_stops_a_job_that_has_shown_progress(start):
    _, job = start(Server(), "ann")
    assert (job.fraction, job.text, job.partial) == (0.5, "working", "so far")
    job.cancel()
    assert job.finished.wait(60) and isinstance(job.error, Cancelled)


def test_one_visitor_cannot_fill_the_heavy_lane(start):
    server = Server(heavy_jobs=3)
    greedy = [start(server, "ann")[1] for _ in range(4)]
    assert ["Waiting" in job.text for job in greedy] == [False, False, True, True]
    assert start(server, "bob")[1].text == "working"


def test_quick_work_passes_a_full_heavy_lane_and_a_free_place_goes_to_who_has_none(start):
    server = Server(heavy_jobs=3)
    (first, _), _, _ = (start(server, visitor) for visitor in ("ann", "ann", "bob"))
    (_, bobs_second), (waiting, cats_first) = start(server, "bob"), start(server, "cat")
    assert Job(lambda: 1, "dan", server).finished.wait(60)
    first.release.set()
    until(lambda: cats_first.text == "working")
    assert "Waiting" in bobs_second.text
    waiting.release.set()
    assert cats_first.finished.wait(60) and (cats_first.result, waiting.starts) == ("done", 2)


def test_a_long_job_gives_way_only_when_someone_waits(start, monkeypatch):
    monkeypatch.setattr(workers, "TURN_SECONDS", 0)
    server = Server(heavy_jobs=1)
    _, long = start(server, "ann")
    assert not long.finished.wait(0.3)
    _, other = start(server, "bob")
    assert long.finished.wait(60) and "other visitors" in str(long.error)
    until(lambda: other.text == "working")


def test_heavy_jobs_stop_at_the_memory_limit(start):
    _, job = start(Server(memory_gb=0.001), "ann")
    assert job.finished.wait(60) and "memory limit" in str(job.error)
