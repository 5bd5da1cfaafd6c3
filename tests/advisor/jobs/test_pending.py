import pytest

from advisor.engine.need import Need
from advisor.jobs.pending import explain, find_job, in_brief
from advisor.jobs.pending_reasons import in_plain_words
from advisor.outputs.shell import srun_line
from advisor.scheduler.accounts import SlurmUser
from inventory.slurm.snapshot import Qos
from tests.support.asking import line
from tests.support.cluster_states import (
    A100_40,
    GB,
    MI210,
    NOW,
    T4,
    V100_32,
    gpus,
    node,
    partition,
    reservation,
    running,
    state,
    waiting,
)

BUSY_V100 = node("v1", gpus(V100_32, used=1))
FREE_A100 = node("a1", gpus(A100_40))


def explained(job, *parts, **more):
    return explain(state(job, *parts, **more), job, Need(user=SlurmUser(job.user)), NOW)


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("Priority", "higher priority"),
        ("DependencyNeverSatisfied", "never start"),
        ("launch_failed_requeued_held", "on hold"),
        ("ReqNodeNotAvail", "reserved before it would end"),
        ("NodeDown", "is down"),
        ("ReservationDeleted", "was deleted"),
        ("QOSMaxGRESPerUser", "limit of GPUs for one user"),
        ("QOSMaxJobsPerUserLimit", "limit of jobs for one user"),
        ("QOSMaxCpuPerNode", "more CPUs than"),
        ("QOSMaxBillingPerJob", "more resources than"),
        ("QOSMaxWallDurationPerJobLimit", "time limit is longer"),
        ("AssocGrpGRESMinutes", "budget"),
        ("QOSMinMemory", "minimum of memory"),
        ("SomethingNew", "no explanation"),
    ],
)
def test_reasons_in_plain_words(reason, words):
    assert words in in_plain_words(reason)


@pytest.mark.parametrize(
    ("text", "found"), [("5", 5), ("4_1", 5), ("4_6", 4), ("4_[2-8:2%1]", 4), ("4_3", None), ("x", None)]
)
def test_job_ids_as_squeue_prints_them(text, found):
    tasks = waiting(4, array_id=4, array_tasks="2-8:2%1"), running(5, "v1", array_id=4, array_tasks="1")
    job = find_job(state(BUSY_V100, *tasks), text)
    assert (job and job.id) == found


def test_a_free_card_that_is_as_good_starts_sooner():
    answer = explained(waiting(1, "v100", cpus=6, memory_mib=20 * GB), BUSY_V100, FREE_A100)
    assert answer.detail == "V100 32 GB: All of these GPUs are in use."
    assert line(answer.sooner) == (
        "--partition=gpu --gres=gpu:a100:1 --nodes=1 --cpus-per-task=6 --mem=20G --time=01:00:00"
    )


def test_a_smaller_card_another_vendor_or_a_private_partition_is_no_cure():
    others = [node("t1", gpus(T4)), node("r1", gpus(MI210)), node("a1", gpus(A100_40), partitions="lab")]
    assert explained(waiting(1, "v100"), BUSY_V100, *others, partition("lab", public=False)).sooner is None


def test_no_card_cures_a_dependency():
    assert explained(waiting(1, "v100", reason="Dependency"), BUSY_V100, FREE_A100).sooner is None


@pytest.mark.parametrize(
    ("reason", "blocker", "enough"),
    [
        ("ReqNodeNotAvail", reservation("a1", starts_in=3), "2 h 55 min"),
        ("PartitionTimeLimit", partition(max_minutes=240), "4 h"),
    ],
)
def test_a_shorter_time_starts_sooner(reason, blocker, enough):
    answer = explained(waiting(1, reason=reason, minutes=600), FREE_A100, blocker)
    assert answer.sooner_message == f"If {enough} is enough, the A100 40 GB starts now."


def test_a_running_job():
    assert explained(running(1, "v1"), BUSY_V100).message.startswith("It is running")


def test_the_offer_is_the_job_itself_on_another_card():
    rest = {
        "account": "lab",
        "array_tasks": "3-9%2",
        "tasks": 2,
        "tasks_per_node": 2,
        "cpus": 6,
        "mem_per_cpu": GB,
    }
    answer = explained(waiting(1, "v100", **rest), BUSY_V100, FREE_A100)
    assert line(answer.sooner) == (
        "--partition=gpu --account=lab --gres=gpu:a100:1 --nodes=1 --ntasks-per-node=2 --cpus-per-task=3 "
        "--mem-per-cpu=1G --time=01:00:00 --array=3-9%2"
    )
    assert answer.changes == "--gres=gpu:a100:1"
    assert "--array" not in srun_line(answer.sooner.args)


def test_fewer_cpus_keep_the_memory():
    answer = explained(waiting(1, cpus=16, mem_per_cpu=GB), node("a1", gpus(A100_40), cpus_allocated=22))
    assert answer.sooner_message == "If 10 CPUs are enough, the A100 40 GB starts now."
    assert answer.changes == "--cpus-per-task=10, --mem=16G and no --mem-per-cpu"


def test_fewer_cpus_are_no_cure_if_another_job_would_take_the_node():
    crowded = node("a1", gpus(A100_40), cpus_allocated=22)
    jobs = waiting(1, cpus=16, priority=9), waiting(2, cpus=12), running(3, "a1", gpus=0, cpus=22)
    assert explained(*jobs, crowded).sooner is None


@pytest.mark.parametrize(("held", "offered"), [(3, True), (4, False)])
def test_no_offer_is_one_that_the_owners_limit_blocks(held, offered):
    own = {"user": "ann", "qos": "normal"}
    nodes = node("v1", gpus(V100_32, 4, used=held)), node("a1", gpus(A100_40, 2), partitions="gpu owners")
    jobs = running(2, "v1", "v100", held, **own), partition(qos="share")
    limit = [Qos("normal"), Qos("share", max_per_user={"gres/gpu": 5})]
    assert bool(explained(waiting(1, "v100", 2, **own), *nodes, *jobs, qos=limit).sooner) is offered


def test_a_job_over_a_limit_by_itself_will_never_start():
    job = waiting(1, gpus=6, reason="QOSMaxGRESPerUser")
    answer = explained(job, node("a1", gpus(A100_40, 8)), qos=[Qos("normal", max_per_user={"gres/gpu": 5})])
    assert "will never start" in answer.message
    assert "at most 5 GPUs per user; you ask for 6 GPUs" in answer.detail


@pytest.mark.parametrize("private_data", [(), ("jobs",)])
def test_a_list_of_jobs_gives_no_wait_that_comes_from_private_jobs(private_data):
    job = waiting(2)
    cluster = state(BUSY_V100, running(1, "v1", "v100", ends_in=3), job, private_data=private_data)
    assert ("should start in about 3 h" in in_brief(cluster, job, NOW)) == (not private_data)
