import pytest

from tests.support.cluster_states import T4, gpus, node, partition, state


@pytest.mark.parametrize(
    ("facts", "audience"),
    [
        ({}, ""),
        ({"allow_groups": ("lab", "staff")}, "the group lab or staff"),
        ({"allow_accounts": ("physics",)}, "the account physics"),
        ({"allow_qos": ("owner",)}, "the QOS owner"),
        ({"allow_qos": ("normal", "long"), "deny_accounts": ("guests",)}, ""),
        ({"root_only": True}, "root"),
        ({"hidden": True}, "users who know its name"),
        ({"allow_groups": ("everyone",), "public": True}, ""),
        ({"public": False}, "its owners"),
        ({"public": False, "audience": "Biostatistics"}, "Biostatistics"),
    ],
)
def test_who_may_use_a_partition(facts, audience):
    view = state(node("g1", gpus(T4)), partition(**facts)).partitions["gpu"]
    assert (view.public, view.audience) == (not audience, audience)


def test_a_partition_known_only_by_name_is_up_public_and_unlimited():
    view = state(node("g1", gpus(T4))).partitions["gpu"]
    assert (view.reading.state, view.public, view.reading.max_minutes) == ("UP", True, None)
