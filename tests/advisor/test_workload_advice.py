import pytest

from advisor.models import Preset, SetupLines, SoftwareBuild
from inventory.models import Node

pytestmark = pytest.mark.usefixtures("demo")
LORA = {"model": "Llama-3.1-8B", "task": "lora", "gradient_checkpointing": True}


def ask(client, route="advice", **need):
    return client.post(f"/api/v1/{route}/", need, content_type="application/json").json()


def cards(reply):
    return [each["card"] for each in reply["options"]]


def why_not(reply, card):
    return " ".join(
        reason["message"] for each in reply["rejected"] if each["card"] == card for reason in each["reasons"]
    )


def test_a_model_a_task_and_a_framework_are_enough(client):
    reply = ask(client, **LORA, software=["pytorch==2.14"])

    estimate = reply["estimate"]
    assert (
        15 < estimate["low_gb"] < estimate["likely_gb"] < estimate["high_gb"] == reply["need"]["vram_gb"] < 44
    )
    assert cards(reply)[0] == "l40s"
    assert reply["options"][0]["mem_gb"] == estimate["mem_gb"]
    assert "uses the high end of the estimate" in reply["assumptions"][0]
    assert "cu126" in why_not(reply, "v100-32gb")


def test_a_measured_figure_wins(client):
    reply = ask(client, **LORA, vram_gb=60)

    assert cards(reply)[0] == "a100-80gb"
    assert reply["assumptions"][0] == "This advice uses your own figure of 60 GB, not the portal's estimate."


def test_a_plus_that_arrives_as_a_space_is_understood(client):
    assert cards(client.get("/api/v1/advice/?software=pytorch==2.14+cu126").json())[0] == "titan-v"
    assert cards(client.get("/api/v1/advice/?software=pytorch==2.14").json())[0] == "l40s"


def test_an_old_toolkit_is_steered_to_a_card_it_has_kernels_for(client):
    reply = ask(client, software=["cuda==10.2"])

    assert cards(reply) == reply["any_card"]["cards"] == ["titan-v", "v100-32gb", "v100s"]
    assert "may work" in why_not(reply, "a100-80gb")


@pytest.mark.parametrize(
    ("precision", "left_out"), [("fp8", "a100-80gb"), ("BF16", "v100s"), ("fp64", "l40s")]
)
def test_precision_leaves_cards_out(client, precision, left_out):
    reply = ask(client, precision=precision)

    assert left_out not in cards(reply)
    assert "h100-nvl" in cards(reply)


def test_a_precision_that_the_user_did_not_choose_rejects_no_card(client):
    option = ask(client, model="SmolLM2-135M")["options"][0]

    assert option["card"] == "titan-v"
    assert "cannot compute in bf16, so run your model in fp16." in " ".join(option["notes"])
    assert cards(ask(client, model="SmolLM2-135M", precision="bf16"))[0] == "l40s"


def test_full_training_without_bf16_is_sized_with_master_weights(client):
    reply = ask(client, model="Qwen3-0.6B", task="full", sequence_length=512, software="pytorch+cu126")

    assert reply["need"]["vram_gb"] < 11
    assert "in fp16-mixed" in why_not(reply, "titan-v")
    assert "run your model in fp16-mixed, which takes" in " ".join(reply["options"][0]["notes"])


def test_a_toolkit_beside_a_framework_names_its_build(client):
    reply = ask(client, software="pytorch 1.12, cuda 11.3")

    assert reply["need"]["software"] == ["pytorch==1.12+cu113", "cuda==11.3"]
    assert "a100-80gb" in cards(reply)
    assert ask(client, software="pytorch==1.12+cu102, cuda 11.3")["need"]["software"][0].endswith("cu102")


def test_serving_on_several_gpus_shards_the_model(client):
    reply = ask(client, model="Qwen3-32B", gpus=2, command="vllm serve Qwen/Qwen3-32B")

    assert (cards(reply)[0], reply["estimate"]["strategy"]) == ("l40s", "tensor parallel")
    assert "Qwen3-32B --tensor-parallel-size 2 " in reply["options"][0]["sbatch"]
    own = ask(client, model="Qwen3-32B", gpus=2, command="vllm serve x -tp 2")["options"][0]["sbatch"]
    assert "--tensor-parallel-size" not in own
    assert "--tensor-parallel-size 2" in ask(client, model="Qwen3-32B", gpus=2)["options"][0]["sbatch"]
    assert cards(ask(client, model="Qwen3-32B", gpus=2, launcher="torchrun"))[0] == "a100-80gb"


def test_a_version_past_the_tables_gets_a_stated_assumption(client):
    assert "2.99" in " ".join(ask(client, software=["pytorch==2.99"])["assumptions"])


