"""The models of models.csv, and finding one by the name a user typed.

The columns are fields of `Model`, but for these four:

- `aliases` are the other models of that shape, with `=LENGTH` where their `max_length` differs.
- `repositories` are found by their own names, and `NAME=org/repository` by that name too.
- `ollama_tags` are 4-bit builds in Ollama's library: of the row's model, or `NAME=tag` of another.
- `note` is shown with every estimate of that model.

A model of an unknown kind has a name and a size alone.
"""

import csv
import re
from dataclasses import asdict, replace
from functools import cache
from importlib.resources import files

import msgspec

from advisor.workloads.vram.configs.stored import NVFP4, PLAIN_BITS
from advisor.workloads.vram.model import GGUF, Model, weights_alone
from advisor.workloads.vram.names import read_reference
from inventory.spelling import guesses

# Words that name a tuning or a packaging of a model, and leave its shape as it is.
_SAME_SHAPE = re.compile(
    r"^meta[-_ ]|[-_ ](?:instruct|chat|base|thinking|it|pt|hf|latest|bf16|fp16|v\d\.\d|\d{4})(?=$|[-_ ])"
)
_QUANTIZED = re.compile(
    r"[-_ ](awq|gptq|bnb|nf4|int[48]|[48]-?bit|fp8(?:-dynamic)?|(?:nv|mx)?fp4|gguf|qat"
    r"|i?q[1-8](?:_(?:[01klms]|x[ls]|xxs|nl)){0,2}|f16)(?=$|[-_ ])"
)
# Publishers differ in writing these words, which say nothing of the weights.
_PACKAGING = re.compile(r"^meta[-_ ]|[-_ ]hf$")
# Ollama's library has the chat tuning under the plain name.
_CHAT = re.compile(r"[-_ ](?:instruct|chat|it)(?=$|[-_ ])")
_RELEASE = re.compile(r"[-_ ]\d{4}(?=$|[-_ ])")
_GGUF_BITS = {1: 2.2, 2: 3.2, 3: 4.0, 4: 4.9, 5: 5.7, 6: 6.6, 7: 8.5, 8: 8.5, 16: 16}
"""The bits of a weight in llama.cpp's usual mix of that name. Embeddings get Q6_K or better."""
USUAL_GGUF_BITS = 4


@cache
def _rows() -> tuple[dict[str, str], ...]:
    table = files(__package__).joinpath("models.csv").read_text(encoding="utf-8")
    return tuple(csv.DictReader(table.splitlines()))


@cache
def _models() -> tuple[Model, ...]:
    return tuple(model for row in _rows() for model in _named(row))


def _named(row: dict[str, str]) -> list[Model]:
    given = {name: value for name, value in row.items() if value}
    blank = asdict(weights_alone("", 0, *filter(None, [row["note"]])))
    model = msgspec.convert(blank | given, Model, strict=False)
    aliases = [alias.partition("=") for alias in row["aliases"].split()]
    return [
        model,
        *(
            replace(model, name=name, max_length=int(length or model.max_length))
            for name, _, length in aliases
        ),
    ]


@cache
def _repositories() -> dict[str, str]:
    entries = [entry.rpartition("=") for row in _rows() for entry in row["repositories"].split()]
    return {
        _release_key(name): repository
        for short, _, repository in entries
        for name in (short, repository.partition("/")[2])
        if name
    }


@cache
def _ollama_tags() -> dict[str, str]:
    entries = [(row, entry.rpartition("=")) for row in _rows() for entry in row["ollama_tags"].split()]
    return {_chat_key(name or row["name"]): tag for row, (name, _, tag) in entries}


def listed_repository(name: str) -> str:
    return _repositories().get(_release_key(name), "")


def _release_key(name: str) -> str:
    return _key(_PACKAGING.sub("", name.lower()))


def _chat_key(name: str) -> str:
    return _release_key(_CHAT.sub("", name.lower()))


def model_names() -> tuple[str, ...]:
    return tuple(model.name for model in _models())


def _key(name: str) -> str:
    """Drop separators, except between digits: Qwen3-1.7B is not Qwen3-17B."""
    name = re.sub(r"(?<=\d)[-_ ]+(?=\d)", "|", name)
    return re.sub(r"[-_ ]", "", name)


