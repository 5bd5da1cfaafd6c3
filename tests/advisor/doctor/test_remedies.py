"""A correction changes only what was at fault."""

from dataclasses import replace

import pytest

from advisor.doctor.logs import LogFacts
from advisor.doctor.remedies import card_needed
from advisor.engine.need import Need
from advisor.engine.suitability import suits
from advisor.scheduler.accounts import SlurmUser
from inventory.catalog import by_slug
from inventory.slurm.snapshot import Association, Qos
from inventory.state.curated import CardFacts, SiteRule
from tests.support.cluster_states import GB, gpus, node, partition, state
from tests.support.doctoring import GPU_FULL, RAM_KILL, TIMED_OUT, correction, diagnose, script

T4, V100, L40S, A100, H100 = (
    CardFacts.of(by_slug(slug)) for slug in ("t4", "v100-32gb", "l40s", "a100-80gb", "h100-nvl")
)
BIG = {"cpus": 128, "memory_mib": 1000 * GB}
TYPED = state(
    node("c1", partitions="cpu", **BIG),
    node("t1", gpus(T4, 4), features="ib"),
    node("v1", gpus(V100, 2, gres="tesv100"), features="ib gpu-32gb", partitions="gpu owners"),
    node("l1", gpus(L40S, 4), features="ib l40s", partitions="gpu owners"),
    node(
        "a1",
        gpus(A100, 8, gres="tesa100"),
        features="ib",
        other_gres=(("nvme", 3000),),
        partitions="gpu owners",
        **BIG,
    ),
    partition("cpu", default=True, max_minutes=1440),
    partition("gpu", max_minutes=1440, default_minutes=120, qos="share"),
    partition("owners", max_minutes=1440),
    qos=[Qos("normal"), Qos("long"), Qos("share", max_per_user={"gres/gpu": 8})],
    default_mem_per_cpu=5 * GB,
)
BY_CARD = state(
    node("v1", gpus(V100, 2), partitions="v100"),
    node("a1", gpus(A100, 4, gres=""), partitions="big"),
    node("h1", gpus(H100, 4, gres=""), partitions="whole"),
    partition("v100", default=True, max_minutes=600, default_mem_per_cpu=8 * GB),
    partition("big", max_minutes=2880, default_minutes=60),
    partition("whole", whole_node=True, max_minutes=600),
    default_mem_per_cpu=2 * GB,
)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("-p cpuu; -c 4; --mem=8G", "-p cpu; -c 4; --mem=8G"),
        ("-p gpuu; --gres=gpu:1; --mem=32G", "-p gpu; --gres=gpu:1; --mem=32G"),
        ("-p other; -N1; --gres=gpu:8; -c 96", "-p gpu; -N1; --gres=gpu:8; -c 96"),
        ("-p other; -c 4", "-p cpu; -c 4"),
        ("-p gpu,other; -G1", "-p gpu; -G1"),
        ("--gres=gpu:tesa100:1", "--gres=gpu:tesa100:1; --partition=gpu"),
        ("-p gpu; --gres=gpu:tesa100:1; --gres=nvme:20; -t 5", "-p gpu; --gres=gpu:tesa100:1,nvme:20; -t 5"),
        ("-p gpu; --gres=gpu:A100:1,nvme:20", "-p gpu; --gres=gpu:tesa100:1,nvme:20"),
        ("-p gpu; -G1; -C a100", "-p gpu; -Gtesa100:1"),
        ("-p gpu; -G1; -C 'a100&ib'", "-p gpu; -Gtesa100:1; -C ib"),
        ("-p gpu-a100; -G2; -n2", "-p gpu; -Gtesa100:2; -n2"),
        ("-p gpu; -G1; -C vram40", "-p gpu; -Gl40s:1"),
        ("-p gpu; --gpus-per-task=p100:1; -n2", "-p gpu; --gpus-per-task=tesv100:1; -n2"),
        ("-p gpu; --mem=32 GB; --time=4 hours", "-p gpu; --mem=32G; --time=04:00:00"),
        (
            "--job-name=my job # why; --cpus=4; --array=1..4%2",
            "--job-name='my job' # why; --cpus-per-task=4; --array=1-4%2",
        ),
        ("-p gpu; --gpu=1", "-p gpu; --gpus=1"),
        ("-p gpu; -G l40s:1; -t 2-0", "-p gpu; -G l40s:1; -t 1-00:00:00"),
        ("-p gpu; -G l40s:1; --mem=300G; -c 4", "-p gpu; -G l40s:1; --mem=256G; -c 4"),
        ("-p gpu; --gres=gpu:mi300a:1", None),
        ("-p gpu; --gres=gpu:b200:1", None),
        ("-p mi999; -G1", None),
        ("-p gpu; -G1; -C skylake", None),
        ("-p gpu; -N2; --gres=gpu:5", None),
        ("-p gpu; --gpus=1; --gres=min-vram:40g", None),
    ],
)
def test_a_script_alone(written, meant):
    assert diagnose(TYPED, script(written)).cause
    assert correction(TYPED, written) == meant
    assert not diagnose(TYPED, script(written)).remaining


