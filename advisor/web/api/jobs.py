from datetime import UTC, datetime
from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from advisor.jobs.ended import Review
from advisor.jobs.listing import LAST_PAGE, list_jobs
from advisor.jobs.look_up import Queued, look_up
from advisor.jobs.running import UseSoFar, Verdict
from advisor.web.api.replies import OptionJson, WaitEstimate, option_reply, wait_reply
from advisor.web.api.usage import OwnersView, owner_field
from advisor.workloads.work import Work
from inventory.web.api.base import ClusterView, Reply, checked, freshness


class RecordJson(msgspec.Struct, kw_only=True):
    """`cpus` and the RAM are for each node. A null figure of use was not measured."""

    id: str
    started_at: datetime | None
    ended_at: datetime
    seconds: int
    time_limit_minutes: int | None
    signal: int | None
    partition: str
    hosts: str
    nodes: int
    card: str | None
    gpus: int
    cpus: int | None
    cpu_seconds: int | None
    memory_mib: int | None
    peak_ram_mib: int | None
    ram_includes_cache: bool
    gpus_measured_by: str | None
    vram_mib: int | None
    peak_gpu_mib: int | None
    mean_utilisation: float | None


class UseSoFarJson(msgspec.Struct, kw_only=True):
    """What a running job has used of its GPUs, and what to try. A null figure was not measured."""

    verdict: Verdict
    message: str
    advice: list[str]
    first_measured_at: datetime | None
    last_measured_at: datetime | None
    vram_mib: int | None
    peak_gpu_mib: int | None
    mean_utilisation: float | None
    gpus_in_use: int | None


class JobJson(Reply, kw_only=True):
    """`user`, `name` and `use` are null for all but the job's owner and admins, who alone see an ended job.

    `state` is Slurm's, or UNKNOWN for a job that only an agent saw. `cause` is the doctor's label, or null if
    Slurm's record shows none. `next` is what to ask for next time.
    """

    id: str
    state: str
    reason: str | None = None
    message: str
    detail: str | None
    expected_start: datetime | None = None
    estimated_wait: WaitEstimate | None = None
    place_in_queue: int | None = None
    why_behind: str | None = None
    user: str | None
    name: str | None
    sooner_message: str | None = None
    sooner: OptionJson | None = None
    use: UseSoFarJson | None = None
    exit_code: int | None = None
    cause: str | None = None
    record: RecordJson | None = None
    next_message: str | None = None
    next: OptionJson | None = None
    notes: list[str] = msgspec.field(default_factory=list)


class ListedJobJson(msgspec.Struct):
    id: str
    name: str
    state: str
    cause: str | None
    ended_at: datetime | None
    verdict: str


class Jobs(Reply, kw_only=True):
    """The first page starts with the jobs in the queue. `more_queued` counts those that did not fit on it."""

    results: list[ListedJobJson]
    more_queued: int
    next: str | None


class JobsQuery(serializers.Serializer[Any]):
    page = serializers.IntegerField(min_value=1, max_value=LAST_PAGE, default=1)
    user = owner_field()


def _moment(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(round(seconds), UTC) if seconds else None


def _use(use: UseSoFar) -> UseSoFarJson:
    usage = use.usage
    return UseSoFarJson(
        verdict=use.verdict,
        message=f"{use.message} {use.figures}".strip(),
        advice=list(use.advice),
        first_measured_at=_moment(usage.first_seen.timestamp()) if usage else None,
        last_measured_at=_moment(usage.last_seen.timestamp()) if usage else None,
        vram_mib=usage.vram_mib if usage else None,
        peak_gpu_mib=usage.peak_mib if usage else None,
        mean_utilisation=usage.mean_utilisation if usage else None,
        gpus_in_use=use.gpus_in_use,
    )


def _queued(report: Queued) -> dict[str, Any]:
    found, job = report.explanation, report.explanation.job
    return {
        "state": "PENDING" if job.pending else "RUNNING",
        "reason": job.reason or None,
        "message": found.message,
        "detail": found.detail or None,
        "expected_start": _moment(found.expected_start),
        "estimated_wait": wait_reply(found.wait),
        "place_in_queue": found.place.number if found.place else None,
        "why_behind": (found.place and found.place.why_behind) or None,
        "user": report.user,
        "name": report.name,
        "use": report.use and _use(report.use),
        "sooner_message": found.sooner_message or None,
        "sooner": option_reply(found.sooner, found.need, Work()) if found.sooner and found.need else None,
    }


def _ended(review: Review) -> dict[str, Any]:
    job, ending, fix = review.record, review.ending, review.diagnosis.remedy
    same = ("seconds", "signal", "partition", "hosts", "nodes", "gpus", "cpus", "cpu_seconds", "memory_mib")
    return {
        "state": job.state or "UNKNOWN",
        "message": review.headline,
        "detail": (ending and ending.next_step) or None,
        "user": job.user,
        "name": job.name,
        "exit_code": job.exit_code,
        "cause": ending and ending.cause,
        "record": RecordJson(
            **{
                name: getattr(job, name)
                for name in (*same, "vram_mib", "mean_utilisation", "ram_includes_cache")
            },
            id=job.shown_id,
            started_at=_moment(job.started),
            ended_at=datetime.fromtimestamp(job.ended, UTC),
            time_limit_minutes=job.minutes,
            card=job.card or None,
            peak_ram_mib=job.ram_mib,
            gpus_measured_by=job.meter or None,
            peak_gpu_mib=job.peak_mib,
        ),
        "next_message": fix and fix.message,
        "next": option_reply(fix.option, fix.need, Work()) if fix and fix.option else None,
        "notes": review.notes,
    }


class JobView(ClusterView):
    @extend_schema(responses=JobJson)
    def get(self, request: Request, job_id: str) -> Response:
        """Why a job waits or how it ended, and a better request where one exists."""
        found = look_up(self.cluster, job_id, request.user)
        fields = _queued(found) if isinstance(found, Queued) else _ended(found)
        return Response(JobJson(**freshness(self.cluster), id=job_id, **fields))


class JobsView(OwnersView):
    @extend_schema(operation_id="jobs_list", parameters=[JobsQuery], responses=Jobs)
    def get(self, request: Request) -> Response:
        """Your running, waiting and ended jobs, each with a one-line summary."""
        query = checked(JobsQuery(data=request.query_params)).validated_data
        found = list_jobs(self.cluster, request.user, query["user"], query["page"])
        following = replace_query_param(request.build_absolute_uri(), "page", query["page"] + 1)
        return Response(
            Jobs(
                **freshness(self.cluster),
                results=[
                    ListedJobJson(
                        each.id,
                        each.name,
                        each.state or "UNKNOWN",
                        each.cause,
                        _moment(each.ended),
                        each.verdict,
                    )
                    for each in (*found.queued, *found.ended)
                ],
                more_queued=found.more_queued,
                next=following if found.has_next else None,
            )
        )
