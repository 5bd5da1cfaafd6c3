from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from advisor.doctor.finding import Finding
from advisor.jobs.ended import review
from advisor.jobs.look_up import ended_job, no_record
from advisor.jobs.pasted import diagnose_pasted
from advisor.web.api.replies import OptionJson, option_reply
from advisor.web.input.diagnosis import DiagnosisInput
from advisor.web.input.need import need_as_input
from advisor.workloads.work import Work
from inventory.web.api.base import ClusterView, Reply, checked, freshness


class RemedyJson(msgspec.Struct):
    message: str
    need: dict[str, Any]
    option: OptionJson | None


class DiagnosisJson(Reply, kw_only=True):
    """`cause` is null if nothing shows a failure of a known kind. Findings come likeliest first.

    `alternative` says how the job could stay on its card with less, where the remedy moves it.
    `remaining` is what would still stop the corrected script. `outlook` says when a script without
    faults would start, and what it would cost.
    """

    cause: str | None
    summary: str
    findings: list[Finding]
    remedy: RemedyJson | None
    corrected_script: str | None
    alternative: str | None
    diff: str | None
    remaining: list[str]
    collect: list[str]
    ticket: str | None
    outlook: list[str]


class DiagnosisView(ClusterView):
    only_asks = True
    parser_classes = (*ClusterView.parser_classes, MultiPartParser)

    @extend_schema(request=DiagnosisInput, responses=DiagnosisJson)
    def post(self, request: Request) -> Response:
        """Why a job failed, or what is wrong with a script."""
        given = checked(DiagnosisInput(data=request.data)).validated_data
        log, script = given.get("log", ""), given.get("script", "")
        if given.get("job") and (record := ended_job(self.cluster, given["job"], request.user)):
            found = review(self.cluster, record, request.user, log, script).diagnosis
        elif given.get("job") and not (log or script):
            raise NotFound(no_record(given["job"], request.user))
        else:
            found = diagnose_pasted(self.cluster, request.user, log, script, given.get("vram_gb"))
        fix, remedy = found.remedy, None
        if fix:
            option = option_reply(fix.option, fix.need, Work()) if fix.option else None
            remedy = RemedyJson(fix.message, need_as_input(fix.need), option)
        return Response(
            DiagnosisJson(
                **freshness(self.cluster),
                cause=found.cause,
                summary=found.summary,
                findings=list(found.findings),
                remedy=remedy,
                corrected_script=found.corrected_script,
                alternative=found.alternative or None,
                diff=found.diff,
                remaining=found.remaining,
                collect=found.collect,
                ticket=found.ticket,
                outlook=found.outlook,
            )
        )
