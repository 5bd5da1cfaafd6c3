"""What is done with a model, what its settings mean in bytes, and how it is spread over GPUs."""

from dataclasses import dataclass

from advisor.workloads.software.precision import PRECISIONS
from advisor.workloads.vram.model import GGUF, MAX_IMAGE_SIZE, Model, ModelError, quoted, whole_number

TASKS = ("inference", "lora", "qlora", "full")
QUANTIZATIONS = ("int4", "int8", "fp8")
OPTIMIZERS = ("adamw", "adamw8bit", "adafactor", "sgd")
MAX_BATCH_SIZE = 65_536
MAX_SEQUENCE_LENGTH = 2**24
MAX_LORA_RANK = 1024
USUAL_SEQUENCE_LENGTH = 2048
USUAL_PRECISION = "bf16"

# FP8 and FP4 are formats for multiplying matrices: what flows between the layers keeps 16 bits.
_WIDE_BYTES = {"fp64": 8, "fp32": 4, "tf32": 4}
_MIXED = ("fp16-mixed", "bf16-mixed", "fp8", "fp4")
_NARROW_WEIGHTS = {"fp8": "fp8", "fp4": "int4"}


@dataclass(frozen=True, slots=True)
class Workload:
    model: Model
    task: str = "inference"
    precision: str = USUAL_PRECISION
    quantization: str | None = None
    batch_size: int = 1
    """Sequences or images at once: on each GPU in training, in all for inference."""
    sequence_length: int = 0
    """Tokens in one sequence, prompt and reply together. For a language model, 0 becomes its default."""
    gradient_checkpointing: bool = False
    optimizer: str = "adamw"
    lora_rank: int = 16
    image_size: int = 0
    """The side of a square image, in pixels. For a vision model, 0 becomes its own size."""

    def __post_init__(self) -> None:
        _one_of("task", self.task, TASKS)
        _one_of("precision", self.precision, PRECISIONS)
        _one_of("optimizer", self.optimizer, OPTIMIZERS)
        whole_number("batch_size", self.batch_size, MAX_BATCH_SIZE)
        whole_number("sequence_length", self.sequence_length, MAX_SEQUENCE_LENGTH, least=0)
        whole_number("image_size", self.image_size, MAX_IMAGE_SIZE, least=0)
        whole_number("lora_rank", self.lora_rank, MAX_LORA_RANK)
        self._check_formats()
        model = self.model
        if model.is_language_model:
            usual = min(USUAL_SEQUENCE_LENGTH, model.max_length or USUAL_SEQUENCE_LENGTH)
            object.__setattr__(self, "sequence_length", self.sequence_length or usual)
            self._check_text()
        elif model.kind == "vision":
            object.__setattr__(self, "image_size", self.image_size or model.image_size)
            self._check_images()

    def _check_text(self) -> None:
        model = self.model
        if self.image_size:
            raise ModelError(f"{model.name} is sized by tokens, so give a sequence length, not an image size")
        if model.learned_positions and 0 < model.max_length < self.sequence_length:
            raise ModelError(
                f"{model.name} cannot take {self.sequence_length:,} tokens, because it has learned only "
                f"{model.max_length:,} positions; give a sequence length of {model.max_length:,} or less"
            )

    def _check_images(self) -> None:
        model = self.model
        if self.sequence_length:
            raise ModelError(f"{model.name} takes images, so give an image size, not a sequence length")
        if self.image_size < model.patch_size:
            raise ModelError(f"{model.name} needs an image size of at least {model.patch_size} pixels")
        if model.feature_maps and (self.quantization or self.task in ("lora", "qlora")):
            raise ModelError(
                f"LoRA and quantization are sized for transformers, and {model.name} is a convolutional "
                "network; choose inference or full training, without quantization"
            )

    def _check_formats(self) -> None:
        if self.quantization is not None:
            _one_of("quantization", self.quantization, QUANTIZATIONS)
            if self.task == "full":
                raise ModelError(
                    f"{self.quantization} weights cannot be trained in full; use qlora, or no quantization"
                )
        if self.task == "qlora" and self.quantization == "fp8":
            raise ModelError("qlora takes int4 or int8 weights; for fp8 weights use lora")
        if self.precision == "fp4" and self.quantization in ("int8", "fp8"):
            raise ModelError(f"fp4 needs 4-bit weights, not {self.quantization}; drop the quantization")
        if self.precision == "fp64" and self.weight_format:
            raise ModelError(f"{self.weight_format} weights do not run in fp64; use bf16, fp16 or fp32")

    def settings(self) -> dict[str, object]:
        """List the settings that bear on the estimate, by the names of their input fields."""
        bears = {
            "task": True,
            "precision": True,
            "batch_size": True,
            "sequence_length": self.model.is_language_model,
            "image_size": self.model.kind == "vision",
            "quantization": self.quantization is not None,
            "optimizer": self.trains,
            "gradient_checkpointing": self.trains and self.model.hidden > 0,
            "lora_rank": self.task in ("lora", "qlora"),
        }
        return {name: getattr(self, name) for name, applies in bears.items() if applies}

    @property
    def trains(self) -> bool:
        return self.task != "inference"

    @property
    def tokens(self) -> int:
        if patch := self.model.patch_size:  # A vision transformer adds one token for the whole image.
            return self.batch_size * ((self.image_size // patch) ** 2 + 1)
        return self.batch_size * self.sequence_length

    @property
    def pixels(self) -> int:
        return self.batch_size * self.image_size**2

    @property
    def value_bytes(self) -> int:
        """The size of an activation, and of a weight that is neither quantized nor a master copy."""
        return _WIDE_BYTES.get(self.precision, 2)

    @property
    def mixed(self) -> bool:
        """Whether what is trained has 32-bit master weights behind narrower arithmetic."""
        return self.precision in _MIXED

    @property
    def weight_format(self) -> str | None:
        """The quantization in force, whether asked for or implied."""
        if self.quantization or self.task == "full":
            return self.quantization
        stored = self.model.stored_quantization
        if self.task == "qlora":
            return "int8" if stored == "int8" else "int4"
        if self.trains:  # the other formats are widened before adapters can be trained
            return stored if stored in QUANTIZATIONS else None
        return stored or _NARROW_WEIGHTS.get(self.precision)

    @property
    def stored_bytes(self) -> int:
        """The size of a quantized checkpoint that is loaded as it is."""
        return self.model.stored_bytes * (self.weight_format == self.model.stored_quantization)


def _one_of(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ModelError(f"{name} must be one of {', '.join(choices)}, not {quoted(value)}")


MAX_GPUS = 1024
MAX_NODES = 65_536


def can_split(workload: Workload, gpus: int, nodes: int = 1) -> bool:
    """Whether the work can be spread over `gpus` GPUs on each of `nodes` nodes."""
    try:
        check_split(workload, gpus, nodes)
    except ModelError:
        return False
    return True


def check_split(workload: Workload, gpus: int, nodes: int) -> None:
    whole_number("gpus", gpus, MAX_GPUS)
    whole_number("nodes", nodes, MAX_NODES)
    model = workload.model
    if gpus * nodes > 1 and model.kind == "vision":
        raise ModelError(f"each GPU holds a whole copy of {model.name}, so ask for the estimate on one GPU")
    if gpus * nodes > 1 and model.kind == "unknown":
        raise ModelError(f"only the weights of {model.name} are known, and not how it would be split")
    if workload.trains:  # FSDP cuts tensors anywhere
        return
    if workload.weight_format == GGUF:
        if nodes > 1 or gpus > model.layers:
            raise ModelError(f"a GGUF model's {model.layers} layers are shared by the GPUs of one node")
    elif not _shares_heads(workload, gpus):
        counts = [str(count) for count in range(1, 17) if _shares_heads(workload, count)]
        raise ModelError(
            f"the {model.heads} attention heads and {model.kv_heads} KV heads of {model.name} cannot be "
            f"shared evenly by {gpus} GPUs; use {' or '.join(counts)} on each node"
        )
    if nodes > model.layers:
        raise ModelError(
            f"{model.name} has {model.layers} layers, too few for {nodes} nodes; use fewer nodes"
        )


def _shares_heads(workload: Workload, gpus: int) -> bool:
    heads, kv_heads = workload.model.heads, workload.model.kv_heads
    return heads % gpus == 0 and (kv_heads % gpus == 0 or gpus % kv_heads == 0)


def strategy(workload: Workload, gpus: int, nodes: int) -> str:
    if gpus * nodes == 1:
        return ""
    if workload.trains:
        return "FSDP"
    if workload.weight_format == GGUF:
        return "by layers"
    return "tensor parallel" if nodes == 1 else "tensor and pipeline parallel"
