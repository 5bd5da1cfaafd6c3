from datetime import datetime, timedelta, timezone

import pytest

from inventory.slurm.timestamps import parse_timestamp

ZONE = timezone(timedelta(hours=-5))
WEDNESDAY = datetime(2027, 12, 29, 12, tzinfo=ZONE)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("1830000000", "2027-12-28T08:20:00-05:00"),
        ("2028-01-02T03:04:05", "2028-01-02T03:04:05-05:00"),
        ("2028-01-02T03:04:05+01:00", "2028-01-02T03:04:05+01:00"),
        ("14:24:22", "2027-12-29T14:24:22-05:00"),
        ("Ystday 08:00", "2027-12-28T08:00-05:00"),
        ("Tomorr 08:00", "2027-12-30T08:00-05:00"),
        ("Mon 08:00", "2028-01-03T08:00-05:00"),
        ("9 Jan 08:00", "2028-01-09T08:00-05:00"),
        ("29 Feb 08:00", "2028-02-29T08:00-05:00"),
        ("4 Jun 2030", "2030-06-04T00:00-05:00"),
    ],
)
def test_each_format(text, moment):
    assert parse_timestamp(text, WEDNESDAY) == datetime.fromisoformat(moment).timestamp()


@pytest.mark.parametrize("text", ["", "0", "Unknown", "None", "31 Feb 08:00", "25:00", "2027-13-01T00:00:00"])
def test_no_time(text):
    assert parse_timestamp(text, WEDNESDAY) is None
