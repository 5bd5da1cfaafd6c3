"""Whether a build runs on a card and, if not, what would."""

from functools import lru_cache

from advisor.workloads.software.names import CUDA, canonical_name
from advisor.workloads.software.parts import AMD, NVIDIA, Build, Misfit, Software, vendor_of
from advisor.workloads.software.spec import build_spec, write_spec
from advisor.workloads.software.tables import kernels_of, ptx_of, shipped_builds
from advisor.workloads.software.targets import cubin_runs, ptx_compiles
from advisor.workloads.software.toolkits import toolkit_range
from advisor.workloads.software.versions import version_key
from advisor.workloads.software.ways_out import mention, nearest_build
from inventory.picture.curated import CardFacts

_MAY_WORK = "may work, after a slow first start while the driver compiles"


@lru_cache(maxsize=4096)
def card_misfit(software: Software, card: CardFacts) -> Misfit | None:
    build = software.build
    if build is None or _runs(build, card):
        return None
    vendor = vendor_of(card)
    if vendor and build.vendor and vendor != build.vendor:
        return _wrong_vendor(software, build, card)
    if not card.capability:
        missing = "compute capability" if vendor else "vendor and compute capability"
        return Misfit("software", f"An admin has yet to give its {missing}, so {software.label} may not run.")
    other = nearest_build(software, lambda candidate: _runs(candidate, card))
    if limit := _limit(build, card):
        return _offer("software", f"{software.label} {limit}", software, other, "runs on it", card)
    by_ptx = any(ptx_compiles(target, card.capability) for target in ptx_of(build))
    if software.name == CUDA:
        return _toolkit_misfit(software, other, card, by_ptx)
    problem = f"{software.label} has no kernels for compute capability {card.compute_capability}"
    misfit = _offer("software", problem, software, other, "has", card)
    if by_ptx:
        return Misfit("ptx_only", f"{misfit.message} As it is, it {_MAY_WORK} its PTX.", misfit.way_out)
    return misfit


def _runs(build: Build, card: CardFacts) -> bool:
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


def _offer(
    code: str, problem: str, software: Software, other: Build | None, verb: str, card: CardFacts
) -> Misfit:
    if other:
        return Misfit(code, f"{problem}; {mention(software, other)} {verb}.", build_spec(other))
    advice = "choose another card"
    if verb == "has" and (span := toolkit_range(card)) and software.name != "flash-attn":
        advice += f", or build it from source with CUDA {span[1] or span[0] + ' or newer'}"
    return Misfit(code, f"{problem}; {advice}.")


def _toolkit_misfit(software: Software, other: Build | None, card: CardFacts, by_ptx: bool) -> Misfit:
    message = f"{software.label} cannot target compute capability {card.compute_capability}"
    span = toolkit_range(card)
    # An older toolkit's cubins may run on the card, but one that knows the card is the better advice.
    if by_ptx and span:
        native = [b for b in software.others if b.version == span[0] and _runs(b, card)]
        other = native[0] if native else other
    if other is None:
        message += ", and nor can any toolkit in the portal's tables; choose another card."
    else:
        message += f": that needs CUDA {other.version} or {'newer' if by_ptx else 'older'}."
    if by_ptx:
        message += f" A program that includes PTX {_MAY_WORK} it."
    return Misfit("ptx_only" if by_ptx else "software", message, build_spec(other) if other else "")


def _wrong_vendor(software: Software, build: Build, card: CardFacts) -> Misfit:
    problem = f"{software.label} runs only on {build.vendor} cards"
    if other := nearest_build(software, lambda candidate: _runs(candidate, card)):
        return Misfit("vendor", f"{problem}; {mention(software, other)} runs on this one.", build_spec(other))
    if vendor_of(card) == AMD and software.name == CUDA:
        return Misfit("vendor", f"{problem}; for this one, port the program to HIP and ROCm.", "rocm")
    # Each library in the shipped tables has a ROCm port; a site's own software may not.
    if vendor_of(card) == AMD and any(canonical_name(b.name) == software.name for b in shipped_builds()):
        spec = write_spec(software.name, software.version, "rocm")
        return Misfit("vendor", f"{problem}; this one needs a ROCm build, given as {spec}.", spec)
    return Misfit("vendor", f"{problem}; choose one of those.")
