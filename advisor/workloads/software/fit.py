"""Whether a build runs on a card and with a driver and, if not, the nearest build that would."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache

from advisor.workloads.software.builds import (
    AMD,
    CUDA,
    NVIDIA,
    Build,
    Misfit,
    Software,
    build_label,
    canonical_name,
    vendor_of,
    version_key,
)
from advisor.workloads.software.spec import build_spec, write_spec
from advisor.workloads.software.tables import kernels_of, ptx_of, shipped_builds
from advisor.workloads.software.toolkits import cubin_runs, ptx_compiles, toolkit_for, toolkit_range
from inventory.state.curated import CardFacts

_MAY_WORK = "may work, after a slow first start while the driver compiles"


@lru_cache(maxsize=4096)
def card_misfit(software: Software, card: CardFacts) -> Misfit | None:
    build = software.build
    if build is None or runs_on(build, card):
        return None
    vendor = vendor_of(card)
    other = nearest_build(software, lambda candidate: runs_on(candidate, card))
    way_out = build_spec(other) if other else ""
    if vendor and build.vendor and vendor != build.vendor:
        return _wrong_vendor(software, build, card, other)
    if not card.capability:
        missing = "compute capability" if vendor else "vendor and compute capability"
        return Misfit(
            "software", f"No admin has entered this card's {missing}, so {software.label} may not run."
        )
    if limit := _limit(build, card):
        advice = f"use {mention(software, other)} instead" if other else "choose another card"
        return Misfit("software", f"{software.label} {limit}; {advice}.", way_out)
    by_ptx = any(ptx_compiles(target, card.capability) for target in ptx_of(build))
    if software.name == CUDA:
        return _toolkit_misfit(software, other, card, by_ptx)
    advice = f"Use {mention(software, other)} instead" if other else _without_a_build(software, build, card)
    message = (
        f"{software.label} cannot run on the {card.name}: it has no kernels (compiled GPU code) "
        f"for compute capability {card.compute_capability}. {advice}."
    )
    if by_ptx:
        return Misfit("ptx_only", f"{message} Your build {_MAY_WORK} its portable code (PTX).", way_out)
    return Misfit("software", message, way_out)


def runs_on(build: Build, card: CardFacts) -> bool:
    vendor = vendor_of(card)
    if build.vendor and build.vendor != vendor:
        return False
    if vendor != NVIDIA:
        return True
    kernels = kernels_of(build)
    has_code = any(cubin_runs(kernel, card.capability) for kernel in kernels) or not (kernels or build.ptx)
    return has_code and not _limit(build, card)


def _limit(build: Build, card: CardFacts) -> str:
    if card.capability < version_key(build.min_capability):
        return f"needs compute capability {build.min_capability} or higher, not {card.compute_capability}"
    # A limit of 8 takes in all of 8.x.
    if (most := version_key(build.max_capability)) and card.capability[: len(most)] > most:
        return f"needs compute capability {build.max_capability} or lower, not {card.compute_capability}"
    return ""


def _without_a_build(software: Software, build: Build, card: CardFacts) -> str:
    kernels = ", ".join(kernels_of(build))
    advice = f"Choose a card that it was built for ({kernels})" if kernels else "Choose another card"
    if software.name == "flash-attn":
        # Its source is written for particular cards, so compiling it does not help.
        return f"{advice}, or use PyTorch's own attention (sdpa)"
    span = toolkit_range(card)
    return f"{advice}, or build it from source with {_toolkits(span)}" if span else advice


def _toolkits(span: tuple[str, str | None]) -> str:
    oldest, newest = span
    return f"CUDA {oldest} to {newest}" if newest else f"CUDA {oldest} or newer"


def _toolkit_misfit(software: Software, other: Build | None, card: CardFacts, by_ptx: bool) -> Misfit:
    message = f"{software.label} cannot compile for compute capability {card.compute_capability}"
    span = toolkit_range(card)
    # An older toolkit's cubins may run on the card, but one that knows the card is the better advice.
    native = [b for b in software.others if span and b.version in span and runs_on(b, card)]
    if span and native:
        other = native[0] if by_ptx else native[-1]
        message += f". For this card, you need {_toolkits(span)}."
    elif other:
        message += f". For this card, you need CUDA {other.version}."
    else:
        message += ", and the portal knows no CUDA version that can. Choose another card."
    if by_ptx:
        message += f" A program that includes portable code (PTX) {_MAY_WORK} it."
    return Misfit("ptx_only" if by_ptx else "software", message, build_spec(other) if other else "")


def _wrong_vendor(software: Software, build: Build, card: CardFacts, other: Build | None) -> Misfit:
    problem = f"{software.label} runs only on {build.vendor} cards"
    if other:
        return Misfit("vendor", f"{problem}. Use {mention(software, other)} instead.", build_spec(other))
    if vendor_of(card) == AMD and software.name == CUDA:
        return Misfit("vendor", f"{problem}. For this card, port your program to AMD's HIP and ROCm.", "rocm")
    # Each library in the shipped tables has a ROCm port; a site's own software may not.
    if vendor_of(card) == AMD and any(canonical_name(b.name) == software.name for b in shipped_builds()):
        spec = write_spec(software.name, software.version, "rocm")
        return Misfit(
            "vendor",
            f"{problem}. For this card, install its ROCm build and name your software as {spec}.",
            spec,
        )
    return Misfit("vendor", f"{problem}. Choose one of those.")


# Anything lower is not NVIDIA's numbering: amdgpu reports versions such as 6.8.5.
_FIRST_BRANCH = 100


@lru_cache(maxsize=1024)
def driver_misfit(software: Software, driver: str, card: CardFacts | None = None) -> Misfit | None:
    """An unknown driver is assumed to work. If `card` is given, the build that is offered runs on it."""
    build, installed = software.build, version_key(driver)
    if build is None or installed < (_FIRST_BRANCH,) or _runs(build, installed):
        return None

    def works(other: Build) -> bool:
        known_to_load = other.vendor != AMD and bool(other.cuda) and _runs(other, installed)
        return known_to_load and (card is None or runs_on(other, card))

    needed = toolkit_for(build.cuda).driver
    problem = f"{software.label} needs driver {needed} or newer, and the node has {driver.strip()}"
    if other := nearest_build(software, works):
        return Misfit("driver", f"{problem}. Use {mention(software, other)} instead.", build_spec(other))
    return Misfit("driver", f"{problem}. Ask an admin to update the driver.")


def _runs(build: Build, installed: tuple[int, ...]) -> bool:
    if not build.cuda or build.vendor == AMD:
        return True
    # A bare branch, such as 525, is compared as a branch.
    return installed >= version_key(toolkit_for(build.cuda).driver)[: len(installed)]


def nearest_build(software: Software, works: Callable[[Build], bool]) -> Build | None:
    """Another build of the same release, or else the next newer release, or else the last older one."""
    current = version_key(software.build.version if software.build else "")
    # Within a release, the default and then the newest toolkit.
    able = sorted(filter(works, software.others), key=lambda b: (b.is_default, version_key(b.cuda)))[::-1]
    if same := [build for build in able if _same_release(software, build)]:
        return same[0]
    if newer := [build for build in able if version_key(build.version) > current]:
        return min(newer, key=lambda build: version_key(build.version))
    return max(able, key=lambda build: version_key(build.version), default=None)


def mention(software: Software, build: Build) -> str:
    """`its cu126 build`, unless the tables do not list the version that was asked for."""
    if build.variant and _same_release(software, build):
        return f"its {build.variant} build"
    return build_label(build, build.version)


def _same_release(software: Software, build: Build) -> bool:
    asked = version_key(software.version or (software.build.version if software.build else ""))
    listed = version_key(build.version)
    return asked[: len(listed)] == listed


def todays_pytorch(read: Callable[[str], Software], places: Collection[tuple[CardFacts, str]]) -> Software:
    """The usual build or, if that runs on none of these cards with their drivers, the nearest that does."""

    def works(build: Build) -> bool:
        loads = ((card, version_key(driver)) for card, driver in places if card.capability)
        return any(
            runs_on(build, card) and (key < (_FIRST_BRANCH,) or _runs(build, key)) for card, key in loads
        )

    usual = read("pytorch")
    assert usual.build
    if not works(usual.build) and (other := nearest_build(usual, works)):
        usual = read(build_spec(other))
    assert usual.build
    said = (
        f"This assumes that you train with {usual.label}. "
        "If you use another version, name it under Software, or with --software."
    )
    # Whoever gets an AMD card installs the ROCm build, so those cards stay.
    return replace(usual, build=replace(usual.build, vendor=""), assumptions=(said,))
