"""Reads a job's log and says why the job failed. docs/contributing/log-rules.md explains the rules."""

from advisor.doctor.logs.facts import LogFacts
from advisor.doctor.logs.reading import LogReading, is_harmless, is_unclear, read_log
from advisor.doctor.logs.software import Mention
from advisor.doctor.logs.text import MAX_LOG_BYTES, LogTooLarge, clean, decode
from advisor.doctor.logs.toolkits import ROOM_TO_SPARE
