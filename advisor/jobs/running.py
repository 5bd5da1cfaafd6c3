"""What a running job has used of its GPUs so far, what that suggests, and what to try."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from advisor.jobs.ended import LOW_UTILISATION
from advisor.jobs.rightsizing import IDLE_PERCENT, peak_in_words
from advisor.jobs.stored import BRIEF_SECONDS
from inventory.clusters.now import ClusterNow
from inventory.measurements.models import SILENT_AFTER, JobUsage
from inventory.slurm import hostlist
from inventory.slurm.snapshot import Job
from inventory.state.cluster import ClusterState
from inventory.wording import gb, plural, roughly

_ALL_BUSY = 0.9
"""From this share of the job's CPUs, the node's load means that all of them are busy."""

Verdict = Literal[
    "not-measured", "starting", "idle", "unused-gpus", "too-few-cpus", "low-use", "working", "memory-only"
]


@dataclass(frozen=True, slots=True)
class UseSoFar:
    verdict: Verdict
    message: str
    advice: tuple[str, ...] = ()
    figures: str = ""
    usage: JobUsage | None = None
    gpus_in_use: int | None = None
    """The most that have worked at once on each node, added up."""

    @property
    def is_a_problem(self) -> bool:
        return self.verdict in ("idle", "unused-gpus", "too-few-cpus", "low-use")


def use_so_far(cluster: ClusterNow, job: Job, usage: JobUsage | None, now: float) -> UseSoFar | None:
    """Return None for a job that holds no GPU."""
    assert cluster.state
    held = {
        name: sum(count for _, count in holding.gpus)
        for holding in job.holdings
        if holding.gpus
        for name in hostlist.expand(holding.nodes)
    }
    if job.pending or not held:
        return None
    # A requeued job keeps its id, so the stored figures can be those of its last run.
    if usage is None or usage.user != job.user or usage.last_seen.timestamp() < (job.start or 0):
        message = (
            "The portal has no measurement of your job, so it cannot tell whether the job uses its GPUs."
        )
        return UseSoFar("not-measured", message, tuple(_how_to_measure(cluster.state, job)))
    peaks = {name: each for name, each in usage.peak_utilisations.items() if name in held}
    measured = sum(held[name] for name in peaks)
    in_use = sum(percent >= IDLE_PERCENT for each in peaks.values() for percent in each)
    verdict, message, *advice = _judge(cluster, job, usage, in_use, measured)
    if 0 < len(peaks) < len(held):
        advice.append(f"The portal has figures for each GPU on only {len(peaks)} of its {len(held)} nodes.")
    return UseSoFar(verdict, message, tuple(advice), _figures(usage, now), usage, in_use if peaks else None)


def _on_its_node(job: Job, command: str) -> str:
    return f"`srun --jobid={job.id} --overlap {command}`"


def _look_yourself(job: Job) -> str:
    return (
        f"To see its GPUs at this moment, run {_on_its_node(job, 'nvidia-smi')}. "
        "The GPU-Util column says how busy each one is."
    )


def _how_to_measure(state: ClusterState, job: Job) -> Iterator[str]:
    yield _look_yourself(job)
    # Slurm answers sstat only for the job's owner and for root, so the portal cannot run it.
    if "gres/gpuutil" in (state.config.recorded_tres or ()):
        yield (
            f"Slurm measures GPUs here too. Run `sstat --allsteps --jobs={job.id} "
            "--format=JobID,TRESUsageInTot%200`, and look for gres/gpuutil and gres/gpumem."
        )


def _seconds_measured(usage: JobUsage) -> float:
    return (usage.last_seen - usage.first_seen).total_seconds()


def _figures(usage: JobUsage, now: float) -> str:
    words = f"The portal has measured it for {roughly(_seconds_measured(usage))}."
    if usage.peak_mib:
        words += f" It has used up to {peak_in_words(usage.peak_mib)} of a card's {gb(usage.vram_mib)}."
    if usage.peak_mib and usage.mean_utilisation is not None:
        its = "Its GPUs were" if usage.gpus > 1 else "Its GPU was"
        words += f" {its} busy {usage.mean_utilisation:.0f}% of the time, on average."
    if (age := now - usage.last_seen.timestamp()) > SILENT_AFTER.total_seconds():
        words += f" The last measurement is {roughly(age)} old, so this may have changed."
    return words


def _judge(
    cluster: ClusterNow, job: Job, usage: JobUsage, in_use: int, measured: int
) -> tuple[Verdict, str, *tuple[str, ...]]:
    """Return the verdict, its sentence, and what to try."""
    gpus, cancel = "GPUs" if usage.gpus > 1 else "GPU", f"`scancel {job.id}`"
    if _seconds_measured(usage) < BRIEF_SECONDS:
        early = (
            "Programs take a while to start, "
            f"so the portal first measures your job for {roughly(BRIEF_SECONDS)}."
        )
        return "starting", "It is too early to tell whether your job is working.", early, _look_yourself(job)
    if not usage.peak_mib:
        return (
            "idle",
            f"The portal has not seen your job run anything on its {gpus}.",
            "Unless it is still preparing its data, check that your program finds the GPU. In PyTorch, "
            "`torch.cuda.is_available()` must be True, and you must move the model and the data to the GPU.",
            f"If it needs no GPU, cancel it with {cancel}, and submit it again without --gres and --gpus.",
        )
    if usage.mean_utilisation is None:
        message = "Your job has put data on its GPU, but the portal cannot tell how busy the GPU is."
        return "memory-only", message, "A MIG slice or a shared card, for example, does not report that."
    # The mean counts the unused GPUs too, which would make one that works look idle.
    percent = usage.mean_utilisation * (measured / in_use if in_use else 1)
    if percent < IDLE_PERCENT:
        return (
            "idle",
            f"Your job holds GPU memory, but has done almost no work on its {gpus}.",
            "Look at the job's output to see whether it is stuck, waits for input, or computes on the CPUs.",
            " ".join(_why_slow(cluster, job)[1:]) if _loads(cluster, job) else _look_yourself(job),
            f"If you are not using it, cancel it with {cancel}, so that someone else can have the {gpus}.",
        )
    if 0 < in_use < measured:
        return (
            "unused-gpus",
            f"Your job has used only {in_use} of {measured} GPUs at a time.",
            "A program uses several GPUs only if you tell it to. In PyTorch, for example, use "
            "DistributedDataParallel and start the program with `torchrun`.",
            f"Otherwise, ask for {plural(in_use, 'GPU')} next time. A smaller job usually starts sooner.",
        )
    if percent < LOW_UTILISATION:
        verdict, seen, to_try = _why_slow(cluster, job)
        cause = ", probably because the job has too few CPUs" if verdict == "too-few-cpus" else ""
        message = f"Your job leaves its {gpus} idle most of the time{cause}."
        return verdict, message, seen, to_try
    return "working", f"Your job has been using its {gpus}."


def _loads(cluster: ClusterNow, job: Job) -> list[tuple[float, int]]:
    """Each node's load with the job's CPUs there, or nothing if any node's load is not the job's alone."""
    assert cluster.state
    loads = []
    for holding in job.holdings:
        for name in hostlist.expand(holding.nodes):
            node = cluster.state.nodes.get(name)
            if not node or node.reading.cpu_load is None or node.reading.cpus_allocated != holding.cpus:
                return []
            loads.append((node.reading.cpu_load, holding.cpus))
    return [] if cluster.stale else loads


def _why_slow(cluster: ClusterNow, job: Job) -> tuple[Verdict, str, str]:
    """Return the verdict, what the CPUs show, and what to try."""
    workers = "load your data with more workers (`num_workers` in PyTorch)"
    files = "copy your data to the node's own disk first, or use larger batches"
    if not (loads := _loads(cluster, job)):
        return (
            "low-use",
            "It may be waiting for its data to load, or it may have too few CPUs. To tell which, run "
            f"{_on_its_node(job, '--pty top -u $USER')} and add up the %CPU column for its processes.",
            f"If the sum is near {job.cpus * 100}, all its CPUs are busy, so ask for more with "
            f"--cpus-per-task next time. If it is much lower, {workers}, {files}.",
        )
    load, cpus = max(loads, key=lambda each: each[0] / each[1])
    seen = f"It has {plural(cpus, 'CPU')} on a node that no other job uses, and the load there is {load:.1f}"
    if load >= cpus * _ALL_BUSY:
        more = f"Next time, ask for more CPUs with --cpus-per-task, and {workers}."
        return "too-few-cpus", f"{seen}, so all its CPUs look busy.", more
    more = f"It may be waiting for its data. You can {workers}, {files}."
    return "low-use", f"{seen}, so it has CPUs to spare.", more