@pytest.mark.parametrize(
    "row", ["--qos=Long", "--kill-on-invalid-dep=yes", "-p gpu; --gres=gpu:9; --gres=gpu:1"]
)
def test_what_slurm_takes_is_left_alone(row):
    found = diagnose(TYPED, script(row))
    assert (found.cause, found.corrected_script) == (None, None)


def test_a_command_line_loses_a_unit_but_never_its_program():
    assert diagnose(TYPED, "srun --mem=32 GB --pty bash").corrected_script == "srun --mem=32G --pty bash"
    assert diagnose(TYPED, "srun --time=5 w").corrected_script is None


def test_an_option_that_a_plugin_may_add_is_a_doubt():
    found = diagnose(TYPED, script("-c 1", "srun --environment=./torch.toml python fit.py"))
    assert (found.cause, found.summary) == (
        None,
        "The doctor sees a possible problem, but nothing that is sure to stop the job",
    )


def test_an_unknown_card_is_a_question_that_the_memory_answers():
    row = "-p gpu; --gres=gpu:mystery9:1"
    assert diagnose(TYPED, script(row)).remedy.message.startswith(
        "The portal does not know which card mystery9"
    )
    assert correction(TYPED, row, vram_gb=40) == "-p gpu; --gres=gpu:l40s:1"


def test_a_partition_is_not_guessed_where_it_would_choose_the_card():
    found = diagnose(BY_CARD, script("-p elsewhere; -G1"))
    assert found.corrected_script is None
    assert found.remedy.message.startswith("Choose partition")
    assert correction(BY_CARD, "-p v1000; -G1") == "-p v100; -G1"


def test_nothing_is_lowered_without_a_word():
    message = diagnose(TYPED, script("-p gpu; -G l40s:1; -c 40")).remedy.message
    assert "32 CPUs" in message
    assert "the most that your job can have" in message


def test_what_remains_is_said():
    found = diagnose(TYPED, script("-p gpuu; -N2; --gres=gpu:5"))
    assert "-p gpu\n" in found.corrected_script
    assert found.remaining[0] == "Only 1 node in partition gpu can run your job, but you ask for 2."


def test_a_forgotten_gpu_is_any_card():
    text = diagnose(TYPED, script("-c 4", "python a.py --device cuda")).corrected_script
    assert text == script("-c 4; --partition=gpu; --gres=gpu:1", "python a.py --device cuda")


JOB = "-p gpu; -A lab; --qos=long; --array=1-9%2; --ntasks-per-node=2; -N1; -C ib; -x t1"


@pytest.mark.parametrize(
    ("log", "before", "after"),
    [
        (RAM_KILL, "-G tesa100:1; -c 8", "-G tesa100:1; -c 8; --mem=160G"),
        (RAM_KILL, "-G tesa100:1; --mem=40G", "-G tesa100:1; --mem=80G"),
        (RAM_KILL, "-G tesa100:1; -c 8; --mem-per-cpu=3G", "-G tesa100:1; -c 8; --mem-per-cpu=6G"),
        (RAM_KILL, "-G tesa100:2; --mem-per-gpu=30G", "-G tesa100:2; --mem-per-gpu=60G"),
        (RAM_KILL, "-G l40s:1; --mem=200G", "-G l40s:1; --mem=256G"),
        (RAM_KILL, "-G tesv100:1; --mem=0", "-G tesa100:1; --mem=512G"),
        (RAM_KILL, "--mem=2G", "--mem=4G"),
        (TIMED_OUT, "-G l40s:1", "-G l40s:1; --time=04:00:00"),
        (TIMED_OUT, "-G l40s:1; -t 20:00:00", "-G l40s:1; -t 1-00:00:00"),
        (TIMED_OUT, "-G l40s:1; -t 1-0", None),
        (GPU_FULL, "--gres=gpu:tesv100:2", "--gres=gpu:l40s:2"),
        (GPU_FULL, "--gres=gpu:l40s:2; -c 16", "--gres=gpu:tesa100:2; -c 16"),
        (GPU_FULL, "--gres=gpu:tesa100:1", None),
        (GPU_FULL, "--gres=gpu:1", None),
        (
            f"{GPU_FULL}. GPU 0 has a total capacity of 44.40 GiB of which 9 MiB is free.",
            "--gres=gpu:1",
            "--gres=gpu:tesa100:1",
        ),
        (GPU_FULL, "-c 2", None),
    ],
)
def test_beside_a_log_the_rest_of_the_job_stays(log, before, after):
    assert correction(TYPED, f"{JOB}; {before}", log) == (after and f"{JOB}; {after}")


