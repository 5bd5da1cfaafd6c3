import json
from pathlib import Path

from playwright.sync_api import expect

from tests.support.portal import Portal
from tests.support.programs import free_port


def test_from_a_models_name_to_a_downloaded_script(page, demo_portal):
    page.goto(f"{demo_portal.url}/advisor/?vram_gb=4")
    expect(page.get_by_label("Task", exact=True)).to_be_hidden()

    page.get_by_label("GPU memory (VRAM)").fill("")
    page.get_by_label("What will you run?").fill("Llama-2-70B")
    expect(page.get_by_label("Task", exact=True)).to_be_visible()
    page.get_by_text("Your software and environment").click()
    page.get_by_label("Software").fill("PyTorch 2.14")
    expect(page.locator("#lead")).to_contain_text("split the work")
    page.locator("#estimate p", has_text="4-bit weights").get_by_role("link").click()
    expect(page.locator("#lead")).to_contain_text("The smallest card that fits")
    page.get_by_label("Run it as").select_option("batch")
    page.get_by_label("Command").fill("python serve.py")
    expect(page.locator("#lead code").first).to_contain_text("python serve.py")
    with page.expect_download() as download:
        page.locator("#lead").get_by_role("link", name="Download").click()

    assert Path(download.value.path()).read_text() == page.locator("#lead pre").text_content()
    assert "quantization=int4" in page.url
    assert "vram_gb" not in page.url


def test_a_config_too_long_for_an_address_is_still_read(page, demo_portal):
    config = {"hidden_size": 2048, "num_hidden_layers": 16, "num_attention_heads": 32, "vocab_size": 50000}
    page.goto(f"{demo_portal.url}/advisor/")

    page.get_by_label("What will you run?").fill(json.dumps(config | {"notes": "x" * 20_000}))

    expect(page.locator("#estimate")).to_contain_text("GB of GPU memory")
    assert len(page.url) < 100


def test_an_application_shows_only_the_field_that_matters_for_it(page, demo_portal):
    page.goto(f"{demo_portal.url}/advisor/")
    expect(page.get_by_label("Its size")).to_be_hidden()

    page.get_by_label("What will you run?").fill("AlphaFold 3")
    expect(page.locator("#lead h2")).to_contain_text("A100")
    page.get_by_label("Its size, in tokens").fill("1000")

    expect(page.locator("#lead h2")).to_contain_text("L40S")
    expect(page.get_by_label("Task", exact=True)).to_be_hidden()


def test_each_example_and_each_other_card_leads_to_a_command(page, demo_portal):
    page.goto(f"{demo_portal.url}/advisor/")
    for example in page.locator("#examples a").all_text_contents():
        page.get_by_role("link", name=example).click()
        expect(page.locator("#lead code").first).to_contain_text("--gres=gpu")

    page.get_by_role("link", name="fine-tuning Llama-3.1-8B").click()
    page.locator("#others").get_by_role("link", name="A100 80 GB").click()

    expect(page.locator("#lead h2")).to_contain_text("A100 80 GB")
    expect(page.locator("#lead pre")).to_contain_text("python train.py")


def test_only_the_button_that_names_the_hub_sends_a_name_there(page, tmp_path):
    portal = Portal(tmp_path, HUB_URL=f"http://127.0.0.1:{free_port()}").migrated()
    with portal.serving("--demo"):
        page.goto(f"{portal.url}/advisor/")
        page.get_by_label("What will you run?").fill("lab/tiny")
        page.get_by_role("button", name="Find a card").click()
        expect(page.locator("#answer")).to_contain_text("is not in the portal's list")

        page.get_by_role("button", name="Look up lab/tiny on 127.0.0.1").click()

        expect(page.locator("#answer")).to_contain_text("the model hub cannot be reached")
        assert "ask_hub" not in page.url
