"""Why a job ended, by Slurm's record alone."""

import signal
from typing import NamedTuple

from advisor.doctor.finding import CAUSES, Finding

_RESUBMIT = "Submit it again as it was."
_SEE_THE_LOG = "Give the doctor the job's log to find out why."
_ENDINGS = {
    "completed": ("completed", ""),
    "step-failed": ("ran to its end, but one of its srun steps failed", _SEE_THE_LOG),
    "time-limit": (
        "was stopped at its time limit",
        "If it was stuck, and not just slow, more time will not help.",
    ),
    "host-memory": (
        "was killed for using more system RAM than it asked for",
        "Raise --mem. A card with more GPU memory will not help.",
    ),
    "node-fault": ("was lost when its node failed", f"Your job did not cause this. {_RESUBMIT}"),
    "preempted": (
        "was preempted (stopped to make room for another job)",
        f"{_RESUBMIT} To lose less next time, save checkpoints and add --requeue.",
    ),
    "deadline": ("was stopped at its --deadline", ""),
    "requeued": ("was put back in the queue", ""),
    "resized": ("was resized, and ran on", ""),
}


class Ending(NamedTuple):
    kind: str
    exit_code: int | None
    signal: int | None
    by_owner: bool | None
    started: bool

    @property
    def cause(self) -> str | None:
        return self.kind if self.kind in CAUSES else None

    @property
    def words(self) -> str:
        """Say how the job ended, in words that follow "It"."""
        if self.kind == "cancelled":
            by = {True: " by its owner", False: " by an admin or by Slurm", None: ""}[self.by_owner]
            return f"was cancelled{by}{'' if self.started else ' before it started'}"
        if self.kind != "error":
            return _ENDINGS[self.kind][0]
        if self.signal:
            name = next((f" ({each.name})" for each in signal.Signals if each == self.signal), "")
            return f"was killed by signal {self.signal}{name}"
        return f"failed with its program's own exit code, {self.exit_code}" if self.exit_code else "failed"

    @property
    def next_step(self) -> str:
        return _SEE_THE_LOG if self.kind == "error" else _ENDINGS.get(self.kind, ("", ""))[1]

    @property
    def finding(self) -> Finding | None:
        message = f"By Slurm's record, the job {self.words}."
        return Finding("slurm-record", self.cause, message, self.next_step) if self.cause else None
