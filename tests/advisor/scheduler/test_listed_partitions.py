import pytest

from advisor.scheduler.accounts import SlurmUser, usable_partitions
from inventory.slurm.snapshot import Association
from inventory.state.listed import unlisted_partitions
from tests.support.cluster_states import T4, gpus, node, partition, state

ASSOCIATIONS = (
    Association("physics"),
    Association("optics", parent="physics"),
    Association("optics", "ada", qos=("normal", "owner")),
    Association("history", "bob", qos=("normal",)),
)


@pytest.mark.parametrize(
    "kept_for", [{"allow_accounts": ("optics",)}, {"allow_accounts": ("physics",)}, {"allow_qos": ("owner",)}]
)
@pytest.mark.parametrize("user", ["ada", "bob", ""])
def test_the_pages_list_a_hidden_partition_for_those_whom_the_advisor_sends_there(kept_for, user):
    cluster = state(node("g1", gpus(T4)), partition(hidden=True, **kept_for), associations=ASSOCIATIONS)

    assert ("gpu" in usable_partitions(cluster, SlurmUser(user))) == (user == "ada")
    assert ("gpu" not in unlisted_partitions(cluster, user, frozenset())) == (user == "ada")
