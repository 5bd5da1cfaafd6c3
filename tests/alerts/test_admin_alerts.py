"""What admins are told, by mail and in their chat."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.db import IntegrityError
from django.utils import timezone

from alerts.channels import without_markup
from alerts.models import Message
from alerts.rounds import run_round
from inventory.clusters.viewer import RIGHTS_LAST
from inventory.models import Cluster, Collection
from tests.support.alerting import URL, age_the_reading, read_site, retry, watching
from tests.support.clusters import node_line
from tests.support.ended import ended, store
from tests.support.inboxes import body, chat_service
from tests.support.settings import configured, read_settings

ADMIN = {"is_staff": True, "is_superuser": True}
MAIL = {"URL": URL, "MAIL_URL": "smtp://127.0.0.1", "MAIL_FROM": "hpc@example.edu"}


@pytest.fixture
def chat(inbox):
    with chat_service() as running, configured(URL=URL, CHAT_URLS=running.url):
        yield running


def test_each_outage_is_told_once_and_one_failed_reading_is_not(inbox, chat, site):
    watching("boss", "stale", **ADMIN)
    Collection.objects.update(error="cannot parse JobName=private")
    run_round()
    assert inbox.mails == []

    for _ in range(2):
        age_the_reading()
        run_round()
        run_round()
        read_site()

    assert inbox.subjects == ["The portal has no fresh reading of cluster site"] * 2
    assert [post["title"] for post in chat.posts if "fresh" in post["title"]] == inbox.subjects
    assert "private" not in str(chat.posts)


def test_only_what_is_new_under_needs_attention_is_told(inbox, site):
    watching("boss", "attention", **ADMIN)
    read_site(more=node_line("n1"))
    run_round()
    read_site(more=node_line("n1") + node_line("n2") + node_line("n3"))
    run_round()
    run_round()

    assert len(inbox.mails) == 2
    assert "- n[2-3]: The node is new in Slurm." in body(inbox.mails[1])
    assert "n1" not in body(inbox.mails[1]).partition("See more")[0]


def test_someone_who_is_no_longer_an_admin_is_not_told(inbox, site, settings):
    settings.ADMIN_GROUPS = frozenset({"hpc"})
    watching("left", "stale", last_login=timezone.now() - RIGHTS_LAST - timedelta(days=1), **ADMIN)
    watching("demoted", "stale", "attention")
    watching("editor", "attention", is_staff=True)
    read_site(more=node_line("n1"))
    age_the_reading()

    run_round()

    assert inbox.mails == []


def test_a_chat_that_is_down_is_told_later_and_never_of_jobs(inbox, chat, site, caplog):
    watching("ada", "failed", **ADMIN)
    store(site, ended(7, "FAILED"))
    Cluster.objects.update(title="<!channel> @here")
    read_site(more=node_line("n1"))
    chat.status = 503
    run_round()
    assert len(inbox.mails) == 1

    chat.status = 200
    retry()
    retry()

    [post] = chat.posts
    assert f"{URL}admin/inventory/" in post["message"]
    assert "channel" in post["title"]
    assert [word for word in ("train", "<!", "@here") if word in str(post)] == []
    assert "secret-token" not in caplog.text + str(list(Message.objects.values()))
    with pytest.raises(IntegrityError):
        Message.objects.filter(user=User.objects.get()).update(user=None, channel="a chat")


def test_text_cannot_become_chat_markup():
    text = without_markup("[a](http://x) <@U1> `c` *b* _i_ ~s~ &lt; n[1-2] a100_80gb")

    assert [each for each in ("](", "://", "<", "@", "`", "*", "_i", "~", "&") if each in text] == []
    assert text.endswith("n[1-2] a100_80gb")


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        (MAIL | {"URL": ""}, "needs GPU_PORTAL_URL"),
        (MAIL | {"MAIL_URL": "imap://a:hunter2@127.0.0.1"}, "must look like"),
        (MAIL | {"MAIL_URL": "smtp+tls://a:hunter2/x@127.0.0.1"}, "must look like"),
        (MAIL | {"MAIL_URL": "smtp://a:hunter2@127.0.0.1"}, "unencrypted"),
        (MAIL | {"MAIL_FROM": ""}, "GPU_PORTAL_MAIL_FROM"),
        (MAIL | {"MAIL_DOMAIN": "a b"}, "GPU_PORTAL_MAIL_DOMAIN"),
        ({"URL": URL, "CHAT_URLS": "json://127.0.0.1 nonesuch://hunter2"}, "Address 2"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret(variables, words, caplog):
    with pytest.raises(ImproperlyConfigured, match=words) as refusal:
        read_settings(**variables)

    assert "hunter2" not in str(refusal.value) + caplog.text
