"""The engine's answers in the API's terms."""

from typing import Any, Literal, cast

import msgspec

from advisor.engine.advice import Option, Rejection
from advisor.engine.need import Need
from advisor.outputs.batch_script import chain_script, sbatch_script
from advisor.outputs.modes import MODES, notes_on, snippet
from advisor.outputs.shell import srun_line
from advisor.scheduler.accounts import SlurmUser, accounts_of
from advisor.scheduler.limits import users_gpu_limits
from advisor.scheduler.start import Wait
from advisor.web.input.need import left_to_defaults
from advisor.workloads.work import Work
from inventory.slurm.request import time_option
from inventory.slurm.units import format_minutes
from inventory.state.cluster import ClusterState
from inventory.state.memoize import memoize
from inventory.web.api.counts import card_fields


class ReasonJson(msgspec.Struct):
    code: str
    message: str


class WaitEstimate(msgspec.Struct):
    """The wait is an estimate, not a promise.

    `seconds` is the median wait. Nine jobs in ten like this one start within `at_most_seconds`, which is
    null while the site's record is too short; `seconds` then follows from the jobs' time limits.
    """

    seconds: int
    at_most_seconds: int | None
    basis: str


def wait_reply(wait: Wait | None) -> WaitEstimate | None:
    return WaitEstimate(wait.seconds, wait.at_most, wait.basis) if wait else None


class PreemptionJson(msgspec.Struct):
    """`mode` is null where Slurm does not tell it."""

    mode: Literal["cancel", "requeue", "suspend"] | None
    grace_seconds: int


class CostJson(msgspec.Struct):
    """The most that the job can cost, at its time limit. For an array, that is all its tasks together."""

    total: float | None
    unit: str


class SlurmRequest(msgspec.Struct, kw_only=True):
    """`mem_gb` is 0 where it is left to a default of Slurm's that the portal cannot see.

    `other_cpus` names the nodes' CPU architecture, such as ARM, where it is not the site's usual one.
    `snippet` is the Jupyter script or the workflow's settings, if `mode` asks for one.
    """

    partition: str
    other_partitions: list[str]
    gpus: int
    cpus: int
    mem_gb: float
    nodes: int
    time: str
    defaults: list[str]
    starts_now: bool | None
    why_wait: ReasonJson | None
    estimated_wait: WaitEstimate | None
    longest_time_now: str | None
    gpus_left: int | None
    preemptible: bool
    preemption: PreemptionJson | None
    other_cpus: str | None
    billing: int | None
    cost: CostJson | None
    args: list[str]
    srun: str
    sbatch: str
    chain: str | None
    snippet: str | None
    notes: list[str]


class OptionJson(SlurmRequest, kw_only=True):
    """`speed` is a rough figure for this kind of work, or null. An A100 80 GB has 1."""

    card: str
    name: str
    gres: str
    vram_mib: int
    compute_capability: str | None
    speed: float | None


class AnyCard(SlurmRequest, kw_only=True):
    cards: list[str]


class SweepJson(OptionJson, kw_only=True):
    """One request for a whole array. It can land on any of `cards`, of which `card` is the smallest.

    `at_once` is how many tasks start together, and `ends_in_seconds` when the last would reach its time
    limit. Each is null if the portal cannot tell. `cost` is that of all the tasks.
    """

    cards: list[str]
    tasks: int
    at_once: int | None
    ends_in_seconds: int | None


class Rejected(msgspec.Struct, kw_only=True):
    card: str
    name: str
    vram_mib: int | None
    compute_capability: str | None
    reasons: list[ReasonJson]


def _request(option: Option, need: Need, work: Work) -> dict[str, Any]:
    size, start, args = option.size, option.start, option.args
    fate, cost = option.preemption, option.cost
    return {
        "partition": option.partition,
        "other_partitions": option.other_partitions,
        "gpus": size.gpus,
        "cpus": size.cpus,
        "mem_gb": round(size.mem_mib / 1024, 3),
        "nodes": size.nodes,
        "time": time_option(size.minutes),
        "defaults": left_to_defaults(need),
        "starts_now": start.now,
        "why_wait": start.why_wait and ReasonJson(start.why_wait.code, start.why_wait.message),
        "estimated_wait": wait_reply(option.wait),
        "longest_time_now": format_minutes(start.longest_minutes_now) if start.longest_minutes_now else None,
        "gpus_left": option.gpus_left,
        "preemptible": bool(fate),
        "preemption": fate and PreemptionJson(cast(Any, fate.mode.lower() or None), fate.grace_seconds),
        "other_cpus": option.other_cpus or None,
        "billing": option.billing,
        "cost": cost and CostJson(cost.total and round(cost.total / cost.unit.minutes, 3), cost.unit.name),
        "args": args,
        "srun": srun_line(args, need.x11),
        "sbatch": sbatch_script(option, work),
        "chain": chain_script(option, work),
        "snippet": snippet(option, work) if work.mode in MODES and work.mode != "batch" else None,
        "notes": notes_on(option, work),
    }


def option_fields(option: Option, need: Need, work: Work) -> dict[str, Any]:
    return {
        **card_fields(option.card),
        "gres": "".join(option.request.gpu_types[:1]),
        "speed": option.speed and round(option.speed, 2),
        **_request(option, need, work),
    }


def option_reply(option: Option, need: Need, work: Work) -> OptionJson:
    return OptionJson(**option_fields(option, need, work))


def any_card_reply(option: Option, need: Need, work: Work) -> AnyCard:
    return AnyCard(cards=[card.slug for card in option.cards], **_request(option, need, work))


def sweep_reply(option: Option, need: Need, work: Work) -> SweepJson | None:
    return option.sweep and SweepJson(
        **option_fields(option, need, work),
        cards=[card.slug for card in option.cards],
        tasks=option.sweep.tasks,
        at_once=option.sweep.at_once,
        ends_in_seconds=option.sweep.seconds_to_end,
    )


def rejected_reply(rejection: Rejection) -> Rejected:
    reasons = [ReasonJson(reason.code, reason.message) for reason in rejection.reasons]
    return Rejected(**card_fields(rejection.card), reasons=reasons)


class GpuLimit(msgspec.Struct):
    """`gres` is empty for a limit on all GPUs. `used` and `left` are null where the queue is hidden."""

    gres: str
    limit: int
    used: int | None
    left: int | None
    set_by: str
    shared: bool


class UsablePartition(msgspec.Struct):
    name: str
    account: str | None
    qos: str | None
    gpu_limits: list[GpuLimit]


class Asker(msgspec.Struct):
    """The signed-in user, as Slurm knows them. Their default account comes first."""

    name: str
    accounts: list[str]
    partitions: list[UsablePartition]


@memoize
def asker_reply(state: ClusterState, user: SlurmUser) -> Asker:
    partitions = [
        UsablePartition(
            name,
            account_qos.account or None,
            account_qos.qos if account_qos.association or account_qos.names_qos else None,
            [
                GpuLimit(each.gres_type, each.amount, each.used, each.left, each.name, each.scope != "user")
                for each in limits
            ],
        )
        for name, account_qos, limits in users_gpu_limits(state, user)
    ]
    return Asker(user.name, list(accounts_of(state, user)), partitions)
