from random import Random

import pytest

from tests.fuzz.mutation import mutate
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_good_input_is_accepted_and_mutated_input_is_at_worst_refused(name):
    target, random = TARGETS[name], Random(0)

    assert all(map(target.check, target.seeds))
    for _ in range(100):
        target.check(mutate(random.choice(target.seeds), random))
