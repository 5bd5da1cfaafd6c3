from dataclasses import fields, replace

import pytest

from advisor.workloads.software import (
    PRECISIONS,
    SoftwareError,
    precision_misfit,
    quantization_misfit,
    read_precision,
)
from inventory.catalog import all_cards
from inventory.state.curated import CardFacts

CARDS = {
    entry.slug: CardFacts(
        **{f.name: getattr(entry, f.name) for f in fields(CardFacts) if hasattr(entry, f.name)}
    )
    for entry in all_cards()
}


def test_spellings():
    typed = ["BF16", "bfloat16", "torch.float16", "half", "double", "16-mixed", "BF16_mixed"]
    assert list(map(read_precision, typed)) == [
        "bf16",
        "bf16",
        "fp16",
        "fp16",
        "fp64",
        "fp16-mixed",
        "bf16-mixed",
    ]
    assert tuple(map(read_precision, PRECISIONS)) == PRECISIONS


@pytest.mark.parametrize(
    ("text", "advice"), [("bflaot16", "Did you mean bf16"), ("int4", "quantization"), ("", "Use one of fp32")]
)
def test_an_unknown_precision_says_what_to_write(text, advice):
    with pytest.raises(SoftwareError, match=advice):
        read_precision(text)


@pytest.mark.parametrize(
    ("slug", "expected"),
    [
        ("k80", "fp32 fp64"),
        ("titan-xp", "fp32 fp16 fp16-mixed"),
        ("v100-32gb", "fp32 fp16 fp16-mixed fp64"),
        ("a30-1g-6gb", "fp32 tf32 fp16 fp16-mixed bf16 bf16-mixed fp64"),
        ("l40s", "fp32 tf32 fp16 fp16-mixed bf16 bf16-mixed fp8"),
        ("b200", " ".join(PRECISIONS)),
        ("b300", "fp32 tf32 fp16 fp16-mixed bf16 bf16-mixed fp8 fp4"),
        ("mi50-32gb", "fp32 fp16 fp16-mixed fp64"),
        ("mi210", "fp32 fp16 fp16-mixed bf16 bf16-mixed fp64"),
        ("mi300x", "fp32 tf32 fp16 fp16-mixed bf16 bf16-mixed fp8 fp64"),
    ],
)
def test_what_a_card_computes_in(slug, expected):
    assert [name for name in PRECISIONS if precision_misfit(name, CARDS[slug]) is None] == expected.split()


def test_messages():
    assert precision_misfit("bf16-mixed", CARDS["v100-32gb"]).message == (
        "bf16 needs compute capability 8.0 or higher, and this card has 7.0. "
        "To use this card, run in fp16-mixed."
    )
    assert precision_misfit("fp64", CARDS["l40s"]).message.startswith(
        "It is slow at fp64: 1.43 TFLOPS, against 91.6 at fp32."
    )


def test_fp64_is_judged_the_same_without_figures():
    for card in CARDS.values():
        bare = replace(card, fp32_tflops=None, fp64_tflops=None)
        assert bool(precision_misfit("fp64", bare)) == bool(precision_misfit("fp64", card)), card.slug


@pytest.mark.parametrize(
    ("slug", "expected"),
    [
        ("m60", ""),
        ("v100-32gb", "int4"),
        ("a100-80gb", "int4 int8"),
        ("l40s", "int4 int8 fp8"),
        ("mi100", ""),
        ("mi300x", "int4 int8 fp8"),
    ],
)
def test_what_weights_a_card_loads(slug, expected):
    loads = [name for name in ("int4", "int8", "fp8") if quantization_misfit(name, CARDS[slug]) is None]
    assert loads == expected.split()


@pytest.mark.parametrize(
    ("check", "names"), [(precision_misfit, PRECISIONS), (quantization_misfit, ("int4", "int8", "fp8"))]
)
def test_every_way_out_works(check, names):
    for card in [*CARDS.values(), CardFacts("other", "Other", 1024), CardFacts("amd", "Amd", 1024, "AMD")]:
        for misfit in filter(None, (check(name, card) for name in names)):
            assert misfit.code == "precision"
            assert check(misfit.way_out, card) is None


@pytest.mark.parametrize(
    ("program", "slug", "expected"),
    [
        ("", "a100-80gb", "int4 int8 fp4"),
        ("vllm", "a100-80gb", "int4 int8 fp8 fp4"),
        ("sglang", "a100-80gb", "int4 int8 fp8 fp4"),
        ("vllm", "t4", "int4 int8 fp8"),
        ("sglang", "t4", "int4 int8"),
        ("vllm", "v100-32gb", ""),
        ("ollama", "m60", "int4 int8 fp8 fp4"),
    ],
)
def test_the_weights_that_load_depend_on_the_program(program, slug, expected):
    names = ("int4", "int8", "fp8", "fp4")
    assert [name for name in names if not quantization_misfit(name, CARDS[slug], program)] == expected.split()


def test_the_precisions_that_run_depend_on_the_program():
    assert precision_misfit("fp8", CARDS["a100-80gb"], "vllm") is None
    assert precision_misfit("fp8", CARDS["v100-32gb"], "vllm").way_out == "fp16"
    assert precision_misfit("bf16", CARDS["v100-32gb"], "llama-cpp") is None
