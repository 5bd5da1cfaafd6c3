import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor.workloads.vram import Model, ModelError, Workload, can_split, estimate, model_names, read_model


def test_every_name_finds_its_own_model():
    assert [read_model(name).name for name in model_names()] == list(model_names())


def test_a_shape_adds_up_to_its_parameter_count():
    """The columns check one another, except where layers differ: only half of Maverick's have experts."""
    for model in map(read_model, model_names()):
        if model.is_language_model and not model.cacheless_layers and "Maverick" not in model.name:
            attention = 2 * model.hidden * (model.query_width + model.kv_width)
            mlp = model.mlp_matrices * model.hidden * model.intermediate * max(model.experts, 1)
            counted = model.layers * (attention + mlp) + model.embedding_parameters + model.tower_parameters
            uneven = model.latent_cache or model.experts
            assert counted == pytest.approx(model.parameters, rel=0.1 if uneven else 0.002), model.name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", "Llama-3.1-8B"),
        ("  llama 3.1  8b ", "Llama-3.1-8B"),
        ("llama3.1:8b", "Llama-3.1-8B"),
        ("https://huggingface.co/meta-llama/Llama-2-7b-chat-hf/", "Llama-2-7B"),
        ("Llama-3.3-70B", "Llama-3.3-70B-Instruct"),
        ("google/gemma-2-9b-it", "Gemma-2-9b"),
        ("gemma_2_2b", "Gemma-2-2b"),
        ("gemma 2b", "Gemma-2b"),
        ("gemma-3-27b-pt", "Gemma-3-27b-it"),
        ("microsoft/phi-1_5", "phi-1.5"),
        ("Mistral-7B-Instruct-v0.1", "Mistral-7B-v0.1"),
        ("Mistral-7B", "Mistral-7B-v0.3"),
        ("Qwen3-30B-A3B-Instruct-2507", "Qwen3-30B-A3B"),
        ("TinyLlama/TinyLlama-1.1B-Chat-v1.0", "TinyLlama-1.1B"),
    ],
)
def test_names_as_people_write_them(typed, name):
    assert read_model(typed).name == name


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("Qwen2.5-7B-Instruct-AWQ", "int4"),
        ("Qwen2.5-7B-Instruct-GPTQ-Int8", "int8"),
        ("unsloth/Qwen3-8B-bnb-4bit", "int4"),
        ("Qwen3-8B-FP8", "fp8"),
        ("Qwen3-8B", None),
    ],
)
def test_a_name_can_say_how_the_weights_are_stored(typed, stored):
    assert read_model(typed).stored_quantization == stored


@pytest.mark.parametrize("typed", ["Qwen3-17B", "Gemma-2-7b", "Qwen2.5-VL-14B", "Llama-3.2-11B-Vision"])
def test_a_similar_name_is_not_taken_for_a_known_model(typed):
    with pytest.raises(ModelError, match="not a known model"):
        read_model(typed)


def test_an_unknown_name_gets_near_names_and_a_way_out():
    with pytest.raises(ModelError, match=r'give "13B" or paste its config.json. Did you mean Llama-2-13B'):
        read_model("Lama-2-13b")


@pytest.mark.parametrize("typed", ["Foo-8x3B", "Foo-17B-16E", "Llama-4-Behemoth-288B"])
def test_what_one_token_uses_is_not_offered_as_the_size_of_the_model(typed):
    with pytest.raises(ModelError, match="give its parameter count"):
        read_model(typed)


@pytest.mark.parametrize(
    ("typed", "billions"),
    [
        ("Llama 3 8B", 8.03),
        ("Meta-Llama-3-8B", 8.03),
        ("deepseek-ai/DeepSeek-R1", 671),
        ("DeepSeek-R1-Distill-Qwen-32B", 32.8),
        ("Qwen2.5-Coder-7B-Instruct", 7.62),
        ("Llama-4-Scout-17B-16E", 109),
    ],
)
def test_todays_models_are_known_offline(typed, billions):
    assert read_model(typed).parameters == pytest.approx(billions * 1e9, rel=0.01)


@pytest.mark.parametrize(
    ("tag", "weights_gb"), [("qwen3:32b", 18.8), ("qwen3:32b-q8_0", 32.4), ("qwen3:32b-fp16", 61)]
)
def test_an_ollama_tag_is_the_build_that_ollama_would_pull(tag, weights_gb):
    assert estimate(Workload(read_model(tag))).breakdown["weights"] == pytest.approx(weights_gb, rel=0.03)


@pytest.mark.parametrize("typed", ["25M", "facebook/wav2vec2-large"])
def test_a_model_of_another_kind_gets_its_weights_alone_and_says_so(typed):
    found = estimate(Workload(read_model(typed), "full", batch_size=256))
    assert found.is_floor
    assert found.breakdown["activations"] == 0
    assert "come on top" in found.assumptions[-1]


@pytest.mark.parametrize(
    ("typed", "count"),
    [
        ("8B", 8e9),
        ("350m", 350e6),
        ("7e9", 7e9),
        ("1.5 billion parameters", 1.5e9),
        ("7,000,000,000", 7e9),
        (7_000_000_000, 7e9),
        (1e12, 1e12),
    ],
)
def test_parameter_counts(typed, count):
    model = read_model(typed)
    assert model.parameters == count
    assert "typical dense language model" in model.assumptions[0]


@pytest.mark.parametrize("typed", [7, "7", "-7B", "0B", "11T", "1e999", float("nan"), float("inf"), 10**400])
def test_a_count_out_of_range_is_refused(typed):
    with pytest.raises(ModelError, match="from 1M to 10T"):
        read_model(typed)


@pytest.mark.parametrize("typed", ["", " \n", None, True, ["8B"]])
def test_no_model_at_all(typed):
    with pytest.raises(ModelError, match="give the model as a name"):
        read_model(typed)


def test_half_a_config_is_not_read_as_a_name():
    with pytest.raises(ModelError, match="paste all of it"):
        read_model('"hidden_size": 4096, ' * 20)


def test_a_bare_count_is_close_to_a_real_model_with_a_wider_range():
    real, guessed = estimate(Workload(read_model("Llama-3.1-8B"))), estimate(Workload(read_model("8.03B")))
    assert guessed.likely_gb == pytest.approx(real.likely_gb, rel=0.03)
    assert guessed.high_gb > real.high_gb + 1
    assert can_split(Workload(read_model("70B")), 8)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("0123456789.,e-_ bB{/") | st.floats() | st.integers())
def test_any_text_or_number_gives_a_model_or_a_model_error(typed):
    try:
        model = read_model(typed)
    except ModelError:
        return
    assert isinstance(model, Model)
