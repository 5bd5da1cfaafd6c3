from datetime import datetime

from inventory import wording


def test_sizes_are_rounded_down():
    assert [wording.gb(mib) for mib in (16384, 46068, 2048000)] == ["16 GB", "44.9 GB", "2,000 GB"]


def test_durations():
    assert [wording.duration(minutes) for minutes in (0, 90, 1440, 2885)] == [
        "0 min",
        "1 h 30 min",
        "1 day",
        "2 days 5 min",
    ]
    assert [wording.roughly(seconds) for seconds in (-1, 600, 7200, 260000)] == [
        "0 s",
        "10 min",
        "2 h",
        "3 days",
    ]


def test_series():
    assert [wording.series(list("abc"[:count])) for count in range(4)] == ["", "a", "a and b", "a, b and c"]


def test_a_time_has_as_much_of_the_date_as_it_needs():
    now, *later = (datetime(2027, 1, day, 18).astimezone().timestamp() for day in (4, 4, 6, 20))
    assert [wording.clock(moment, now) for moment in later] == ["18:00", "Wed 18:00", "20 Jan 2027"]
