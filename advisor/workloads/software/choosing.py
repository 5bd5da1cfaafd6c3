"""From a version and a variant to one build, saying what had to be assumed on the way."""

from collections.abc import Sequence
from dataclasses import replace

from advisor.workloads.software.builds import (
    AMD,
    CUDA,
    NVIDIA,
    Build,
    SoftwareError,
    build_label,
    canonical_name,
    covers,
    release_label,
    title,
    version_key,
)
from advisor.workloads.software.spec import variant_cuda
from advisor.workloads.software.tables import ROCM_NOTE, SITE
from advisor.workloads.software.toolkits import toolkit_for, toolkits

Assumptions = tuple[str, ...]


def choose(builds: Sequence[Build], version: str, variant: str) -> tuple[Build, Assumptions]:
    """`builds` are those of one name, oldest first."""
    named = [build for build in builds if variant and build.variant == variant]
    if variant.startswith("rocm") and not any(not version or covers(b.version, version) for b in named):
        return _rocm_build(builds, version, variant), ()
    if version:
        release, assumed = _release(builds, version)
    else:
        release, assumed = _usual_release(builds, named or _built_with(builds, variant))
    if not variant:
        build = max(release, key=_preference)
        if build.variant and not build.origin and not build.note:
            assumed += (f"No build of {title(build.name)} was named, so {build.variant} is assumed.",)
        return build, assumed
    if found := [build for build in release if build in named]:
        return max(found, key=_preference), assumed
    if found := _built_with(release, variant):
        build = max(found, key=_preference)
        if not variant.startswith("cu"):
            # A site's module is compiled there, perhaps for other cards than the published build.
            assumed += (f"The {variant} build is assumed to match {build_label(build, build.version)}.",)
        return build, assumed
    build, guess = _unlisted_variant(builds, release, variant)
    return build, (*assumed, guess)


def _preference(build: Build) -> tuple[object, ...]:
    return build.origin == SITE, not build.variant, build.is_default, len(version_key(build.version))


def _of_version(builds: Sequence[Build], version: str) -> list[Build]:
    return [build for build in builds if version_key(build.version) == version_key(version)]


def _built_with(builds: Sequence[Build], variant: str) -> list[Build]:
    """This lets `cuda12.6` find the cu126 build, and `cu126` find JAX's cuda12."""
    cuda = variant_cuda(variant)
    return [b for b in builds if cuda and b.cuda and (covers(cuda, b.cuda) or covers(b.cuda, cuda))]


def _usual_release(builds: Sequence[Build], named: Sequence[Build]) -> tuple[list[Build], Assumptions]:
    usual = max(
        named or [build for build in builds if build.is_default] or builds,
        key=lambda build: (build.origin == SITE, version_key(build.version)),
    )
    assumed = f"No version of {title(usual.name)} was given, so {usual.version} is assumed."
    return _of_version(builds, usual.version), (assumed,) if usual.version else ()


def _release(builds: Sequence[Build], version: str) -> tuple[list[Build], Assumptions]:
    name, key = builds[0].name, version_key(version)
    asked = release_label(name, version)
    listed = [
        build for build in builds if key[: len(version_key(build.version))] == version_key(build.version)
    ]
    if listed:
        return listed, ()
    if within := [build for build in builds if version_key(build.version)[: len(key)] == key]:
        last = within[-1].version
        several = version_key(within[0].version) != version_key(last) or not covers(last, version)
        return _of_version(builds, last), (f"{asked} is taken to mean {last}.",) if several else ()
    older = [build for build in builds if version_key(build.version) < key]
    if not older:
        raise SoftwareError(
            f"{asked} is older than the portal's tables, which start at {builds[0].version}. "
            + (
                "Leave it out, or ask an admin to add it."
                if canonical_name(name) == CUDA
                else "Give the toolkit it was built with, such as cuda==10.1, or ask an admin to add it."
            )
        )
    last = older[-1].version
    where = "is newer than" if len(older) == len(builds) else "is not in"
    assumed = f"{asked} {where} the portal's tables; it is assumed to run on the same cards as {last}."
    return _of_version(builds, last), (assumed,)


def _rocm_build(builds: Sequence[Build], version: str, variant: str) -> Build:
    name = builds[0].name
    if canonical_name(name) == CUDA:
        raise SoftwareError("CUDA has no ROCm build. If your program was built with ROCm, name rocm instead.")
    return Build(name, version, variant, vendor=AMD, note=ROCM_NOTE)


def _unlisted_variant(builds: Sequence[Build], release: Sequence[Build], variant: str) -> tuple[Build, str]:
    usual = max(release, key=_preference)
    label = release_label(usual.name, usual.version)
    cuda = variant_cuda(variant)
    if not cuda or canonical_name(usual.name) in (CUDA, "rocm"):
        raise SoftwareError(_no_such_variant(release, label, variant))
    if version_key(cuda)[:1] < version_key(toolkits()[0].version)[:1]:
        raise SoftwareError(f'"{variant}" is not a CUDA version. For CUDA 12.6, write cu126.')
    if model := _closest_build(builds, usual.version, cuda):
        guess = f"if there is one, it is assumed to match {build_label(model, model.version)}"
    else:
        model, guess = usual, f"it is assumed to run on those of its usual cards that CUDA {cuda} can target"
    kernels = tuple(kernel for kernel in model.kernels if kernel.rstrip("af") in toolkit_for(cuda).targets)
    if model.kernels and not kernels:
        raise SoftwareError(
            f"CUDA {cuda} can target none of the cards that {label} runs on; check the build."
        )
    build = replace(
        model, version=usual.version, variant=variant, cuda=cuda, kernels=kernels, vendor=NVIDIA, origin=""
    )
    return build, f"The portal's tables have no {variant} build of {label}; {guess}."


def _closest_build(builds: Sequence[Build], version: str, cuda: str) -> Build | None:
    """Projects pick a variant's kernels by the generations of card that its toolkit reaches."""
    alike = [b for b in builds if b.variant and b.kernels and b.cuda and _reach(b.cuda) == _reach(cuda)]
    older = [build for build in alike if version_key(build.version) <= version_key(version)]
    return older[-1] if older else next(iter(alike), None)


def _reach(cuda: str) -> set[int]:
    return {version_key(target)[0] for target in toolkit_for(cuda).targets}


def _no_such_variant(release: Sequence[Build], label: str, variant: str) -> str:
    variants = ", ".join(dict.fromkeys(build.variant for build in release if build.variant))
    advice = f"Its builds are {variants}." if variants else "Give its name and version alone."
    if variant == "cpu":
        return f"The cpu build of {label} cannot use a GPU. {advice}"
    return f'"{variant}" is not a version or a build of {label}. {advice}'
