"""Nobody is shown more than Slurm shows them. The portal reads as root, which sees everything."""

import re
import time

import pytest
from django.contrib.auth.models import Group, User

from advisor.jobs.free import collect_and_record
from docs_app.library import pages
from docs_app.live.blocks import BLOCKS
from inventory.clusters.now import all_clusters
from inventory.collecting.collection import ensure_cluster
from inventory.slurm.sources.commands import CommandSource
from tests.support.programs import unprivileged_prefix, wait_for
from tests.support.routes import ROUTES
from tests.support.slurm_lab import SlurmLab

SITE = """
NodeName=plain7 CPUs=8 RealMemory=64000 Gres=gpu:t4:2
NodeName=vault7 CPUs=8 RealMemory=64000 Gres=gpu:a30:2 Features=cellar
NodeName=garage7 CPUs=8 RealMemory=64000 Gres=gpu:t4:2
PartitionName=agora Nodes=plain7 Default=YES
PartitionName=sanctum Nodes=vault7,plain7 Hidden=YES
PartitionName=wheelhouse Nodes=garage7 AllowGroups=root
"""
OPEN, HIDDEN, OF_A_GROUP = {"plain7", "agora"}, {"vault7", "sanctum", "cellar"}, {"garage7", "wheelhouse"}
NAMES = re.compile("|".join(OPEN | HIDDEN | OF_A_GROUP))
QUESTIONS = [
    *(f"{page}?{query}" for page in ("/advisor/", "/api/v1/advice/") for query in (
        "vram_gb=8", "vram_gb=20", "gpus=64", "card=a30", "card=a3", "partitions=sanctun",
    )),
    *("/?format=text", "/?format=text&nodes=1&all=1", "/?partition=sanctun", "/guide/search/?q=nodes"),
    *(f"{kind}{slug}/" for kind in ("/cards/", "/api/v1/cards/", "/history/") for slug in ("a30", "a3")),
    *(f"/guide/embed/{name}/" for name in BLOCKS),
]  # fmt: skip
BY_NAME = [
    f"{kind}{name}/" for kind in ("/nodes/", "/api/v1/nodes/") for name in ("plain7", "vault7", "garage7")
]
SCRIPTS = ["-p sanctun --gres=gpu:1", "-p zzz --gres=gpu:1", "-w vault8 -C cellor", "--gres=gpu:t4:9"]


def read(lab):
    collect_and_record(ensure_cluster("lab", "slurm"), CommandSource(environment=lab.env).read)


def sign_in(client, who):
    client.logout()
    if who != "visitor":
        user = User.objects.create_user(who, is_staff=who == "admin")
        if who == "owner":
            user.groups.add(Group.objects.create(name="root"))
        client.force_login(user)


def all_that_is_shown(client):
    guide = [f"/guide/{slug}/" for slug in pages(all_clusters()[0])]
    paths = [path for path in (*ROUTES, *guide, *QUESTIONS) if not path.startswith(("/admin", "/accounts"))]
    replies = [client.get(path) for path in paths]
    replies += [reply for reply in map(client.get, BY_NAME) if reply.status_code != 404]
    for options in SCRIPTS:
        script = f"#!/bin/bash\n#SBATCH {options}\npython t.py\n"
        replies.append(client.post("/api/v1/diagnoses/", {"script": script}, content_type="application/json"))
    assert all(reply.status_code < 500 or reply.status_code == 503 for reply in replies)
    return "\n".join(reply.getvalue().decode(errors="replace") for reply in replies)


def names_shown(client):
    return set(NAMES.findall(all_that_is_shown(client)))


def test_hidden_partitions_and_those_of_other_groups_are_not_listed(client, db, settings):
    with SlurmLab(SITE) as lab:
        by_sinfo = set(NAMES.findall(lab.run(*lab.as_user, "sinfo", "--Node", "--format=%N %P %f")))
        read(lab)

    # The admin goes first, so that anything cached for them would reach the others.
    for who, expected in (
        ("admin", OPEN | HIDDEN | OF_A_GROUP),
        ("owner", OPEN | OF_A_GROUP),
        ("stranger", by_sinfo),
        ("visitor", by_sinfo),
    ):
        sign_in(client, who)
        assert names_shown(client) == expected, who
    assert by_sinfo == OPEN
    assert client.get("/api/v1/availability/").json()["totals"]["total"] == 2
    assert "a30" not in client.get("/metrics").text

    assert not HIDDEN & set(NAMES.findall(client.get("/api/v1/advice/?partitions=agora&card=a30").text))

    named = client.get("/api/v1/advice/?partitions=sanctum&vram_gb=20").json()
    assert (named["options"][0]["card"], named["options"][0]["starts_now"]) == ("a30", True)


