"""Slurm's reasons for a pending job, in plain words. The first pattern that matches wins."""

import re

_RESOURCES = {"GRES": "GPUs", "Cpu": "CPUs", "CPU": "CPUs", "Mem": "memory", "Node": "nodes", "Job": "jobs"}
_MEANINGS = (
    (r"^$|SchedDefer|WaitingForScheduling", "Slurm has not looked at it yet. That takes up to a minute."),
    (r"^Resources", "It is next in line, and waits for GPUs, CPUs or memory to come free."),
    (r"^Priority", "Jobs with a higher priority are ahead of it."),
    (r"^DependencyNeverSatisfied", "A job it depends on has failed, so it will never start. Cancel it."),
    (r"^Dependency", "It waits for another job that it depends on."),
    (r"^JobHeldUser", "Its owner has put it on hold. Run `scontrol release {id}` to let it start."),
    (
        r"^JobHeldAdmin",
        "An admin has put it on hold. Ask the staff why: only they can run `scontrol release {id}`.",
    ),
    (
        r"(?i)held|HoldMaxRequeue",
        "It failed to launch or was requeued, and is now on hold. Run `scontrol release {id}` to try again. "
        "If it is held again, tell the cluster's staff, because a node may be at fault.",
    ),
    (r"^BeginTime", "It waits for its begin time, which is set by --begin or when Slurm requeues a job."),
    (
        r"^JobArrayTaskLimit",
        "Its array already runs as many tasks at once as the number after % in --array allows.",
    ),
    (
        r"^PartitionTimeLimit|MaxWallDuration",
        "Its time limit is longer than its partition, QOS or account allows, so it will never start.",
    ),
    (r"^PartitionNodeLimit", "It asks for more or fewer nodes than the partition allows."),
    (r"^Partition(Down|Inactive)", "Its partition is closed for now and starts no jobs."),
    (r"^PartitionConfig|^BadConstraints", "No node can give what it asks for, so it will never start."),
    (r"^MaxMemPerLimit", "It asks for more memory than the partition allows, so it will never start."),
    (
        r"^ReqNodeNotAvail",
        "The nodes it needs are down, drained (closed to new jobs), or reserved before it would end.",
    ),
    (r"^NodeDown", "A node that it needs is down."),
    (
        r"^Nodes",
        "The nodes it needs are down, drained (closed to new jobs), or kept for a higher-priority partition.",
    ),
    (r"^ReservationDeleted", "Its reservation was deleted, so it is on hold. Submit it again."),
    (r"^Reservation", "It waits for its reservation to begin or to have room."),
    (r"^Licenses", "It waits for a software licence."),
    (
        r"InvalidAccount|AccountNotAllowed",
        "Its account is not valid or may not use this partition, so it will never start.",
    ),
    (
        r"InvalidQOS|QOSNotAllowed",
        "Its QOS (quality of service) is not allowed for its account or partition, so it will never start.",
    ),
    (
        r"^(QOS|Assoc)\w*(Minutes|Mins|GrpWall)",
        "It would use more compute time than is left in the budget of its account or QOS.",
    ),
    (
        r"^QOSMin",
        "It asks for less than the minimum of {resource} that its QOS (quality of service) requires, "
        "so it will never start.",
    ),
    (r"Max\w+Per(Job|Node)", "It asks for more {resource} than one job may have, so it will never start."),
    (
        r"Max\w+PerUser|^AssocMaxJobs",
        "Its owner is at the limit of {resource} for one user. It can start when other jobs of theirs end.",
    ),
    (
        r"Max\w+PerAccount|^AssocGrp",
        "Its account is at its limit of {resource}. It can start when other jobs of the account end.",
    ),
    (r"^QOSGrp", "All jobs of its QOS (quality of service) together are at their limit of {resource}."),
    (r"^(Cleaning|Prolog)", "Slurm is preparing its nodes."),
)


def in_plain_words(reason: str, job_id: object = "JOBID") -> str:
    limited = reason.partition("Per")[0]  # QOSMaxBillingPerJob is not about jobs
    resource = next((name for word, name in _RESOURCES.items() if word in limited), "resources")
    for pattern, meaning in _MEANINGS:
        if re.search(pattern, reason):
            return meaning.format(resource=resource, id=job_id)
    return "The portal has no explanation for this reason; `man squeue` lists them all."


def cause_of(reason: str) -> str | None:
    """The doctor's label for a reason that is a fault, and not a plain wait."""
    causes = {
        "held": r"(?i)held|HoldMaxRequeue",
        "request-unsatisfiable": r"^(Partition(Config|TimeLimit|NodeLimit)|BadConstraints|MaxMemPerLimit)",
        "account-or-limit": r"^(QOS|Assoc|Max|Invalid(Account|QOS)|AccountNotAllowed)",
    }
    return next((cause for cause, pattern in causes.items() if re.search(pattern, reason)), None)
