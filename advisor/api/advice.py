from typing import Any

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from advisor.api.replies import AnyCard, Option, Rejected, any_card_reply, option_reply, rejected_reply
from advisor.engine import answer
from advisor.engine.advise import advise, caveats
from advisor.need_input import NeedInput, need_as_input
from inventory.api.base import ClusterView, Reply, checked, freshness


class Nearest(msgspec.Struct):
    message: str
    need: dict[str, Any]
    option: Option


class Advice(Reply, kw_only=True):
    need: dict[str, Any]
    options: list[Option]
    any_card: AnyCard | None
    rejected: list[Rejected]
    nearest: Nearest | None
    caveats: list[str]


class AdviceView(ClusterView):
    authentication_classes = ()  # asking changes nothing, so it needs no CSRF token either

    @extend_schema(parameters=[NeedInput], responses=Advice)
    def get(self, request: Request) -> Response:
        """The cards that meet a need, smallest first, each with its command."""
        return self._answer(request.query_params)

    @extend_schema(request=NeedInput, responses=Advice)
    def post(self, request: Request) -> Response:
        """The same, with the need in the body."""
        return self._answer(request.query_params if request.data == {} else request.data)

    def _answer(self, data: Any) -> Response:
        picture = self.cluster.picture
        need = checked(NeedInput(data=data, context={"picture": picture})).need()
        advice = advise(picture, need, self.cluster.now_if_fresh) if picture else answer.Advice(need)
        return Response(
            Advice(
                **freshness(self.cluster),
                need=need_as_input(need),
                options=[option_reply(option, need) for option in advice.options],
                any_card=any_card_reply(advice.any_card, need) if advice.any_card else None,
                rejected=[rejected_reply(rejection) for rejection in advice.rejected],
                nearest=_nearest(advice.nearest) if advice.nearest else None,
                caveats=caveats(picture),
            )
        )


def _nearest(near: answer.Nearest) -> Nearest:
    return Nearest(near.message, need_as_input(near.need), option_reply(near.option, near.need))
