"""What admins are told of an optional call that fails."""

import time

from inventory.slurm.snapshot import FailedCall
from inventory.wording import last_read

_MEANWHILE = {
    "config": "The portal cannot read Slurm's settings ({age})",
    "reservations": "The portal cannot read the reservations ({age})",
    "jobs": "The portal cannot read the queue ({age})",
    "qos": "The portal cannot read how much of each QOS is in use, so it adds up the jobs that it can see",
    "qos_definitions": "The portal cannot read the QOS limits in Slurm's database ({age})",
    "associations": "The portal cannot read the accounts ({age})",
    "shares": "The portal cannot read fair-share and the use of budgets ({age})",
    "queue": (
        "The portal cannot check scontrol's jobs against squeue, so text in a job's comment could be "
        "mistaken for another job"
    ),
    "node_notes": (
        "The portal cannot check scontrol's nodes against sinfo, so text in a node's comment could be "
        "mistaken for another node"
    ),
}


def describe(failure: FailedCall) -> str:
    meanwhile = _MEANWHILE[failure.name].format(age=last_read(failure.last_answered, time.time()))
    return f"{meanwhile}. {failure.cause}"
