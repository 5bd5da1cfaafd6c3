"""Waiting for a card."""

import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from advisor.web.input.question import QuestionInput
from alerts.models import Message, Watch
from alerts.rounds import run_round
from inventory.models import Collection
from inventory.slurm.snapshot import SlurmConfig
from tests.support.alerting import age_the_reading, ask_for_a_card, read_site, retry, watching
from tests.support.inboxes import body


@pytest.fixture(autouse=True)
def _ada_waits(inbox, client):
    read_site(free=False)
    client.force_login(watching("ada"))
    page = client.get("/advisor/?vram_gb=24&time=4h&partitions=gpu").text
    question = html.unescape(re.search(r'name="question" value="([^"]*)"', page)[1])
    for _ in range(2):
        assert client.post("/alerts/free/", {"question": question}).status_code == 302


def test_one_message_ends_the_watch(inbox, client):
    run_round()
    assert (inbox.subjects, Watch.objects.count()) == ([], 1)

    read_site()
    run_round()
    run_round()

    assert inbox.subjects == ["A card that fits your job is free: L40S 45 GB"]
    assert re.search(r"srun .*--time=04:00:00", body(inbox.mails[0]))
    assert "GPU memory: 24 GB; Partitions: gpu; Time: 4h" in body(inbox.mails[0])
    assert not Watch.objects.exists()
    assert "tell-me" not in client.get("/advisor/?vram_gb=24").text


def test_a_message_does_not_tell_what_private_data_hides(inbox):
    read_site(config=SlurmConfig(private_data=("nodes",)))

    run_round()

    assert (inbox.subjects, Watch.objects.count()) == ([], 1)


@pytest.mark.parametrize("spoil", [age_the_reading, lambda: Collection.objects.update(error="no answer")])
def test_a_stale_reading_never_says_free(inbox, spoil):
    read_site()
    spoil()

    run_round()

    assert (inbox.subjects, Watch.objects.count()) == ([], 1)


def test_a_card_taken_while_mail_is_down_is_not_announced_but_the_next_is(inbox):
    inbox.stop()
    read_site()
    run_round()
    assert Message.objects.count() == 1
    inbox.start()

    read_site(free=False)
    retry()
    assert inbox.subjects == []
    read_site()
    retry()

    assert len(inbox.mails) == 1


def test_the_watch_ends_after_a_week(inbox):
    assert (Watch.objects.get().expires - timezone.now()).days == 6
    Watch.objects.update(expires=timezone.now() - timedelta(seconds=1))
    read_site()

    run_round()

    assert (inbox.subjects, Watch.objects.count()) == ([], 0)


def test_only_its_owner_ends_a_watch(client):
    watch = Watch.objects.get()
    for user, left in ((watching("bob"), 1), (watch.user, 0)):
        client.force_login(user)
        client.post(f"/alerts/free/{watch.pk}/end/")
        assert Watch.objects.count() == left


@pytest.mark.parametrize("odd", ["a\0b", "a\ud800b"])
def test_a_character_that_no_database_keeps_is_refused_in_any_field(client, odd):
    replies = {name: ask_for_a_card(client, **{name: odd}) for name in QuestionInput._declared_fields}

    assert [name for name, reply in replies.items() if reply.status_code != 400] == []


def test_what_cannot_be_watched_is_refused_with_its_cause(client):
    assert "No card here fits" in ask_for_a_card(client, card="l40s", vram_gb="900").text
    assert "cannot read that request" in ask_for_a_card(client, time={"a": "\0"}).text
    assert "Shorten it" in ask_for_a_card(client, model="x" * 100_001).text
    assert "only part of that request" in client.post("/alerts/free/", {"question": "[" * 9999}).text
    assert [ask_for_a_card(client, vram_gb=size).status_code for size in range(1, 6)] == [302] * 4 + [400]
    assert Watch.objects.count() == 5
