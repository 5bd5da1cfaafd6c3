import pytest

from advisor.workloads.software import Build, card_misfit, driver_misfit, read_software, suggestions


def code(text, site, card):
    misfit = card_misfit(read_software(text, site), card)
    return misfit and misfit.code


def test_a_site_adds_a_program_by_its_toolkit(nvidia, mi210):
    site = (Build("GROMACS", "2024.1", cuda="12.2"),)
    software = read_software("gromacs/2024.1", site)
    assert software.label == "GROMACS 2024.1"
    assert code("gromacs", site, nvidia("7.0")) is None
    assert code("gromacs", site, nvidia("12.0")) == "software"
    assert code("gromacs", site, mi210) == "vendor"
    assert driver_misfit(software, "470.57.02").code == "driver"
    assert suggestions(site)[0] == "gromacs==2024.1"


def test_the_sites_default_displaces_pypis(nvidia):
    site = (Build("torch", "2.14", "local", "12.6", kernels=("7.0", "8.0"), is_default=True),)
    assert read_software("pytorch", site).label == "PyTorch 2.14 from this site"
    assert code("pytorch==2.14", site, nvidia("7.0")) is None
    assert code("pytorch==2.14+cu130", site, nvidia("7.0")) == "software"
    assert card_misfit(read_software("pytorch", site), nvidia("12.0")).way_out == "pytorch==2.14+cu132"


@pytest.mark.parametrize("variant", ["cu130", ""])
def test_a_site_row_overrides_a_shipped_one(nvidia, variant):
    site = (Build("PyTorch", "2.14", variant, "13.0", kernels=("9.0",)),)
    assert code("pytorch==2.14", site, nvidia("8.0")) == "software"
    assert code("pytorch==2.13", site, nvidia("8.0")) is None


def test_a_site_adds_a_release_past_the_tables(nvidia):
    site = (Build("cuda", "14.0", kernels=("8.0", "14.0")),)
    assert code("cuda==14.0", site, nvidia("14.0")) is None
    assert code("cuda==14.0", site, nvidia("7.5")) == "software"
    assert card_misfit(read_software("cuda==13.5", site), nvidia("14.0")).way_out == "cuda==14.0"
    assert read_software("cuda==14.0", site).assumptions == (
        "CUDA 14.0 is assumed to need the same driver as 13.5.",
    )


def test_a_build_for_either_vendor_with_limits(nvidia, mi210):
    site = (Build("solver", min_capability="6.0", max_capability="8.6", vendor=""),)
    fits = {cc: code("solver 9.9", site, nvidia(cc)) is None for cc in ("5.2", "6.0", "8.6", "8.9")}
    assert fits == {"5.2": False, "6.0": True, "8.6": True, "8.9": False}
    assert code("solver", site, mi210) is None


@pytest.mark.parametrize(
    ("kernels", "ptx", "capability", "expected"),
    [
        (("8.6",), (), "8.0", "software"),
        (("10.0a",), (), "10.3", "software"),
        (("10.0f",), (), "10.3", None),
        (("10.0f",), (), "10.1", "software"),
        (("10.3f",), (), "10.0", "software"),
        ((), ("9.0",), "9.0", "ptx_only"),
        ((), ("9.0",), "12.0", "ptx_only"),
        ((), ("9.0",), "8.9", "software"),
        ((), ("9.0a",), "10.0", "software"),
        ((), ("10.0f",), "12.0", "software"),
    ],
)
def test_how_far_a_target_reaches(nvidia, kernels, ptx, capability, expected):
    assert code("solver", (Build("solver", kernels=kernels, ptx=ptx),), nvidia(capability)) == expected


def test_a_rocm_row_is_for_amd_cards_whatever_its_vendor_says(nvidia, mi210):
    site = (Build("pytorch", "2.8", "rocm6.4"),)
    assert code("pytorch==2.8+rocm6.4", site, nvidia("8.0")) == "vendor"
    assert card_misfit(read_software("pytorch==2.8", site), mi210).way_out == "pytorch==2.8+rocm6.4"
