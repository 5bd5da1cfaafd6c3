"""`gpus fit --model` on files that the formats' own libraries wrote."""

import json

import gguf
import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.support.portal import Portal
from tests.support.terminal import Terminal

HIDDEN, MLP, VOCAB, LAYERS = 256, 512, 4096, 2
CONFIG = {
    "model_type": "llama",
    "architectures": ["LlamaForCausalLM"],
    "hidden_size": HIDDEN,
    "intermediate_size": MLP,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 4,
    "vocab_size": VOCAB,
    "id2label": dict.fromkeys(range(500), "too long for an address"),
}
SHAPES = {"token_embd.weight": (VOCAB, HIDDEN)} | {
    f"blk.{layer}.weight": (4 * HIDDEN + 3 * MLP, HIDDEN) for layer in range(LAYERS)
}
PARAMETERS = sum(rows * columns for rows, columns in SHAPES.values())


@pytest.fixture(scope="module")
def gpus(tmp_path_factory):
    portal = Portal(tmp_path_factory.mktemp("portal")).migrated()
    with portal.serving("--demo"):
        portal.wait_for_availability("the demo", bool)
        yield Terminal(portal)


def write_safetensors(folder, config=CONFIG):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    tensors = {name: np.zeros(shape, np.float16) for name, shape in SHAPES.items()}
    for number, name in enumerate(tensors, 1):
        save_file({name: tensors[name]}, folder / f"model-{number:05}-of-00003.safetensors", {"format": "pt"})
    save_file(tensors, folder / "consolidated.safetensors")
    return folder


def write_gguf(file, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(file, "llama", **options)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(HIDDEN)
    writer.add_feed_forward_length(MLP)
    writer.add_head_count(4)
    writer.add_head_count_kv([2, 2])
    writer.add_rope_freq_base(1e4)
    writer.add_token_list([f"é{number}" for number in range(VOCAB)])
    kind = gguf.GGMLQuantizationType.Q4_0
    for name, shape in SHAPES.items():
        writer.add_tensor(name, gguf.quantize(np.ones(shape, np.float32), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return file


def estimate(gpus, model, *more, **env):
    return json.loads(gpus("fit", "--json", "--model", str(model), *more, **env))["estimate"]


def cache_gb(kv_heads):
    return 2 * LAYERS * kv_heads * 64 * 2 * 2**20 / 2**30


def test_a_sharded_folder_is_counted_once(gpus, tmp_path):
    folder = write_safetensors(tmp_path / "my model")

    found = estimate(gpus, folder, "--sequence-length", str(2**20))

    assert (found["model"], found["parameters"]) == ("my model", PARAMETERS)
    assert found["breakdown"]["kv_cache"] == pytest.approx(cache_gb(4), abs=0.1)
    assert "The smallest card that fits: Titan V" in gpus("fit", "--model", str(folder))
    assert f"vllm serve '{folder}' " in gpus("fit", "--app", "vllm", "--model", str(folder), "--script")


@pytest.mark.parametrize("options", [{}, {"split_max_tensors": 1}])
def test_a_gguf_file_gives_its_weights_and_its_cache(gpus, tmp_path, options):
    write_gguf(tmp_path / "tiny.gguf", **options)

    found = estimate(gpus, min(tmp_path.iterdir()), "--sequence-length", str(2**20))

    assert found["parameters"] == PARAMETERS == estimate(gpus, tmp_path)["parameters"]
    assert found["breakdown"]["kv_cache"] == pytest.approx(cache_gb(2), abs=0.1)
    assert any("gguf" in each for each in found["assumptions"])


def test_a_name_is_found_in_the_users_caches(gpus, tmp_path):
    repository = tmp_path / "hub/models--Qwen--Qwen3-8B"
    write_safetensors(repository / "snapshots/abc")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc")
    write_gguf(tmp_path / "blobs/sha256-12")
    manifest = tmp_path / "manifests/registry.ollama.ai/library/mine/2b"
    manifest.parent.mkdir(parents=True)
    layer = {"mediaType": "application/vnd.ollama.image.model", "digest": "sha256:12"}
    manifest.write_text(json.dumps({"layers": [layer]}))
    caches = {"HF_HOME": str(tmp_path), "OLLAMA_MODELS": str(tmp_path)}

    for name in ("Qwen/Qwen3-8B", "qwen3-8b", "mine:2b"):
        assert estimate(gpus, name, **caches)["parameters"] == PARAMETERS

    next(repository.glob("snapshots/abc/model-*")).unlink()
    said = gpus("fit", "--model", "Qwen/Qwen3-8B", **caches)
    assert "uses only the name" in said
    assert "fits: V100" in said


def test_a_model_of_another_kind_gets_its_weights_or_its_makers_figure(gpus, tmp_path):
    speech = {"model_type": "whisper", "is_encoder_decoder": True}

    assert "Only the weights" in gpus("fit", "--model", str(write_safetensors(tmp_path / "mine", speech)))
    known = write_safetensors(tmp_path / "whisper-medium", speech)
    assert "Whisper medium needs a card of 5 GB" in gpus("fit", "--model", str(known))


def test_a_config_alone_is_counted(gpus, tmp_path):
    (tmp_path / "config.json").write_text(
        json.dumps(CONFIG | {"tie_word_embeddings": True}), encoding="utf-8-sig"
    )

    assert estimate(gpus, tmp_path)["parameters"] == pytest.approx(PARAMETERS, rel=0.001)
    assert estimate(gpus, tmp_path / "config.json") == estimate(gpus, tmp_path)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (None, "No such file"),
        ({}, "has no config.json, safetensors or GGUF"),
        ({"model-00001-of-00002.safetensors": b""}, "(shards) are missing"),
        ({"model.safetensors": b"version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        ({"a-Q4.gguf": b"", "a-Q8.gguf": b""}, "name one: a-Q4.gguf, a-Q8.gguf"),
        ({"config.json": b'{\n"a": 1\n"b": 2}'}, "line 3 of config.json is not valid JSON (Expecting ','"),
        ({"adapter_config.json": b"{}"}, "the model that it was trained on"),
        ({"a.gguf": b"GGUF\3\0\0\0" + b"\xff" * 40}, "it is damaged"),
        ({"model.safetensors": b"\2\0\0\0\0\0\0\0[]"}, "it is damaged"),
    ],
)
def test_what_cannot_be_weighed_says_why(gpus, tmp_path, files, words):
    for name, content in (files or {}).items():
        (tmp_path / name).write_bytes(content)

    assert words in gpus("fit", "--model", str(tmp_path / "absent" if files is None else tmp_path), status=2)


def test_a_config_is_read_whatever_the_case_of_its_name(gpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("config.json", "Model.JSON"):
        (tmp_path / name).write_text(json.dumps(CONFIG))

    answers = [gpus("fit", "--args", "--model", name) for name in ("config.json", "Model.JSON")]

    assert answers[0] == answers[1]
