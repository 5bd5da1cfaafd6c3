import pytest
from django.contrib.auth.models import User
from hypothesis import given, settings
from hypothesis import strategies as st

from inventory.jobs.models import JobRecord
from inventory.slurm.snapshot import Association, Job, PartitionReading, SlurmConfig
from inventory.slurm.units import parse_minutes
from tests.support.clusters import collect_lines, node_line
from tests.support.doctoring import GPU_FULL, script
from tests.support.ended import ended, jobstats, step, store
from tests.support.properties import seeded

NODES = [node_line(f"n{n}", f"gpu:{name}:2") for n, name in enumerate(("a100_80gb", "titanv", "l40s"))]
NODES.append(node_line("mixed", "gpu:titanv:1,gpu:l40s:1"))
MODEST = [step(ram_gb=10, gpu_gb=9, utilisation=80, cpu_hours=3)]
AS_IT_WAS = {"partition": "gpu", "gres": "gpu:a100_80gb:1", "nodes": "1"}
AS_IT_WAS |= {"cpus-per-task": "16", "mem": "64G", "time": "1-00:00:00"}
# What Slurm 22.05 first stores of a job that ends within seconds.
UNFINISHED = {"name": "allocation", "partition": "", "qos": "", "minutes": None, "asked": {}}


@pytest.fixture
def site(db):
    return collect_lines(*NODES, jobs=())


@pytest.fixture
def ada(client, db):
    client.force_login(User.objects.create_user("ada"))
    return client


@pytest.fixture
def ask(site, ada):
    def ask(*jobs, job_id=7):
        store(site, *jobs)
        return ada.get(f"/api/v1/jobs/{job_id}/").json()

    return ask


def changes(reply):
    options = dict(each[2:].split("=") for each in (reply["next"] or {"args": ()})["args"])
    return {name: value for name, value in options.items() if AS_IT_WAS.get(name) != value}


@pytest.mark.parametrize(
    ("job", "cause", "words", "changed"),
    [
        (ended(state="TIMEOUT"), "time-limit", "stopped at its time limit", {"time": "2-00:00:00"}),
        (ended(state="OUT_OF_MEMORY", signal=125), "host-memory", "more system RAM", {"mem": "128G"}),
        (ended(state="NODE_FAIL"), "node-fault", "its node failed", {}),
        (ended(state="PREEMPTED"), "preempted", "was preempted", {}),
        (ended(state="CANCELLED", by_owner=False, steps=MODEST), None, "cancelled by an admin", {}),
        (ended(state="FAILED", exit_code=3, steps=MODEST), None, "own exit code, 3", {}),
        (ended(state="FAILED", signal=11), None, "signal 11 (SIGSEGV)", {}),
        (ended(steps=[*MODEST, step(state="FAILED")]), None, "steps failed", {}),
    ],
)
def test_a_failure_says_why_and_changes_only_what_was_at_fault(ask, ada, job, cause, words, changed):
    reply = ask(job)

    assert (reply["state"], reply["cause"], reply["exit_code"]) == (job.state, cause, job.exit_code)
    assert changes(reply) == changed
    for text in (reply["message"], ada.get("/jobs/7/").text, ada.get("/my-jobs/?format=text").text):
        assert words in text


def test_a_success_gets_a_smaller_request_with_each_margin(ask):
    reply = ask(ended(steps=MODEST))

    assert changes(reply) == {"gres": "gpu:titanv:1", "cpus-per-task": "3", "mem": "13G", "time": "06:00:00"}
    for margin in (
        "10% above its peak of 9 GB",
        "25% above its peak of 10 GB",
        "twice the 1.5",
        "three times the 2 h",
    ):
        assert margin in reply["next_message"]
    assert "measured by Slurm's accounting" in " ".join(reply["notes"])


def test_it_says_what_the_smaller_request_saves_today(ask):
    priced = PartitionReading("gpu", billing_weights={"cpu": 1, "gres/gpu": 10})
    busy = node_line("n0", "gpu:a100_80gb:2", state="MIXED", extra="GresUsed=gpu:a100_80gb:2")
    collect_lines(busy, *NODES[1:], partitions=(priced,), jobs=())

    message = ask(ended(steps=MODEST))["next_message"]

    assert "starts at once, while the old one would have to wait" in message
    assert "13 billing-hours an hour, not 26 billing-hours" in message


@pytest.mark.parametrize(
    ("job", "kept", "note"),
    [
        (ended(steps=[step(10, cpu_hours=3)]), {"gres"}, "Nothing measured its GPUs"),
        (ended(steps=MODEST, admin_comment=jobstats((60, 80, 90))), {"gres"}, "such a reservation"),
        (ended(steps=MODEST, hours=0.02), {"mem", "cpus-per-task"}, "under 5 minutes"),
    ],
)
def test_what_was_not_measured_soundly_is_not_cut(ask, job, kept, note):
    reply = ask(job)

    assert changes(reply).keys() == {"gres", "mem", "cpus-per-task", "time"} - kept
    assert note in " ".join(reply["notes"])


