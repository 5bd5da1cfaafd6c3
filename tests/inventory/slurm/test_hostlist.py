import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inventory.slurm import hostlist
from inventory.slurm.errors import SlurmError
from tests.support.properties import seeded


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("", ""),
        ("gpu[08-10,7],login", "gpu08 gpu09 gpu10 gpu7 login"),
        ("r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2"),
        ("n[1-2][3-4]", "n13 n14 n23 n24"),
        ("n[1-2]-ib", "n1-ib n2-ib"),
        ("n[1-2],n2", "n1 n2"),
    ],
)
def test_expansion(text, names):
    assert hostlist.expand(text) == tuple(names.split())


def test_a_range_may_outgrow_its_padding():
    names = hostlist.expand("n[01-100]")
    assert (len(names), names[0], names[-2:]) == (100, "n01", ("n99", "n100"))


def test_the_limit_itself_is_allowed():
    assert hostlist.count("n[1-100000]") == hostlist.MAX_HOSTS


@pytest.mark.parametrize(
    "text", ["n[0-100000]", "n[1-999999999999]", "a[1-999]b[1-999]c[1-999]", "a[1-60000],b[1-60000]"]
)
def test_a_list_past_the_limit_is_refused(text):
    with pytest.raises(SlurmError, match="names more than 100,000 hosts"):
        hostlist.expand(text)


@pytest.mark.parametrize(
    "text", ["n[3-1]", "n[1-", "n[]", "n[1-9/2]", "@all", "a!b", "a b", "n" * 300 + "[1-9]"]
)
def test_other_grammars_are_refused(text):
    with pytest.raises(SlurmError, match="is not a host list"):
        hostlist.expand(text)


def test_only_a_final_number_is_folded():
    assert hostlist.fold(["r1n1", "r1n2", "r2n1", "g1a", "g2a"]) == "r1n[1-2],r2n1,g1a,g2a"


@seeded
@given(st.sets(st.from_regex(r"(g|r[12]n|a-)[019]{0,3}b?", fullmatch=True), max_size=12))
def test_folding_loses_nothing(names):
    folded = hostlist.fold(names)
    assert set(hostlist.expand(folded)) == names
    assert not re.search(r"\][^,]", folded)


@seeded
@given(st.lists(st.sampled_from(["n", "[1-3]", "[08-100]", "[2,02]", *"[],-01"]), max_size=6).map("".join))
def test_whatever_can_be_counted_can_be_expanded(text):
    try:
        count = hostlist.count(text)
    except SlurmError:
        return
    assert bool(count) <= len(hostlist.expand(text)) <= count
