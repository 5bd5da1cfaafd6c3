from typing import Any, Literal

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from advisor.engine.advice import Advice, Option
from advisor.jobs.users import slurm_user
from advisor.web.api import replies
from advisor.web.api.estimates import EstimateJson, estimate_reply
from advisor.web.api.replies import Asker, asker_reply
from advisor.web.input.need import changes_of, need_as_input
from advisor.web.input.question import QuestionInput
from advisor.web.input.workload import changed_settings
from inventory.state.cluster import ClusterState
from inventory.web.api.base import ClusterView, Reply, checked, freshness


class NearestJson(msgspec.Struct):
    """When no card fits, this is the closest request that does. To get it, ask again with `changes`."""

    message: str
    changes: dict[str, Any]
    need: dict[str, Any]
    option: replies.OptionJson


class Plan(replies.OptionJson, kw_only=True):
    """The work split over several cards, each of which then needs `vram_gb`."""

    strategy: str
    vram_gb: float | None


class Lead(msgspec.Struct):
    """Points to one of `options` or of `plans`."""

    among: Literal["options", "plans"]
    index: int


class FasterJson(msgspec.Struct):
    """Another of the options would finish clearly sooner than the lead."""

    message: str
    card: str


class SavingJson(msgspec.Struct):
    """With `changes` to the workload, a smaller or a free card would do."""

    message: str
    changes: dict[str, Any]
    card: str


class Application(msgspec.Struct):
    """`sources` says where each figure comes from. Its key `all` covers the figures that have no key."""

    slug: str
    name: str
    size_unit: str | None
    sources: dict[str, str]


class AdviceJson(Reply, kw_only=True):
    """`lead` is the answer to show first, and `lead_now` the first that starts now.

    With `array`, `sweep` is the answer for all the tasks together.
    """

    need: dict[str, Any]
    user: Asker | None
    estimate: EstimateJson | None
    app: Application | None
    lead: Lead | None
    lead_now: Lead | None
    options: list[replies.OptionJson]
    any_card: replies.AnyCard | None
    sweep: replies.SweepJson | None
    faster: FasterJson | None
    preemptible_option: replies.OptionJson | None
    plans: list[Plan]
    savings: list[SavingJson]
    rejected: list[replies.Rejected]
    nearest: NearestJson | None
    assumptions: list[str]
    caveats: list[str]


class AdviceView(ClusterView):
    only_asks = True

    @extend_schema(parameters=[QuestionInput], responses=AdviceJson)
    def get(self, request: Request) -> Response:
        """The cards that meet a need, smallest first, each with its command."""
        return self._answer(request.query_params)

    @extend_schema(request=QuestionInput, responses=AdviceJson)
    def post(self, request: Request) -> Response:
        """The same, with the need in the body."""
        return self._answer(request.query_params if request.data == {} else request.data)

    def _answer(self, data: Any) -> Response:
        context = {"cluster": self.cluster, "user": slurm_user(self.cluster, self.request.user)}
        question = checked(QuestionInput(data=data, context=context)).question()
        return Response(
            AdviceJson(
                **freshness(self.cluster),
                **_fields(self.cluster.state, question.put_to(self.cluster)),
            )
        )


def _lead(advice: Advice, option: Option | None) -> Lead | None:
    if option and option.strategy:
        return Lead("plans", advice.plans.index(option))
    return Lead("options", advice.options.index(option)) if option else None


def _fields(state: ClusterState | None, advice: Advice) -> dict[str, Any]:
    need, work, workload = advice.need, advice.work, advice.work.workload
    near, app, faster = advice.nearest, work.run and work.run.app, advice.faster
    return {
        "need": need_as_input(need),
        "user": need.user and state and asker_reply(state, need.user),
        "lead": _lead(advice, advice.lead),
        "lead_now": _lead(advice, advice.lead_now),
        "estimate": workload and advice.estimate and estimate_reply(workload, advice.estimate),
        "app": work.run
        and app
        and Application(
            work.run.preset or app.slug, app.name, app.size.unit if app.size else None, app.sources
        ),
        "options": [replies.option_reply(option, need, work) for option in advice.options],
        "any_card": advice.any_card and replies.any_card_reply(advice.any_card, need, work),
        "sweep": advice.sweep and replies.sweep_reply(advice.sweep, need, work),
        "faster": faster and FasterJson(faster.message, faster.option.card.slug),
        "preemptible_option": advice.preemptible and replies.option_reply(advice.preemptible, need, work),
        "plans": [
            Plan(
                **replies.option_fields(plan, need, work),
                strategy=plan.strategy,
                vram_gb=plan.vram_gb,
            )
            for plan in advice.plans
        ],
        "savings": [
            SavingJson(each.message, changed_settings(workload, each.workload), each.option.card.slug)
            for each in advice.savings
            if workload
        ],
        "rejected": [replies.rejected_reply(rejection) for rejection in advice.rejected],
        "nearest": near
        and NearestJson(
            near.message,
            changes_of(near),
            need_as_input(near.need),
            replies.option_reply(near.option, near.need, work),
        ),
        "assumptions": advice.assumptions,
        "caveats": advice.caveats,
    }
