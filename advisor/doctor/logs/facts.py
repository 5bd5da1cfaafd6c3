"""Figures that a log gives away, for correcting the request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from advisor.doctor.logs.log import Log
from advisor.doctor.logs.phrases import Phrase
from advisor.doctor.logs.software import Mention, listed_software


@dataclass(frozen=True, slots=True)
class LogFacts:
    card_name: str = ""
    capability: str = ""
    gpu_total_mib: int | None = None
    gpu_wanted_mib: int | None = None
    """The size of the allocation that failed."""
    gpu_free_mib: int | None = None
    torch_used_mib: int | None = None
    torch_unused_mib: int | None = None
    torch_reserved_mib: int | None = None
    """The sum of the two above, which older releases print in place of the unused memory."""
    ram_limit_mib: int | None = None
    ram_used_mib: int | None = None
    node: str = ""
    job_id: str = ""
    built_for: tuple[str, ...] = ()
    min_capability: str = ""
    software: tuple[Mention, ...] = ()


@dataclass(frozen=True, slots=True)
class _Probe:
    """A pattern that is tried only near its trigger, so that it never runs over the whole log."""

    trigger: Phrase
    pattern: re.Pattern[str]
    unit: str
    """The unit of a size that is printed without one."""


PHRASES: list[Phrase] = []
"""The trigger of every probe, for the scanner."""


def _probe(trigger: str, pattern: str, unit: str = "") -> _Probe:
    phrase = Phrase(trigger)
    PHRASES.append(phrase)
    pattern = pattern.replace(" ", r"\s++").replace("SIZE", _SIZE).replace("CC", _CAPABILITY)
    return _Probe(phrase, re.compile(pattern, re.IGNORECASE | re.ASCII), unit)


_SIZE = r"(?<![\d.,])(?P<number>\d[\d,]{0,19}+(?:\.\d{1,9}+)?+)\s?(?P<unit>[KMGT](?:i?B)?\b|bytes|B\b)?"
_CAPABILITY = r"(?:sm_|compute_|\()?(?P<major>[1-9]\d?)(?:\.|,\s?)?(?P<minor>\d)[af]?\b"
_MODEL = (
    r"(?:[RG]TX (?:PRO )?A?\d{3,4}(?: Ti| SUPER| Ada(?: Generation)?)?|TITAN (?:Xp?|V|RTX)(?: \(Pascal\))?"
    r"|(?:G?[ABHKLMPTV]|MI)\d{1,4}[A-Z]?(?:(?:-| )(?:SXM\d?|PCIE|NVL|\d{1,3}GB|HBM\de?))*)\b"
)

_CARD = (
    _probe(
        "nvidia|tesla|geforce|quadro|instinct", rf"\b((?:(?:NVIDIA|Tesla|GeForce|Quadro|Instinct) )+{_MODEL})"
    ),
    _probe("titan", rf"\b(?=TITAN)({_MODEL}(?: \(Pascal\))?)"),
)
_CARD_CAPABILITY = (
    _probe("cuda capability", r"(?:with|is of) CUDA capability CC"),
    _probe("has compute capability|has cuda capability", r"has \w+ capability CC"),
    _probe("current capability", r"current capability:? CC"),
    _probe("ptxas does not support", r"does not support \w\w CC"),
    _probe(
        "compute capability|compute cap",
        r"(?:,|\(|with|\n|^)\s{0,9}+compute cap(?:ability|\.):? CC(?! or|\+| and)",
    ),
    _probe("major", r"major(?::|=)\s?(?P<major>[1-9]\d?),? minor(?::|=)\s?(?P<minor>\d)"),
)
_GPU_TOTAL = (
    _probe("total capacity|total capacty", r"total capaci?ty of SIZE"),
    _probe("total capacity", r"SIZE total capacity"),
    _probe("total device memory", r"total device memory\s?\(MB\): SIZE", "M"),
    _probe("totalmemory|device limit", r"(?:totalMemory|device limit)\s*+: SIZE"),
    _probe("free memory on device", r"on device \S{0,9}\s?\([\d.]++/SIZE"),
    _probe("total memory & free", r"total memory:? SIZE", "B"),
    _probe("bytes total", r"free, SIZE total"),
    _probe("default", r"MiB / SIZE \|"),
)
_GPU_WANTED = (
    _probe("tried to allocate & !defaultcpuallocator", r"tried to allocate SIZE"),
    _probe("trying to allocate", r"trying to allocate SIZE"),
    _probe("out of memory allocating", r"memory allocating SIZE"),
    _probe("failed to allocate & cuda*|device|gpu", r"failed to allocate (?:request for )?SIZE"),
    _probe("allocating & cudamalloc", r"allocating SIZE"),
    _probe("memory required & data|device|gpu", r"memory required[^:\n]{0,40}\(MB\): SIZE", "M"),
)
_GPU_FREE = (
    _probe("is free", r"of which SIZE is free"),
    _probe("already allocated", r"SIZE free\b"),
    _probe("device memory available", r"memory available[^:\n]{0,40}\(MB\): SIZE", "M"),
    _probe("freememory", r"freeMemory: SIZE"),
    _probe("bytes free", r"SIZE free,"),
    _probe("free & gpu|device|cuda", r"\bfree(?: \w+){0,2}\s?[:=]\s?SIZE"),
    _probe("free & gpu|device|cuda", r"SIZE free\b"),
)
_TORCH_USED = (
    _probe("allocated by pytorch", r"SIZE is allocated by PyTorch"),
    _probe("already allocated", r"SIZE already allocated"),
)
_TORCH_UNUSED = (_probe("pytorch but unallocated", r"SIZE is reserved by PyTorch but"),)
_TORCH_RESERVED = (_probe("reserved in total", r"SIZE reserved in total"),)
# Slurm gives these in bytes, and before 18.08 in KB. Only the later releases write StepId=.
_OVER_IN_BYTES = r"(?:StepId=\S++ exceeded memory limit \(|limit \((?=\d++ > \d{10}))"
_RAM_LIMIT = (
    _probe("exceeded memory limit", rf"{_OVER_IN_BYTES}\d++ > SIZE", "B"),
    _probe("exceeded memory limit", r"limit \(\d++ > SIZE", "K"),
    _probe("memory efficiency", r"% of SIZE"),
    _probe("usage & limit & failcnt & !swap|kmem", r"limit SIZE"),
)
_RAM_USED = (
    _probe("exceeded memory limit", rf"{_OVER_IN_BYTES}SIZE >", "B"),
    _probe("exceeded memory limit", r"limit \(SIZE >", "K"),
    _probe("memory utilized", r"utilized: SIZE"),
    _probe("anon rss", r"anon-rss:SIZE"),
)
_NODE = (
    _probe("cancelled at|failed", r"\*\*\* (?:JOB|STEP) \S++ ON ([a-z][\w.-]{0,62})"),
    _probe("cancelled at", r" on ([a-z][\w.-]{0,62}) \*\*\*"),
    _probe("srun error & task|tasks", r"srun: error: ([a-z][\w.-]{0,62}): task"),
    _probe("node failure on", r"failure on ([a-z][\w.-]{0,62})"),
    _probe("nccl warn", r"(?<![\w.-])([a-z][\w.-]{0,62}+):\d++:\d++ \["),
)
_JOB = (
    _probe("cancelled at|exceeded memory limit", r"\b(?:JOB|STEP) (\d{1,12})\b"),
    _probe(
        "stepid|jobid|job id|submitted batch job", r"(?:StepId=|Job\s?ID(?:=|:)\s?|batch job )(\d{1,12})\b"
    ),
    _probe("slurm script", r"/job0*(\d{1,12})/slurm_script"),
)
_BUILT_FOR = (
    _probe("supports cuda capabilities", r"supports CUDA capabilities((?:,? (?:sm|compute)_\d{2,3}[af]?)+)"),
    _probe(
        "compiled for|built for",
        r"(?:compiled|built) for[^:\n]{0,30}?:?((?:,? (?:sm|compute)_\d{2,3}[af]?)+)",
    ),
)

_MIB = {"B": 2**-20, "K": 2**-10, "M": 1, "G": 2**10, "T": 2**20}


def read_facts(log: Log, min_capability: str) -> LogFacts:
    capability = next((match for _, match in _matches(log, _CARD_CAPABILITY)), None)
    targets = re.findall(r"_(\d\d?)(\d)", _text(log, _BUILT_FOR))
    return LogFacts(
        card_name=_text(log, _CARD),
        capability=f"{capability['major']}.{capability['minor']}" if capability else "",
        gpu_total_mib=_size(log, _GPU_TOTAL),
        gpu_wanted_mib=_size(log, _GPU_WANTED),
        gpu_free_mib=_size(log, _GPU_FREE),
        torch_used_mib=_size(log, _TORCH_USED),
        torch_unused_mib=_size(log, _TORCH_UNUSED),
        torch_reserved_mib=_size(log, _TORCH_RESERVED),
        ram_limit_mib=_size(log, _RAM_LIMIT),
        ram_used_mib=_size(log, _RAM_USED),
        node=_text(log, _NODE),
        job_id=_text(log, _JOB),
        built_for=tuple(dict.fromkeys(f"{major}.{minor}" for major, minor in targets)),
        min_capability=min_capability,
        software=listed_software(log),
    )


def _matches(log: Log, probes: tuple[_Probe, ...]) -> Iterator[tuple[_Probe, re.Match[str]]]:
    return ((probe, match) for probe in probes for match in log.search(probe.trigger, probe.pattern))


def _text(log: Log, probes: tuple[_Probe, ...]) -> str:
    return next((" ".join(match[1].split()) for _, match in _matches(log, probes)), "")


def _size(log: Log, probes: tuple[_Probe, ...]) -> int | None:
    """Return the MiB in the last line that a probe finds, which is the nearest to the failure."""
    for probe in probes:
        sizes = [
            float(match["number"].replace(",", "")) * _MIB[unit[0].upper()]
            for match in log.search(probe.trigger, probe.pattern)
            if (unit := match["unit"] or probe.unit)
        ]
        if sizes:
            return round(sizes[-1])
    return None