def test_a_reserved_card_is_not_shrunk_even_where_the_figure_fits_a_smaller_one(ask):
    collect_lines(node_line("n0", "gpu:l40s:2"), node_line("n1", "gpu:a100_40gb:2"))

    assert ask(ended(admin_comment=jobstats((33.8, 45, 90))))["next"]["card"] == "l40s"


def test_runs_of_one_name_are_sized_by_their_largest(ask):
    larger = ended(8, hours=5, ago=86400, steps=[step(ram_gb=20, gpu_gb=30, cpu_hours=20)])
    others = [
        larger._replace(id=9, user="bob", seconds=80_000),
        larger._replace(id=10, name="x", seconds=80_000),
    ]

    reply = ask(ended(steps=MODEST), larger, *others)

    assert changes(reply) == {"gres": "gpu:l40s:1", "cpus-per-task": "8", "mem": "25G", "time": "15:00:00"}
    assert "highest use among 2 runs" in " ".join(reply["notes"])


def test_an_array_answers_with_a_task_that_failed(ask):
    tasks = [ended(7 + n, leader=7, alias=f"7_{n}", steps=MODEST) for n in range(3)]
    tasks[1] = tasks[1]._replace(state="OUT_OF_MEMORY")

    reply = ask(*tasks)

    assert reply["message"].startswith("Job 7_1 was killed")
    assert "2 tasks completed and 1 did not" in " ".join(reply["notes"])
    assert "mem" not in changes(ask(job_id="7_2"))


def test_a_requeued_job_tells_of_its_earlier_run_and_keeps_its_time(ask):
    reply = ask(ended(state="PREEMPTED", ago=9000), ended(steps=MODEST))

    assert (reply["state"], "time" in changes(reply)) == ("COMPLETED", False)
    assert "The previous run was preempted" in " ".join(reply["notes"])


@pytest.mark.parametrize("job", [{"hosts": "mixed"}, {"leader": 6, "alias": "6+1"}])
def test_no_command_is_made_up_where_the_record_does_not_hold_the_request(ask, job):
    reply = ask(ended(state="TIMEOUT", **job), job_id=job.get("leader", 7))

    assert (reply["next"], "ask for 2 days" in reply["next_message"]) == (None, True)


def test_the_newer_of_the_queue_and_the_record_counts(ask, ada):
    job = ended(state="NODE_FAIL")
    collect_lines(*NODES, jobs=(Job(7, False, "ada", gpus=1, start=job.start),))
    assert ask(job)["state"] == "NODE_FAIL"
    assert [each["state"] for each in ada.get("/api/v1/jobs/").json()["results"]] == ["NODE_FAIL"]

    collect_lines(*NODES, jobs=(Job(7, True, "ada", gpus=1, reason="BeginTime"),))
    assert (ask()["state"], ask()["detail"]) == ("PENDING", "Its last run was lost when its node failed.")


@pytest.mark.parametrize("private", [(), ("jobs",)])
def test_only_the_owner_and_admins_learn_that_it_exists(site, ada, admin_client, private):
    collect_lines(*NODES, jobs=(), config=SlurmConfig(private_data=private))
    store(site, ended(user="bob", name="<i>secret</i>"))

    def replies(job_id):
        asked = [ada.get(path.format(job_id)) for path in ("/api/v1/jobs/{}/", "/jobs/?id={}&format=text")]
        asked.append(ada.post("/api/v1/diagnoses/", {"job": job_id}))
        return [(each.status_code, each.text.replace(str(job_id), "N")) for each in asked]

    assert replies(7) == replies(8)
    assert "secret" not in ada.get("/my-jobs/?user=bob").text + ada.get("/api/v1/jobs/?user=bob").text
    for path in ("/jobs/7/", "/my-jobs/?user=bob"):
        assert "&lt;i&gt;secret" in admin_client.get(path).text
    ada.logout()
    assert replies(7) == replies(8)
    assert ada.get("/api/v1/jobs/").status_code == ada.get("/my-jobs/?format=text").status_code == 401


def test_the_list_has_a_ceiling_on_its_queries(site, ada, django_assert_max_num_queries):
    collect_lines(
        *NODES, jobs=(Job(99, True, "ada", gpus=1, reason="Priority"), Job(98, True, "bob", gpus=1))
    )
    store(site, *(ended(n, ago=n, name=f"n{n}", steps=MODEST) for n in range(1, 26)))
    first = ada.get("/api/v1/jobs/").json()

    with django_assert_max_num_queries(7):
        second = ada.get(first["next"]).json()

    assert [int(each["id"]) for each in first["results"] + second["results"]] == [99, *range(1, 26)]
    assert second["results"][0]["verdict"].endswith("the Titan V would be enough.")
    assert second["next"] is None