def test_nodes_whose_driver_is_too_old_are_kept_off(client):
    for name in ("compute-173", "compute-170"):
        node = Node.objects.get(name=name)
        node.driver = "535.54.03"
        node.save()

    reply = ask(client, software=["cuda==13.0"])

    l40s = reply["options"][0]
    assert ("--exclude=compute-173" in l40s["args"], l40s["starts_now"]) == (True, False)
    assert "535" in why_not(reply, "h100-nvl")


def test_a_model_too_large_for_any_card_gets_plans_and_savings(client):
    reply = ask(client, model="Llama-2-70B")

    plan = reply["plans"][0]
    assert reply["options"] == []
    assert (plan["nodes"], plan["strategy"]) == (1, "tensor parallel")
    assert plan["gpus"] > 1
    assert plan["vram_gb"] * 1024 <= plan["vram_mib"]
    saving = next(each for each in reply["savings"] if each["changes"] == {"quantization": "int4"})
    assert saving["message"].endswith("if you run it with 4-bit weights.")
    assert saving["card"] in cards(ask(client, model="Llama-2-70B", **saving["changes"]))


def test_split_training_is_launched_with_torchrun(client):
    plan = ask(client, model="Llama-3.1-8B", task="full", precision="bf16-mixed", command="python train.py")[
        "plans"
    ][0]

    assert plan["strategy"] == "FSDP"
    assert f"torchrun --standalone --nproc_per_node={plan['gpus']} train.py" in plan["sbatch"]


def test_a_bare_figure_is_split_only_with_a_warning(client):
    plan = ask(client, vram_gb=120)["plans"][0]

    assert plan["gpus"] * plan["vram_mib"] / 1024 > 120
    assert plan["strategy"].startswith("only if your program can split")


def test_admins_add_software_and_set_up_lines_without_a_release(client):
    assert "gromacs" in ask(client, software=["gromacs==2025.1"])["error"]["message"]

    SoftwareBuild.objects.create(name="GROMACS", version="2025.1", kernels="9.0")
    SetupLines.objects.create(lines="module purge")
    SetupLines.objects.create(software="gromacs", lines="module load gromacs/{version}")
    SetupLines.objects.create(software="torch", lines="module load cudnn")

    reply = ask(client, software=["gromacs==2025.1"])
    assert cards(reply) == ["h100-nvl"]
    assert "module purge\nmodule load gromacs/2025.1\n\n" in reply["options"][0]["sbatch"]


def test_a_preset_fills_only_the_blanks(client):
    reply = ask(client, preset="alphafold-3", mem_gb=100)

    assert cards(reply) == ["a100-80gb", "h100-nvl"]
    assert reply["options"][0]["mem_gb"] == 100
    assert "Did you mean alphafold-3?" in ask(client, preset="alphafold3")["error"]["message"]
    assert all(
        each["source"].startswith("https://") for each in client.get("/api/v1/presets/").json()["results"]
    )


def test_a_preset_is_checked_when_it_is_saved(admin_client):
    preset = {"name": "MD", "slug": "md", "source": "Our run of May", "vram_gb": "lots"}

    assert "Write a size such as" in admin_client.post("/admin/advisor/preset/add/", preset).text
    admin_client.post("/admin/advisor/preset/add/", preset | {"vram_gb": "6G"})
    assert Preset.objects.get(slug="md").as_input() == {"vram_gb": "6G"}


def test_estimates_take_a_name_a_config_or_a_count(client):
    config = {
        "hidden_size": 4096,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    }
    config |= {
        "intermediate_size": 14336,
        "vocab_size": 128256,
        "model_type": "llama",
        "tie_word_embeddings": False,
    }

    named, pasted, counted = (
        ask(client, "estimates", model=model, quantization=None) for model in ("llama 3.1 8b", config, "8B")
    )

    assert named["likely_gb"] == pasted["likely_gb"] == pytest.approx(counted["likely_gb"], rel=0.1)
    assert sum(named["breakdown"].values()) == pytest.approx(named["likely_gb"], abs=0.1)


@pytest.mark.parametrize(
    ("route", "body", "words"),
    [
        ("estimates", {}, "Give a model's name"),
        ("estimates", {"model": "8B", "task": "train"}, "Give one of inference, lora"),
        ("estimates", {"model": "8B", "task": "full", "quantization": "int4"}, "cannot be trained in full"),
        ("advice", {"task": "lora"}, "Give a model too"),
        ("advice", {"command": "echo 'open"}, "quote that is not closed"),
        ("advice", {"job_name": "a\n#SBATCH --mail-user=x"}, "one line"),
        ("advice", {"array": 1001}, "from 1 to 1,000"),
    ],
)
def test_bad_input_names_its_cause(client, route, body, words):
    assert words in ask(client, route, **body)["error"]["message"]
