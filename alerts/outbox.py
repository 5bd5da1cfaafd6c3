"""Puts news into the outbox: each event once, and no more messages a day than the cap."""

import hashlib
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from alerts.channels import without_markup
from alerts.links import absolute
from alerts.models import MAIL, Event, Kind, Message, Watch
from alerts.news.letter import Letter, News, one_line
from inventory.clusters.now import ClusterNow, all_clusters
from inventory.wording import plural

KEPT = timedelta(days=7)
_DAY = timedelta(days=1)
_BATCH = 500


class Recipient(NamedTuple):
    """A user by mail, or one of the admins' chats."""

    user: User | None
    channel: str = MAIL

    def messages_left(self) -> int:
        today = Message.objects.filter(
            user=self.user, channel=self.channel, created__gt=timezone.now() - _DAY
        )
        return int(settings.ALERTS_PER_DAY) - today.count()


def waiting() -> QuerySet[Message]:
    return Message.objects.filter(state=Message.State.WAITING)


def tell(to: Recipient, kind: str, cluster: ClusterNow, news: News) -> None:
    """News that the cap holds back stays new, and so shares the next message that the cap allows."""
    now, about = timezone.now(), f"{to.user and to.user.pk} {to.channel} {kind} {cluster.id}"
    # An event is remembered for this long after it was last seen. A mended node can be news again.
    memory = timedelta(days=1 if kind == Kind.ATTENTION else 60)
    new = {hashlib.sha256(f"{about} {key}".encode(errors="replace")).hexdigest(): key for key in news.keys}
    digests = list(new)
    for start in range(0, len(digests), _BATCH):
        told = Event.objects.filter(key__in=digests[start : start + _BATCH])
        known = dict(told.values_list("key", "expires"))
        if any(expires < now + memory / 2 for expires in known.values()):
            told.update(expires=now + memory)
        for digest in known:
            del new[digest]
    if not new or to.messages_left() <= 0:
        return
    message = _message(to, kind, cluster, news.write(list(new.values())), now + KEPT)
    with transaction.atomic():
        Event.objects.bulk_create(Event(user=to.user, key=digest, expires=now + memory) for digest in new)
        message.save()


def tell_of_free_card(watch: Watch, cluster: ClusterNow, letter: Letter | None) -> None:
    """The watch ends when its message has gone out. Until then, each reading rewrites or withdraws it."""
    to = Recipient(watch.user)
    if unsent := waiting().filter(ends_watch=watch).first():
        unsent.delete()
    if letter and cluster.collected_at and to.messages_left() > 0:
        stale_at = cluster.collected_at + timedelta(seconds=settings.STALE_SECONDS)
        message = _message(to, Kind.FREE, cluster, letter, stale_at)
        message.ends_watch = watch
        if unsent:
            message.attempts, message.due = unsent.attempts, unsent.due
        message.save()


def _message(to: Recipient, kind: str, cluster: ClusterNow, letter: Letter, send_by: datetime) -> Message:
    subject, lines = letter.subject, "\n".join(letter.lines).split("\n")
    if kind not in (Kind.STALE, Kind.ATTENTION) and len(all_clusters()) > 1:
        subject = f"[{cluster.label}] {subject}"
    subject, body = one_line(subject), "\n".join(one_line(line.expandtabs()) for line in lines)
    if to.channel != MAIL:
        subject, body = without_markup(subject), without_markup(body)
    body += f"\n\nSee more: {absolute(letter.link)}"
    if to.messages_left() == 1:
        body += (
            f"\n\nYou have reached the limit of {plural(settings.ALERTS_PER_DAY, 'message')} in 24 hours, "
            "so any further alerts will be sent later."
        )
    now = timezone.now()
    return Message(
        user=to.user,
        channel=to.channel,
        kind=kind,
        subject=subject,
        body=re.sub(r"\n{3,}", "\n\n", body),
        created=now,
        due=now,
        send_by=send_by,
    )


def stop(user: User, kinds: list[str]) -> None:
    """What has not gone out yet is withdrawn too."""
    with transaction.atomic():
        waiting().filter(user=user, kind__in=kinds).delete()
        user.watches.filter(kind__in=kinds).delete()


def forget_the_old() -> None:
    now = timezone.now()
    for old in (
        Watch.objects.filter(expires__lt=now),
        Event.objects.filter(expires__lt=now),
        Message.objects.filter(created__lt=now - KEPT),
        waiting().filter(kind=Kind.FREE, ends_watch=None),
    ):
        if old.exists():  # On SQLite even an empty deletion waits for the write lock.
            old.delete()
