"""What a build of some software is, and how its name and version are written."""

import re
from dataclasses import dataclass, field

from inventory.state.curated import CardFacts

_NUMBERS = re.compile(r"\s*v?([0-9]{1,12}(?:\.[0-9]{1,12})*)", re.IGNORECASE)


def version_key(text: str) -> tuple[int, ...]:
    """The leading numbers, so `2.7.4.post1` is (2, 7, 4). Empty if there are none."""
    match = _NUMBERS.match(text)
    return tuple(map(int, match[1].split("."))) if match else ()


def covers(series: str, version: str) -> bool:
    """Whether 2.14.1 belongs to 2.14. Trailing zeros may be left off: 0.8 belongs to 0.8.0."""
    wanted = version_key(series)
    return (version_key(version) + (0,) * len(wanted))[: len(wanted)] == wanted


NVIDIA = "NVIDIA"
AMD = "AMD"


class SoftwareError(ValueError):
    """The message says what is wrong with the text, and what to write in its place."""


@dataclass(frozen=True, slots=True)
class Build:
    """One row of the tables, or one that an admin adds."""

    name: str
    version: str = ""
    """A version covers its own patch releases, and a blank covers every version."""
    variant: str = ""
    cuda: str = ""
    """The toolkit it was built with. With no kernels and no PTX, all that toolkit's targets are taken."""
    kernels: tuple[str, ...] = ()
    ptx: tuple[str, ...] = ()
    min_capability: str = ""
    max_capability: str = ""
    vendor: str = NVIDIA
    """A blank vendor means either."""
    is_default: bool = False
    """What plain `pip install` or the site's module gives."""
    origin: str = ""
    """Where a default build comes from, for its label."""
    note: str = ""
    """What is unconfirmed about it, shown as an assumption."""


@dataclass(frozen=True, slots=True)
class Software:
    """What a user named, and the build that it was taken to mean."""

    name: str
    version: str
    """It is blank if none was given."""
    spec: str
    label: str
    assumptions: tuple[str, ...] = ()
    build: Build | None = None
    """Software that asks nothing of the hardware has no build."""
    others: tuple[Build, ...] = field(default=(), hash=False, repr=False)
    """The builds that a misfit may offer as the way out."""


@dataclass(frozen=True, slots=True)
class Misfit:
    code: str
    message: str
    way_out: str = ""
    """The spec, precision or quantization that the message offers. The tests check that it works."""


def vendor_of(card: CardFacts) -> str:
    """An admin's card may have no vendor, but only NVIDIA's have a compute capability."""
    return NVIDIA if card.capability else card.vendor.strip().upper()


CUDA = "cuda"

_ALIASES = {
    "torch": "pytorch",
    "tf": "tensorflow",
    "tensorflowgpu": "tensorflow",
    "jaxlib": "jax",
    "cudatoolkit": CUDA,
    "nvcc": CUDA,
    "hip": "rocm",
    "flashattn": "flash-attn",
    "flashattention": "flash-attn",
    "bnb": "bitsandbytes",
}
_TITLES = {
    "pytorch": "PyTorch",
    "tensorflow": "TensorFlow",
    "jax": "JAX",
    CUDA: "CUDA",
    "rocm": "ROCm",
    "vllm": "vLLM",
    "flash-attn": "FlashAttention",
    "bitsandbytes": "bitsandbytes",
    "openmpi": "Open MPI",
    "cudnn": "cuDNN",
    "nccl": "NCCL",
}


def canonical_name(text: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", text.lower())
    return _ALIASES.get(plain, plain)


def title(name: str) -> str:
    """A site's own software keeps the admin's spelling."""
    return _TITLES.get(canonical_name(name), name.strip())


def release_label(name: str, version: str) -> str:
    return f"{title(name)} {version}".strip()


def build_label(build: Build, version: str, variant: str = "") -> str:
    release = release_label(build.name, version)
    if build.origin and not variant:
        return f"{release} from {build.origin}"
    variant = variant or build.variant
    return f"{release} ({variant} build)" if variant else release
