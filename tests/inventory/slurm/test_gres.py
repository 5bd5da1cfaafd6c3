from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inventory.slurm.errors import SlurmError
from inventory.slurm.gres import MAX_GRES_LENGTH, Gres, gpus_by_type, parse_gres
from tests.support.properties import seeded


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("(null)", []),
        ("gpu:4(S:0-1)", [Gres("gpu", "", 4)]),
        ("gpu:3090:4", [Gres("gpu", "3090", 4)]),
        ("gpu:1g.10gb:7(S:0,2),scratch:2G", [Gres("gpu", "1g.10gb", 7), Gres("scratch", "", 2 * 1024**3)]),
        ("gpu:(null):3(IDX:0,2-3)", [Gres("gpu", "", 3, 3)]),
        ("gpu:l4:0(IDX:N/A),shard:l4:5(1/4,4/4,0/4)", [Gres("gpu", "l4", 0, 0), Gres("shard", "l4", 5, 2)]),
        ("gpu:k80:no_consume:2", [Gres("gpu", "k80", 2, consumable=False)]),
        ("gres:gpu:a100", [Gres("gpu", "a100", 1)]),
        ("gres/gpu:a100=2", [Gres("gpu", "a100", 2)]),
    ],
)
def test_entries(text, entries):
    assert list(parse_gres(text)) == entries


def test_only_gpus_are_counted_and_repeats_add_up():
    entries = parse_gres("gpu:t4:1(S:0),gpu:t4:2(S:1),gpumem:16G,shard:t4:12")
    assert gpus_by_type(entries) == {"t4": 3}


@pytest.mark.parametrize("text", ["gpu:a:b:2", "gpu::2", "gpu:2(S:0", ":2", ",", "g" * (MAX_GRES_LENGTH + 1)])
def test_nonsense_is_refused(text):
    with pytest.raises(SlurmError, match="GRES"):
        parse_gres(text)


TYPES = st.from_regex(r"([A-Za-z0-9][A-Za-z0-9._-]{0,8})?", fullmatch=True)
DETAILS = st.sampled_from(["", "(S:0-1)", "(S:0,2)", "(IDX:0,2-3)", "(IDX:N/A)"])


@seeded
@given(st.dictionaries(TYPES, st.tuples(st.integers(0, 99), DETAILS), min_size=1, max_size=4))
def test_what_slurm_can_print_is_read_back(gpus):
    text = ",".join(f"gpu:{kind or '(null)'}:{count}{detail}" for kind, (count, detail) in gpus.items())
    assert gpus_by_type(parse_gres(text)) == {kind: count for kind, (count, _) in gpus.items()}


@seeded
@given(st.lists(st.sampled_from(["gpu", "shard", "IDX", "²", *":,()=/-019G "])).map("".join))
def test_any_text_is_read_or_refused(text):
    with suppress(SlurmError):
        assert all(entry.name and entry.count >= 0 for entry in parse_gres(text))
