"""Which cards compute in a precision, or load quantized weights."""

import re
from dataclasses import dataclass, replace

from advisor.workloads.software.builds import AMD, NVIDIA, Misfit, SoftwareError, vendor_of, version_key
from inventory.spelling import did_you_mean, guesses
from inventory.state.curated import CardFacts

PRECISIONS = ("fp32", "tf32", "fp16", "fp16-mixed", "bf16", "bf16-mixed", "fp8", "fp4", "fp64")

_SPELLINGS = {
    "fp32": "float32 float single f32 32 32true",
    "tf32": "tensorfloat32",
    "fp16": "float16 half f16 16 16true",
    "fp16-mixed": "float16mixed mixedfloat16 16mixed",
    "bf16": "bfloat16 bf16true",
    "bf16-mixed": "bfloat16mixed mixedbfloat16",
    "fp8": "float8 e4m3 e5m2",
    "fp4": "float4 nvfp4 mxfp4",
    "fp64": "float64 double f64 64 64true",
}
_BY_SPELLING = {
    word: name for name, words in _SPELLINGS.items() for word in (name.replace("-", ""), *words.split())
}


@dataclass(frozen=True, slots=True)
class _Feature:
    capability: str
    amd: tuple[str, ...]
    """The AMD architectures that have it. Empty means all."""
    fallback: str


_CDNA_2_ON = ("cdna2", "cdna3", "cdna4", "rdna3", "rdna4")
_FP8_AMD = ("cdna3", "cdna4", "rdna4")
# vLLM refuses bf16 below 8.0: https://github.com/vllm-project/vllm/blob/main/vllm/platforms/cuda.py
_PRECISIONS = {
    "fp16": _Feature("5.3", (), "fp32"),
    "bf16": _Feature("8.0", ("cdna1", *_CDNA_2_ON), "fp16"),
    "tf32": _Feature("8.0", ("cdna3",), "fp32"),
    "fp8": _Feature("8.9", _FP8_AMD, "bf16"),
    "fp4": _Feature("10.0", ("cdna4",), "fp8"),
}
# These are the rules of transformers, which stand for any program that has none of its own below.
_QUANTIZATIONS = {
    # https://github.com/bitsandbytes-foundation/bitsandbytes/blob/main/docs/source/installation.mdx
    "int4": _Feature("6.0", _CDNA_2_ON, ""),
    "int8": _Feature("7.5", _CDNA_2_ON, "int4"),
    # https://github.com/huggingface/transformers/blob/main/src/transformers/quantizers/quantizer_finegrained_fp8.py
    "fp8": _Feature("8.9", _FP8_AMD, "int8"),
    # https://github.com/huggingface/transformers/blob/main/src/transformers/quantizers/quantizer_mxfp4.py
    "fp4": _Feature("7.5", ("cdna3", "cdna4"), "int4"),
}
# On cards without FP8 or FP4 arithmetic, these servers widen the weights in their Marlin kernels.
_SERVERS = {
    # Marlin starts at Turing, but at Ampere for MXFP4, and AWQ does not run on Volta:
    # https://github.com/vllm-project/vllm/blob/main/docs/features/quantization/README.md
    # https://github.com/vllm-project/vllm/blob/main/vllm/model_executor/layers/quantization/fp8.py
    "vllm": {"int4": "7.5", "fp8": "7.5", "fp4": "8.0"},
    # https://github.com/sgl-project/sglang/blob/main/python/sglang/srt/layers/quantization/fp8.py
    "sglang": {"int4": "7.5", "fp8": "8.0", "fp4": "8.0"},
}
# They load GGUF builds, and ggml chooses its kernels by the card, so no format rules a card out:
# https://github.com/ggml-org/llama.cpp/blob/master/ggml/src/ggml-cuda/common.cuh
_GGML_PROGRAMS = ("ollama", "llama-cpp")
_GFX = {
    **{"gfx906": "gcn5", "gfx908": "cdna1", "gfx90a": "cdna2", "gfx94": "cdna3", "gfx95": "cdna4"},
    **{"gfx11": "rdna3", "gfx120": "rdna4"},
}

