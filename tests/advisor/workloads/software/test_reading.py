import pytest

from advisor.workloads.software import (
    SoftwareError,
    canonical_name,
    parse_targets,
    read_software,
    suggestions,
    version_key,
)


@pytest.mark.parametrize(
    ("text", "spec", "label"),
    [
        ("pytorch==2.14", "pytorch==2.14", "PyTorch 2.14 from PyPI"),
        ("pytorch==2.14+cu126", "pytorch==2.14+cu126", "PyTorch 2.14 (cu126 build)"),
        ("torch 2.14.1 cu126", "pytorch==2.14.1+cu126", "PyTorch 2.14.1 (cu126 build)"),
        (" PyTorch  v2.10 ", "pytorch==2.10", "PyTorch 2.10 from PyPI"),
        ("torch==2.8.*", "pytorch==2.8", "PyTorch 2.8 from PyPI"),
        ("cuda==7.5", "cuda==7.5", "CUDA 7.5"),
        ("cuda/11.2", "cuda==11.2", "CUDA 11.2"),
        ("cuda12.6.3", "cuda==12.6.3", "CUDA 12.6.3"),
        ("cudatoolkit=11.8", "cuda==11.8", "CUDA 11.8"),
        ("cuda 8", "cuda==8", "CUDA 8"),
        ("tensorflow[and-cuda]==2.16.1", "tensorflow==2.16.1", "TensorFlow 2.16.1 from PyPI"),
        ("jax[cuda13]==0.8.0", "jax==0.8.0+cuda13", "JAX 0.8.0 (cuda13 build)"),
        ("jax[cuda12_pip]==0.4.20", "jax==0.4.20+cuda12-pip", "JAX 0.4.20 (cuda12-pip build)"),
        ("flash_attn==2.7.4.post1", "flash-attn==2.7.4.post1", "FlashAttention 2.7.4.post1"),
        ("flash-attention 3", "flash-attn==3", "FlashAttention 3"),
        ("FlashAttention-3", "flash-attn==3", "FlashAttention 3"),
    ],
)
def test_listed_software_needs_no_assumption(text, spec, label):
    software = read_software(text)
    assert (software.spec, software.label, software.assumptions) == (spec, label, ())


def test_version_2_10_is_not_2_1():
    assert read_software("pytorch==2.10").build.cuda == "12.8"
    assert read_software("pytorch==2.1").build.cuda == "12.1"
    assert version_key("2.10") > version_key("2.9")
    assert version_key("2.7.4.post1") == (2, 7, 4)
    assert version_key("stable") == ()


@pytest.mark.parametrize(
    ("text", "cuda", "assumption"),
    [
        ("pytorch==3.0", "13.2", "PyTorch 3.0 is newer than the portal's tables"),
        ("cuda==14.0", "13.5", "it is assumed to run on the same cards as 13.5."),
        ("cuda==12.7", "12.6", "CUDA 12.7 is not in the portal's tables"),
        ("cuda==11", "11.8", "CUDA 11 is taken to mean 11.8."),
        ("jax[cuda12]==0.5.0", "12", "the same cards as 0.4.38."),
        ("jax==0.9.0", "12", "No build of JAX was named, so cuda12 is assumed."),
        ("vllm", "13.0", "No version of vLLM was given, so 0.32 is assumed."),
        ("flash-attn", "12.0", "so 2.8 is assumed."),
        ("pytorch+cu126", "12.6", "so 2.14 is assumed."),
        ("pytorch==2.15", "13.2", "unconfirmed"),
        ("pytorch==2.14+cu129", "12.9", "assumed to match PyTorch 2.11 (cu128 build)."),
        ("vllm==0.21+cu129", "12.9", "those of its usual cards that CUDA 12.9 can target."),
        ("PyTorch/2.1.2-foss-2023a-CUDA-12.1.1", "12.1", "assumed to match PyTorch 2.1 from PyPI."),
        ("pytorch==2.8+rocm6.4", "", "assumed to run on every AMD card"),
        ("tensorflow-rocm==2.16", "", "assumed to run on every AMD card"),
    ],
)
def test_what_the_tables_lack_is_a_stated_assumption(text, cuda, assumption):
    software = read_software(text)
    assert software.build.cuda == cuda
    assert assumption in " ".join(software.assumptions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pytroch==2.14", 'does not know "pytroch". Did you mean pytorch?'),
        ("gromacs 2024", "give the toolkit it was built with"),
        ("torchvision", 'does not know "torchvision"'),
        ("pytorch>=2.1", "is a range"),
        ("pytorch==1.2", "tables, which start at 1.7"),
        ("cuda==6.5", "tables, which start at 7.0"),
        ("pytorch==2.14+cpu", "cannot use a GPU. Its builds are cu126, cu130, cu132."),
        ("pytorch==banana", '"banana" is not a version or a build'),
        ("pytorch==2.14+cuda5", "is not a CUDA version"),
        ("flash-attn==3+cu102", "can target none of the cards"),
        ("cuda==12.6+rocm", "CUDA has no ROCm build"),
        (" ", "1 to 200 characters"),
        ("pytorch" + " " * 200, "1 to 200 characters"),
    ],
)
def test_an_error_says_what_to_do(text, message):
    with pytest.raises(SoftwareError) as error:
        read_software(text)
    assert message in str(error.value)


def test_a_name_known_only_to_the_site_has_no_build():
    software = read_software("Open MPI 4.1.5", (), frozenset({"openmpi"}))
    assert (software.name, software.version, software.label) == ("openmpi", "4.1.5", "Open MPI 4.1.5")
    assert software.build is None


def test_a_digit_may_belong_to_the_name_or_to_the_version():
    known = frozenset({"alphafold", "alphafold2"})
    assert read_software("alphafold2==2.3", (), known).spec == "alphafold2==2.3"
    assert read_software("AlphaFold 2.3", (), known).spec == "alphafold==2.3"
    assert read_software("alphafold==2", (), known).spec == "alphafold==2"


def test_canonical_names():
    names = ["Open MPI", "torch", "Flash_Attention", "flash-attn"]
    assert list(map(canonical_name, names)) == ["openmpi", "pytorch", "flash-attn", "flash-attn"]


def test_every_suggestion_reads_back():
    assert [read_software(spec).spec for spec in suggestions()] == suggestions()


def test_targets_are_read_as_admins_write_them():
    assert parse_targets("7.0;8.0, sm_90a") == ("7.0", "8.0", "9.0a")
    assert parse_targets("['sm_120', 'sm_100f', 'compute_86', 'sm_86']") == ("8.6", "10.0f", "12.0")
    assert parse_targets("") == ()


@pytest.mark.parametrize("text", ["ampere", "8", "10", "8.0x", "gfx90a", "8.6+PTX"])
def test_a_bad_target_is_named(text):
    with pytest.raises(SoftwareError) as error:
        parse_targets(f"7.0 {text}")
    assert f'"{text.lower()}"' in str(error.value)
