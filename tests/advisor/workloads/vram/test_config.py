import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.workloads.vram import MAX_CONFIG_BYTES, ModelError, Workload, estimate, read_model

LLAMA_8B = {
    "model_type": "llama",
    "hidden_act": "silu",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "tie_word_embeddings": False,
}
QWEN3_MOE = LLAMA_8B | {
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "num_hidden_layers": 48,
    "num_key_value_heads": 4,
    "head_dim": 128,
    "vocab_size": 151936,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 768,
}
DEEPSEEK_V3 = LLAMA_8B | {
    "hidden_size": 7168,
    "intermediate_size": 18432,
    "num_hidden_layers": 61,
    "num_attention_heads": 128,
    "num_key_value_heads": 128,
    "vocab_size": 129280,
    "n_routed_experts": 256,
    "n_shared_experts": 1,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 2048,
    "first_k_dense_replace": 3,
    "kv_lora_rank": 512,
    "q_lora_rank": 1536,
    "qk_nope_head_dim": 128,
    "qk_rope_head_dim": 64,
    "v_head_dim": 128,
}
NEMOTRON_NANO = {
    "model_type": "nemotron_h",
    "hybrid_override_pattern": "MEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME",
    "hidden_size": 2688,
    "intermediate_size": 1856,
    "num_hidden_layers": 52,
    "num_attention_heads": 32,
    "num_key_value_heads": 2,
    "head_dim": 128,
    "vocab_size": 131072,
    "mamba_num_heads": 64,
    "mamba_head_dim": 64,
    "ssm_state_size": 128,
    "n_groups": 8,
    "mlp_hidden_act": "relu2",
    "n_routed_experts": 128,
    "n_shared_experts": 1,
    "num_experts_per_tok": 6,
    "moe_intermediate_size": 1856,
    "moe_shared_expert_intermediate_size": 3712,
}
QWEN3_NEXT = QWEN3_MOE | {
    "model_type": "qwen3_next",
    "num_attention_heads": 16,
    "num_key_value_heads": 2,
    "head_dim": 256,
    "num_experts": 512,
    "num_experts_per_tok": 10,
    "moe_intermediate_size": 512,
    "shared_expert_intermediate_size": 512,
    "full_attention_interval": 4,
    "linear_num_key_heads": 16,
    "linear_num_value_heads": 32,
    "linear_key_head_dim": 128,
    "linear_value_head_dim": 128,
}
GPT_OSS_120B = {
    "model_type": "gpt_oss",
    "hidden_size": 2880,
    "intermediate_size": 2880,
    "num_hidden_layers": 36,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "head_dim": 64,
    "vocab_size": 201088,
    "num_local_experts": 128,
    "num_experts_per_tok": 4,
    "quantization_config": {"quant_method": "mxfp4"},
}


@pytest.mark.parametrize("given", [LLAMA_8B, json.dumps(LLAMA_8B), "\ufeff\n" + json.dumps(LLAMA_8B)])
def test_a_config_gives_the_same_figures_as_the_name(given):
    model = read_model(given)
    assert model.parameters == 8_030_261_248
    assert estimate(Workload(model)).breakdown == estimate(Workload(read_model("Llama-3.1-8B"))).breakdown


@pytest.mark.parametrize("activation", ["SiLU", " silu ", "silu.", "swish", "a new one"])
def test_an_activation_that_is_not_known_counts_as_the_larger_kind(activation):
    assert read_model(LLAMA_8B | {"hidden_act": activation}).parameters == 8_030_261_248


def test_every_expert_is_counted():
    model = read_model(QWEN3_MOE)
    assert (model.parameters, model.mlp_width) == (30_532_110_336, 8 * 768)


def test_latent_attention_shared_experts_and_dense_first_layers():
    model = read_model(DEEPSEEK_V3)
    assert model.parameters == pytest.approx(671e9, rel=0.001)
    assert (model.latent_cache, model.active_experts) == (576, 9)


def test_gpt2_keys():
    model = read_model(
        {
            "model_type": "gpt2",
            "n_embd": 768,
            "n_layer": 12,
            "n_head": 12,
            "n_inner": None,
            "vocab_size": 50257,
        }
    )
    assert model.parameters == pytest.approx(124e6, rel=0.01)


def test_multi_query_attention():
    falcon = {"model_type": "falcon", "hidden_size": 4544, "n_layer": 32, "n_head": 71, "vocab_size": 65024}
    model = read_model(falcon | {"multi_query": True})
    assert (model.kv_heads, model.parameters) == (1, pytest.approx(6.92e9, rel=0.001))


def test_the_first_qwen_counts_gate_and_up_together():
    assert read_model(LLAMA_8B | {"model_type": "qwen", "intermediate_size": 22016}).intermediate == 11008


def test_an_encoder_has_no_cache():
    model = read_model(LLAMA_8B | {"model_type": "roberta"})
    assert estimate(Workload(model)).breakdown["kv_cache"] == 0


