from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from advisor.web.input import fields
from advisor.web.input.workload import GIVE_A_MODEL, WorkloadInput, read_workload
from advisor.workloads import vram
from inventory.web.api.base import checked


class EstimateJson(msgspec.Struct, kw_only=True):
    """GiB on each GPU. `breakdown` adds up to `likely_gb`; `mem_gb` and `cpus` are suggestions.

    With `is_floor`, activations are left out, and the job may need far more than `high_gb`.
    """

    model: str
    parameters: int
    low_gb: float
    likely_gb: float
    high_gb: float
    is_floor: bool
    breakdown: dict[str, float]
    mem_gb: int
    cpus: int
    strategy: str | None
    assumptions: list[str]


def estimate_reply(workload: vram.Workload, estimate: vram.Estimate) -> EstimateJson:
    return EstimateJson(
        model=workload.model.name,
        parameters=workload.model.parameters,
        low_gb=estimate.low_gb,
        likely_gb=estimate.likely_gb,
        high_gb=estimate.high_gb,
        is_floor=estimate.is_floor,
        breakdown=estimate.breakdown,
        mem_gb=estimate.mem_gb,
        cpus=estimate.cpus,
        strategy=estimate.strategy or None,
        assumptions=list(estimate.assumptions),
    )


class EstimateInput(WorkloadInput):
    gpus = fields.CountField(1024, help_text="Split the work over this many GPUs on each node.")
    nodes = fields.CountField(1024)

    def validate(self, attrs: dict[str, Any]) -> EstimateJson:
        workload = read_workload(attrs)
        if workload is None:
            raise serializers.ValidationError({"model": GIVE_A_MODEL})
        try:
            return estimate_reply(
                workload, vram.estimate(workload, attrs.get("gpus", 1), attrs.get("nodes", 1))
            )
        except vram.ModelError as error:
            raise serializers.ValidationError(str(error)) from error


class EstimateView(APIView):
    only_asks = True

    @extend_schema(request=EstimateInput, responses=EstimateJson)
    def post(self, request: Request) -> Response:
        """How much GPU memory a language or vision model needs."""
        return Response(checked(EstimateInput(data=request.data)).validated_data)
