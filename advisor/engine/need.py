from dataclasses import dataclass

DEFAULT_MINUTES = 120
DEFAULT_CPUS_PER_GPU = 4
DEFAULT_MEM_GB_PER_GPU = 16


@dataclass(frozen=True, slots=True)
class Need:
    """What a job needs. GPUs, CPUs and memory are for each node; None leaves it to a default."""

    vram_gb: float | None = None
    gpus: int = 1
    cpus: int | None = None
    mem_gb: float | None = None
    nodes: int = 1
    minutes: int | None = None
    min_compute_capability: str = ""
    partitions: tuple[str, ...] = ()
    """Those the user may use. Empty means the public ones."""
    account: str = ""
    qos: str = ""
    x11: bool = False