def doctor(ada, row, log=""):
    return ada.post("/api/v1/diagnoses/", {"job": "7", "script": script(row), "log": log}).json()


def test_the_script_is_corrected_from_what_the_job_really_had(site, ada):
    store(site, ended(state="TIMEOUT", minutes=60))

    reply = doctor(ada, "--time=9:00:00; -c16; --mem=64G; --mail-type=END")

    assert {"--time=02:00:00", "--gres=gpu:a100_80gb:1", "-c16", "--mail-type=END"} <= set(
        reply["corrected_script"].split()
    )
    assert "run sbatch without extra options" in reply["remedy"]["message"]
    assert [each["rule"] for each in reply["findings"]] == ["slurm-record"]


@pytest.fixture
def with_accounts(db):
    partitions = (
        PartitionReading("cpu", nodes="plain", default=True),
        PartitionReading("gpu", nodes="mixed,n[0-2]"),
    )
    own = [Association(name, "ada", default=name == "lab", qos=("normal",)) for name in ("lab", "other")]
    return collect_lines(*NODES, node_line("plain", ""), partitions=partitions, associations=tuple(own))


@pytest.mark.parametrize(("account", "added"), [("lab", ""), ("other", "; --account=other")])
def test_what_an_unfinished_record_lacks_was_not_overridden(with_accounts, ada, account, added):
    store(with_accounts, ended(state="OUT_OF_MEMORY", account=account, **UNFINISHED))

    reply = doctor(ada, "-p gpu; --gres=gpu:1; -c16; --mem=64G; -t 1-0")

    assert reply["corrected_script"] == script(f"-p gpu; --gres=gpu:1; -c16; --mem=128G; -t 1-0{added}")
    assert ("run sbatch without extra options" in reply["remedy"]["message"]) == bool(added)


@pytest.mark.parametrize("state", ["OUT_OF_MEMORY", "COMPLETED"])
def test_an_unfinished_record_gives_no_command_until_slurm_has_filled_it_in(with_accounts, ada, state):
    job = ended(state=state, account="lab", steps=MODEST)
    store(with_accounts, job._replace(**UNFINISHED))

    reply = ada.get("/api/v1/jobs/7/").json()

    assert (reply["name"], reply["next"]) == ("", None)
    assert "Slurm has stored only part of this job" in ada.get("/jobs/7/").text
    store(with_accounts, job)
    assert "--partition=gpu" in ada.get("/api/v1/jobs/7/").json()["next"]["args"]


def test_the_default_account_and_qos_stay_blank_when_the_partition_is_gone(with_accounts, ada):
    store(with_accounts, ended(state="OUT_OF_MEMORY", account="lab", partition="old"))

    reply = doctor(ada, "-p old; --gres=gpu:1; -c16; --mem=64G; -t 1-0")

    assert reply["corrected_script"] == script("-p gpu; --gres=gpu:1; -c16; --mem=128G; -t 1-0")


def test_a_log_that_shows_a_failure_overrules_an_exit_code_of_0(site, ada):
    store(site, ended(hosts="n1", steps=MODEST))

    reply = doctor(ada, "-p gpu; --gres=gpu:titanv:1; -c16; --mem=64G; -t 1-0", GPU_FULL)

    assert reply["corrected_script"] == script("-p gpu; --gres=gpu:l40s:1; -c16; --mem=64G; -t 1-0")


def test_the_next_request_holds_what_was_used_and_is_never_larger(ask):
    @settings(seeded, max_examples=30)
    @given(st.floats(0.1, 64), st.floats(0.1, 80), st.floats(0.1, 16), st.floats(0.1, 24))
    def check(ram_gb, gpu_gb, cpus, hours):
        JobRecord.objects.all().delete()
        job = ended(hours=hours, steps=[step(ram_gb, gpu_gb, cpu_hours=cpus * hours)])
        if option := ask(job)["next"]:
            options = dict(each[2:].split("=") for each in option["args"])
            assert gpu_gb <= option["vram_mib"] / 1024 <= 80
            assert ram_gb <= int(options["mem"][:-1]) <= 64
            assert cpus <= int(options["cpus-per-task"]) <= 16
            assert hours * 60 <= parse_minutes(options["time"]) <= 24 * 60

    check()


def test_cached_files_are_neither_a_ram_kill_nor_a_need(demo, client):
    killed = {"state": "FAILED", "signal": 9, "steps": [step(ram_gb=63.9)]}
    store(demo, ended(801, **killed), ended(802, **killed, ram_includes_cache=True))
    store(demo, ended(803, name="reads", steps=[step(ram_gb=30)], ram_includes_cache=True))

    assert [client.get(f"/api/v1/jobs/{each}/").json()["cause"] for each in (801, 802)] == [
        "host-memory",
        None,
    ]
    page = client.get("/jobs/?id=803").text
    assert "at most 30 GB, counting cached files" in page
    assert "above its peak of 30 GB" not in page
