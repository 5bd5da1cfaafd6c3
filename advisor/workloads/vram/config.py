"""Reads a Hugging Face config.json. It holds no parameter count, so that is worked out from the shape."""

import json
from collections.abc import Mapping
from dataclasses import replace

from advisor.workloads.vram.model import (
    MAX_PARAMETERS,
    MIN_PARAMETERS,
    Model,
    ModelError,
    short_count,
    whole_number,
)

MAX_CONFIG_BYTES = 256 * 1024
MAX_LAYERS = 1024
MAX_HEADS = 1024
MAX_DIMENSION = 2**24

Config = Mapping[str, object]

_HIDDEN = ("hidden_size", "n_embd", "n_embed", "d_model", "dim")
_LAYERS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers")
_HEADS = ("num_attention_heads", "n_head", "n_heads", "num_heads")
_KV_HEADS = ("num_key_value_heads", "num_kv_heads", "n_head_kv", "n_kv_heads", "multi_query_group_num")
_INTERMEDIATE = ("intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size", "hidden_dim")
_EXPERTS = ("num_local_experts", "num_experts", "n_routed_experts")
_ACTIVATION = ("hidden_act", "hidden_activation", "activation_function", "activation")
_TEXT_PART = ("text_config", "llm_config", "language_config")

# What a config leaves to the code of its model_type.
_ENCODERS = ("bert", "electra", "esm", "mpnet")
_PLAIN_MLP = ("gpt2", "gpt_bigcode", "gpt_neo", "gptj", "bloom", "falcon", "mpt", "opt", "starcoder2")
_TIED = ("gpt2", "gpt_bigcode", "bloom", "falcon", "mpt", "opt", "starcoder2", "gemma", "cohere")


def decode_config(text: str) -> Config:
    if len(text.encode(errors="replace")) > MAX_CONFIG_BYTES:
        raise ModelError(f"the config is over {MAX_CONFIG_BYTES // 1024} KiB; paste config.json alone")
    try:
        config: Config = json.loads(text)
    except json.JSONDecodeError as error:
        raise ModelError(
            f"the config is not valid JSON at line {error.lineno}, column {error.colno}; paste the whole file"
        ) from None
    except (ValueError, RecursionError):
        raise ModelError("the config nests too deeply or has an endless number; paste config.json") from None
    return config


def model_from_config(whole: Config) -> Model:
    config, notes = whole, []
    for key in _TEXT_PART:
        if isinstance(part := whole.get(key), Mapping):
            config = {**whole, **part}
            notes.append("Only the text model is counted, not its vision or audio encoder.")
            break
    if config.get("is_encoder_decoder") is True:
        raise ModelError('encoder-decoder configs cannot be read; give the parameter count, such as "3B"')

    model = _with_window(_dense_shape(config), config)
    model, mlp = _with_experts(model, config)
    # A layer also has two norms, and the model one more.
    layers = model.layers * (_attention_parameters(model, config) + 2 * model.hidden) + mlp + model.hidden
    parameters = layers + model.embedding_parameters
    if not MIN_PARAMETERS <= parameters <= MAX_PARAMETERS:
        raise ModelError(f"the config works out at {parameters:,} parameters, not 1M to 10T; check its sizes")
    notes.append(f"The config works out at {short_count(parameters)} parameters.")

    stored = _stored_quantization(config)
    if config.get("quantization_config") and not stored:
        notes.append("Its quantization_config is not applied: choose a quantization if the weights keep it.")
    return replace(model, parameters=parameters, stored_quantization=stored, assumptions=tuple(notes))


def _number(config: Config, *keys: str, default: int | None = None, most: int = MAX_DIMENSION) -> int:
    """The first of the keys that is set. Configs write null or 0 for "does not apply"."""
    for key in keys:
        if config.get(key) not in (None, 0):
            return whole_number(f"{key} in the config", config[key], most)
    if default is None:
        raise ModelError(
            f'the config has no {keys[0]}; paste the base model\'s config.json, or give its size, as in "8B"'
        )
    return default


def _text(config: Config, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := config.get(key), str) and value), "")


