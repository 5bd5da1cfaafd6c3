"""Reads a job's log and says why the job failed. docs/doctor-rules.md explains the rules."""

from advisor.doctor.logs.facts import LogFacts
from advisor.doctor.logs.reading import LogReading, read_log
from advisor.doctor.logs.software import Mention
from advisor.doctor.logs.text import MAX_LOG_BYTES, LogTooLarge, decode

__all__ = ["MAX_LOG_BYTES", "LogFacts", "LogReading", "LogTooLarge", "Mention", "decode", "read_log"]
