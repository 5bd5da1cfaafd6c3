import logging
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

pytestmark = pytest.mark.usefixtures("demo")
OOM_KILL = "slurmstepd: error: Detected 1 oom_kill event in StepId=77.batch."
GPU_FULL = (
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB. "
    "GPU 0 has a total capacity of 31.73 GiB of which 120.19 MiB is free."
)
TIMED_OUT = (
    "slurmstepd: error: *** JOB 77 ON compute-170 CANCELLED AT 2026-03-02T10:00:00 DUE TO TIME LIMIT ***"
)


def script(gres="tesv100:1", mem="16G", time="04:00:00", partition="gpu", body="python train.py"):
    options = (f"-p {partition}", f"--gres=gpu:{gres}", "-c 4", f"--mem={mem}", f"--time={time}")
    return "\n".join(["#!/bin/bash", *(f"#SBATCH {option}" for option in options), body, ""])


def diagnose(client, log="", script=""):
    return client.post(
        "/api/v1/diagnoses/", {"log": log, "script": script}, content_type="application/json"
    ).json()


def changes(reply):
    return [line for line in reply["diff"].splitlines()[2:] if line[0] in "+-"]


def test_out_of_gpu_memory_gives_the_next_card_as_a_diff(client):
    reply = diagnose(client, f"epoch 1\n{GPU_FULL}", script())

    assert reply["cause"] == "gpu-memory"
    assert reply["findings"][0]["evidence"][0]["line"] == 2
    assert changes(reply) == ["-#SBATCH --gres=gpu:tesv100:1", "+#SBATCH --gres=gpu:l40s:1"]


def test_the_largest_card_running_out_has_no_remedy_here(client):
    remedy = diagnose(client, GPU_FULL.replace("31.73", "93.10"), script("tesh100:1"))["remedy"]

    assert remedy["option"] is None


def test_a_ram_kill_gives_more_ram_on_the_same_card(client):
    reply = diagnose(client, OOM_KILL, script("tesv100s:1", mem="40G"))

    assert changes(reply) == ["-#SBATCH --mem=40G", "+#SBATCH --mem=80G"]


def test_a_time_out_moves_to_a_partition_that_allows_more(client):
    reply = diagnose(client, TIMED_OUT, script("tesh100:1", time="7-00:00:00", partition="bstgpu2"))

    assert (reply["remedy"]["option"]["partition"], reply["remedy"]["option"]["time"]) == (
        "gpu",
        "14-00:00:00",
    )


def test_missing_kernels_give_cards_that_the_build_supports(client):
    log = (
        "Tesla V100-PCIE-32GB with CUDA capability sm_70 is not compatible "
        "with the current PyTorch installation.\n"
        "The current PyTorch install supports CUDA capabilities sm_90 sm_100.\n"
        "RuntimeError: CUDA error: no kernel image is available for execution on the device"
    )

    assert diagnose(client, log)["remedy"]["option"]["card"] == "h100-nvl"


def test_little_ram_for_six_gpus_is_system_ram_and_may_be_a_leak(client):
    log = "slurmstepd: error: Job 5 exceeded memory limit (11300000 > 11223040), being killed"

    reply = diagnose(client, log, script("6", mem="10960"))

    said = " ".join(f"{each['message']} {each['next_step']}" for each in reply["findings"])
    assert reply["cause"] == "host-memory"
    assert "leak" in said
    assert "6 GPUs" in said
    assert changes(reply) == ["-#SBATCH --mem=10960", "+#SBATCH --mem=96G"]
    assert reply["remedy"]["option"] is None
    assert "has 6 GPUs; the most is 4." in reply["remaining"][0]


def test_a_false_lack_of_memory_is_blamed_on_the_old_build_and_gets_an_old_card(client):
    log = (
        "tracker_gpu10.2 starting on NVIDIA A100-PCIE-40GB\n"
        "Device memory available (MB): 39800 ---- Total device memory(MB): 40536\n"
        "CUDA Runtime Error: out of memory"
    )

    reply = diagnose(client, log)

    assert reply["cause"] == "arch-unsupported"
    assert reply["remedy"]["option"]["card"] in ("v100-32gb", "v100s")


@pytest.mark.parametrize(("version", "cause"), [("1.8.6", "known-issue"), ("1.8.5", "host-memory")])
def test_a_leaking_release_is_named_as_the_cause(client, version, cause):
    reply = diagnose(client, f"mpirun (Open MPI) {version}\n{OOM_KILL}")

    assert reply["cause"] == cause
    assert (reply["remedy"] is None) == (cause == "known-issue")


