"""The real agent reports to a running portal, which reads a real Slurm."""

from pathlib import Path

import pytest

from inventory.agent import gpu_portal_agent
from tests.support import nvml
from tests.support.nvml import a100_slice, card, sliced_a100
from tests.support.portal import portal_of
from tests.support.programs import wait_for
from tests.support.slurm_lab import SlurmLab

SITE = """\
NodeName=volta01 CPUs=8 RealMemory=64000 Gres=gpu:v100:2
NodeName=titan01 CPUs=8 RealMemory=64000 Gres=gpu:titanv:1
NodeName=mig01 CPUs=8 RealMemory=64000 Gres=gpu:3g.40gb:1,gpu:2g.20gb:2
PartitionName=gpu Nodes=volta01,titan01,mig01 Default=YES DefMemPerCPU=1000
"""


@pytest.fixture(scope="module")
def lab():
    with SlurmLab(SITE) as lab:
        yield lab


@pytest.fixture(scope="module")
def portal(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("portal")
    portal = portal_of(lab, folder, WORKERS=1)
    portal.create_admin()
    portal.tokens = {
        scope: portal.run("create_token", "admin", "--scope", scope).strip() for scope in ("agent", "read")
    }
    with portal.serving():
        portal.wait_for_availability("a reading", bool)
        yield portal


@pytest.fixture
def report(run, portal):
    def report(name, *options, scope="agent", **expected):
        settings = {"GPU_PORTAL_URL": portal.url, "GPU_PORTAL_AGENT_TOKEN": portal.tokens[scope]}
        return run("agent", "--once", "--node", name, *options, **expected, **settings).stderr

    return report


def offered(portal):
    return {each["gres"]: each for each in portal.api("advice/")["options"]}


def test_from_an_ambiguous_card_to_right_sizing_a_job(lab, portal, node, report, run):
    assert "v100" not in offered(portal)
    output = lab.folder / "pid"
    output.touch()
    output.chmod(0o666)
    job = lab.submit("--gres=gpu:v100:1", "--time=90", f"--output={output}", "--wrap=echo $$; exec sleep 600")
    pid = int(wait_for("the job", output.read_text))
    portal.wait_for_availability("the job", lambda reply: reply["totals"]["allocated"])

    for mib, utilisation in ((9216, 40), (4000, 20)):
        node.has(card(used=mib, utilisation=utilisation, processes={pid: mib}), card())
        assert "reported 2 GPU(s) of volta01" in report("volta01")

    assert (offered(portal)["v100"]["card"], offered(portal)["v100"]["vram_mib"]) == ("v100-32gb", 32768)
    verdict = portal.api(f"usage/{job}/", Authorization=f"Bearer {portal.tokens['read']}")
    assert verdict["message"] == f"Job {job} peaked at 9 GB on a 32 GB card; the Titan V would be enough."
    assert (verdict["job"]["user"], verdict["job"]["mean_utilisation"]) == (lab.user, 30)
    assert lab.allocate(*verdict["smaller"]["args"])
    # As with srun, the process is the job's but no child of the command.
    assert f"job {job} peaked at 3.9 GB" in run("measure", "--", "true", SLURM_JOB_ID=str(job)).stderr


def test_mig_slices_become_cards(portal, node, report):
    node.has(sliced_a100(a100_slice("3g.40gb", 40192), *[a100_slice("2g.20gb", 19968)] * 2))

    report("mig01")

    options = offered(portal)
    assert [
        (options[gres]["vram_mib"], options[gres]["compute_capability"]) for gres in ("2g.20gb", "3g.40gb")
    ] == [
        (19968, "8.0"),
        (40192, "8.0"),
    ]
    assert "Slice 3g.40gb" in portal.fetch("/nodes/mig01/")[1]


def test_faults_reach_the_nodes_page(portal, node, report):
    node.has(card(handle=nvml.GPU_IS_LOST))
    assert "GPU 0: it is lost" in report("titan01", status=1)
    assert "Cannot be read: it is lost" in portal.fetch("/nodes/titan01/")[1]

    node.has(init=nvml.DRIVER_NOT_LOADED)
    assert "driver is not loaded" in report("titan01", status=1)
    assert "The agent cannot read the GPUs" in portal.fetch("/nodes/titan01/")[1]
    assert "titanv" in offered(portal)


def test_the_portals_refusals_are_passed_on(report):
    assert 'Slurm lists no node "laptop"' in report("laptop", status=1)
    assert 'There is no cluster "west"' in report("volta01", "--cluster=west", status=1)
    assert "answered 403" in report("volta01", scope="read", status=1)


def test_the_portal_hands_out_the_agent(portal):
    assert portal.fetch("/agent/gpu_portal_agent.py") == (200, Path(gpu_portal_agent.__file__).read_text())
