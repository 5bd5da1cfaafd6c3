"""`scontrol -d show job`. A listing can hold 50,000 jobs, so only the keys in use are looked up."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from inventory.slurm import hostlist
from inventory.slurm.errors import SlurmError
from inventory.slurm.gres import count_indices
from inventory.slurm.job_shape import HOLDS_RESOURCES, gpu_request, held_gpus
from inventory.slurm.snapshot import Holding, Job
from inventory.slurm.text_records import listing, optional_number
from inventory.slurm.timestamps import parse_timestamp
from inventory.slurm.units import optional_text, parse_list, parse_mib, parse_minutes, parse_tres

_OWNER = re.compile(r" UserId=([^\s(]*)(?:\(\d+\))? GroupId=")
_HOLDING = re.compile(r" Nodes=(\S+) CPU_IDs=(\S*) Mem=(\d{1,15})(?: GRES(?:_IDX)?=(\S*))?")


def parse_jobs(text: str, now: datetime) -> tuple[Job, ...]:
    jobs = []
    for head, user, body in _records(text):
        # Users write much of a job's record, and one odd job must not stop collection.
        with suppress(SlurmError):
            if job := _job(head, user, body, now):
                jobs.append(job)
    return tuple(jobs)


def _records(text: str) -> Iterator[tuple[str, str, str]]:
    """Part each record into the line with its name, its owner, and the rest."""
    broken: list[str] = []
    for record in listing(text, "JobId", "jobs"):
        owner = _OWNER.search(record)
        if not owner:
            # A job's name can hold a line break followed by `JobId=`.
            broken.append(record)
            continue
        yield (
            "\n".join([*broken, record[: owner.start()]]),
            owner[1],
            record[owner.end() :].replace("\n", " "),
        )
        broken = []


def _value(text: str, key: str) -> str:
    start = text.find(key)
    if start < 0:
        return ""
    start += len(key)
    end = text.find(" ", start)
    return optional_text(text[start:end] if end >= 0 else text[start:])


def _job(head: str, user: str, body: str, now: datetime) -> Job | None:
    state = _value(body, " JobState=")
    ids, _, name = head.partition(" JobName=")
    job_id = optional_number(_value(ids, "JobId="))
    if job_id is None or (state != "PENDING" and state not in HOLDS_RESOURCES):
        return None
    # The command, the paths and the comment are the user's own text; the TresPer... keys follow them.
    facts, _, tail = body.partition(" Command=")
    tail = tail[max(tail.find(" TresPer"), 0) :]
    nodes = optional_number(_value(facts, " NumNodes=").partition("-")[0]) or 1
    tres = parse_tres(_value(facts, " ReqTRES=") or _value(facts, " TRES="))
    tres |= parse_tres(_value(facts, " AllocTRES="))
    request = gpu_request(
        per_node=_value(tail, " TresPerNode="),
        per_job=_value(tail, " TresPerJob="),
        per_task=_value(tail, " TresPerTask="),
        per_socket=_value(tail, " TresPerSocket="),
        nodes=nodes,
        tasks=optional_number(_value(facts, " NumTasks=")) or 1,
        total=tres.get("gres/gpu", 0),
    )
    cpus = math.ceil((optional_number(_value(facts, " NumCPUs=").partition("-")[0]) or 1) / nodes)
    memory = parse_mib(_value(facts, " MinMemoryNode=") or "0") or tres.get("mem", 0) // nodes
    pending = state == "PENDING"
    return Job(
        id=job_id,
        pending=pending,
        user=user,
        name=name.strip()[:200],
        reason=_value(facts, " Reason=").rstrip(","),
        partitions=parse_list(_value(facts, " Partition=")),
        priority=optional_number(_value(facts, " Priority=")) or 0,
        array_id=optional_number(_value(ids, " ArrayJobId=")),
        array_tasks=_value(ids, " ArrayTaskId="),
        minutes=parse_minutes(_value(facts, " TimeLimit=")),
        start=parse_timestamp(_value(facts, " StartTime="), now),
        end=None if pending else parse_timestamp(_value(facts, " EndTime="), now),
        nodes=nodes,
        gpus=request.per_node,
        gres_type=request.gres_type,
        cpus=cpus,
        memory_mib=memory,
        constraint=_value(facts, " Features="),
        required_nodes=_hosts(_value(facts, " ReqNodeList=")),
        excluded_nodes=_hosts(_value(facts, " ExcNodeList=")),
        planned_nodes=_hosts(_value(facts, " SchedNodeList=")) if pending else "",
        in_reservation=bool(_value(facts, " Reservation=")),
        account=_value(facts, " Account="),
        qos=_value(facts, " QOS="),
        holdings=tuple(
            Holding(_hosts(hosts), count_indices(cpu_ids), int(mib), held_gpus(gres))
            for hosts, cpu_ids, mib, gres in ([] if pending else _HOLDING.findall(facts))
        ),
    )


def _hosts(text: str) -> str:
    if text and not hostlist.is_host_name(text):
        hostlist.count(text)
    return text
