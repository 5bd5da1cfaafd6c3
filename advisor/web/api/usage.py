from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotAuthenticated, NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from advisor.jobs.ended import review
from advisor.jobs.stored import find_usage, must_sign_in, visible
from advisor.web.api.replies import OptionJson, option_reply
from advisor.web.input.need import need_as_input
from advisor.web.views.links import advisor_link
from advisor.workloads.work import Work
from inventory.jobs.models import JobRecord
from inventory.measurements.models import JobUsage
from inventory.web.api.base import ClusterView, PageJson, PageQuery, Reply, checked, freshness


class MeasuredJob(msgspec.Struct, kw_only=True):
    """`vram_mib` is the memory of one card, and `peak_mib` is the most that the job used on any one."""

    id: str
    array_task: str | None
    user: str
    name: str
    card: str | None
    gpus: int
    vram_mib: int
    peak_mib: int
    mean_utilisation: float | None
    first_seen: datetime
    last_seen: datetime


class MeasuredJobs(PageJson, kw_only=True):
    results: list[MeasuredJob]


class RightSizing(Reply, kw_only=True):
    job: MeasuredJob
    message: str
    notes: list[str]
    smaller: OptionJson | None
    advisor_url: str | None


def owner_field() -> serializers.CharField:
    return serializers.CharField(
        default="", max_length=100, help_text="Whose jobs to list. Only admins can name another user."
    )


class UsageQuery(PageQuery):
    user = owner_field()


class _Rows(Sequence[JobUsage]):
    """The length of a query set loads every row, and one user can have 100,000 jobs."""

    def __init__(self, jobs: QuerySet[JobUsage]) -> None:
        self.jobs, self.length = jobs, jobs.count()

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.jobs[index]


def _describe(usage: JobUsage) -> MeasuredJob:
    return MeasuredJob(
        id=usage.job_id,
        array_task=usage.array_task or None,
        user=usage.user,
        name=usage.name,
        card=usage.card or None,
        gpus=usage.gpus,
        vram_mib=usage.vram_mib,
        peak_mib=usage.peak_mib,
        mean_utilisation=None if usage.mean_utilisation is None else round(usage.mean_utilisation, 1),
        first_seen=usage.first_seen,
        last_seen=usage.last_seen,
    )


class OwnersView(ClusterView):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if must_sign_in(self.cluster, request.user):
            raise NotAuthenticated("Jobs are shown to their owner and to admins. Send a token.")


class UsageList(OwnersView):
    @extend_schema(operation_id="usage_list", parameters=[UsageQuery], responses=MeasuredJobs)
    def get(self, request: Request) -> Response:
        """Your measured jobs, latest first."""
        query = checked(UsageQuery(data=request.query_params)).validated_data
        jobs = _Rows(
            visible(JobUsage, self.cluster, request.user, query["user"]).order_by("-last_seen", "-pk")
        )
        return Response(MeasuredJobs(**self.page(jobs, query, _describe)))


class UsageDetail(OwnersView):
    @extend_schema(responses=RightSizing)
    def get(self, request: Request, job_id: str) -> Response:
        """What one of your jobs used, and a smaller card that would do."""
        usage = find_usage(self.cluster, request.user, job_id)
        if usage is None:
            raise NotFound(
                f"There is no measurement of a job {job_id} of yours. "
                "A job is measured while it holds a GPU on a node that runs the agent."
            )
        found = review(self.cluster, JobRecord.of_usage(usage), request.user)
        fix, link = found.diagnosis.remedy, advisor_link(self.cluster, need_as_input(found.need))
        return Response(
            RightSizing(
                **freshness(self.cluster),
                job=_describe(usage),
                message=found.headline,
                notes=found.notes,
                smaller=option_reply(fix.option, fix.need, Work()) if fix and fix.option else None,
                advisor_url=request.build_absolute_uri(link) if usage.peak_mib else None,
            )
        )
