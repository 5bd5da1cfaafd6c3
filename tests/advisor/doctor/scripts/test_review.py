"""What the check says of a script that Slurm would run."""

import pytest

from inventory.slurm.snapshot import PartitionReading
from tests.support.clusters import collect_lines, node_line
from tests.support.doctoring import script


@pytest.fixture
def check(db, client):
    priced = PartitionReading("gpu", billing_weights={"cpu": 1, "gres/gpu": 10})
    busy = node_line("n1", "gpu:t4:1", state="MIXED", extra="GresUsed=gpu:t4:1")
    collect_lines(node_line("n0", "gpu:l40s:4"), busy, partitions=(priced,), jobs=())

    def check(row, body="true"):
        given = {"script": script(f"-p gpu; -t 60; {row}", body)}
        assert client.post("/doctor/?format=text", given)["Portal-Outcome"] == "ok"
        return client.post("/api/v1/diagnoses/", given).json()

    return check


def test_it_says_when_it_would_start_and_what_it_costs(check):
    cost = "It costs up to 14 billing-hours at its time limit."

    assert check("--gres=gpu:l40s:1; -c4")["outlook"] == ["It would start now.", cost]
    assert check("--gres=gpu:t4:1; -c4")["outlook"][0].startswith("It would have to wait")
    assert "start now" not in str(check("--gres=gpu:l40s:1; --dependency=afterok:5")["outlook"])


@pytest.mark.parametrize(
    ("row", "body", "said"),
    [
        ("--gres=gpu:l40s:1; -c32", "true", "nobody can use 3 other GPUs"),
        ("--gres=gpu:l40s:2; -c4; --mem=0", "true", "system RAM, so nobody can use 2 other GPUs"),
        ("--gres=gpu:l40s:4; -c32", "true", ""),
        ("--gres=gpu:l40s:1; -c16", "true", ""),
        ("--gres=gpu:l40s:1", "torchrun --nproc_per_node=4 a.py", "needs 4 GPUs, but the job has 1"),
        ("--gres=gpu:l40s:1", "srun vllm serve m \\\n --tensor-parallel-size 4", "needs 4 GPUs"),
        ("--gres=gpu:l40s:4", "torchrun --nproc-per-node 4 a.py", ""),
        ("--gres=gpu:l40s:4", "torchrun --nproc_per_node=1 a.py", "uses 1 GPU, but the job has 4"),
        ("--gres=gpu:l40s:4", "for i in 1 2; do torchrun --nproc_per_node=2 a.py & done; wait", ""),
        ("--gres=gpu:l40s:1", "torchrun --nproc_per_node=$N a.py  # --nproc_per_node=8", ""),
        ("--gres=gpu:l40s:1", "python prepare.py --num_processes 8", ""),
        (
            "--gres=gpu:l40s:1",
            "CUDA_VISIBLE_DEVICES=3 python a.py",
            "a GPU that your job does not have",
        ),
        ("--gres=gpu:l40s:2", 'export CUDA_VISIBLE_DEVICES="0,1"\n# CUDA_VISIBLE_DEVICES=3', ""),
    ],
)
def test_stranded_gpus_and_a_launch_that_contradicts_the_request_are_advice(check, row, body, said):
    messages = [each["message"] for each in check(row, body)["findings"]]

    assert len(messages) == bool(said)
    assert said in "".join(messages)
