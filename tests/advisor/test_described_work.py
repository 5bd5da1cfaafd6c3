"""The script runs what was sized, because one description of the work gives both."""

import html
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.models import CpuJobOptions, SetupLines
from tests.advisor.test_workload_advice import ask, cards, why_not
from tests.support.properties import seeded

pytestmark = pytest.mark.usefixtures("demo")


def lead(client, **work):
    reply = ask(client, **work)
    assert "error" not in reply, reply
    return reply[reply["lead"]["among"]][reply["lead"]["index"]]


def last_line(client, **work):
    return lead(client, **work)["sbatch"].splitlines()[-1]


SUBJECTS = ["vLLM Qwen3-1.7B", "SGLang Qwen3-1.7B", "Ollama qwen3:1.7b", "llama.cpp Qwen3-1.7B", "Qwen3-1.7B"]
# For each field: a value, what shows that the output carries it, and the words that name it as left out.
CHANGES = {
    "task": ("lora", "for LoRA of", "Task"),
    "precision": ("fp32", "float32|fp32", "Precision"),
    "quantization": ("fp8", "--quantization fp8|fp8 weights|an? 8-bit", "Quantization"),
    "batch_size": (7, "(seqs|requests|parallel|size of) 7|PARALLEL=7", "Batch size"),
    "sequence_length": (
        1111,
        "(len|length) 1111|ctx-size (1111|7777)|LENGTH=1111|1,111 tokens",
        "Sequence length",
    ),
    "optimizer": ("sgd", "optimizer sgd", "Optimizer"),
    "lora_rank": (24, "rank of 24", "LoRA rank"),
    "gradient_checkpointing": (True, "gradient checkpointing", "Gradient checkpointing"),
    "command": ("./mine --flag", r"\./mine --flag", "your command"),
    "launcher": ("torchrun", "torchrun --standalone", "the launcher"),
    "environment": ("conda e1", "conda activate e1", "the environment"),
    "container": ("i.sif", r"i\.sif", "the container"),
    "array": (3, "--array=0-2", "the array"),
    "prepare": ("./before", r"\./before", "the command to run first"),
    "analyse": ("./after", r"\./after", "the command to run afterwards"),
    "job_name": ("n1", 'name="?n1', "the job's name"),
}
MODES = ["batch", "interactive", "jupyter", "snakemake", "submitit", "nextflow"]


def test_each_field_is_in_the_output_or_is_named_as_left_out(client):
    @seeded
    @given(
        st.sampled_from(SUBJECTS),
        st.sampled_from(MODES),
        st.sets(st.sampled_from(sorted(CHANGES)), min_size=1, max_size=3),
    )
    def check(subject, mode, names):
        fields = {name: CHANGES[name][0] for name in names}
        reply = client.get("/advisor/", {"model": subject, "mode": mode, "format": "text", **fields})
        assert reply.status_code == 200, reply.text
        refusals = " ".join(re.findall(r".*(?:left out|leaves out).*", reply.text))
        for name in names:
            _, carried, named = CHANGES[name]
            assert re.search(carried, reply.text) or named in refusals, (name, reply.text)

    check()


def test_vllm_gets_the_sized_context_and_a_repository(client):
    line = last_line(client, model="vLLM Llama-3.1-8B", batch_size=4)
    assert "vllm serve meta-llama/Llama-3.1-8B " in line
    assert line.endswith("--max-model-len 2048 --max-num-seqs 4 --dtype bfloat16")


def test_a_card_without_bf16_gets_the_precision_that_it_was_sized_with(client):
    line = last_line(client, model="vLLM Qwen3-1.7B", software="vllm==0.11", card="v100-32gb")
    assert "--dtype float16" in line


def test_a_precision_that_the_user_chose_is_not_replaced_in_the_script(client):
    option = lead(client, model="Qwen3-1.7B", software="vllm", precision="fp8", card="a100-80gb")
    assert "use fp8 precision" in option["sbatch"]


def test_an_array_of_one_task_is_not_called_all_your_tasks(client):
    assert "All your" not in " ".join(ask(client, vram_gb=6, array=1)["sweep"]["notes"])


