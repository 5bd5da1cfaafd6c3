"""An ended job: why it ended, what it asked for beside what it used, and what to ask for next time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from advisor.doctor.endings import Ending
from advisor.engine.advice import Option
from advisor.engine.carrying import need_like
from advisor.engine.need import Need
from advisor.engine.variations import Variations
from advisor.jobs.case import Recorded
from advisor.jobs.diagnosis import Diagnosis, diagnose
from advisor.jobs.rightsizing import Use, elapsed, on_a_smaller_card, peak_in_words
from advisor.jobs.stored import BRIEF_SECONDS, Runs, earlier_runs, largest_use, tasks_ended
from advisor.jobs.users import owner_in_slurm
from advisor.models.site_notes import site_notes
from advisor.scheduler.accounts import SlurmUser, accounts_of, admit, default_qos
from advisor.scheduler.evaluation import evaluate
from inventory.clusters.now import ClusterNow
from inventory.clusters.viewer import Viewer
from inventory.jobs.models import JobRecord, Meter
from inventory.slurm.request import Request
from inventory.state.accounts import accounts
from inventory.state.cluster import ClusterState
from inventory.state.curated import CardFacts
from inventory.wording import duration, gb, plural, series

RESERVING_NOTE = (
    "TensorFlow, JAX and vLLM reserve most of the card by default, which hides how much memory they need."
)
LOW_UTILISATION = 20


class Amount(NamedTuple):
    what: str
    asked: str
    used: str
    share: float | None
    """The share of what was asked for, from 0 to 1."""


@dataclass(frozen=True, slots=True)
class Review:
    record: JobRecord
    ending: Ending | None
    """A job that only an agent saw has no ending."""
    headline: str
    card: CardFacts | None
    amounts: list[Amount]
    diagnosis: Diagnosis
    need: Need
    """The advisor's form starts from this."""
    notes: list[str]


def ending_of(record: JobRecord) -> Ending | None:
    started = record.started is not None
    return (
        Ending(record.ending, record.exit_code, record.signal, record.by_owner, started)
        if record.state
        else None
    )


def review(cluster: ClusterNow, record: JobRecord, viewer: Viewer, log: str = "", script: str = "") -> Review:
    state, ending, runs = cluster.state, ending_of(record), largest_use([record])[0]
    owner, card = owner_in_slurm(cluster, viewer, record.user), _card(state, record)
    request, succeeded = recorded_request(state, record, owner), not ending or ending.kind == "completed"
    recorded = Recorded(
        record.shown_id,
        record.hosts,
        ending.finding if ending else None,
        request,
        whole=record.gres_type is not None and "+" not in record.array_task,
        card=card,
        use=runs.use if succeeded and not record.is_unfinished else None,
    )
    found = diagnose(cluster, log, script, None, owner, recorded)
    option = found.remedy.option if found.remedy else None
    smaller = _other_card(option, record) if runs.use.vram_gb and not found.cause else None
    headline = f"Job {record.shown_id} {ending.words if ending else card_verdict(state, runs.use, smaller)}."
    need = site_notes(cluster).steered(Need(runs.use.vram_gb if succeeded else None))
    notes = [*_of_other_runs(state, record, runs, succeeded), *_of_the_figures(record, runs.use, succeeded)]
    if smaller:
        notes += _of_a_smaller_card(card, smaller)
    if record.is_unfinished:
        notes.append(
            "Slurm has stored only part of this job's record. The rest usually arrives within a minute."
        )
    elif option and ending and not found.corrected_script:
        notes.append("Slurm does not record every option, so keep any other options that you used.")
    asked = option.request if option else request
    had = None if option else card
    need = need_like(need, evaluate(state, asked, owner, None), had) if state else need.sized_like(asked)
    return Review(record, ending, headline, card, list(_amounts(record, card)), found, need, notes)


def _other_card(option: Option | None, record: JobRecord) -> CardFacts | None:
    return option.card if option and len(option.cards) == 1 and option.card.slug != record.card else None


def verdict_line(cluster: ClusterNow, record: JobRecord, use: Use, owner: SlurmUser) -> str:
    """Sum the job up in one line, for a list."""
    state, ending = cluster.state, ending_of(record)
    if ending and ending.kind != "completed":
        return f"It {ending.words}."
    if use.peak_mib is None:
        shares = [
            f"{each.share:.0%} of its {each.what}"
            for each in _amounts(record, None)
            if each.share is not None
        ]
        return f"It completed{', and used ' if shares else ''}{series(shares)}."
    vary = state and Variations(state, site_notes(cluster).steered(Need(user=owner)), None)
    found = vary and on_a_smaller_card(vary, recorded_request(state, record, owner), use)
    used = card_verdict(state, use, found.cards[0] if found else None)
    return f"It completed, and {used}." if ending else f"It {used}."


def recorded_request(state: ClusterState | None, record: JobRecord, owner: SlurmUser) -> Request:
    """The record names the account and the QOS even where the user did not."""
    request = record.request
    if not state:
        return request
    account, partition = request.account.lower(), state.partitions.get(record.partition)
    usual_qos = (
        admit(state, partition, owner, account, "").qos
        if partition
        else default_qos(accounts(state).charged(owner.name, account, record.partition))
    )
    return request._replace(
        account="" if account in accounts_of(state, owner)[:1] else request.account,
        qos="" if request.qos.lower() == usual_qos else request.qos,
    )


