"""Slurm's time stamps. Live readings are epoch times; saved output can be in any of its formats."""

import re
from calendar import monthrange
from datetime import datetime, timedelta

_DAY_WORDS = {"": 0, "Ystday": -1, "Tomorr": 1}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_RELATIVE = re.compile(r"(?:(\d\d?) (\w{3}) ?|([A-Za-z]+) )?(?:(\d\d):(\d\d)(?::(\d\d))?|(\d{4}))")


def parse_timestamp(text: str, now: datetime) -> int | None:
    """Seconds since the epoch, or None for `Unknown` and the like. Text is read in `now`'s zone."""
    if text.isdigit() and text.isascii() and len(text) <= 11:
        return int(text) or None
    if text == "Unknown":
        return None
    try:
        moment = datetime.fromisoformat(text) if text[4:5] == "-" else _relative(text, now)
        return int(moment.replace(tzinfo=moment.tzinfo or now.tzinfo).timestamp())
    except (ValueError, OverflowError):
        return None


def _relative(text: str, now: datetime) -> datetime:
    """Read SLURM_TIME_FORMAT=relative: `14:24:22`, `Tomorr 08:00`, `Mon 08:00`, `4 Jun 08:00`."""
    match = _RELATIVE.fullmatch(text)
    if not match:
        raise ValueError(text)
    day, month, word, hour, minute, second, year = match.groups("")
    moment = now.replace(hour=int(hour or 0), minute=int(minute or 0), second=int(second or 0), microsecond=0)
    if day:
        years = [int(year)] if year else [now.year - 1, now.year, now.year + 1]
        number = _MONTHS.index(month) + 1
        dates = [
            moment.replace(year=each, month=number, day=int(day))
            for each in years
            if int(day) <= monthrange(each, number)[1]
        ]
        return min(dates, key=lambda date: abs(date - now))
    ahead = _DAY_WORDS[word] if word in _DAY_WORDS else (_WEEKDAYS.index(word) - now.weekday()) % 7
    return moment + timedelta(days=ahead)
