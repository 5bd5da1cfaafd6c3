import pytest

from inventory.slurm.errors import SlurmError
from inventory.slurm.gpu_use import gpu_use

MIXED = "gpu:v100:2,gpu:t4:2"


def use(gres, gres_used="", tracked="cpu=8", allocated="", busy=True):
    found = gpu_use(gres, gres_used, tracked, allocated, busy)
    return found.used, {each.gres_type: each.used for each in found.gpus}


def test_gres_used_wins_over_the_tres():
    used = "gpu:v100:1(IDX:0),gpu:t4:2(IDX:2-3)"
    assert use(MIXED, used, "gres/gpu=4", "gres/gpu=1") == (3, {"v100": 1, "t4": 2})


def test_a_node_without_gpus_has_none_in_use():
    assert use("(null)", "gpu:0") == (0, {})


def test_without_evidence_only_a_node_with_no_job_is_known_to_be_idle():
    assert use("gpu:4") == (None, {"": None})
    assert use("gpu:4", busy=False) == (0, {"": 0})


def test_gpu_memory_is_not_a_count_of_gpus():
    assert use("gpu:4", tracked="gres/gpumem=4", allocated="gres/gpumem=2") == (None, {"": None})


@pytest.mark.parametrize(
    ("tracked", "allocated", "expected"),
    [
        ("gres/gpu=4", "cpu=2", (0, {"v100": 0, "t4": 0})),
        ("gres/gpu=4", "gres/gpu=1", (1, {"v100": None, "t4": None})),
        ("gres/gpu=4", "gres/gpu=4", (4, {"v100": 2, "t4": 2})),
        ("gres/gpu=4,gres/gpu:t4=2", "gres/gpu=3,gres/gpu:t4=1", (3, {"v100": 2, "t4": 1})),
        ("gres/gpu:t4=2", "gres/gpu:t4=1", (None, {"v100": None, "t4": 1})),
    ],
)
def test_tres_give_the_split_only_where_one_answer_is_left(tracked, allocated, expected):
    assert use(MIXED, "", tracked, allocated) == expected


@pytest.mark.parametrize(
    ("shards", "held"),
    [
        ("shard:0", 0),
        ("shard:4", 1),  # a bare count: assumed to be packed
        ("shard:5", 2),
        ("shard:l4:2(IDX:0-1)", 2),  # 22.05
        ("shard:l4:3(1/4,1/4,1/4,0/4)", 3),  # 23.11 and later
    ],
)
def test_a_card_with_a_shard_in_use_is_taken(shards, held):
    assert use("gpu:l4:4,shard:l4:16", f"gpu:l4:1(IDX:3),{shards}") == (held + 1, {"l4": held + 1})


def test_shards_are_put_down_to_their_own_type():
    used = "gpu:v100:0(IDX:N/A),gpu:t4:1(IDX:2),shard:v100:5(1/4,4/4),shard:t4:0(0/4,0/4)"
    assert use(f"{MIXED},shard:v100:8,shard:t4:8", used) == (3, {"v100": 2, "t4": 1})


def test_untyped_shards_on_a_mixed_node_leave_the_split_unknown():
    assert use(f"{MIXED},shard:16", "gpu:v100:0,gpu:t4:0,shard:2") == (1, {"v100": None, "t4": None})


def test_mps_holds_a_card_too():
    assert use("gpu:2,mps:200", "gpu:0,mps:30") == (1, {"": 1})


def test_shards_that_no_tres_tracks_may_be_in_use():
    assert gpu_use("gpu:2,shard:8", "", "gres/gpu=2", "cpu=1", True).sharing_unknown


def test_gpus_that_slurm_does_not_count_down_are_of_unknown_use():
    assert use("gpu:no_consume:2", "gpu:0") == (None, {"": None})


def test_use_never_exceeds_the_total():
    assert use("gpu:t4:2", "gpu:t4:5") == (2, {"t4": 2})


def test_an_absurd_count_is_refused():
    with pytest.raises(SlurmError, match="over 1024 GPUs"):
        use("gpu:4G")
