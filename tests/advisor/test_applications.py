import re
import subprocess

import pytest

from advisor.models import Preset, SetupLines
from advisor.workloads.apps.app import shipped_apps
from tests.advisor.test_workload_advice import ask, cards, why_not

pytestmark = pytest.mark.usefixtures("demo")


@pytest.mark.parametrize("app", shipped_apps().values(), ids=shipped_apps())
def test_each_application_gets_a_script_and_names_its_sources(client, app):
    reply = ask(client, model=app.name)

    assert reply["app"]["slug"] == app.slug
    assert all(each.startswith("https://") for each in app.sources.values())
    assert app.sources.keys() <= {"all", *app.__struct_fields__}
    assert app.command.partition("{")[0] in reply["options"][0]["sbatch"]
    subprocess.run(["bash", "-n"], input=reply["options"][0]["sbatch"], text=True, check=True)


@pytest.mark.parametrize(
    ("typed", "slug", "gb"),
    [
        ("alphafold3", "alphafold3", 74.4),
        ("AlphaFold 2.3", "alphafold2", None),
        ("GROMACS/2025.1", "gromacs", None),
        ("amber24", "amber", None),
        ("Boltz-2", "boltz", None),
        ("openai/whisper-large-v3-turbo", "whisper", 5.6),
        ("Whisper small.en", "whisper", 1.9),
        ("SDXL", "stable-diffusion", 7.4),
        ("stable-diffusion-v1-5", "stable-diffusion", 9.3),
        ("black-forest-labs/FLUX.1-dev", "flux", 37.2),
        ("llama.cpp", "llama-cpp", None),
        ("whisper-large", "whisper-large", 10),
    ],
)
def test_names_as_people_write_them(client, typed, slug, gb):
    reply = ask(client, model=typed)
    assert (reply["app"]["slug"], reply["need"]["vram_gb"]) == (slug, gb)


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("advice", {"model": "gromax"}, "Did you mean GROMACS?"),
        ("advice", {"app": "AlphaFold"}, "AlphaFold 2"),
        ("advice", {"model": "LLM360/Amber"}, "not a known model"),
        ("advice", {"model": "FLUX.2-dev"}, "figures only for dev and schnell"),
        ("advice", {"app": "af3", "size": 6000}, "figures end at 5,120 tokens"),
        ("advice", {"app": "gromacs", "size": 10**6}, "does not know how GROMACS"),
        ("advice", {"size": 5}, "Give an application too"),
        ("advice", {"app": "gromacs", "preset": "whisper-large"}, "not both"),
        ("estimates", {"model": "GROMACS"}, "an application, not a model"),
    ],
)
def test_what_is_not_known_is_said(client, route, body, words):
    assert words in ask(client, route, **body)["error"]["message"]


def test_memory_grows_with_the_size_and_is_never_pooled(client):
    small, large = (ask(client, app="AlphaFold 3", size=size, gpus=2) for size in (1000, 5000))

    assert (cards(small)[0], cards(large)[0]) == ("l40s", "a100-80gb")
    assert "second GPU does not speed up" in " ".join(small["assumptions"])
    assert ask(client, app="AlphaFold 3", partitions=["gee"])["plans"] == []


def test_a_missing_figure_is_not_invented(client):
    reply = ask(client, app="LAMMPS", gpus=2)

    assert reply["need"]["vram_gb"] is None
    assert "no published figure" in reply["assumptions"][0]
    assert "slow at fp64" in why_not(reply, "l40s")
    assert "--ntasks-per-node=2" in reply["options"][0]["args"]
    assert '_TASK" lmp -k on g 2 ' in reply["options"][0]["sbatch"]


def test_what_the_user_gives_wins(client):
    option = ask(client, app="Parabricks", vram_gb=60, cpus=3, command="./mine")["options"][0]
    assert (option["card"], option["cpus"], option["sbatch"].split()[-1]) == ("a100-80gb", 3, "./mine")


def test_a_server_is_sized_by_its_model(client):
    assert ask(client, model="Ollama Qwen3-32B")["estimate"]["breakdown"]["weights"] < 20
    assert ask(client, model="ollama qwen3:32b-fp16")["estimate"]["breakdown"]["weights"] > 60
    script = ask(client, model="SGLang Qwen/Qwen3-32B", gpus=2)["options"][0]["sbatch"]
    assert re.search("--model-path Qwen/Qwen3-32B .* --tp-size 2 ", script)
    assert "Name the model too" in ask(client, model="vLLM")["assumptions"][0]


def test_a_sites_set_up_lines_come_with_the_application(client):
    SetupLines.objects.create(software="gromacs", lines="module load gromacs/{version}")
    assert "module load gromacs/2025.1\n" in ask(client, model="GROMACS 2025.1")["options"][0]["sbatch"]


def test_an_admin_overrides_an_application_or_adds_one(admin_client):
    own = {
        "source": "Our runs",
        "size_unit": "atoms",
        "size_steps": "1000000: 40, 100000: 8",
        "vendor": "NVIDIA",
    }
    assert "Write it as" in admin_client.post("/admin/advisor/preset/add/", own | {"size_steps": "8 GB"}).text
    for name, slug in (("GROMACS", "md"), ("NAMD", "namd")):
        admin_client.post("/admin/advisor/preset/add/", own | {"name": name, "slug": slug})

    assert cards(ask(admin_client, model="gmx", size=50_000))[0] == "titan-v"
    assert cards(ask(admin_client, app="namd", size=500_000))[0] == "l40s"


def test_a_preset_does_not_hide_a_model(client):
    Preset.objects.create(name="Qwen3-8B", slug="chat", source="Our runs", vram_gb="90")

    assert ask(client, model="Qwen3-8B")["app"] is None
    assert "fits</p>\n  <h2>H100" in client.get("/advisor/?preset=chat").text


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("preset=alphafold-3", 'value="AlphaFold 3, up to 5,120 tokens"'),
        ("app=vllm&model=Qwen3-8B", 'value="vllm Qwen3-8B"'),
        ("model=AlphaFold+3", ", in tokens"),
        ("model=GROMACS&task=lora&size=5", "The smallest of the fast cards"),
        ("model=24+GB", "your job needs 24 GB"),
        ("model=8B&vram_gb=60", "your own figure of 60 GB"),
    ],
)
def test_the_page_has_one_field_for_all_of_them(client, query, words):
    assert words in client.get(f"/advisor/?{query}").text