def test_a_vision_tower_is_counted_beside_the_text_model():
    vit_large = {"hidden_size": 1024, "num_hidden_layers": 24, "intermediate_size": 4096}
    model = read_model({"model_type": "llava", "text_config": LLAMA_8B, "vision_config": vit_large})
    assert model.tower_parameters == pytest.approx(305e6, rel=0.02)
    assert model.parameters == 8_030_261_248 + model.tower_parameters


def test_a_hybrid_has_one_part_in_each_layer_and_a_cache_only_where_it_attends():
    model = read_model(NEMOTRON_NANO)
    assert model.parameters == pytest.approx(31.58e9, rel=0.005)
    assert model.layers - model.cacheless_layers == 6


def test_linear_attention_keeps_a_state_in_place_of_a_cache():
    model = read_model(QWEN3_NEXT)
    assert model.parameters == pytest.approx(79.67e9, rel=0.005)
    assert (model.cacheless_layers, model.recurrent_state) == (36, 36 * 32 * 128 * 128)


def test_mxfp4_narrows_only_the_experts():
    found = estimate(Workload(read_model(GPT_OSS_120B)))
    assert found.breakdown["weights"] == pytest.approx(60.8, abs=0.3)
    assert found.high_gb < 79


@pytest.mark.parametrize(
    ("keys", "layers"),
    [
        ({}, 32),
        ({"use_sliding_window": False}, 0),
        ({"sliding_window": None}, 0),
        ({"model_type": "gemma2"}, 16),
        ({"sliding_window_pattern": 6}, 27),
        ({"max_window_layers": 28}, 4),
        ({"layer_types": ["sliding_attention", "full_attention"] * 16}, 16),
    ],
)
def test_which_layers_slide(keys, layers):
    assert read_model(LLAMA_8B | {"sliding_window": 4096} | keys).sliding_layers == layers


@pytest.mark.parametrize(
    ("stored", "weights"),
    [
        ({"quant_method": "awq", "bits": 4}, "int4"),
        ({"quant_method": "bitsandbytes", "load_in_8bit": True}, "int8"),
        ({"quant_method": "fp8"}, "fp8"),
        ({"quantization": {"quant_algo": "NVFP4"}}, "fp4"),
        ({"config_groups": {"group_0": {"weights": {"num_bits": 8, "type": "float"}}}}, "fp8"),
        ({"quant_method": "fp8", "ignore": ["re:.*self_attn.*", "re:.*mlp.*"]}, None),
    ],
)
def test_a_quantized_checkpoint(stored, weights):
    model = read_model(LLAMA_8B | {"quantization_config": stored})
    assert Workload(model).weight_format == weights
    assert Workload(model, "full").weight_format is None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ('{\n"hidden_size": 4096,', "not valid JSON at line 2"),
        ('{"a":' * 40_000, "nests too deeply"),
        ('{"a": "' + "é" * (MAX_CONFIG_BYTES // 2) + '"}', "over 1 MiB"),
        ({"peft_type": "LORA", "r": 16}, "no hidden_size; paste the base model's"),
        (LLAMA_8B | {"hidden_size": "4096"}, "hidden_size in the config must be a whole number"),
        (LLAMA_8B | {"num_hidden_layers": -1}, "from 1 to 1,024"),
        (LLAMA_8B | {"num_key_value_heads": 33}, "from 1 to 32"),
        (LLAMA_8B | {"vocab_size": 10**5000}, "a number that large"),
        (LLAMA_8B | {"hidden_size": 2**24}, "check its sizes"),
        (LLAMA_8B | {"is_encoder_decoder": True}, "give the parameter count"),
        (LLAMA_8B | {"model_type": "novel", "num_memory_blocks": 9}, "not understood.*give its size"),
        (LLAMA_8B | {"vision_config": {"stages": [3, 4]}}, "its vision or audio encoder"),
        (LLAMA_8B | {"quantization_config": {"quant_method": "aqlm"}}, "weigh its files"),
    ],
    ids=range(13),
)
def test_a_bad_config_says_what_to_do(given, message):
    with pytest.raises(ModelError, match=message):
        read_model(given)


KEYS = st.sampled_from(
    [
        *DEEPSEEK_V3,
        *NEMOTRON_NANO,
        *QWEN3_NEXT,
        "vision_config",
        "text_config",
        "sliding_window",
        "layer_types",
        "quantization_config",
        "head_dim",
        "bits",
    ]
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.integers(0, 300) | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.sampled_from([{}, LLAMA_8B, QWEN3_NEXT, DEEPSEEK_V3, NEMOTRON_NANO, GPT_OSS_120B]),
    st.dictionaries(KEYS, JSON, max_size=3),
)
def test_any_json_gives_an_estimate_or_a_model_error(base, changes):
    try:
        model = read_model(json.dumps(base | changes))
    except ModelError:
        return
    for task in ("inference", "qlora", "full"):
        found = estimate(Workload(model, task))
        assert 0 < found.low_gb <= found.likely_gb <= found.high_gb
