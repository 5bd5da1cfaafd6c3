import pytest

from advisor.doctor.scripts import check_script, read_script
from advisor.scheduler.evaluation import evaluate
from inventory.slurm.snapshot import Qos
from inventory.state.curated import SiteRule
from tests.support.cluster_states import A100_80, GB, TITAN_V, V100_32, gpus, node, partition, state
from tests.support.doctoring import request_in

CLUSTER = state(
    node("c1", partitions="cpu"),
    node("mixed", gpus(V100_32, 2), gpus(TITAN_V, gres="titanv"), features="gpu-32gb", cpus=64),
    node("a1", gpus(A100_80, 4, gres="tesa100"), partitions="gpu long lab", memory_mib=512 * GB),
    partition("cpu", default=True),
    partition("gpu", max_minutes=1440, qos="share"),
    partition("long", SiteRule(max_cpus_per_gpu=8)),
    partition("lab", allow_accounts=("physics",)),
    qos=[Qos("normal"), Qos("share", max_per_user={"gres/gpu": 5, "gres/gpu:tesa100": 3})],
)


def script(options):
    return read_script(f"#!/bin/bash\n#SBATCH {options}\npython train.py\n")


def first(options, cluster=CLUSTER, vram_gb=None):
    return check_script(script(options), cluster, vram_gb)[0]


@pytest.mark.parametrize(
    ("options", "message", "next_step"),
    [
        ("-p gpus -G v100:1", 'This cluster has no partition "gpus".', "Did you mean gpu?"),
        ("-p gpu -G a100:1", 'This cluster has no GPU type "a100".', "Did you mean tesa100"),
        ("-p gpu -G1 -C v100", 'This cluster has no feature "v100".', "Here that name is a GPU type"),
        ("--gres=gpu:1", "No node in the default partition cpu has 1 GPU.", "Use --partition=gpu or long,"),
        ("-p gpu --gres=gpu:v100:3", "No node in partition gpu has 3 v100 GPUs; the most is 2.", "Ask for"),
        (
            "-p gpu --gres=gpu:v100:1 --mem=300G",
            "No node in partition gpu with 1 v100 GPU has 300 GB of system RAM; the most is 256 GB.",
            "Ask for",
        ),
        (
            "-p gpu -G tesa100:1 -t 2-0",
            "Partition gpu allows at most 1 day per job; you ask for 2 days. "
            "Slurm may accept the job, but it will never start.",
            "Use --partition=long, where this request fits, or ask for 1 day or less.",
        ),
    ],
)
def test_what_the_cluster_cannot_give(options, message, next_step):
    finding = first(options)
    assert (finding.cause, finding.message) == ("request-unsatisfiable", message)
    assert finding.next_step.startswith(next_step)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-p gpu -G6", "QOS share of partition gpu allows at most 5 GPUs per user; you ask for 6 GPUs."),
        ("-p gpu -G tesa100:4", "QOS share of partition gpu allows at most 3 tesa100 GPUs per user"),
        ("-p long -G1 -c9", "Partition long allows at most 8 CPUs for 1 GPU; you ask for 9 CPUs."),
        ("-p lab -G1 -A biology", "Partition lab does not admit the account biology."),
    ],
)
def test_limits(options, message):
    assert first(options).cause == "account-or-limit"
    assert first(options).message.startswith(message)


@pytest.mark.parametrize(
    ("options", "rule"),
    [
        ("-p lab -G1", "restricted-partition"),
        ("-p gpu", "no-gpu-requested"),
        ("-M other -p x", "partly-checked"),
    ],
)
def test_advice_has_no_cause(options, rule):
    assert [(each.rule, each.cause) for each in check_script(script(options), CLUSTER)] == [(rule, None)]


def test_a_feature_selects_a_node_and_not_a_card():
    options = "-p gpu -G1 -C gpu-32gb"
    assert evaluate(CLUSTER, request_in(script(options)), None, None).cards == (TITAN_V, V100_32)
    finding = first(options, vram_gb=20)
    assert (finding.rule, finding.cause) == ("card-too-small", None)
    assert finding.message == (
        "Your job can land on Titan V 12 GB, with less than the 20 GB of GPU memory it needs. "
        "--constraint selects a node, not a card, and mixed has more than one kind of card."
    )
    assert first(options).rule == "several-cards"
    assert first(options, vram_gb=40).cause == "script-error"
    assert check_script(script(options), CLUSTER, 12) == ()


def test_with_no_known_default_any_partition_will_do():
    cluster = state(node("c1", partitions="cpu"), node("a1", gpus(A100_80)))
    assert check_script(script("-G1"), cluster) == ()
    assert first("-G2", cluster).rule == "too-many-gpus"


def test_hidden_nodes_may_be_the_ones_that_fit():
    cluster = state(node("a1", gpus(A100_80)), partition("gpu", nodes="a[1-2]"))
    assert first("-p gpu --gres=gpu:8", cluster).confidence == "possible"