def test_the_memory_that_the_user_gives_counts():
    assert correction(TYPED, "-p gpu; -G t4:1", GPU_FULL, vram_gb=60) == "-p gpu; -G tesa100:1"
    assert correction(TYPED, "-p gpu; -G t4:1", vram_gb=20) == "-p gpu; -G tesv100:1"


def test_only_what_chose_the_old_card_goes_with_it():
    found = diagnose(TYPED, script("-p gpu; -G1; -C 'gpu-32gb&ib'; -w v1"), GPU_FULL)
    assert found.corrected_script == script("-p gpu; -Gl40s:1; -C ib")
    assert "Remove --nodelist" in found.remedy.message


def test_a_move_states_what_another_default_would_lower():
    found = diagnose(BY_CARD, script("-G v100:1; -c 4"), GPU_FULL)
    assert found.corrected_script == script("-G 1; -c 4; --partition=big; --mem=32G; --time=10:00:00")
    assert "to partition big. The new request sets --mem=32G and --time=10:00:00" in found.remedy.message


def test_a_job_at_the_longest_time_moves_with_no_lesser_card():
    assert (
        correction(BY_CARD, "-p v100; -G1; -t 600; --mem=9G", TIMED_OUT)
        == "-p big; -G1; -t 20:00:00; --mem=9G"
    )
    assert correction(BY_CARD, "-p whole; -G1; -t 600", TIMED_OUT) is None


def test_more_ram_never_leaves_only_the_smaller_card():
    site = state(node("a1", gpus(A100, gres="")), node("t1", gpus(T4, gres=""), **BIG))
    assert correction(site, "-p gpu; -G1; --mem=200G", RAM_KILL) == "-p gpu; -G1; --mem=256G"


@pytest.mark.parametrize(
    ("log", "words"),
    [(RAM_KILL, "twice the system RAM"), (TIMED_OUT, "twice the time"), (GPU_FULL, "If you add your script")],
)
@pytest.mark.parametrize("text", ["", "python train.py", "srun $FLAGS python train.py"])
def test_a_log_alone_invents_no_request(log, words, text):
    found = diagnose(TYPED, text, log)
    assert words in found.remedy.message
    assert (found.remedy.option, found.remedy.need.mem_gb, found.corrected_script) == (None, None, None)


def test_a_default_that_is_not_known_is_not_guessed():
    site = state(node("a1", gpus(A100)))
    assert "twice the system RAM" in diagnose(site, script("-G1"), RAM_KILL).remedy.message


def test_a_card_with_rules_of_its_own_gets_its_qos():
    site = state(
        node("t1", gpus(T4)), node("a1", gpus(A100)), partition("gpu", SiteRule(A100.slug, qos="big"))
    )
    assert correction(site, "-p gpu; -G t4:1", GPU_FULL) == "-p gpu; -G a100:1; --qos=big"


def test_the_signed_in_users_own_limits_count():
    own = Association("lab", "ann", default=True, max_minutes=180)
    site = replace(TYPED, associations=(Association("lab"), own))
    assert correction(site, "-p gpu; -G l40s:1; -t 120", TIMED_OUT, user=SlurmUser("ann")).endswith(
        "-t 03:00:00"
    )
    assert (
        diagnose(site, script("-p gpu; -G l40s:1; -t 200"), user=SlurmUser("ann")).cause == "account-or-limit"
    )
    assert diagnose(site, script("-p gpu; -G l40s:1; -t 200")).cause is None


@pytest.mark.parametrize("cause", ["arch-unsupported", "precision-unsupported", "gpu-memory"])
@pytest.mark.parametrize("built_for", [(), ("8.9", "9.0")])
def test_the_capability_that_a_log_demands_holds_for_every_cause(cause, built_for):
    need, _ = card_needed(cause, LogFacts(min_capability="9.0", built_for=built_for), Need(), (V100,))

    assert [card for card in (L40S, H100) if suits(card, need)] == [H100]


NO_GPU = "RuntimeError: No CUDA GPUs are available"


@pytest.mark.parametrize("log", [NO_GPU, "GPU available: False, used: False"])
def test_a_script_that_forgot_its_gpu_gets_one_when_the_log_shows_that_it_needs_one(log):
    found = diagnose(TYPED, script("-p gpu; -t 60"), log)

    assert correction(TYPED, "-p gpu; -t 60", log) == "-p gpu; -t 60; --gres=gpu:1"
    assert [each.message for each in found.findings if "asks for no" in each.message] == [
        found.findings[0].message
    ]


@pytest.mark.parametrize(
    ("row", "log"),
    [
        ("-p gpu; --gres=gpu:t4:1", NO_GPU),
        ("-p cpu; -t 60", "AssertionError: Torch not compiled with CUDA enabled"),
        ("-p gpu; -t 60", "ValueError: bad input"),
    ],
)
def test_no_gpu_is_added_where_its_lack_was_not_the_fault(row, log):
    assert correction(TYPED, row, log) is None