@pytest.mark.parametrize("private", ["nodes", "partitions"])
def test_what_private_data_hides_is_for_admins_alone(client, db, settings, private):
    with SlurmLab(f"{SITE}PrivateData={private}\n") as lab:
        assert not NAMES.search(lab.run(*lab.as_user, "sinfo", check=False))
        read(lab)

    for who in ("admin", "owner", "stranger", "visitor"):
        sign_in(client, who)
        assert bool(names_shown(client)) == (who == "admin"), who
    assert "Only admins can see this cluster" in client.get("/").text
    assert "PrivateData" in client.get("/api/v1/advice/").json()["caveats"][0]


def test_an_admin_can_publish_what_slurm_keeps_private(client, db, settings):
    settings.SHOW_TO_ALL = ["nodes"]
    with SlurmLab(f"{SITE}PrivateData=nodes\n") as lab:
        read(lab)
    assert names_shown(client) == OPEN


def test_a_private_reservation_is_steered_round_but_not_shown(client, db):
    start = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() + 3600))
    with SlurmLab(f"{SITE}PrivateData=reservations\n") as lab:
        options = (f"StartTime={start}", "Duration=60", "Users=root", "Nodes=plain7", "Flags=MAINT")
        lab.run("scontrol", "create", "reservation", *options)
        assert "StartTime" not in lab.run(*lab.as_user, "scontrol", "show", "reservation")
        read(lab)

    sign_in(client, "admin")
    assert client.get("/api/v1/availability/").json()["maintenance"]
    sign_in(client, "stranger")
    assert not client.get("/api/v1/availability/").json()["maintenance"]
    assert not re.search("Maintenance (of|begins)|<dt>Maintenance", all_that_is_shown(client))
    assert client.get("/api/v1/advice/?time=2h").json()["options"][0]["starts_now"] is False


@pytest.mark.parametrize("private", [False, True], ids=["open", "PrivateData=jobs"])
def test_a_card_and_a_node_list_the_jobs_that_squeue_would(client, db, private):
    site = f"{SITE}SchedulerParameters=batch_sched_delay=0\n" + "PrivateData=jobs\n" * private
    with SlurmLab(site) as lab:
        if not lab.as_user:
            pytest.skip("Jobs of two users need root.")

        def submit(name, partition, state, as_user=lab.as_user):
            options = (
                "--parsable",
                "-o/dev/null",
                "--gres=gpu:t4:1",
                "--mem=1G",
                "-t60",
                "--wrap=exec sleep 600",
            )
            job = lab.run(*as_user, "sbatch", *options, "-J", name, "-p", partition).strip()
            wait_for(name, lambda: re.search(state, lab.job(job)))
            return job

        queued = "Reason=(Resources|Priority|Nodes)"
        jobs = {
            "quince": submit("quince", "agora", "JobState=RUNNING"),
            "medlar": submit("medlar", "sanctum", "JobState=RUNNING"),
            "damson": submit("damson", "agora", queued, as_user=()),
            "loquat": submit("loquat", "sanctum", queued),
        }
        by_squeue = set(lab.run(*unprivileged_prefix("nobody"), "squeue", "-h", "-o%j").split())
        read(lab)

    assert by_squeue == (set() if private else {"quince", "damson"})
    tags = {}
    # Those who see most go first, so that anything cached for them would reach the others.
    for who, expected in (
        ("admin", set(jobs)),
        (lab.user, by_squeue | {"quince", "medlar", "loquat"}),
        ("stranger", by_squeue),
        ("visitor", by_squeue),
    ):
        sign_in(client, who)
        for path in ("/cards/t4/", "/nodes/plain7/"):
            page = client.get(path, headers={"If-None-Match": tags.get(path, "")})
            tags[path] = page["ETag"]
            assert "private" in page["Cache-Control"]
            assert re.findall(r'href="/jobs/([0-9]+)/"', page.text) == [
                job for name, job in jobs.items() if name in expected
            ], (who, path)
            assert {name for name in jobs if name in page.text} == (set() if who == "visitor" else expected)
            assert (f"<td>{lab.user}</td>" in page.text) == (who != "visitor" and "quince" in expected)
            assert ("sanctum" in page.text) == ("medlar" in expected)
        cards = client.get("/api/v1/availability/").json()["cards"]
        waiting = next(card["waiting_jobs"] for card in cards if card["card"] == "t4")
        assert waiting == (None if private else 2 if who == "admin" else 1), who
        reply = client.get(f"/api/v1/jobs/{jobs['quince']}/").json()
        assert {bool(reply.get(each)) for each in ("user", "name", "use")} == {who in ("admin", lab.user)}
