"""What an estimate took for granted, in sentences for the user."""

from collections.abc import Iterator
from dataclasses import fields

from advisor.workloads.vram.stacks import GIB, HEAVY, TYPICAL
from advisor.workloads.vram.tensors import training_logit_bytes
from advisor.workloads.vram.workload import Workload


def assumptions(workload: Workload, gpus: int, nodes: int) -> Iterator[str]:
    model = workload.model
    yield from model.assumptions
    yield from _unused_settings(workload)
    if model.kind == "unknown":
        yield missing_part(workload)
        return
    yield from _images(workload) if model.kind == "vision" else _text(workload)
    if model.hidden:
        yield from _transformer(workload, gpus * nodes)


def _unused_settings(workload: Workload) -> Iterator[str]:
    used = workload.settings()
    for field in fields(workload):
        if field.name not in (*used, "model") and getattr(workload, field.name) != field.default:
            name = field.name.replace("_", " ").replace("lora", "LoRA")
            yield f"Your {name} setting does not change the estimate for this model and task."


def _images(workload: Workload) -> Iterator[str]:
    size = workload.image_size
    yield (
        f"Each image is {size:,} x {size:,} pixels, and your batch size is {workload.batch_size:,}. With "
        "images twice as wide and high, the layers' results (activations) take four times the memory."
    )
    if workload.value_bytes == 2:
        yield (
            "The model runs in 16-bit numbers. If you use plain PyTorch without autocast, choose the "
            "precision fp32, which needs about twice the memory."
        )
    if workload.trains:
        yield (
            "You train the model as a classifier. For detection, segmentation or self-supervised training, "
            "you need more memory."
        )


def _text(workload: Workload) -> Iterator[str]:
    model = workload.model
    if 0 < model.max_length < workload.sequence_length:
        yield (
            f"{model.name} is built for up to {model.max_length:,} tokens, and you asked for "
            f"{workload.sequence_length:,}. Your program may refuse that, or give worse results."
        )
    if model.encoder:
        yield f"Each sequence has {workload.sequence_length:,} tokens."
    if model.encoder and workload.trains:
        yield (
            "You tune the model for classification or embeddings. If you train it to fill in masked tokens, "
            f"you need about {training_logit_bytes(workload, TYPICAL) / GIB:.1f} GB more."
        )


def _transformer(workload: Workload, gpus: int) -> Iterator[str]:
    model = workload.model
    if model.tower_parameters:
        yield "The weights of its vision or audio encoder are counted. Large inputs to it need more memory."
    if model.experts:
        yield f"All {model.experts} experts are in memory, though a token uses only {model.active_experts}."
    if workload.stored_bytes:
        yield f"Its weights stay as stored: {workload.stored_bytes / GIB:.1f} GB, {workload.weight_format}."
    elif workload.weight_format:
        yield f"The layers' weights are quantized to {workload.weight_format}, but the embeddings are not."
    elif model.stored_quantization:
        yield "You train from the model's full-size (unquantized) weights, not from this quantized copy."
    yield from _training(workload, gpus) if workload.trains else _inference(workload, gpus)
    yield (
        "You use memory-saving attention (FlashAttention, or PyTorch's SDPA). "
        'If you choose "eager" attention, long inputs need far more memory.'
    )


def missing_part(workload: Workload) -> str:
    counted = "weights, gradients and optimizer state" if workload.task == "full" else "weights"
    return (
        f"Only the {counted} are counted, so this is the least that your job can need. Activations (the "
        "layers' results) come on top and grow with your batch and input size, so measure a short run."
    )


def _training(workload: Workload, gpus: int) -> Iterator[str]:
    if workload.task != "full":
        yield f"You train LoRA adapters of rank {workload.lora_rank} on every linear layer."
        if workload.lora_rank < HEAVY.least_lora_rank:
            yield f"The high end of the estimate leaves room for a rank of {HEAVY.least_lora_rank}."
        if workload.mixed and not workload.weight_format:
            yield "You load the model's own weights, which are not trained, as 16-bit numbers."
    elif workload.mixed:
        yield "You keep the gradients, the optimizer's state and a copy of the weights in 32 bits."
    elif workload.value_bytes == 2 and workload.model.is_language_model:
        yield (
            f"You train in pure {workload.precision}. If your program keeps a 32-bit copy of the weights, as "
            f"DeepSpeed and autocast do, choose {workload.precision}-mixed, "
            "which needs about twice the memory."
        )
    if gpus > 1:
        yield f"You split the model over {gpus} GPUs with FSDP, each with a batch of {workload.batch_size}."
        yield "The figure for system RAM assumes that only one process loads the whole model."


def _inference(workload: Workload, gpus: int) -> Iterator[str]:
    model = workload.model
    if gpus > 1:
        yield f"One copy of the model is split over {gpus} GPUs."
    if model.encoder:
        return
    yield (
        f"The KV cache (the model's memory of the text so far) holds {workload.batch_size:,} x "
        f"{workload.sequence_length:,} tokens, counting prompts and replies."
    )
    if model.latent_cache or (model.sliding_layers and workload.sequence_length > model.sliding_window):
        saving = "latent attention" if model.latent_cache else "a sliding window"
        yield f"The high end allows for software that does not use {saving} to shrink that cache."
    yield (
        "A server such as vLLM reserves most of any card, so nvidia-smi will show more than this estimate. "
        "The estimate is the memory that it must have."
    )