def test_weights_that_a_server_cannot_quantize_are_asked_for(client):
    option = lead(client, model="vLLM Llama-3.1-70B", quantization="int4")
    assert "vllm serve MODEL " in option["sbatch"]
    assert "Put a checkpoint of Llama-3.1-70B that is already int4 in place of MODEL" in option["notes"][0]
    assert "--quantization fp8" in last_line(client, model="vLLM Llama-3.1-8B", quantization="fp8")


def test_vllm_runs_fp8_weights_on_ampere(client):
    assert "a100-80gb" in cards(ask(client, model="vLLM Llama-3.1-8B", quantization="fp8"))


def test_ollama_loads_the_model_with_its_context(client):
    script = lead(client, model="Ollama llama3.1:8b", sequence_length=32768)["sbatch"]
    assert "export OLLAMA_CONTEXT_LENGTH=32768\n" in script
    assert 'ollama run llama3.1:8b ""\n' in script


def test_a_server_does_not_train(client):
    served, asked = (ask(client, model="vLLM Qwen3-8B", **more) for more in ({}, {"task": "full"}))
    assert asked["estimate"] == served["estimate"]
    assert "The setting Task does not apply to serving this model with vLLM" in " ".join(asked["assumptions"])


def test_a_users_own_server_line_sizes_the_job(client):
    command = "vllm serve Qwen/Qwen3-8B --max_model_len=32768"
    assert ask(client, model="Qwen3-8B", command=command)["estimate"] == ask(
        client, "estimates", model="Qwen3-8B", sequence_length=32768
    )
    assert last_line(client, model="Qwen3-8B", command=command).endswith(
        f"{command} --max-num-seqs 1 --dtype bfloat16"
    )
    other = lead(client, model="Qwen3-8B", command=command, sequence_length=4096)
    assert "sets --max-model-len to 32768, but the job was sized for 4096" in other["notes"][0]


@pytest.mark.parametrize(
    ("command", "tasks"),
    [
        ("torchrun --nproc_per_node=4 train.py", False),
        ("python -m torch.distributed.run --nproc-per-node 4 train.py", False),
        ("accelerate launch --num_processes 4 train.py", False),
        ("deepspeed --num_gpus=4 train.py", False),
        ("srun torchrun --nproc_per_node=4 train.py", False),
        ("mpirun -np 4 python train.py", True),
        ("srun -n 4 python train.py", True),
    ],
)
def test_a_launcher_is_never_wrapped(client, command, tasks):
    option = lead(client, command=command, gpus=2, launcher="torchrun")
    assert option["sbatch"].splitlines()[-1] == command
    assert "starts 4 processes, but this job has 2 GPUs" in option["notes"][0]
    assert ("--ntasks-per-node=2" in option["args"]) == tasks


def test_a_launchers_count_fills_a_blank(client):
    command = "torchrun --nproc_per_node=4 train.py"
    option = lead(client, model="Llama-3.1-8B", task="full", command=command)
    assert (option["gpus"], option["sbatch"].splitlines()[-1]) == (4, command)
    assert "agree" not in " ".join(option["notes"])


def test_a_launchers_name_as_an_argument_is_no_launcher(client):
    assert "torchrun" in last_line(client, command="train.py --strategy deepspeed", launcher="torchrun")


def test_a_container_goes_inside_the_users_srun(client):
    line = last_line(client, command="srun --label=1 python a.py", container="i.sif")
    assert line == "srun --label=1 apptainer exec --nv i.sif python a.py"


@pytest.mark.parametrize(
    ("work", "program"),
    [
        ({"model": "Whisper large-v3"}, "--model large-v3"),
        ({"preset": "whisper-large"}, "--model large"),
        ({"model": "AlphaFold 2"}, "run_alphafold.py"),
        ({"preset": "alphafold-3"}, "run_alphafold.py"),
        ({"model": "MATLAB R2024b"}, "matlab -batch"),
    ],
)
def test_the_script_runs_the_program(client, work, program):
    assert program in last_line(client, **work)


