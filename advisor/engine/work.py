"""Adds to the advice the estimate, the plans and the savings, and says what all of it assumes."""

from collections.abc import Iterator
from dataclasses import replace

from advisor.engine.advice import Advice
from advisor.engine.advise import advise
from advisor.engine.cpu_jobs import search_request
from advisor.engine.need import Need
from advisor.engine.plans import plans, savings
from advisor.engine.shorter_limit import shorter_limit_hint
from advisor.engine.speed import with_speeds
from advisor.engine.sweep import sweep
from advisor.scheduler.accounts import accounts_of, hides_accounts
from advisor.scheduler.names import known_names
from advisor.workloads import vram
from advisor.workloads.work import Work
from inventory.state.architectures import card_architectures, cpu_name
from inventory.state.cluster import ClusterState
from inventory.wording import last_read, series


def advise_on_work(
    state: ClusterState | None, need: Need, work: Work, now: float | None, fastest: bool = False
) -> Advice:
    """`need` is already sized for the work. With `fastest`, the option that would finish first leads."""
    estimate = need.estimate_of(work.workload) if work.workload else None
    said = (*filter(None, [_basis(need, work, estimate)]), *work.ignored, *_assumptions(need, work))
    if state is None:
        unread = "Slurm has not been read yet, so the portal has no advice. Try again in a few minutes."
        return Advice(need, work=work, estimate=estimate, assumptions=said, caveats=(unread,))
    advice = advise(state, need, now)
    advice = replace(
        advice,
        work=_with_search(state, need, work),
        estimate=estimate,
        assumptions=said,
        caveats=(*caveats(state, need, now), *_on_other_cpus(state, advice)),
    )
    if estimate and estimate.is_floor and not work.measured:
        advice = _to_measure_on(advice)
    else:
        advice = with_speeds(_with_plans(state, advice, now), work, fastest)
    if work.array:
        return replace(advice, sweep=sweep(state, advice, now))
    return replace(advice, caveats=(*advice.caveats, *shorter_limit_hint(state, need, advice.lead, now)))


def _with_plans(state: ClusterState, advice: Advice, now: float | None) -> Advice:
    work = advice.work
    estimated = None if work.measured else work.workload
    # An application's figure is for one card: several do not pool their memory.
    splits = estimated or not (advice.options or (work.run and work.run.vram_gb and not work.measured))
    return replace(
        advice,
        plans=tuple(plans(state, advice, estimated, now) if splits else ()),
        savings=tuple(savings(state, advice, estimated, now) if estimated else ()),
    )


def _with_search(state: ClusterState, need: Need, work: Work) -> Work:
    if not (work.run and (search := work.run.app.search)) or work.command or work.array:
        return work
    return replace(work, search=search_request(state, need, search, work.cpu_job_options))


def _to_measure_on(advice: Advice) -> Advice:
    """Lead with the largest card, since a lower bound on memory does not show that any card is enough."""
    largest = max(advice.usual, key=lambda each: (each.card.size_gb, -each.seconds_to_start), default=None)
    chosen = ("The largest card, to measure your job on", largest) if largest else None
    return replace(advice, chosen=chosen, nearest=None)


def _on_other_cpus(state: ClusterState, advice: Advice) -> Iterator[str]:
    for option in () if advice.need.architecture else advice.options:
        for other in () if option.other_cpus else card_architectures(state, option.card.slug)[1:]:
            yield (
                f"Some {option.card.name} cards, in nodes with {cpu_name(other)} CPUs, are left out. "
                f"If your software is built for them, ask for the architecture {other}."
            )


def _basis(need: Need, work: Work, estimate: vram.Estimate | None) -> str:
    """Say where the figure for the GPU memory comes from."""
    workload, measured, run = work.workload, work.measured, work.run
    if not (workload and estimate):
        return run.sizing() if run and not measured else ""
    if measured:
        return f"This advice uses your own figure of {need.vram_gb:g} GB, not the portal's estimate."
    if estimate.is_floor:
        return vram.missing_part(workload)
    strategy = estimate.strategy
    share = f"the model split ({strategy})" if strategy else "a whole copy of the model"
    each = f" on each GPU, with {share}" if need.gpus * need.nodes > 1 else ""
    return (
        f"This advice uses the high end of the estimate: {need.vram_gb:g} GB of GPU memory{each}. "
        "If you have measured what your job uses, give that figure as your GPU memory instead."
    )


def _assumptions(need: Need, work: Work) -> Iterator[str]:
    run, workload = work.run, work.workload
    if run and need.gpus * need.nodes > 1 and run.app.second_gpu is False and not workload:
        yield f"A second GPU does not speed up one run of {run.app.name}. For many inputs, use a job array."
    if run and run.app.note:
        yield run.app.note
    # No choice of card or node avoids an issue that occurs on all of them, so the user is told.
    for issue in need.known_issues:
        if issue.software and not (issue.cards or issue.nodes):
            yield issue.message
    for software in need.software:
        yield from software.assumptions


_SUBJECTS = {
    "jobs": "queue",
    "reservations": "reservations",
    "qos_definitions": "QOS limits",
    "associations": "accounts",
    "shares": "fair-share",
    "config": "settings",
}


def caveats(state: ClusterState, need: Need, now: float | None) -> Iterator[str]:
    private = state.config.private_data
    if "jobs" in private:
        yield "Slurm hides other users' jobs here (PrivateData), so a waiting job may get free GPUs first."
    elif not state.queue.visible:
        yield "The portal does not see this cluster's queue, so a waiting job may get free GPUs first."
    if "reservations" in private:
        yield "Slurm hides reservations here (PrivateData), so an upcoming one may delay your job."
    hidden = "associations" in state.config.enforces and hides_accounts(state)
    if hidden and need.user and not accounts_of(state, need.user):
        yield "Slurm hides your accounts from the portal (PrivateData), so their limits are not counted."
    if now and (unread := _unread(state, now)):
        yield f"The portal cannot read Slurm's {series(unread)}, so a job may be refused or have to wait."
    for kind, name in (("account", need.account), ("QOS", need.qos)):
        if name and kind.lower() not in known_names(state):
            yield f"The portal cannot see whether this cluster has the {kind} {name}."


def _unread(state: ClusterState, now: float) -> list[str]:
    failed = state.failed_calls
    return [
        f"{subject} ({last_read(failed[name].last_answered, now)})"
        for name, subject in _SUBJECTS.items()
        if name in failed and (name != "jobs" or state.queue.visible)
    ]
