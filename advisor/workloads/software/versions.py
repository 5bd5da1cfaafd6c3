"""Versions as tuples of integers, since 2.10 is newer than 2.9."""

import re

_NUMBERS = re.compile(r"\s*v?([0-9]{1,12}(?:\.[0-9]{1,12})*)", re.IGNORECASE)


def version_key(text: str) -> tuple[int, ...]:
    """The leading numbers, so `2.7.4.post1` is (2, 7, 4). Empty if there are none."""
    match = _NUMBERS.match(text)
    return tuple(map(int, match[1].split("."))) if match else ()


def covers(series: str, version: str) -> bool:
    """Whether 2.14.1 belongs to 2.14. Trailing zeros may be left off: 0.8 belongs to 0.8.0."""
    wanted = version_key(series)
    return (version_key(version) + (0,) * len(wanted))[: len(wanted)] == wanted
