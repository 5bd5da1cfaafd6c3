"""Versions of software, as logs write them."""

import re
from dataclasses import dataclass
from itertools import islice

from advisor.doctor.finding import Evidence
from advisor.doctor.logs.log import Log

_LISTED = ("pytorch", "tensorflow", "jax", "vllm", "cuda", "cudnn", "nccl", "openmpi")
_SPELLINGS = {"pytorch": ("pytorch", "torch"), "jax": ("jax", "jaxlib")}
_NAMES = {"torch": "pytorch", "ompi": "openmpi", "cudatoolkit": "cuda"}
_MATCHES_READ = 50
_VERSIONS_KEPT = 4

# Messages name versions that are not the one in use: "added since PyTorch 2.4".
_REQUIREMENT = re.compile(rb"\b(?:since|before|after|until|requires?|needs?|least|in|to) $")
_VERSION = rb"(\d{1,4}+(?:\.\d{1,4}+){1,3}+(?:\+(?:cu\d{2,3}+|cpu|rocm[\d.]{1,7}\d))?|20\d\d(?![\w:-]))"
_BETWEEN = (
    rb"(?:[-_]gpu)?+(?:\.__version__| (?:llm engine|api server))?+"
    rb"[-/_@:=,()\[\]'\" ]{0,12}+(?:(?:version|release|ver\.)(?: is)?[:= ]{0,24}+)?v?"
)
# "CUDA Version" is left out: it is what the driver could run, not what the program was built with.
_BUILT_WITH_CUDA = tuple(
    re.compile(pattern)
    for pattern in (
        rb"compilation tools, release (\d\d?)\.(\d)",
        rb"\+cu(\d\d?)(\d)\b",
        rb"_(?:gpu|cuda)(\d\d?)\.(\d)\b",
        rb"libcudart\.so\.(\d|10)\.(\d)",  # from CUDA 11 the file's name gives only the major version
        rb"cuda(?: runtime(?: version)?| used to build pytorch| ?toolkit)[-:= ]{1,24}+(\d\d?)\.(\d)",
        rb"(?:built|compiled) (?:with|for|against) cuda[- ]?(?:version )?(\d\d?)\.(\d)",
        rb"cuda[-/](\d\d?)\.(\d)",
    )
)


@dataclass(frozen=True, slots=True)
class Mention:
    name: str
    version: str
    evidence: Evidence


def listed_software(log: Log) -> tuple[Mention, ...]:
    return tuple(mention for name in _LISTED for mention in mentions_of(name, log))


def mentions_of(name: str, log: Log) -> tuple[Mention, ...]:
    key = "".join(re.findall(r"[a-z0-9+]", name.lower()))
    key = _NAMES.get(key, key)
    if not key:
        return ()
    patterns = _BUILT_WITH_CUDA if key == "cuda" else map(_pattern, _SPELLINGS.get(key, (key,)))
    first_seen: dict[str, int] = {}
    for pattern in patterns:
        for match in islice(pattern.finditer(log.lower), _MATCHES_READ):
            if _REQUIREMENT.search(log.lower, max(0, match.start() - 20), match.start()):
                continue
            first_seen.setdefault(b".".join(match.groups()).decode(), match.start())
    found = list(first_seen.items())[:_VERSIONS_KEPT]
    return tuple(Mention(key, version, log.evidence(position)) for version, position in found)


def _pattern(key: str) -> re.Pattern[bytes]:
    # Starting with a literal lets the regex engine skip ahead; the word boundary is checked after it.
    head = re.escape(key[:2])
    tail = "".join(f"[-_ .]?{re.escape(letter)}" for letter in key[2:])
    return re.compile(f"{head}(?<![a-z0-9]{head}){tail}".encode() + _BETWEEN + _VERSION)
