"""A model from what its files' headers say, as `gpus` or a model hub reports them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import msgspec

from advisor.workloads.vram.catalog import listed_repository
from advisor.workloads.vram.configs.config import MAX_HEADS, MAX_LAYERS, Config
from advisor.workloads.vram.configs.counting import model_from_config, text_part
from advisor.workloads.vram.configs.stored import QUANTIZATION_KEYS
from advisor.workloads.vram.model import (
    GGUF,
    MAX_PARAMETERS,
    MIN_PARAMETERS,
    Model,
    ModelError,
    weights_alone,
)
from advisor.workloads.vram.names import gguf_bits, read_reference
from advisor.workloads.vram.typical import typical_model

Count = Annotated[int, msgspec.Meta(gt=0, le=4 * MAX_PARAMETERS)]
_PLAIN_TYPES = ("F64", "F32", "F16", "BF16")
_PACKED_VALUES = {"U8": 2, "I32": 8, "U32": 8}
"""The weights in one value of a 4-bit checkpoint."""
_GGML_TYPES = {2: "10", 3: "11", 4: "2 3 12 39", 5: "6 7 13", 6: "14", 8: "8", 16: "1 30"}
"""The numbers by which a GGUF file names the types of its tensors, by their bits."""
_GGML_BITS = {number: bits for bits, numbers in _GGML_TYPES.items() for number in numbers.split()}


class Checkpoint(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(min_length=1, max_length=4096)]
    bytes: Count
    values: Annotated[dict[str, Count], msgspec.Meta(min_length=1, max_length=100)]
    """How many its tensors hold, by their type."""
    config: dict[str, Any] = {}
    gguf: dict[str, Any] = {}
    """The metadata that is about its shape, without the architecture's prefix."""


def model_from_checkpoint(given: object) -> Model:
    try:
        checkpoint = msgspec.convert(given, Checkpoint)
    except msgspec.ValidationError as error:
        raise ModelError(f"the checkpoint's summary cannot be read: {str(error)[:200]}") from None
    if not checkpoint.name.isprintable():
        raise ModelError("the checkpoint's name has a control character in it")
    model = _from_gguf(checkpoint) if checkpoint.gguf else _from_safetensors(checkpoint)
    name = checkpoint.name.rstrip("/").rpartition("/")[2][:80]
    weighed = f"The model's files hold {checkpoint.bytes / 2**30:.1f} GB of weights."
    model = replace(model, name=name, assumptions=(weighed, *model.assumptions))
    # A name without a slash was found in a cache, and is neither a path nor a whole repository.
    is_cached_name = "/" not in checkpoint.name and not name.endswith(".gguf")
    if checkpoint.gguf and (is_cached_name or read_reference(checkpoint.name).ollama_tag):
        return replace(model, ollama_tag=checkpoint.name)
    return replace(model, source=listed_repository(name) if is_cached_name else checkpoint.name)


def _from_safetensors(checkpoint: Checkpoint) -> Model:
    config, values = checkpoint.config, checkpoint.values
    narrow = {kind: count for kind, count in values.items() if kind not in _PLAIN_TYPES}
    total = sum(values.values())
    # A few integer tensors are indexes and masks.
    quantized = any(config.get(key) for key in QUANTIZATION_KEYS) or 10 * sum(narrow.values()) > total
    unpacked = sum(count * _PACKED_VALUES.get(kind, 1) for kind, count in values.items())
    plain = {key: value for key, value in config.items() if key not in QUANTIZATION_KEYS}
    shape = _counted(config) or _counted(plain)
    if not quantized:
        return replace(shape, parameters=total) if shape else _of_unknown_shape(config, total)
    model = shape or _of_unknown_shape(config, unpacked)
    stored = model.stored_quantization or ("fp8" if any(kind[:2] == "F8" for kind in narrow) else "packed")
    return replace(model, stored_quantization=stored, stored_bytes=checkpoint.bytes)


def _counted(config: Mapping[str, object]) -> Model | None:
    try:
        model = model_from_config(config)
    except ModelError:
        return None
    # The first assumption is the count of parameters, which the files give better.
    return replace(model, assumptions=model.assumptions[1:])


def _of_unknown_shape(config: Mapping[str, object], parameters: int) -> Model:
    writes_text = "ForCausalLM" in str(config.get("architectures")) or (
        "text_config" in config and "Generation" in str(config.get("architectures"))
    )
    if writes_text and parameters >= MIN_PARAMETERS and not text_part(config).get("is_encoder_decoder"):
        why = "The portal does not know its architecture, so it assumes a typical language model's KV cache."
        return replace(typical_model(parameters), assumptions=(why,))
    return weights_alone("", parameters)


def _from_gguf(checkpoint: Checkpoint) -> Model:
    parameters = sum(checkpoint.values.values())
    try:
        model = _gguf_shape(Config(checkpoint.gguf), parameters)
    except ModelError:
        model = weights_alone("", parameters)
    commonest = max(checkpoint.values, key=checkpoint.values.__getitem__)
    bits = gguf_bits(checkpoint.name.rpartition("/")[2]) or _GGML_BITS.get(commonest, 0)
    return replace(model, stored_quantization=GGUF, stored_bytes=checkpoint.bytes, gguf_bits=bits)


def _gguf_shape(keys: Config, parameters: int) -> Model:
    def widest(name: str, default: int | None = None) -> int:
        """Some settings are listed for each layer."""
        listed = [each for each in keys.items(name) or () if isinstance(each, int)]
        return (Config({name: max(listed)}) if listed else keys).number(name, default)

    layers, hidden = keys.number("block_count", most=MAX_LAYERS), keys.number("embedding_length")
    heads = min(widest("attention.head_count"), MAX_HEADS)
    width = widest("expert_feed_forward_length", 0) or widest("feed_forward_length", 4 * hidden)
    recurrent = layers - layers // keys.number("full_attention_interval", 1)
    cacheless = recurrent or (keys.items("attention.head_count_kv") or []).count(0)
    return Model(
        name="",
        parameters=parameters,
        layers=layers,
        hidden=hidden,
        intermediate=width,
        heads=heads,
        kv_heads=widest("attention.head_count_kv", heads),
        head_dim=keys.number("attention.key_length", max(1, hidden // heads)),
        vocab=keys.number("vocab_size"),
        tied_embeddings=True,
        max_length=keys.number("context_length", 0, most=2**32),
        experts=keys.number("expert_count", 0),
        active_experts=keys.number("expert_used_count", 0),
        cacheless_layers=min(cacheless, layers),
        recurrent_state=cacheless * keys.number("ssm.inner_size", 0) * keys.number("ssm.state_size", 0),
    )
