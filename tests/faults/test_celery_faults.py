"""Beat, a worker and Redis, each of which is lost or doubled in turn."""

import os
import re
import signal
import subprocess
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from tests.support.faulty_link import FaultyLink
from tests.support.portal import BIN
from tests.support.programs import family, free_port, is_running, wait_for
from tests.support.servers import redis_server

CELERY = (str(BIN / "celery"), "-A", "portal")
WORKER = (*CELERY, "worker", "--concurrency=2", "--loglevel=info")


@pytest.fixture(scope="module")
def _started(tmp_path_factory, _running_typed_lab):
    link, port = FaultyLink(tmp_path_factory.mktemp("celery-faults")), free_port()
    portal = link.portal(_running_typed_lab, BROKER_URL=f"redis://127.0.0.1:{port}/0", SLURM_TIMEOUT=4)
    with ExitStack() as redis, ExitStack() as running:
        redis.enter_context(redis_server(port))
        running.enter_context(portal.serving())
        running.enter_context(portal.daemon("beat", *CELERY, "beat"))
        assert portal.api("availability/")["totals"] is None  # with a broker, `serve` does not collect
        site = SimpleNamespace(portal=portal, link=link, redis=redis, redis_port=port)
        site.start_worker = lambda: running.enter_context(portal.daemon("worker", *WORKER))
        site.worker = site.start_worker()
        yield site


@pytest.fixture
def site(_started):
    if _started.worker.process.poll() is not None:  # the test before ended it
        _started.worker = _started.start_worker()
    return _started


def test_collection_resumes_after_redis_restarts(site, typed_lab):
    site.portal.wait_for_a_new_reading()
    # A busy worker holds tasks that it has not begun, and tries to give them back to the lost Redis.
    later = [*CELERY, "call", "advisor.tasks.collect_all", "--countdown=600"]
    task = subprocess.check_output(later, env=site.portal.env, text=True).strip()
    wait_for("the worker to hold the task", lambda: task in site.worker.log.read_text())

    site.redis.close()
    wait_for("the worker to notice", lambda: "Connection to broker lost" in site.worker.log.read_text())
    assert site.portal.fetch("/")[0] == 200
    site.redis.enter_context(redis_server(site.redis_port))

    typed_lab.allocate("-pgpu", "--gres=gpu:l40s:3")
    site.portal.wait_for_availability("the job", lambda reply: reply["totals"]["allocated"] == 3)


def test_two_schedulers_do_not_read_slurm_side_by_side(site):
    site.portal.wait_for_a_new_reading()

    with site.portal.daemon("second-beat", *CELERY, "beat", "--loglevel=info") as second:
        second.wait_until(lambda: "Sending due task" in second.log.read_text())
        with site.link.holding() as held:
            held()
            seen = len(site.worker.log.read_text())

            def three_more_were_tried():
                assert sum(map(is_running, held())) <= 1
                return (
                    len(re.findall(r"collect_cluster\S+ succeeded", site.worker.log.read_text()[seen:])) >= 3
                )

            wait_for("more collections", three_more_were_tried)
        site.portal.wait_for_a_new_reading()


def test_collection_resumes_after_the_worker_is_killed_in_the_middle(site):
    before = site.portal.wait_for_a_new_reading()

    with site.link.holding() as held:
        held()
        for pid in sorted(family(site.worker.process.pid)):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    site.worker = site.start_worker()

    assert site.portal.api("availability/")["totals"]["total"] == before["totals"]["total"]
    assert not site.portal.wait_for_a_new_reading()["stale"]


def test_sigterm_ends_the_worker_and_its_children(site):
    site.portal.wait_for_a_new_reading()
    processes = family(site.worker.process.pid)
    assert len(processes) >= 3

    site.worker.process.terminate()

    wait_for("every process to end", lambda: not any(map(is_running, processes)))
