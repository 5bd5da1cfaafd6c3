import pytest

from advisor.workloads.software import Misfit, driver_misfit, read_software


def test_an_old_driver_names_the_build_that_loads():
    assert driver_misfit(read_software("pytorch==2.14"), "535.54.03") == Misfit(
        "driver",
        "PyTorch 2.14 from PyPI needs driver 580.65.06 or newer, and the node has 535.54.03. "
        "Use its cu126 build instead.",
        "pytorch==2.14+cu126",
    )


@pytest.mark.parametrize(
    ("text", "oldest", "too_old"),
    [
        ("cuda==10.2", "440.33", "418.87.01"),
        ("cuda==11.0", "450.51.05", "450.36.06"),
        ("cuda==11.8", "450.80.02", "450.51.05"),
        ("cuda==12.9", "525.60.13", "525.60.11"),
        ("cuda==13.5", "580.65.06", "575.57.08"),
        ("jax[cuda12]", "525", "520"),
    ],
)
def test_from_cuda_11_a_release_runs_on_its_major_versions_driver(text, oldest, too_old):
    software = read_software(text)
    assert driver_misfit(software, oldest) is None
    assert driver_misfit(software, "620.10") is None
    assert driver_misfit(software, too_old).code == "driver"


@pytest.mark.parametrize("driver", ["", "unknown", "6.8.5"])
def test_a_driver_that_is_unknown_or_not_nvidias_rejects_nothing(driver):
    assert driver_misfit(read_software("cuda==13.0"), driver) is None


def test_given_the_card_the_way_out_runs_on_it_too(nvidia):
    misfit = driver_misfit(read_software("pytorch==2.14"), "570.26", nvidia("12.0"))
    assert misfit.way_out == "pytorch==2.11+cu128"


def test_with_no_older_build_the_driver_must_change():
    misfit = driver_misfit(read_software("vllm"), "470.57.02")
    assert misfit.message.endswith("Ask an admin to update the driver.")
