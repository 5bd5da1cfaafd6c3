"""Tells a time limit's warning from preemption, since Slurm sends the same signal for both."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from advisor.doctor.finding import Finding
from advisor.doctor.logs.log import Log
from advisor.doctor.logs.phrases import Phrase
from inventory.wording import duration

_SIGNAL = Phrase("sigusr1|sigusr2|signal 10|signal 12")
_SAID_PLAINLY = Phrase("due to preemption|has not timed out")
PHRASES = (_SIGNAL, _SAID_PLAINLY)

_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d", re.ASCII)
_NOTICE = timedelta(minutes=6)
"""How long before the limit jobs ask to be warned, with the minute that Slurm may add."""
_MINUTE, _HOUR = timedelta(minutes=1), timedelta(hours=1)


def weigh(findings: list[Finding], log: Log, time_limit: timedelta | None) -> list[Finding]:
    signals = log.lines([_SIGNAL])
    if not findings or findings[0].cause != "preempted" or not signals or log.has([_SAID_PLAINLY]):
        return findings
    started, signalled = _first_time(log.text[:10_000]), _first_time(signals[-1].text)
    if started is None or signalled is None or signalled <= started:
        return findings
    ran = signalled - started
    # Without the script, assume that the limit is a whole number of hours, as most are.
    left = time_limit - ran if time_limit else -ran % _HOUR
    if not timedelta(0) <= left <= _NOTICE:
        return findings
    timed_out = Finding(
        rule="signal-before-time-limit",
        cause="time-limit",
        message=f"Your job probably ran out of time. Slurm warned it after {duration(ran // _MINUTE)}, "
        f"just before a likely time limit of {duration((ran + left) // _MINUTE)}. Programs often report "
        "that warning as preemption (being stopped for another job).",
        next_step="To be sure, run `sacct -D -j JOBID -o State,Elapsed,Timelimit`. If Elapsed is close to "
        "Timelimit, raise --time or resume from a checkpoint.",
        evidence=(log.evidence(signals[-1].hit),),
        confidence="likely",
    )
    return [
        timed_out,
        *(replace(f, confidence="possible") if f.cause == "preempted" else f for f in findings),
    ]


def _first_time(text: str) -> datetime | None:
    stamp = _STAMP.search(text)
    try:
        return datetime.fromisoformat(stamp[0]) if stamp else None
    except ValueError:
        return None
