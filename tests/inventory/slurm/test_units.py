import pytest
from hypothesis import given
from hypothesis import strategies as st

from inventory.slurm.errors import SlurmError
from inventory.slurm.units import format_minutes, parse_mib, parse_minutes, parse_tres
from tests.support.properties import seeded


def test_sizes():
    assert [parse_mib(text) for text in ("4096", "2048K", "62.50G", "1T")] == [4096, 2, 64000, 1024**2]
    with pytest.raises(SlurmError, match='"lots" is not a size'):
        parse_mib("lots")


def test_tres():
    amounts = parse_tres("cpu=8,mem=1.50G,billing=2K,gres/gpu:a100=2,odd,energy=N/A")
    assert amounts == {"cpu": 8, "mem": 1536, "billing": 2048, "gres/gpu:a100": 2}


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("90", 90), ("1:30", 2), ("1:30:00", 90), ("2-3", 3060), ("1-0:30", 1470), ("UNLIMITED", None)],
)
def test_durations(text, minutes):
    assert parse_minutes(text) == minutes


@seeded
@given(st.integers(0, 10**7))
def test_a_written_duration_reads_back(minutes):
    assert parse_minutes(format_minutes(minutes)) == minutes
