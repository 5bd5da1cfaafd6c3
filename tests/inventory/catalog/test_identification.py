import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inventory.catalog import all_cards, identify

quick = settings(derandomize=True, max_examples=200, deadline=None)


def slug(gres_type, features="", others=""):
    card = identify(gres_type, tuple(features.split()), tuple(others.split())).card
    return card and card.slug


def candidates(gres_type, features=""):
    return {card.slug for card in identify(gres_type, tuple(features.split())).candidates}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("l4", "l4"),
        ("l40", "l40"),
        ("l40s", "l40s"),
        ("nvl40s", "l40s"),
        ("a40", "a40"),
        ("a4000", "rtx-a4000"),
        ("a10g", "a10g"),
        ("t4", "t4"),
        ("titanv", "titan-v"),
        ("titanxp", "titan-xp"),
        ("titanxpascal", "titan-x-pascal"),
        ("nvidia_geforce_gtx_titan_x", "gtx-titan-x"),
        ("tesv100s", "v100s"),
        ("v100sxm2_16gb", "v100-16gb"),
        ("v100_sxm_32gb", "v100-32gb"),
        ("v100-32", "v100-32gb"),
        ("tesla_v100-sxm3-32gb", "v100-32gb"),
        ("3090", "rtx-3090"),
        ("1080ti", "gtx-1080-ti"),
        ("GTX-1080ti", "gtx-1080-ti"),
        ("6000ada", "rtx-6000-ada"),
        ("nvidia_rtx_6000_ada_generation", "rtx-6000-ada"),
        ("6000blackwell", "rtx-pro-6000"),
        ("rtxproserver6000", "rtx-pro-6000"),
        ("quadro_rtx_6000", "quadro-rtx-6000"),
        ("rtx8000", "quadro-rtx-8000"),
        ("a10080gb", "a100-80gb"),
        ("nvidia_a100_80gb_pcie", "a100-80gb"),
        ("NVlink_A100_40GB", "a100-40gb"),
        ("nvidia_h100_80gb_hbm3", "h100-80gb"),
        ("h100_94gb_nvl", "h100-nvl"),
        ("nvidia_h200_nvl", "h200"),
        ("m40_24gb", "m40-24gb"),
        ("mi210", "mi210"),
        ("a100_3g.20gb", "a100-3g-20gb"),
        ("nvidia_a100_1g.5gb", "a100-1g-5gb"),
        ("nvidia_a100_80gb_pcie_1g.10gb", "a100-1g-10gb"),
        ("h100_1g.12gb", "h100-nvl-1g-12gb"),
        ("1g.6gb", "a30-1g-6gb"),
        ("NVIDIA H100 PCIe", "h100-80gb"),
        ("NVIDIA GH200 480GB", "gh200-96gb"),
        ("NVIDIA GH200 144G HBM3e", "gh200-144gb"),
        ("NVIDIA B300 SXM6 AC", "b300"),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtx-pro-6000"),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb+me", "a100-1g-5gb"),
    ],
)
def test_a_name_that_fits_one_card_is_certain(name, expected):
    assert slug(name) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("v100", {"v100-16gb", "v100-32gb"}),
        ("a100", {"a100-40gb", "a100-80gb"}),
        ("h100", {"h100-80gb", "h100-nvl"}),
        ("titanx", {"gtx-titan-x", "titan-x-pascal"}),
        ("rtx6000", {"quadro-rtx-6000", "rtx-a6000", "rtx-6000-ada", "rtx-pro-6000"}),
        ("1g.10gb", {"a100-1g-10gb", "h100-1g-10gb"}),
        ("m40", {"m40-24gb"}),
        ("rtx4000", {"rtx-4000-ada"}),
        ("rtx_2080_super", {"rtx-2080"}),
        ("rtx3080ti", {"rtx-3080"}),
        ("rtx_4000_sff_ada", {"rtx-4000-ada"}),
        ("a100_mig", {"a100-40gb", "a100-80gb"}),
        ("a100l", {"a100-40gb", "a100-80gb"}),
        ("a40_24gb", {"a40"}),
        ("a40-8q", {"a40"}),
        ("a800_1g.5gb", {"a100-1g-5gb"}),
        ("h200_7g.141gb", set()),
        ("a400", set()),
        ("p4000", set()),
        ("t400", set()),
        ("tesla", set()),
        ("", set()),
    ],
)
def test_any_other_name_only_has_candidates(name, expected):
    assert slug(name) is None
    assert candidates(name) == expected


