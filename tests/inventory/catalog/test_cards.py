import re

import pytest

from inventory.catalog import CatalogCard, all_cards, by_slug


def test_a_card_has_its_real_memory():
    assert by_slug("l40s") == CatalogCard(
        "l40s", "L40S", "NVIDIA", "Ada Lovelace", "8.9", 48, 46068, 91.6, 1.43, is_mig=False
    )


def test_an_unknown_slug_is_no_card():
    assert by_slug("v100") is None


def test_merged_variants_keep_the_lowest_figures():
    assert by_slug("p100-16gb").vram_mib == 16280
    assert by_slug("h100-80gb").fp32_tflops == 51.2
    assert by_slug("a100-1g-10gb").vram_mib == 9728


def test_a_mig_slice_has_its_share_of_the_parent():
    assert by_slug("a100-3g-20gb") == CatalogCard(
        "a100-3g-20gb", "A100 MIG 3g.20gb", "NVIDIA", "Ampere", "8.0", 20, 19968, 8.36, 4.18, is_mig=True
    )
    assert by_slug("a30-2g-12gb").fp32_tflops == 5.15


def test_an_mi250_is_one_of_its_two_dies():
    card = by_slug("mi250")
    assert (card.nominal_gb, card.fp32_tflops) == (64, 22.65)
    assert (card.architecture, card.compute_capability) == ("CDNA 2 (gfx90a)", "")


def test_model_and_size_tell_all_cards_apart():
    assert len({(card.model, card.nominal_gb) for card in all_cards()}) == len(all_cards())


@pytest.mark.parametrize("card", all_cards(), ids=lambda card: card.slug)
def test_every_row_is_plausible(card):
    assert re.fullmatch(r"[a-z0-9-]+", card.slug)
    assert 0.8 < card.vram_mib / 1024 / card.nominal_gb < 1.01
    assert 0 < card.fp64_tflops < card.fp32_tflops * 1.01
    assert re.fullmatch(r"\d+\.\d" if card.vendor == "NVIDIA" else "", card.compute_capability)
