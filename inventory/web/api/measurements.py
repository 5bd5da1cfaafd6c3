import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, permissions
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from inventory.collecting.agent_reports import receive
from inventory.measurements.report import MAX_REPORT_BYTES, NodeReport
from inventory.web.api.base import Reply, freshness
from inventory.web.cluster_choice import cluster_of


class Receipt(Reply, kw_only=True):
    """`changed` is true when the report altered a lasting fact: a card, its memory or the driver."""

    node: str
    changed: bool


class NotReadYet(exceptions.APIException):
    status_code = 503
    default_code = "no_reading"
    default_detail = "The portal has not read Slurm yet, so it knows no nodes."


class IsAgent(permissions.BasePermission):
    message = "Send a token with the scope agent, whose user has permission to change GPU groups."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return request.auth is not None and request.user.has_perm("inventory.change_gpugroup")


class ReportView(APIView):
    for_agents = True
    permission_classes = (IsAgent,)

    @extend_schema(request={"application/json": NodeReport}, responses=Receipt)
    def post(self, request: Request) -> Response:
        """A node agent's report. It takes a token of scope `agent`."""
        body = request._request.read(MAX_REPORT_BYTES + 1)
        if len(body) > MAX_REPORT_BYTES:
            raise exceptions.ParseError(f"The report is larger than {MAX_REPORT_BYTES >> 20} MiB.")
        try:
            report = msgspec.json.decode(body, type=NodeReport)
        except (ValueError, RecursionError) as error:
            raise exceptions.ValidationError(f"This is not a report: {error}") from error
        cluster = cluster_of(request._request)
        if cluster.collected_at is None:
            raise NotReadYet
        changed = receive(cluster, report)
        return Response(Receipt(**freshness(cluster), node=report.node, changed=changed))
