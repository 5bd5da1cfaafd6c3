import pytest

from advisor.workloads.software import Misfit, card_misfit, read_software, toolkit_range


def test_pypi_pytorch_on_a_v100_names_the_build_that_runs(nvidia):
    assert card_misfit(read_software("pytorch==2.14"), nvidia("7.0")) == Misfit(
        "software",
        "PyTorch 2.14 from PyPI cannot run on the Card 16 GB: it has no kernels (compiled GPU code) "
        "for compute capability 7.0. Use its cu126 build instead.",
        "pytorch==2.14+cu126",
    )


def test_cuda_7_5_on_pascal_needs_8_0(nvidia):
    misfit = card_misfit(read_software("cuda==7.5"), nvidia("6.1"))
    assert misfit.message.startswith(
        "CUDA 7.5 cannot compile for compute capability 6.1. For this card, you need CUDA 8.0 to 12.9."
    )
    assert misfit.way_out == "cuda==8.0"


def test_cuda_10_2_on_an_a100_may_work(nvidia):
    misfit = card_misfit(read_software("cuda==10.2"), nvidia("8.0"))
    assert misfit.code == "ptx_only"
    assert (
        "you need CUDA 11.0 or newer. A program that includes portable code (PTX) may work" in misfit.message
    )


@pytest.mark.parametrize(
    ("text", "capability"),
    [
        ("pytorch==2.10", "7.0"),
        ("pytorch==2.14+cu126", "6.1"),
        ("pytorch==2.14", "8.9"),
        ("pytorch==2.14", "10.3"),
        ("cuda==10.2", "7.0"),
        ("cuda==11.0", "8.6"),
        ("cuda==11.0", "8.9"),
        ("cuda==12.8", "10.3"),
        ("tensorflow==2.17", "7.5"),
        ("vllm==0.11", "7.0"),
        ("flash-attn==2.7", "8.9"),
        ("flash-attn==3", "9.0"),
        ("flash-attn==4", "10.3"),
        ("bitsandbytes", "6.0"),
    ],
)
def test_fits(nvidia, text, capability):
    assert card_misfit(read_software(text), nvidia(capability)) is None


@pytest.mark.parametrize(
    ("text", "capability", "code", "way_out"),
    [
        ("pytorch==2.11", "7.0", "software", "pytorch==2.11+cu126"),
        ("pytorch==2.16", "7.0", "software", "pytorch==2.14+cu126"),
        ("pytorch==2.14+cu126", "12.0", "software", "pytorch==2.14"),
        ("pytorch==2.6", "12.0", "software", "pytorch==2.7+cu128"),
        ("pytorch==1.12", "8.0", "software", "pytorch==1.12+cu116"),
        ("pytorch==1.13", "3.5", "software", ""),
        ("pytorch==2.14", "8.7", "software", ""),
        ("cuda==13.0", "7.0", "software", "cuda==12.9"),
        ("cuda==12.0", "3.7", "software", "cuda==11.8"),
        ("cuda==11.7", "9.0", "ptx_only", "cuda==11.8"),
        ("cuda==10.2", "8.9", "ptx_only", "cuda==11.8"),
        ("cuda==13.5", "14.0", "ptx_only", ""),
        ("tensorflow==2.15", "9.0", "ptx_only", "tensorflow==2.16"),
        ("tensorflow==2.21", "12.0", "ptx_only", ""),
        ("jax[cuda13]==0.8.0", "7.0", "software", "jax==0.8.0+cuda12"),
        ("jax[cuda12]==0.8.0", "5.0", "software", ""),
        ("vllm", "7.0", "software", "vllm==0.14"),
        ("vllm==0.6", "10.0", "software", "vllm==0.9"),
        ("flash-attn==2.8", "7.0", "software", ""),
        ("flash-attn==3", "8.0", "software", "flash-attn==2.8"),
        ("flash-attn==3", "10.0", "software", "flash-attn==4"),
        ("flash-attn==4", "12.0", "software", "flash-attn==2.8"),
        ("bitsandbytes", "5.2", "software", "bitsandbytes==0.47"),
        ("pytorch==2.8+rocm6.4", "8.0", "vendor", "pytorch==2.8"),
        ("rocm", "8.0", "vendor", ""),
    ],
)
def test_misfits(nvidia, text, capability, code, way_out):
    misfit = card_misfit(read_software(text), nvidia(capability))
    assert (misfit.code, misfit.way_out) == (code, way_out)
    assert ("may work" in misfit.message) == (code == "ptx_only")


@pytest.mark.parametrize("text", ["pytorch", "cuda==12.6", "jax", "vllm", "flash-attn", "bitsandbytes"])
def test_cuda_software_never_goes_to_an_amd_card(mi210, text):
    misfit = card_misfit(read_software(text), mi210)
    assert misfit.code == "vendor"
    assert "ROCm" in misfit.message
    assert card_misfit(read_software(misfit.way_out), mi210) is None


def test_a_card_with_no_capability_is_not_guessed_to_fit(nvidia):
    misfit = card_misfit(read_software("bitsandbytes"), nvidia(""))
    assert misfit.message.startswith("No admin has entered this card's compute capability")


@pytest.mark.parametrize(
    ("capability", "span"),
    [
        ("3.7", ("7.0", "11.8")),
        ("6.1", ("8.0", "12.9")),
        ("7.0", ("9.0", "12.9")),
        ("8.6", ("11.1", None)),
        ("8.9", ("11.8", None)),
        ("10.3", ("12.9", None)),
        ("14.0", None),
        ("", None),
    ],
)
def test_toolkit_range(nvidia, capability, span):
    assert toolkit_range(nvidia(capability)) == span