def _family_key(name: str) -> str:
    return _key(_SAME_SHAPE.sub("", name))


@cache
def _by_key() -> dict[str, Model]:
    # Where two releases share a name, the later row stands for both.
    families = {_family_key(model.name.lower()): model for model in _models()}
    return families | {_key(model.name.lower()): model for model in _models()}


def _plain(name: str) -> str:
    return " ".join(name.lower().replace(":", " ").split())


def find_model(text: str) -> Model | None:
    reference = read_reference(text)
    typed = _plain(reference.name)
    marks, name = " ".join(_QUANTIZED.findall(typed)), _QUANTIZED.sub("", typed)
    # The Hub writes some points as underscores: phi-1_5.
    model = _look_up(name) or _look_up(re.sub(r"(?<=\d)_(?=\d)", ".", name))
    if model is None:
        return None
    if _RELEASE.search(name) and not (_RELEASE.search(model.name) or model.learned_positions):
        model = replace(model, max_length=0)  # A later release often takes longer sequences.
    official = listed_repository(typed)
    model = replace(model, source=reference.source or official * (not reference.ollama_tag))
    # Somebody else's repository of the same name may hold other weights than Ollama's library does.
    if reference.source.lower() in ("", official.lower()):
        model = replace(model, ollama_tag=_ollama_tags().get(_chat_key(name), ""))
    level = re.search(r"\bi?q(\d)", marks)
    if level or reference.ollama_tag or reference.gguf_bits or "gguf" in marks:
        model = as_gguf(model, reference.gguf_bits or (level[1] if level else USUAL_GGUF_BITS))
        return replace(model, ollama_tag=reference.ollama_tag or model.ollama_tag)
    if "p16" in typed or "f16" in typed:
        return replace(model, stored_quantization=None, stored_bytes=0, ollama_tag="")
    return _quantized(model, marks) if marks else model


def _quantized(model: Model, marks: str) -> Model:
    stored = "fp8" if "fp8" in marks else "fp4" if "fp4" in marks else "int8" if "8" in marks else "int4"
    if stored == model.stored_quantization:
        return model
    size, said = 0, "Its name does not say which layers are left unquantized."
    if stored == "fp4" and model.experts:
        experts = model.layers * model.experts * model.mlp_matrices * model.hidden * model.intermediate
        if experts < model.parameters:  # Otherwise only some layers have experts, and the list omits which.
            size = round((experts * NVFP4.bits + (model.parameters - experts) * PLAIN_BITS) / 8)
            said = "Only its experts are taken to be quantized, as is usual in FP4."
    return replace(
        model,
        stored_quantization=stored,
        stored_bytes=size,
        storage_guessed=True,
        ollama_tag="",
        assumptions=(*model.assumptions, f"{said} Paste its config.json for a closer figure."),
    )


def as_gguf(model: Model, level: str | int) -> Model:
    """Take the model's usual build for Ollama and llama.cpp. One published in 4 bits stays as it is."""
    if model.stored_quantization == GGUF:
        return model
    native = model.stored_bytes * (model.stored_quantization == "fp4" and not model.storage_guessed)
    bits = _GGUF_BITS[int(level)]
    size = (model.layer_parameters * bits + model.embedding_parameters * max(bits, _GGUF_BITS[6])) / 8
    return replace(
        model,
        stored_quantization=GGUF,
        stored_bytes=native or round(size),
        gguf_bits=int(level),
        ollama_tag=model.ollama_tag * (int(level) == USUAL_GGUF_BITS),
        assumptions=(*model.assumptions, f"This is its {level}-bit GGUF build."),
    )


def _look_up(name: str) -> Model | None:
    """Find the exact release if it is listed, and otherwise another of the same shape."""
    versioned = _SAME_SHAPE.sub(lambda word: word[0] if "." in word[0] else "", name)
    known = _by_key()
    return known.get(_key(name)) or known.get(_key(versioned)) or known.get(_family_key(name))


def near_names(name: str) -> list[str]:
    known = _by_key()
    return list(
        dict.fromkeys(
            known[key].name for key in guesses(_family_key(_plain(read_reference(name).name)), known)
        )
    )