@pytest.mark.parametrize(
    ("name", "features", "expected"),
    [
        ("v100", "intel gpu-32gb", "v100-32gb"),
        ("a100", "gpu40 ib", "a100-40gb"),
        ("a100", "GPU_MEM:80GB", "a100-80gb"),
        ("a100", "hbm80g", "a100-80gb"),
        ("a100", "80gb 512gb", "a100-80gb"),
        ("a100", "a100 A100-80GB", "a100-80gb"),
        ("tesh100", "tesh100 gpu-96gb", "h100-nvl"),
        ("rtx6000", "turing", "quadro-rtx-6000"),
        ("rtx6000", "GPU_CC:8.9", "rtx-6000-ada"),
        ("titanx", "sm_61", "titan-x-pascal"),
        ("m40", "gpu-24gb", "m40-24gb"),
        ("1g.10gb", "milan 7413 a100 gpu-10gb", "a100-1g-10gb"),
        ("3g.40gb", "hopper", "h100-3g-40gb"),
        ("", "rtx2080ti ib", "rtx-2080-ti"),
        ("", "CPU_SKU:5118 GPU_SKU:RTX2080TI GPU_MEM:11GB GPU_CC:7.5", "rtx-2080-ti"),
        ("", "a100 gpu80 no-mig", "a100-80gb"),
        ("", "H100-92GB", "h100-nvl"),
        ("", "gpu_3090", "rtx-3090"),
        ("", "t4 gpu4 192gb", "t4"),
        ("tesla", "v100 gpu-16gb", "v100-16gb"),
        ("80gb", "a100", "a100-80gb"),
    ],
)
def test_features_settle_what_the_name_leaves_open(name, features, expected):
    assert slug(name, features) == expected


@pytest.mark.parametrize(
    ("name", "features"),
    [
        ("v100", "gpu-16gb gpu-32gb"),
        ("v100", "mem32gb"),
        ("a100", "gpu-10gb"),
        ("a100", "a100-40gb gpu-80gb"),
        ("m40", "maxwell"),
        ("1g.10gb", "a100 h100"),
        ("", "rack-a10 mem256gb 7413 p4d.24xlarge"),
        ("", "1080"),
        ("", "turing 48gb"),
        ("", "t4 a40"),
        ("", "t4 rtx3070"),
        ("", "m40"),
        ("", "a40 gpu-24gb"),
        ("", "a40 volta"),
        ("", "a100 gpu80 mig"),
        ("", "a100 gpu80 1g.10gb"),
        ("", "rtx2080 rtx2080super"),
        ("10gb", "a100 gpu80"),
        ("volta", "a40"),
        ("a800", "a100 gpu80"),
        ("a100_mig", "a100 gpu80"),
        ("7g.141gb", "h200"),
        ("rtx_2080_super", "rtx2080"),
    ],
)
def test_features_that_are_unclear_or_disagree_settle_nothing(name, features):
    assert slug(name, features) is None


def test_features_without_a_model_still_shorten_the_candidates():
    assert candidates("", "turing 48gb") == {"quadro-rtx-8000"}


def test_the_name_wins_over_a_feature():
    assert slug("tesv100s", "tesv100 gpu-32gb") == "v100s"
    assert slug("v100", "a100-80gb") is None


def test_each_type_of_a_mixed_node_gets_its_own_size():
    features = "tesv100 titanv gpu-11gb gpu-32gb"
    assert slug("tesv100", features, others="titanv") == "v100-32gb"
    assert slug("titanv", features, others="tesv100") == "titan-v"


def test_a_size_that_another_type_explains_settles_nothing():
    assert slug("v100", "gpu-16gb", others="t4") is None
    assert slug("v100", "gpu-16gb", others="model_b") is None
    assert slug("a100", "gpu-40gb", others="3g.40gb") is None
    assert slug("v100", "gpu-16gb gpu-32gb", others="t4") == "v100-32gb"


def test_features_do_not_name_an_opaque_type_on_a_mixed_node():
    assert slug("model_a", "l40s", others="model_b") is None


def test_slices_share_the_parent_that_the_features_name():
    assert slug("2g.20gb", "A100-80GB", others="3g.40gb 1g.10gb") == "a100-2g-20gb"
    assert slug("2g.20gb", "A100-80GB", others="h100") is None


FEATURES = ["a100", "v100", "t4", "gpu-16gb", "gpu80", "32gb", "turing", "GPU_CC:8.0", "mig", "1g.10gb", "ib"]
some_features = st.lists(st.sampled_from(FEATURES) | st.text(max_size=12), max_size=5)


@quick
@given(st.sampled_from(all_cards()), some_features, st.sampled_from(["-", "_", " "]))
def test_no_feature_changes_a_certain_name(card, features, separator):
    assert identify(card.slug.upper().replace("-", separator), tuple(features)).card == card


@quick
@given(st.sampled_from(["", "tesla", "v100", "rtx6000", "1g.10gb"]) | st.text(), some_features)
def test_the_order_of_features_does_not_matter(name, features):
    found = identify(name, tuple(features))
    assert found == identify(name, tuple(reversed(features)))
    assert not (found.card and found.candidates)