def test_alphafold_searches_without_a_gpu_and_has_the_settings_for_its_card(client, demo):
    small, large = (lead(client, app="af3", size=size) for size in (1000, 5000))
    assert 'TF_FORCE_UNIFIED_MEMORY="true"' in small["sbatch"]
    assert "UNIFIED" not in large["sbatch"]
    search, inference = re.findall(r"<<'END'\n(.*?)^END$", small["chain"], re.DOTALL | re.MULTILINE)
    assert ("--gres" in search, "--norun_inference" in search, "--partition=shared" in search) == (
        False,
        True,
        True,
    )
    assert ("--gres" in inference, "--norun_data_pipeline" in inference) == (True, True)
    subprocess.run(["bash", "-n"], input=small["chain"], text=True, check=True)
    CpuJobOptions.objects.create(cluster=demo, options="--partition=gpu --mem-per-cpu=1G --comment=a")
    search = lead(client, app="af3")["chain"].partition("END\n)")[0]
    assert ("--partition=gpu" in search, "--comment=a" in search, "mem-per-cpu" in search) == (
        True,
        True,
        False,
    )


def follow(client, page, words):
    address = re.search(rf'<a href="([^"]+)">{words}', page.text)
    return address and client.get(html.unescape(address[1]))


def test_the_nearest_offer_keeps_the_work(client):
    page = follow(
        client,
        client.get("/advisor/?model=vLLM+Llama-3.1-8B&cpus=64&mode=batch&environment=conda+a"),
        "Ask for that instead",
    )
    assert dict(page.wsgi_request.GET.lists()) == {
        "model": ["vLLM Llama-3.1-8B"], "cpus": ["24"], "mode": ["batch"], "environment": ["conda a"],
    }  # fmt: skip
    assert "vllm serve meta-llama/Llama-3.1-8B" in page.text


@pytest.mark.parametrize(
    "work", [{"model": "Llama-3.1-405B", "task": "lora"}, {"app": "af3", "partitions": ["bstgpu3"]}]
)
def test_less_memory_than_the_work_needs_is_never_offered(client, work):
    assert ask(client, **work)["nearest"] is None


def test_fine_tuning_implies_todays_pytorch(client):
    reply = ask(client, model="Llama-3.2-1B", task="lora")
    assert "v100-32gb" not in cards(reply)
    assert "cu126" in why_not(reply, "v100-32gb")
    assert "v100-32gb" in cards(ask(client, model="Llama-3.2-1B", task="lora", software="pytorch+cu126"))


def test_a_floor_never_chooses_a_small_card(client):
    reply = ask(client, model="sam-vit-huge")
    assert reply["options"][reply["lead"]["index"]]["vram_mib"] == max(
        each["vram_mib"] for each in reply["options"]
    )
    assert reply["savings"] == reply["plans"] == []


def test_the_users_environment_replaces_the_applications_and_that_the_sites(client):
    SetupLines.objects.create(environment="conda site", lines="module load miniforge")
    SetupLines.objects.create(software="gromacs", environment="module gromacs/2025")

    def setup(**work):
        return lead(client, **work)["sbatch"].partition("set -e\n")[2].partition("\n\n")[0].splitlines()

    assert setup()[::2] == ["module load miniforge", "conda activate site"]
    assert setup(app="GROMACS") == ["module load miniforge", "module load gromacs/2025"]
    assert setup(app="GROMACS", environment="~/v")[::2] == [
        "module load miniforge",
        'source "$HOME/v/bin/activate"',
    ]
    assert setup(environment="none") == ["module load miniforge"]


def test_a_simulation_gets_a_fast_card(client):
    option = lead(client, app="GROMACS")
    assert (option["card"], option["cpus"]) == ("l40s", 6)
    assert "-ntomp 6 -nb gpu" in option["sbatch"]


def test_a_faster_card_is_named_and_can_lead(client):
    work = {
        "model": "Qwen3-0.6B",
        "task": "lora",
        "software": "pytorch+cu126",
        "sequence_length": 256,
        "time": "10h",
    }
    usual = ask(client, **work)
    assert cards(usual)[usual["lead"]["index"]] == "titan-v"
    assert re.match(
        r"The .* is about [0-9.]+ times as fast: a run that takes 10 h on the Titan V",
        usual["faster"]["message"],
    )
    assert lead(client, **work, fastest=True)["card"] == usual["faster"]["card"]
    assert ask(client, vram_gb=6)["faster"] is None