# Cards built for FP64 run it at a third of their FP32 rate or more; the others at a 16th or less.
_FAST_FP64_SHARE = 1 / 8
_FAST_FP64_CAPABILITIES = {(3, 5), (3, 7), (6, 0), (7, 0), (8, 0), (9, 0), (10, 0)}


def read_precision(text: str) -> str:
    plain = re.sub(r"[^a-z0-9]", "", text[:100].lower().strip().removeprefix("torch."))
    if plain in _BY_SPELLING:
        return _BY_SPELLING[plain]
    if plain in ("int4", "int8", "nf4"):
        hint = " That is a quantization of the weights."
    else:
        hint = did_you_mean([_BY_SPELLING[each] for each in guesses(plain, _BY_SPELLING)[:1]])
    raise SoftwareError(f'"{text[:100]}" is not a precision.{hint} Use one of {", ".join(PRECISIONS)}.')


def _rules(features: dict[str, _Feature], program: str) -> dict[str, _Feature]:
    """Apply a program's own limits. To a server, the precisions fp8 and fp4 mean weights in that format."""
    if program in _GGML_PROGRAMS:
        return {}
    if not (own := _SERVERS.get(program)):
        return features
    return {name: replace(each, capability=own.get(name, each.capability)) for name, each in features.items()}


def precision_misfit(precision: str, card: CardFacts, program: str = "") -> Misfit | None:
    if precision == "fp64":
        return _fp64_misfit(card)
    name, rules = precision.removesuffix("-mixed"), _rules(_PRECISIONS, program)
    if not (lack := _lack(rules.get(name), card)):
        return None
    other = _fallback(rules, name, card)
    if other == "fp16" and name != precision:
        other = "fp16-mixed"
    return Misfit("precision", f"{name} needs {lack}. To use this card, run in {other}.", other)


def quantization_misfit(quantization: str, card: CardFacts, program: str = "") -> Misfit | None:
    rules = _rules(_QUANTIZATIONS, program)
    if not (lack := _lack(rules.get(quantization), card)):
        return None
    other = _fallback(rules, quantization, card)
    message = f"{quantization} weights need {lack}. To use this card, load {other or 'unquantized'} weights."
    return Misfit("precision", message, other)


def _lack(feature: _Feature | None, card: CardFacts) -> str:
    """What the card would need to have the feature. Blank if it has it."""
    if feature is None:
        return ""
    if card.capability:
        if card.capability >= version_key(feature.capability):
            return ""
        return (
            f"compute capability {feature.capability} or higher, and this card has {card.compute_capability}"
        )
    if vendor_of(card) == NVIDIA:
        return f"compute capability {feature.capability} or higher, and this card's is not recorded"
    if not feature.amd or _amd_architecture(card) in feature.amd:
        return ""
    if vendor_of(card) != AMD:
        return "hardware that this card is not known to have"
    first = feature.amd[0]
    has = f"this card is {card.architecture}" if card.architecture else "this card's is not recorded"
    return f"an AMD architecture such as {first[:-1].upper()} {first[-1]}, and {has}"


def _fallback(features: dict[str, _Feature], name: str, card: CardFacts) -> str:
    while _lack(features.get(name), card):
        name = features[name].fallback
    return name


def _amd_architecture(card: CardFacts) -> str:
    text = re.sub(r"[\s-]", "", card.architecture.lower())
    if named := re.search(r"[cr]dna[0-9]", text):
        return named[0]
    return next((name for gfx, name in _GFX.items() if gfx in text), "")


def _fp64_misfit(card: CardFacts) -> Misfit | None:
    advice = "Choose a card built for it, such as an A100 or H100, or use fp32 if little of the work is fp64."
    if card.fp32_tflops and card.fp64_tflops:
        if card.fp64_tflops >= card.fp32_tflops * _FAST_FP64_SHARE:
            return None
        problem = f"It is slow at fp64: {card.fp64_tflops:g} TFLOPS, against {card.fp32_tflops:g} at fp32."
    elif card.capability in _FAST_FP64_CAPABILITIES or _amd_architecture(card).startswith(("cdna", "gcn5")):
        return None
    elif card.capability:
        problem = f"Cards of compute capability {card.compute_capability} are slow at fp64."
    else:
        problem = "It is not known to be fast at fp64."
    return Misfit("precision", f"{problem} {advice}", "fp32")