def card_verdict(state: ClusterState | None, use: Use, smaller: CardFacts | None) -> str:
    size_gb = round((use.vram_mib or 0) / 1024)
    a_card = f"{'an' if size_gb in (11, 18) or str(size_gb)[0] == '8' else 'a'} {size_gb} GB card"
    if not use.peak_mib:
        return f"held {a_card if size_gb else 'a GPU'}, and was never seen to use it"
    if not size_gb:
        return f"peaked at {peak_in_words(use.peak_mib)} of GPU memory"
    # With its size only where the cluster has the model in several.
    namesakes = (
        sum(view.card.model == smaller.model for view in state.cards.values()) if state and smaller else 0
    )
    outcome = f"the {smaller.name if namesakes > 1 else smaller.model}" if smaller else "no smaller card here"
    if use.looks_reserved:
        return (
            f"peaked at {peak_in_words(use.peak_mib)} on {a_card}, but may have reserved more than it needed"
        )
    return f"peaked at {peak_in_words(use.peak_mib)} on {a_card}; {outcome} would be enough"


def _card(state: ClusterState | None, record: JobRecord) -> CardFacts | None:
    view = state.cards.get(record.card) if state else None
    return view.card if view else None


def _amounts(record: JobRecord, card: CardFacts | None) -> Iterator[Amount]:
    def amount(what: str, asked: float | None, used: float | None, words: tuple[str, str]) -> Amount:
        share = min(used / asked, 1) if asked and used is not None else None
        return Amount(what, words[0] if asked else "", "not measured" if used is None else words[1], share)

    if record.started is None:
        return
    each, peak = " on each node" * (record.nodes > 1), record.peak_mib
    bound = "at most " * (record.meter == Meter.SLURM and record.gpus > 1)
    held = f"{record.gpus} \u00d7 {card.name}" if card else plural(record.gpus, "GPU")
    fullest = f"{bound}{peak_in_words(peak or 0)}{' on the fullest GPU' * (record.gpus > 1)}"
    yield amount("GPU memory", record.vram_mib, peak, (held, fullest))._replace(asked=held)
    if record.mean_utilisation is not None:
        yield amount(
            "GPU time", 100, record.mean_utilisation, ("", f"{record.mean_utilisation:.0f}% on average")
        )
    elif record.peak_utilisation:
        yield Amount("GPU time", "", f"{record.peak_utilisation}% at its busiest", None)
    if not record.state:
        return
    ram = (gb(record.memory_mib or 0) + each, peak_in_words(record.ram_mib or 0))
    if record.ram_includes_cache and record.ram_mib:
        yield Amount("system RAM", ram[0], f"at most {ram[1]}, counting cached files", None)
    else:
        yield amount("system RAM", record.memory_mib, record.ram_mib, ram)
    busy = (
        record.cpu_seconds / record.seconds / record.nodes if record.cpu_seconds and record.seconds else None
    )
    yield amount("CPUs", record.cpus, busy, (f"{record.cpus}{each}", f"{busy or 0:.1f} on average"))
    limit = record.minutes or 0
    yield amount("time", limit * 60, record.seconds, (duration(limit), elapsed(record.seconds)))


def _of_other_runs(
    state: ClusterState | None, record: JobRecord, runs: Runs, succeeded: bool
) -> Iterator[str]:
    if not record.state:
        return
    earlier = [ending.words for each in earlier_runs(record) if (ending := ending_of(each))]
    if earlier:
        yield f"This is the last of its {len(earlier) + 1} runs. The previous run {earlier[-1]}."
    if "_" in record.array_task:
        done, rest = tasks_ended(record)
        waiting = state and any(job.array_id == record.leader for job in state.queue.jobs)
        more = ", and some have yet to end" if waiting else ""
        yield f"In job array {record.leader}, {plural(done, 'task')} completed and {rest:,} did not{more}."
    if succeeded and runs.number > 1:
        yield f"The advice covers the highest use among {runs.number:,} runs with this job name."


def _of_the_figures(record: JobRecord, use: Use, succeeded: bool) -> Iterator[str]:
    if record.started is None:
        return
    yield (
        f"Its GPUs were measured by {Meter(record.meter).label}."
        if record.meter
        else (
            "Nothing measured its GPUs, so the portal cannot tell whether a smaller card would be enough."
            if succeeded
            else "Nothing measured its GPUs."
        )
    )
    if not succeeded:
        return
    if record.seconds < BRIEF_SECONDS:
        yield "It was measured for under 5 minutes, so its peaks may have been missed."
    if record.ram_includes_cache and record.ram_mib:
        yield "Slurm counts the files that your job read as part of its RAM here, so it may need much less."
    if record.peak_mib == 0:
        yield "If it needs no GPU, leave out --gres and --gpus. If it does, check that it finds the GPU."
    elif use.looks_reserved:
        yield (
            f"{RESERVING_NOTE} This peak could be such a reservation. To see how much it needs, "
            "run it once with "
            "TF_FORCE_GPU_ALLOW_GROWTH=true (TensorFlow) or XLA_PYTHON_CLIENT_PREALLOCATE=false (JAX), "
            "or lower vLLM's --gpu-memory-utilization."
        )
    busiest = record.peak_utilisation if record.mean_utilisation is None else record.mean_utilisation
    if record.peak_mib and busiest is not None and busiest < LOW_UTILISATION:
        yield "The GPU was idle most of the time. The job may be waiting for data or for its CPUs."


def _of_a_smaller_card(card: CardFacts | None, smaller: CardFacts) -> Iterator[str]:
    yield "A smaller card may also be slower."
    if card and smaller.capability < card.capability:
        yield (
            f"The {smaller.model} is older (compute capability {smaller.compute_capability}, "
            f"not {card.compute_capability}). Name your software and precision in the advisor to check them."
        )