def test_beside_a_log_the_script_never_sets_the_cause(client):
    foreign = script("b200:1", body="module load openmpi/1.8.6")

    alone, with_log = diagnose(client, script=foreign), diagnose(client, "KeyError: 'lr'", foreign)

    assert (alone["cause"], with_log["cause"]) == ("request-unsatisfiable", None)
    assert "request-unsatisfiable" in [each["cause"] for each in with_log["findings"]]
    assert "known-issue" in [each["rule"] for each in with_log["findings"]]


@pytest.mark.parametrize(
    ("named", "card"), [("l40", "l40s"), ("h100", "h100-nvl"), ("a6000", "a100-80gb"), ("b200", None)]
)
def test_a_card_of_another_cluster_is_replaced_only_by_one_as_large(client, named, card):
    reply = diagnose(client, script=script(f"{named}:1"))
    assert (reply["remedy"]["option"] or {}).get("card") == card
    assert bool(reply["corrected_script"]) is bool(card)


def test_a_card_with_room_to_spare_is_not_traded_for_a_larger_one(client):
    log = GPU_FULL.replace("120.19 MiB", "30.10 GiB")

    assert diagnose(client, log, script())["remedy"] is None


def test_a_driver_error_in_a_job_without_a_gpu_is_the_missing_gpu(client):
    log = "CUDA driver version is insufficient for CUDA runtime version"

    assert diagnose(client, log, script())["cause"] == "driver-too-old"
    assert diagnose(client, log, "#!/bin/bash\n#SBATCH -c 4\n./run")["cause"] == "no-gpu-visible"


def test_a_compiler_that_is_too_old_needs_no_other_request(client):
    reply = diagnose(client, "release 7.5, V7.5.17\nnvcc fatal : Unsupported gpu architecture 'compute_61'")

    assert (reply["cause"], reply["remedy"]) == ("arch-unsupported", None)


def test_a_script_without_a_time_limit_gets_none(client):
    untimed = script().replace("#SBATCH --time=04:00:00\n", "")

    assert "--time" not in diagnose(client, GPU_FULL, untimed)["corrected_script"]


def test_lost_hashes_are_put_back(client):
    reply = diagnose(client, script=script().replace("#", ""))

    assert (reply["cause"], reply["corrected_script"]) == ("script-error", script())


@pytest.mark.parametrize("ending", ["", "Segmentation fault (core dumped)"])
def test_when_it_cannot_tell_it_drafts_a_ticket(client, ending):
    reply = diagnose(client, f"step 1\nstep 2\n{ending}")

    assert reply["cause"] is None
    assert "    step 2\n" in reply["ticket"]
    assert reply["collect"][0].startswith("sacct -j")


def test_the_page_reads_uploads_escapes_them_and_keeps_nothing(client, caplog, django_assert_num_queries):
    caplog.set_level(logging.DEBUG)
    client.get("/")
    log = SimpleUploadedFile("slurm-1.out", f"<img src=x> {GPU_FULL}\r\n".encode("utf-16"))

    with django_assert_num_queries(1):
        page = client.post("/doctor/", {"log": log, "script": script().replace("\n", "\r\n")}).text

    assert "Out of GPU memory" in page
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page
    assert "Also found" not in page
    assert "out of memory" not in caplog.text


@pytest.mark.parametrize(("megabytes", "status"), [(13, 400), (17, 413)])
def test_a_log_past_the_limit_is_refused_with_advice(client, megabytes, status):
    reply = client.post(
        "/api/v1/diagnoses/", {"log": "x" * (megabytes << 20)}, content_type="application/json"
    )

    assert reply.status_code == status
    assert "send the end" in reply.json()["error"]["message"]


def test_an_upload_stays_in_its_box_for_the_next_question(client):
    page = client.post("/doctor/", {"log": SimpleUploadedFile("slurm-1.out", OOM_KILL.encode())}).text
    (kept,) = re.findall(r'<textarea id="log".*?>\n(.*?)</textarea>', page, re.DOTALL)
    assert "+#SBATCH --mem=32G" in client.post("/doctor/", {"log": kept, "script": script()}).text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_uploaded_script_keeps_the_byte_order_mark_that_sbatch_refuses(client, encoding):
    def page(content):
        return client.post("/doctor/", {"script": SimpleUploadedFile("job.sh", content)}).text

    assert "byte order mark" in page(script().encode(encoding))
    assert "byte order mark" not in page(script().encode())
