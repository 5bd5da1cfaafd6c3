import pytest

from inventory.state.listed import listed_state, unlisted_partitions
from tests.support.cluster_states import A100_40, T4, gpus, node, partition, state, waiting

NODES = (node("t1", gpus(T4, 2), features="small"), node("a1", gpus(A100_40, 4), partitions="gpu big"))


@pytest.mark.parametrize(
    ("job", "for_t4", "for_a100"),
    [
        ({}, (1, 1), (1, 1)),
        ({"gres": "a100", "gpus": 2}, (0, 0), (1, 2)),
        ({"gpus": 3}, (0, 0), (1, 3)),
        ({"constraint": "small"}, (1, 1), (0, 0)),
        ({"partitions": ("big",)}, (0, 0), (1, 1)),
        ({"required_nodes": "t1"}, (1, 1), (0, 0)),
        ({"excluded_nodes": "t1", "array_tasks": "1-50%3", "gpus": 2}, (0, 0), (3, 6)),
        ({"gpus": 0}, (0, 0), (0, 0)),
        ({"reason": "JobHeldUser"}, (0, 0), (0, 0)),
        ({"reason": "QOSMaxGRESPerUser"}, (0, 0), (0, 0)),
        ({"in_reservation": True}, (0, 0), (0, 0)),
    ],
)
def test_jobs_and_gpus_waiting_for_each_card(job, for_t4, for_a100):
    cards = state(*NODES, waiting(1, **job)).cards.values()
    assert [(view.demand.jobs, view.demand.gpus) for view in cards] == [for_t4, for_a100]


@pytest.mark.parametrize("blind", [{"private_data": ("jobs",)}, {"sees_queue": False}])
def test_a_queue_that_cannot_be_seen_is_not_an_empty_one(blind):
    assert state(*NODES, **blind).cards[T4.slug].demand is None


def test_jobs_in_a_hidden_partition_count_only_for_those_who_see_it():
    whole = state(
        node("t1", gpus(T4), partitions="gpu lab"),
        node("a1", gpus(A100_40), partitions="big lab"),
        partition("lab", hidden=True),
        waiting(1, partitions=("lab",)),
        waiting(2, partitions=("gpu", "lab")),
    )
    listed = listed_state(whole, unlisted_partitions(whole, "", frozenset()))

    assert [view.demand.jobs for view in whole.cards.values()] == [2, 2]
    assert [view.demand.jobs for view in listed.cards.values()] == [1, 0]
