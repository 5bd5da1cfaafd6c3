import pytest

from advisor.doctor.logs import read_log

HINTS = ("expandable_segments", "max_split_size_mb", "another process")


def new(wanted, free, used, unused):
    return (
        f"torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {wanted}. GPU 0 has a total capacity "
        f"of 40.00 GiB of which {free} is free. Of the allocated memory {used} is allocated by PyTorch, and "
        f"{unused} is reserved by PyTorch but unallocated. If reserved but unallocated memory is large try "
        "setting PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True to avoid fragmentation."
    )


def old(wanted, free, used, rest):
    return (
        f"RuntimeError: CUDA out of memory. Tried to allocate {wanted} (GPU 0; 40.00 GiB total capacity; "
        f"{used} already allocated; {free} free; {rest})"
    )


@pytest.mark.parametrize(
    ("log", "hint", "figure"),
    [
        (new("2.00 GiB", "1.00 GiB", "30.00 GiB", "8.50 GiB"), "expandable_segments", "8.5 GB"),
        (new("20.00 MiB", "0 bytes", "3.00 GiB", "0 bytes"), "another process", "37 GB"),
        (
            old("2.00 GiB", "1.00 GiB", "30.00 GiB", "38.00 GiB reserved in total"),
            "max_split_size_mb",
            "8 GB",
        ),
        (old("2.00 GiB", "1.00 GiB", "9.00 GiB", "10.00 GiB reserved in total"), "another process", "29 GB"),
    ],
)
def test_the_figures_choose_the_first_step(log, hint, figure):
    step = read_log(log).findings[0].next_step

    assert [each for each in HINTS if each in step] == [hint]
    assert f"held {figure}" in step
    assert "If that does not help, use a smaller batch size" in step


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(
            new("256.00 MiB", "100.00 MiB", "39.00 GiB", "400.00 MiB"), id="the card is simply full"
        ),
        pytest.param(new("16.00 GiB", "1.00 GiB", "33.00 GiB", "5.00 GiB"), id="the gaps would not hold it"),
        pytest.param(old("2.00 GiB", "1.00 GiB", "30.00 GiB", "8.00 GiB cached"), id="no reserved figure"),
        pytest.param("torch.OutOfMemoryError: CUDA out of memory.", id="no figures"),
    ],
)
def test_a_hint_that_the_figures_do_not_support_is_left_out(log):
    step = read_log(log).findings[0].next_step

    assert step.startswith("Use a smaller batch size")
    assert not any(each in step for each in HINTS)
