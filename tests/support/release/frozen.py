"""Runs in a process of its own, with the clock stopped so that the recorded data never goes stale."""

import json
import os
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import django

NOW = datetime.fromtimestamp(1798178400, UTC)
"""Just after the Slurm fixtures were recorded."""
TOKENS = {"write": "gpup_recorded-for-tests", "agent": "gpup_recorded-agent-for-tests"}


@contextmanager
def clock(now):
    with patch("time.time", now.timestamp), patch("django.utils.timezone.now", lambda: now):
        yield


def ask(calls):
    """Each call with the reply that it gets."""
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    for call in calls:
        reply = client.generic(
            call["method"],
            call["path"],
            json.dumps(call["body"]) if "body" in call else "",
            "application/json",
            headers={"Authorization": f"Bearer {TOKENS[call.get('token', 'write')]}"},
        )
        yield {**call, "status": reply.status_code, "reply": reply.json() if reply.content else None}


def fill():
    """A small site, with something of each kind that admins enter."""
    from django.contrib.auth.models import User
    from django.core.management import call_command

    from advisor import models as advisor
    from advisor.jobs.free import collect_and_record
    from advisor.polling import digest_ended
    from alerts.models import Event, Message, Watch
    from docs_app.models import GuidePage
    from inventory.clusters.now import all_clusters, choose
    from inventory.collecting.collection import ensure_cluster
    from inventory.collecting.ended_jobs import read_on
    from inventory.history.rebuilding import rebuild
    from inventory.jobs.models import AwaitedJob, Pass
    from inventory.models import Card, PartitionRule
    from portal.models import ApiToken, OidcSubject, digest
    from tests.support.ended import ended, step
    from tests.support.recordings import FIXTURES, recorded_text
    from tests.support.slurm_site import SITES

    snapshot = recorded_text(FIXTURES / "22.05/typed", NOW)
    cluster = ensure_cluster("site", "slurm")
    with clock(NOW - timedelta(seconds=90)):
        collect_and_record(cluster, lambda: snapshot)
    call_command("import_inventory", SITES / "typed.csv", stdout=sys.stderr)
    collect_and_record(cluster, lambda: snapshot)

    admin = User.objects.create_superuser("admin")
    OidcSubject.claim(admin, "https://id.example.org", "1234")
    for scope, secret in TOKENS.items():
        ApiToken.objects.create(user=admin, name=scope, scope=scope, hint=secret[:9], digest=digest(secret))
    PartitionRule.objects.create(
        partition=cluster.partitions.get(name="gpu"), card=Card.objects.get(slug="l40s"), account="general"
    )
    advisor.Issue.objects.create(title="Hangs", nodes="ada02", symptom="It hangs.", workaround="Try ada01.")
    advisor.Notice.objects.create(text="Wartung in Zürich", show_from=NOW, show_until=NOW + timedelta(days=1))
    advisor.Preset.objects.create(name="Ours", slug="ours", source="a run of ours", vram_gb="20")
    advisor.SoftwareBuild.objects.create(name="ours", version="1.0", cuda="12.4", kernels="8.0 8.9")
    advisor.SetupLines.objects.create(lines="module purge\nmodule load 'cuda'")
    advisor.CpuJobOptions.objects.create(cluster=cluster, options="--partition=cpu")
    advisor.Preset.objects.create(name="Sized", slug="sized", source="ours", size_steps="1000: 8, 9000: 24")
    advisor.HubAnswer.objects.create(
        repository="a/b", asked_at=NOW, refusal="the model hub has no public a/b"
    )
    used = [step(ram_gb=7, gpu_gb=9, utilisation=80, cpu_hours=3)]
    jobs = [ended(70, hosts="ada01", steps=used), ended(71, "TIMEOUT", hosts="ada01")]
    now = int(NOW.timestamp())
    read_on(cluster, lambda *_: jobs, now)
    rebuild(cluster.pk, now - 7200, now)
    Pass.objects.create(
        cluster=cluster, kind="import", since=now - 7200, until=now, reached=now - 7200, added=2
    )
    AwaitedJob.objects.create(
        cluster=cluster, job_id="72", started=now - 600, seen_at=now - 90, gone_at=now, ask_at=now + 60
    )
    GuidePage.objects.create(slug="ours", markdown="# Ours\n\n{{ cards }}\n")
    digest_ended(choose(all_clusters(), "site"))
    advisor.Forecast.objects.create(cluster=cluster, job_id="6", made_at=NOW.timestamp(), usual=600)
    week = NOW + timedelta(days=7)
    watch = Watch.objects.create(
        user=admin, kind="free", cluster=cluster, question={"vram_gb": "24"}, created=NOW, expires=week
    )
    Event.objects.create(user=admin, key="told", expires=week)
    times = {"created": NOW, "due": NOW, "send_by": week}
    Message.objects.create(
        user=admin, kind="free", channel="mail", ends_watch=watch, subject="Free", body="Go.", **times
    )


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "portal.settings"
    django.setup()
    with clock(NOW):
        print(json.dumps(fill() if sys.argv[1] == "fill" else list(ask(json.load(sys.stdin)))))
