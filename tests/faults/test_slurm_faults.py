"""One `serve` reads a real Slurm, which fails in each way in turn."""

import os
import re
import signal

import pytest

from tests.support.faulty_link import FaultyLink
from tests.support.programs import family, is_running, wait_for

PAGES = ("/healthz", "/", "/advisor/?vram_gb=8", "/guide/", "/api/v1/advice/")


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    return FaultyLink(tmp_path_factory.mktemp("slurm-faults"))


@pytest.fixture(scope="module")
def portal(link, _running_typed_lab):
    portal = link.portal(_running_typed_lab, SLURM_TIMEOUT=4)
    portal.token = portal.admin_token()
    with portal.serving():
        yield portal


@pytest.fixture
def before(portal, typed_lab):
    return portal.wait_for_availability("a reading", lambda reply: not reply["stale"])["totals"]


def watch_for(portal, before, cause):
    log = portal.folder / "serve.log"
    seen = len(log.read_text())

    def logged():
        assert portal.api("availability/")["totals"]["total"] == before["total"]
        return re.search(cause, log.read_text()[seen:])

    return logged


def assert_stale(portal, before):
    reply = portal.api("availability/")
    assert (reply["stale"], reply["totals"]["total"]) == (True, before["total"])
    assert [portal.fetch(path)[0] for path in PAGES] == [200] * len(PAGES)


def wait_for_recovery(portal):
    return portal.wait_for_availability("recovery", lambda reply: not reply["stale"])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("head -n -5", "the listing of nodes was cut short"),
        ("sed '/^NodeName=amp02/,$d'", "the listing of nodes lacks amp02,cpu01,mixed01"),
        ("cat > /dev/null", "expected a listing of nodes"),
    ],
    ids=["inside a record", "between records", "nothing"],
)
def test_part_of_a_listing_does_not_replace_the_reading(portal, link, before, spoil, cause):
    logged = watch_for(portal, before, cause)
    with link.through(spoil):
        wait_for("the cause to be logged", logged)
        assert_stale(portal, before)

    assert wait_for_recovery(portal)["totals"]["total"] == before["total"]


def test_a_hung_controller(portal, typed_lab, before):
    logged = watch_for(portal, before, "gave no answer within 4 s")
    os.kill(typed_lab.controller_pid, signal.SIGSTOP)
    try:
        wait_for("the cause to be logged", logged)
        assert_stale(portal, before)
    finally:
        os.kill(typed_lab.controller_pid, signal.SIGCONT)

    typed_lab.allocate("-pgpu", "--gres=gpu:l40s:3")
    portal.wait_for_availability("the job", lambda reply: reply["totals"]["allocated"] == 3)


def test_an_edit_saved_during_a_collection_is_kept_and_so_is_the_reading(portal, link, typed_lab, before):
    with link.holding() as held:
        held()
        typed_lab.run("scontrol", "update", "NodeName=ada01", "State=DRAIN", "Reason=fans")
        edit = {"description": "Loud", "cards": {"l40s": "l4"}}
        saved = portal.api("nodes/ada01/", edit, method="PATCH", **portal.token)
        assert saved["reason"] == ""

    node = wait_for("the reading", lambda: (node := portal.api("nodes/ada01/"))["reason"] and node)
    assert (node["description"], node["gpus"][0]["card"], node["reason"]) == ("Loud", "l4", "fans")


@pytest.mark.parametrize("command", ["serve", "collect"])
def test_sigterm_in_mid_collection_leaves_no_child_and_no_lease(typed_lab, tmp_path, command):
    link = FaultyLink(tmp_path)
    portal = link.portal(typed_lab, SLURM_TIMEOUT=3600)
    options = ["--port", str(portal.port)] if command == "serve" else []
    with link.holding() as held, portal.daemon(command, portal.program, command, *options) as running:
        client = held()
        if command == "serve":
            running.wait_until(portal.is_up)
        processes = family(running.process.pid)
        assert client <= processes

        running.process.terminate()
        running.process.wait(60)

        wait_for("every child to end", lambda: not any(map(is_running, processes)), 10)
    assert "GPUs" in portal.run("collect")  # which would wait an hour for the lease


def test_a_stopped_controller_that_comes_back_without_a_node(portal, typed_lab, before):
    conf = typed_lab.folder / "slurm.conf"
    whole = conf.read_text()
    logged = watch_for(portal, before, "gave no answer|Unable to contact")
    try:
        with typed_lab.controller_stopped():
            wait_for("the cause to be logged", logged)
            assert_stale(portal, before)
            conf.write_text(re.sub(r"NodeName=mixed01 .*\n|mixed01,", "", whole))

        assert wait_for_recovery(portal)["totals"]["total"] == before["total"] - 3
    finally:
        with typed_lab.controller_stopped():
            conf.write_text(whole)
    portal.wait_for_availability("the node", lambda reply: reply["totals"]["total"] == before["total"])
