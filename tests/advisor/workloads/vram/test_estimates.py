from dataclasses import replace

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from advisor.workloads.software import PRECISIONS
from advisor.workloads.vram import (
    OPTIMIZERS,
    QUANTIZATIONS,
    TASKS,
    ModelError,
    Workload,
    can_split,
    estimate,
    lighter_settings,
    model_names,
    read_model,
)
from tests.support.properties import seeded

GIB = 2**30
PARAMETERS = 8_030_261_248
EMBEDDINGS = 2 * 128256 * 4096


def work(model="Llama-3.1-8B", **keys):
    return Workload(read_model(model), **keys)


def parts(model="Llama-3.1-8B", gpus=1, nodes=1, **keys):
    return estimate(work(model, **keys), gpus, nodes).breakdown


def about(size):
    return pytest.approx(size / GIB, abs=0.1)


@pytest.mark.parametrize(
    ("keys", "size"),
    [
        ({}, 2 * PARAMETERS),
        ({"precision": "bf16-mixed"}, 2 * PARAMETERS),
        ({"precision": "tf32"}, 4 * PARAMETERS),
        ({"precision": "fp64"}, 8 * PARAMETERS),
        ({"quantization": "int4"}, (PARAMETERS - EMBEDDINGS) * 4.5 / 8 + 2 * EMBEDDINGS),
        ({"precision": "fp4"}, (PARAMETERS - EMBEDDINGS) * 4.5 / 8 + 2 * EMBEDDINGS),
        ({"precision": "fp8"}, (PARAMETERS - EMBEDDINGS) * 8.5 / 8 + 2 * EMBEDDINGS),
    ],
)
def test_weights(keys, size):
    assert parts(**keys)["weights"] == about(size)


@pytest.mark.parametrize(
    ("model", "values"),
    [
        ("Llama-2-7B", 32 * 32768 * 2 * 32 * 128),
        ("Llama-3.1-8B", 32 * 32768 * 2 * 8 * 128),
        ("Mistral-7B-v0.1", 32 * 4096 * 2 * 8 * 128),
        ("Gemma-2-9b", (21 * 32768 + 21 * 4096) * 2 * 8 * 256),
        ("DeepSeek-V3", 61 * 32768 * 576),
    ],
)
def test_kv_cache(model, values):
    assert parts(model, batch_size=4, sequence_length=32768)["kv_cache"] == about(4 * values * 2)


def test_the_high_figure_does_not_count_on_a_sliding_window():
    found = estimate(work("Mistral-7B-v0.1", sequence_length=131072))
    assert found.high_gb > found.breakdown["weights"] + 16
    assert any("sliding window" in sentence for sentence in found.assumptions)


@pytest.mark.parametrize(
    ("keys", "bytes_each"),
    [
        ({}, (2, 2, 4)),
        ({"precision": "fp32"}, (4, 4, 8)),
        ({"precision": "bf16-mixed"}, (6, 4, 8)),
        ({"precision": "fp8"}, (6, 4, 8)),
        ({"optimizer": "adamw8bit"}, (2, 2, 2)),
        ({"optimizer": "sgd", "precision": "fp32"}, (4, 4, 4)),
        ({"optimizer": "adafactor"}, (2, 2, 0)),
    ],
)
def test_full_training_state(keys, bytes_each):
    found = parts(task="full", **keys)
    assert [found["weights"], found["gradients"], found["optimizer"]] == [
        about(size * PARAMETERS) for size in bytes_each
    ]


def test_lora_trains_only_adapters():
    # q and o, k and v, then the three matrices of the MLP.
    adapters = 256 * 32 * (2 * (4096 + 4096) + 2 * (4096 + 1024) + 3 * (4096 + 14336))
    found = parts(task="lora", lora_rank=256)
    assert (found["gradients"], found["optimizer"]) == (about(4 * adapters), about(8 * adapters))


def test_qlora_means_4_bits_unless_8_are_asked_for():
    assert parts(task="qlora") == parts(task="lora", quantization="int4")
    assert parts(task="qlora", quantization="int8") == parts(task="lora", quantization="int8")


def test_activations_and_logits_in_training():
    layer = 8 * 4096 + 2 * 4096 + 2 * 1024 + 4 * 14336
    assert parts(task="full")["activations"] == about(2048 * 33 * layer * 2)
    assert parts(task="full")["logits"] == about(2048 * 128256 * 10)
    checkpointed = parts(task="full", gradient_checkpointing=True)
    assert checkpointed["activations"] == about(2048 * (32 * 4096 + 2 * layer) * 2)


def test_tensor_parallelism_splits_the_cache_no_finer_than_a_head():
    assert parts(gpus=4)["weights"] == about(2 * PARAMETERS / 4)
    caches = [parts(gpus=gpus, sequence_length=65536)["kv_cache"] for gpus in (1, 8, 16)]
    assert caches == pytest.approx([8, 1, 1], abs=0.1)


def test_fsdp_shards_the_optimizer_but_not_the_activations():
    one, eight = parts(task="full"), parts(task="full", gpus=4, nodes=2)
    assert eight["optimizer"] == about(4 * PARAMETERS / 8)
    assert eight["weights"] == about(2 * (PARAMETERS / 8 + EMBEDDINGS + 2 * (PARAMETERS - EMBEDDINGS) / 32))
    assert eight["activations"] == pytest.approx(one["activations"], abs=0.11)