def _dense_shape(config: Config) -> Model:
    kind = _text(config, "model_type").lower()
    hidden = _number(config, *_HIDDEN)
    heads = _number(config, *_HEADS, most=MAX_HEADS)
    one_kv_head = config.get("multi_query") is True and not config.get("new_decoder_architecture")
    kv_heads = 1 if one_kv_head else _number(config, *_KV_HEADS, default=heads, most=heads)
    intermediate = _number(config, *_INTERMEDIATE, default=4 * hidden)
    if kind == "qwen":  # its intermediate_size counts the gate and the up projection together
        intermediate = max(1, intermediate // 2)
    encoder = any(name in kind for name in _ENCODERS) and config.get("is_decoder") is not True
    tied = config.get("tie_word_embeddings")
    rank, rope = _number(config, "kv_lora_rank", default=0), _number(config, "qk_rope_head_dim", default=0)
    head_dim = rope + _number(
        config, "qk_nope_head_dim", "head_dim", "kv_channels", default=max(1, hidden // heads)
    )
    name = _text(config, "_name_or_path", "model_type").rstrip("/").rpartition("/")[2]
    return Model(
        name=name[:80] if name and name.isprintable() else "config.json",
        parameters=0,
        layers=_number(config, *_LAYERS, most=MAX_LAYERS),
        hidden=hidden,
        intermediate=intermediate,
        heads=heads,
        kv_heads=kv_heads,
        head_dim=head_dim,
        vocab=_number(config, "vocab_size", "padded_vocab_size"),
        tied_embeddings=tied if isinstance(tied, bool) else encoder or kind.startswith(_TIED),
        gated_mlp=not encoder and _is_gated(config, kind),
        latent_cache=rank + rope if rank else 0,
        encoder=encoder,
    )


def _is_gated(config: Config, kind: str) -> bool:
    activation = _text(config, *_ACTIVATION).lower()
    if "gemma" in kind or "glu" in activation or activation in ("silu", "swish"):
        return True
    # With nothing to go by, take the larger of the two.
    return not activation and not kind.startswith(_PLAIN_MLP) and "n_embd" not in config


def _with_window(model: Model, config: Config) -> Model:
    window = config.get("sliding_window")
    if not isinstance(window, int) or window < 2 or config.get("use_sliding_window") is False:
        return model
    if isinstance(kinds := config.get("layer_types"), list):
        sliding = min(kinds.count("sliding_attention"), model.layers)
    elif isinstance(period := config.get("sliding_window_pattern"), int) and period > 0:
        sliding = model.layers - model.layers // period
    elif "gemma" in _text(config, "model_type") or config.get("cache_implementation") == "hybrid":
        sliding = model.layers // 2
    else:
        sliding = max(0, model.layers - _number(config, "max_window_layers", default=0))
    return replace(model, sliding_window=min(window, MAX_DIMENSION), sliding_layers=sliding)


def _with_experts(model: Model, config: Config) -> tuple[Model, int]:
    """The model with its experts, if any, and the parameters of all its MLPs."""
    per_width = model.mlp_matrices * model.hidden
    experts = _number(config, *_EXPERTS, default=1)
    if experts == 1:
        return model, model.layers * per_width * model.intermediate
    width = _number(config, "moe_intermediate_size", default=model.intermediate)
    chosen = _number(config, "num_experts_per_tok", "experts_per_token", default=2, most=experts)
    shared = _number(config, "n_shared_experts", "num_shared_experts", default=0) * width
    shared = _number(config, "shared_expert_intermediate_size", default=shared)
    step = _number(config, "decoder_sparse_step", "interleave_moe_layer_step", default=1)
    sparse = (model.layers - _number(config, "first_k_dense_replace", default=0, most=model.layers)) // step
    dense_width = _number(config, "intermediate_size_mlp", default=model.intermediate)
    parameters = (model.layers - sparse) * per_width * dense_width
    parameters += sparse * (per_width * (experts * width + shared) + experts * model.hidden)
    active = chosen + -(-shared // width)
    return replace(model, intermediate=width, experts=experts, active_experts=active), parameters


def _attention_parameters(model: Model, config: Config) -> int:
    """In one layer."""
    if not model.latent_cache:
        return 2 * model.hidden * (model.query_width + model.kv_width)
    rank = _number(config, "kv_lora_rank")
    key = model.head_dim - (model.latent_cache - rank)
    value = _number(config, "v_head_dim", default=key)
    query_rank = _number(config, "q_lora_rank", default=0)
    query = query_rank * (model.hidden + model.query_width) or model.hidden * model.query_width
    return (
        query
        + model.hidden * model.latent_cache
        + model.heads * (rank * (key + value) + value * model.hidden)
    )


def _stored_quantization(config: Config) -> str | None:
    stored = config.get("quantization_config")
    if not isinstance(stored, Mapping):
        return None
    if stored.get("quant_method") == "fp8":
        return "fp8"
    if stored.get("bits") == 8 or stored.get("load_in_8bit") is True:
        return "int8"
    if stored.get("bits") == 4 or stored.get("load_in_4bit") is True:
        return "int4"
    return None
