"""Adds the advice that the figures in PyTorch's out-of-memory message call for, and no other."""

from dataclasses import replace

from advisor.doctor.finding import Finding
from advisor.doctor.logs.facts import LogFacts
from inventory.wording import gb

_OWN_OVERHEAD_MIB = 2048
"""CUDA's context and its libraries take up to this much, which PyTorch does not count as its own."""
_NOTABLE_SHARE = 0.05
"""Every program has a little of the card in gaps, and closing those would only delay the failure."""


def weigh(findings: list[Finding], facts: LogFacts) -> list[Finding]:
    if not findings or findings[0].rule != "pytorch-gpu-memory":
        return findings
    first, *rest = findings
    if step := _held_by_others(facts) or _lost_in_gaps(facts):
        usual = first.next_step[0].lower() + first.next_step[1:]
        first = replace(first, next_step=f"{step} If that does not help, {usual}")
    return [first, *rest]


def _held_by_others(facts: LogFacts) -> str:
    total, free, used = facts.gpu_total_mib, facts.gpu_free_mib, facts.torch_used_mib
    reserved = facts.torch_reserved_mib
    if used is not None and facts.torch_unused_mib is not None:
        reserved = used + facts.torch_unused_mib
    if total is None or free is None or reserved is None:
        return ""
    others = total - free - reserved
    if others - _OWN_OVERHEAD_MIB < _NOTABLE_SHARE * total:
        return ""
    return (
        f"Run `nvidia-smi` in your job, because another process or library held {gb(others)} of the card. "
        "If your own processes share it, give each its own GPU, and load checkpoints with "
        'map_location="cpu".'
    )


def _lost_in_gaps(facts: LogFacts) -> str:
    # The releases that print the unused memory are those that have expandable segments.
    unused, setting = facts.torch_unused_mib, "expandable_segments:True"
    if unused is None and facts.torch_reserved_mib and facts.torch_used_mib is not None:
        unused, setting = facts.torch_reserved_mib - facts.torch_used_mib, "max_split_size_mb:128"
    if not unused or unused < _NOTABLE_SHARE * (facts.gpu_total_mib or 0):
        return ""
    if unused + (facts.gpu_free_mib or 0) < (facts.gpu_wanted_mib or 0):
        return ""
    return (
        f"Put `export PYTORCH_CUDA_ALLOC_CONF={setting}` in your script, because PyTorch held {gb(unused)} "
        "in pieces that were too small to use."
    )
