"""Refines a finding by comparing several lines: the card's free memory, its age and the CUDA version."""

import re
from dataclasses import replace

from advisor.doctor.finding import Evidence, Finding
from advisor.doctor.logs.facts import LogFacts
from advisor.doctor.logs.log import Log
from advisor.doctor.logs.phrases import Phrase
from advisor.doctor.logs.software import Mention
from advisor.workloads.software.builds import version_key
from advisor.workloads.software.toolkits import toolkit_for, toolkits
from inventory.catalog import CatalogCard, identify

_FREE_MEMORY = Phrase("free|available|freememory & memory|freememory|mib|gib|mb|gb")
PHRASES = (_FREE_MEMORY,)
ROOM_TO_SPARE = "out-of-memory-with-room-to-spare"

_TARGET = re.compile(r"(?:compute|sm)_([0-9]{1,2})([0-9])[af]?\b")


def weigh(findings: list[Finding], facts: LogFacts, log: Log) -> list[Finding]:
    if not findings:
        return findings
    first, *rest = findings
    cuda = next((mention for mention in facts.software if mention.name == "cuda"), None)
    if first.rule == "compiler-lacks-this-card":
        return [_name_the_toolkit(first, cuda), *rest]
    if first.cause != "gpu-memory" or not _mostly_free(facts):
        return findings
    readings = tuple(log.evidence(line.hit) for line in log.lines([_FREE_MEMORY])[-1:])
    capability = facts.capability or _capability_of(facts.card_name)
    if cuda and (needed := _first_toolkit_for(capability)) and not _runs_on(cuda.version, capability):
        # The findings about memory are all dropped, so that nothing advises a larger card.
        others = [finding for finding in rest if finding.cause != "gpu-memory"]
        return [_old_build(cuda, needed, _in_order(*first.evidence, *readings, cuda.evidence)), *others]
    if first.rule == "gpu-library-could-not-start":
        return [_library_mismatch(_in_order(*first.evidence, *readings)), *rest]
    if facts.gpu_wanted_mib is not None:
        return [_room_to_spare(first, _in_order(*first.evidence, *readings)), *rest]
    return findings


def _name_the_toolkit(finding: Finding, cuda: Mention | None) -> Finding:
    target = _TARGET.search(finding.evidence[0].text)
    capability = f"{target[1]}.{target[2]}" if target else ""
    able = [kit.version for kit in toolkits() if capability in kit.targets]
    if not able:
        return finding
    dropped = able[-1] != toolkits()[-1].version
    if cuda and version_key(cuda.version) < version_key(able[0]):
        message = (
            f"CUDA {cuda.version} is too old to compile for this card (compute capability {capability})."
        )
        releases = f"{able[0]} or later" + (f" (up to {able[-1]})" if dropped else "")
    elif cuda and dropped and version_key(cuda.version) > version_key(able[-1]):
        message = f"CUDA {cuda.version} no longer compiles for cards of compute capability {capability}."
        releases = (
            f"{able[-1]} or earlier, or remove {capability} from your build's list of GPU architectures"
        )
    else:
        message, cuda = finding.message, None
        releases = f"{able[0]} to {able[-1]}" if dropped else f"{able[0]} or later"
    evidence = _in_order(*finding.evidence, cuda.evidence) if cuda else finding.evidence
    return replace(finding, message=message, next_step=f"Compile with CUDA {releases}.", evidence=evidence)


def _old_build(cuda: Mention, needed: str, evidence: tuple[Evidence, ...]) -> Finding:
    return Finding(
        rule="out-of-memory-on-a-free-card",
        cause="arch-unsupported",
        message=f'Your program says "out of memory" while most of the card is free, and it was built '
        f"with CUDA {cuda.version}, which is older than the card. The build is probably at fault.",
        next_step=f"Use a card that CUDA {cuda.version} supports, or a build for CUDA {needed} or later.",
        evidence=evidence,
        confidence="likely",
    )


def _library_mismatch(evidence: tuple[Evidence, ...]) -> Finding:
    return Finding(
        rule="gpu-library-failed-on-a-free-card",
        cause="library-missing",
        message="One of NVIDIA's libraries (cuBLAS or cuDNN) could not start, although most of the card's "
        "memory is free. Your job probably loads the wrong version of it.",
        next_step="Load the versions of cuDNN and CUDA that your program was built for, and remove the "
        "folders of other versions from LD_LIBRARY_PATH.",
        evidence=evidence,
        confidence="likely",
    )


def _room_to_spare(finding: Finding, evidence: tuple[Evidence, ...]) -> Finding:
    return replace(
        finding,
        rule=ROOM_TO_SPARE,
        message="Your program could not get GPU memory, although the card had enough free. "
        "A larger card is unlikely to help.",
        next_step="Check that your software supports this card and that no other process is using the card. "
        'Also run `ulimit -v` in your job: it should print "unlimited".',
        evidence=evidence,
        confidence="possible",
    )


def _mostly_free(facts: LogFacts) -> bool:
    free, total = facts.gpu_free_mib, facts.gpu_total_mib
    if free is None or (facts.gpu_wanted_mib or 0) > free / 2:
        return False
    if total is None:
        total = min((card.vram_mib for card in _cards(facts.card_name)), default=None)
    return total is not None and free > total / 2


def _runs_on(toolkit: str, capability: str) -> bool:
    """Code for one capability also runs on later ones with the same major number."""
    newest = max(map(version_key, toolkit_for(toolkit).targets))
    return newest[0] >= version_key(capability)[0]


def _first_toolkit_for(capability: str) -> str:
    return next((kit.version for kit in toolkits() if capability in kit.targets), "")


def _capability_of(card_name: str) -> str:
    capabilities = {card.compute_capability for card in _cards(card_name)}
    return capabilities.pop() if len(capabilities) == 1 else ""


def _cards(card_name: str) -> tuple[CatalogCard, ...]:
    found = identify(card_name, ())
    return (found.card,) if found.card else found.candidates


def _in_order(*evidence: Evidence) -> tuple[Evidence, ...]:
    by_line = {item.line: item for item in reversed(evidence)}
    return tuple(by_line[line] for line in sorted(by_line))
