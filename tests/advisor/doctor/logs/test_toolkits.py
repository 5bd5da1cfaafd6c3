import pytest

from advisor.doctor.logs import read_log


def failure(program, card, free):
    return read_log(
        f"{program} on {card}\nGPU total memory: 81000 MiB, free: {free} MiB\nCUDA error: out of memory"
    ).findings


def test_out_of_memory_on_a_free_card_blames_an_old_build():
    (finding,) = failure("eddy_cuda9.1", "NVIDIA H100 80GB HBM3", 79000)
    assert (finding.cause, finding.confidence) == ("arch-unsupported", "likely")
    assert finding.next_step == "Use a card that CUDA 9.1 supports, or a build for CUDA 11.8 or later."
    assert [e.line for e in finding.evidence] == [1, 2, 3]


@pytest.mark.parametrize(
    ("program", "card", "free"),
    [
        ("eddy_cuda9.1", "NVIDIA H100 80GB HBM3", 300),
        ("eddy_cuda12.1", "NVIDIA H100 80GB HBM3", 79000),
        ("eddy_cuda11.0", "NVIDIA L40S", 79000),
        ("eddy_cuda9.1", "an unnamed card", 79000),
    ],
)
def test_otherwise_it_is_memory(program, card, free):
    assert failure(program, card, free)[0].cause == "gpu-memory"


def test_a_small_allocation_on_a_free_card_does_not_advise_a_larger_one():
    (finding,) = read_log(
        "CUDA out of memory. Tried to allocate 20.00 MiB "
        "(GPU 0; 39.59 GiB total capacity; 1.00 GiB already allocated; 37.00 GiB free)"
    ).findings
    assert (finding.rule, finding.confidence) == ("out-of-memory-with-room-to-spare", "possible")


@pytest.mark.parametrize(("free", "cause"), [(15_000_000_000, "library-missing"), (9_000_000, "gpu-memory")])
def test_free_memory_settles_a_cudnn_that_will_not_start(free, cause):
    log = f"Could not create cudnn handle\nMemory usage: {free} bytes free, 16000000000 bytes total."
    assert read_log(log).findings[0].cause == cause


@pytest.mark.parametrize(
    ("release", "target", "message", "next_step"),
    [
        ("11.4", "compute_90", "CUDA 11.4 is too old to compile", "CUDA 11.8 or later."),
        ("8.0", "sm_70", "CUDA 8.0 is too old to compile", "CUDA 9.0 or later (up to 12.9)."),
        ("13.0", "compute_70", "CUDA 13.0 no longer compiles", "CUDA 12.9 or earlier, or remove 7.0"),
        ("", "compute_86", "The CUDA compiler does not know", "CUDA 11.1 or later."),
    ],
)
def test_a_refused_target_names_the_toolkit_to_use(release, target, message, next_step):
    log = f"Cuda compilation tools, release {release}\nnvcc fatal : Unsupported gpu architecture '{target}'"
    (finding,) = read_log(log).findings
    assert finding.message.startswith(message)
    assert next_step in finding.next_step