@pytest.mark.parametrize(
    ("task", "gpus", "nodes", "strategy"),
    [
        ("inference", 1, 1, ""),
        ("inference", 2, 1, "tensor parallel"),
        ("inference", 2, 2, "tensor and pipeline parallel"),
        ("lora", 3, 1, "FSDP"),
    ],
)
def test_strategy(task, gpus, nodes, strategy):
    assert estimate(work(task=task), gpus, nodes).strategy == strategy


def test_tensor_parallelism_must_share_the_heads_evenly():
    qwen = work("Qwen2.5-7B")  # 28 heads, 4 of them for keys and values
    assert [gpus for gpus in range(9) if can_split(qwen, gpus)] == [1, 2, 4]
    assert not can_split(qwen, 1, nodes=29)
    assert can_split(replace(qwen, task="lora"), 7)
    with pytest.raises(ModelError, match="use 1 or 2 or 4 on each node"):
        estimate(qwen, 8)


def test_system_ram_holds_the_weights():
    found = estimate(work())
    assert (found.mem_gb, found.cpus) == (24, 4)


@pytest.mark.parametrize(
    ("workload", "gpus", "measured"),
    [
        # From the Qwen speed benchmarks, LitGPT's resource tables and torchtune's README.
        (work("Qwen3-32B", sequence_length=32768), 1, 69.07),
        (work("Qwen2.5-32B", quantization="int4", sequence_length=32768), 1, 31.84),
        (work("Qwen2.5-72B", sequence_length=8192), 2, 140 / 2),
        (work("Llama-2-13B", task="qlora", sequence_length=1304, lora_rank=8), 1, 21.0),
        (work("Llama-3.2-3B", task="full", batch_size=2, sequence_length=4096), 1, 60.0),
    ],
)
def test_published_runs(workload, gpus, measured):
    found = estimate(workload, gpus)
    assert found.likely_gb == pytest.approx(measured, rel=0.15)
    assert found.high_gb > measured + 1  # these figures leave out the CUDA context


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"task": "train"}, "task must be one of inference, lora, qlora, full"),
        ({"precision": "half"}, "precision must be one of"),
        ({"quantization": "int2"}, "quantization must be one of"),
        ({"optimizer": "lion"}, "optimizer must be one of"),
        ({"batch_size": 0}, "batch_size must be a whole number from 1 to 65,536"),
        ({"batch_size": 1.5}, "batch_size must be a whole number"),
        ({"sequence_length": 10**9}, "sequence_length must be"),
        ({"lora_rank": 0}, "lora_rank must be"),
        ({"task": "full", "quantization": "int4"}, "use qlora"),
        ({"task": "qlora", "quantization": "fp8"}, "use lora"),
        ({"task": "qlora", "precision": "fp64"}, "do not run in fp64"),
        ({"precision": "fp4", "quantization": "int8"}, "needs 4-bit weights"),
    ],
)
def test_settings_that_make_no_sense(keys, message):
    with pytest.raises(ModelError, match=message):
        work(**keys)


def phrases(**keys):
    return [phrase for phrase, _ in lighter_settings(work(**keys))]


def test_lighter_settings_come_mildest_first():
    assert phrases() == ["with 8-bit weights", "with 4-bit weights"]
    assert phrases(quantization="int4") == []
    assert phrases(quantization="int4", batch_size=8) == ["with a batch size of 1"]
    assert phrases(task="full") == [
        "with gradient checkpointing",
        "with 8-bit AdamW",
        "with 8-bit AdamW and gradient checkpointing",
        "with LoRA (in place of full training)",
        "with LoRA (in place of full training) and gradient checkpointing",
        "with QLoRA (in place of full training)",
        "with QLoRA (in place of full training) and gradient checkpointing",
    ]


@st.composite
def workloads(draw):
    counts = st.floats(6, 13).map(lambda power: 10**power)
    try:
        return work(
            draw(st.sampled_from([*model_names(), "Qwen3-8B-AWQ", "Qwen3-8B-FP8"]) | counts),
            task=draw(st.sampled_from(TASKS)),
            precision=draw(st.sampled_from(PRECISIONS)),
            quantization=draw(st.none() | st.sampled_from(QUANTIZATIONS)),
            batch_size=draw(st.integers(1, 512)),
            sequence_length=draw(st.integers(1, 200_000)),
            gradient_checkpointing=draw(st.booleans()),
            optimizer=draw(st.sampled_from(OPTIMIZERS)),
            lora_rank=draw(st.integers(1, 256)),
        )
    except ModelError:
        reject()


@seeded
@given(workloads(), st.sampled_from([1, 2, 8]), st.integers(1, 3))
def test_the_range_is_in_order_and_the_breakdown_adds_up(workload, gpus, nodes):
    found = estimate(workload, gpus, nodes) if can_split(workload, gpus, nodes) else estimate(workload)
    assert 0 < found.low_gb <= found.likely_gb <= found.high_gb
    assert sum(found.breakdown.values()) == pytest.approx(found.likely_gb)
    assert min(found.breakdown.values()) >= 0


@seeded
@given(workloads(), st.sampled_from(["batch_size", "sequence_length", "lora_rank"]), st.integers(1, 500))
def test_more_never_needs_less(workload, setting, more):
    before = estimate(workload)
    after = estimate(replace(workload, **{setting: getattr(workload, setting) + more}))
    assert before.low_gb <= after.low_gb
    assert before.likely_gb <= after.likely_gb
    assert before.high_gb <= after.high_gb


@seeded
@given(workloads())
def test_every_lighter_setting_is_lighter(workload):
    for _, lighter in lighter_settings(workload):
        assert estimate(lighter).high_gb < estimate(workload).high_gb
