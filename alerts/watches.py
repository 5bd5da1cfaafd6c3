"""What a user may ask to be told of, and their asking."""

import json
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from advisor.web.input.question import QuestionInput
from advisor.web.text import error_lines
from alerts.models import Kind, Watch
from alerts.news.free import read_question
from alerts.outbox import stop
from alerts.recipients import may_be_told
from inventory.clusters.now import ClusterNow
from inventory.measurements.models import NodeMeasurement

MAX_CARD_WATCHES = 5
MAX_QUESTION_LENGTH = 100_000


class NotWatched(Exception):
    """The message is for the user."""


def offered(user: User) -> list[Kind]:
    measured = NodeMeasurement.objects.exists()
    return [
        kind
        for kind in Kind
        if kind != Kind.FREE and (measured or kind != Kind.IDLE) and may_be_told(user, kind)
    ]


@transaction.atomic
def choose(user: User, chosen: list[str]) -> None:
    """Choosing a kind again renews it, and keeps the time since which its jobs count."""
    now, kinds = timezone.now(), [kind for kind in offered(user) if kind in chosen]
    stop(user, [kind for kind in Kind if kind != Kind.FREE and kind not in kinds])
    for kind in kinds:
        renewed = {"expires": now + Watch.lifetime(kind)}
        user.watches.update_or_create(kind=kind, defaults=renewed, create_defaults=renewed | {"created": now})


def watch_for_card(user: User, cluster: ClusterNow, question_json: str) -> None:
    typed = _typed(question_json)
    if cluster.state is None or cluster.is_demo:
        raise NotWatched("The portal has no real reading of this cluster, so it cannot watch for a card.")
    if not (form := read_question(cluster, user, typed)).is_valid():
        raise NotWatched(f"The advisor cannot read that request. {error_lines(form.labelled_errors())}")
    if not form.question().put_to(cluster).lead:
        raise NotWatched(
            "No card here fits that request, so waiting will not help. Change it in the advisor."
        )
    with transaction.atomic():
        User.objects.select_for_update().get(pk=user.pk)  # A double click sends two at once.
        own, now = list(user.watches.filter(kind=Kind.FREE)), timezone.now()
        same = next((each for each in own if (each.cluster_id, each.question) == (cluster.id, typed)), None)
        if not same and len(own) >= MAX_CARD_WATCHES:
            raise NotWatched(
                f"You can wait for {MAX_CARD_WATCHES} requests at most. "
                "Stop waiting for one of those below, then ask again."
            )
        watch = same or Watch(user=user, kind=Kind.FREE, cluster_id=cluster.id, question=typed, created=now)
        watch.expires = now + Watch.lifetime(Kind.FREE)
        watch.save()


def _typed(question_json: str) -> dict[str, Any]:
    if len(question_json) > MAX_QUESTION_LENGTH:
        raise NotWatched(
            f"That request has over {MAX_QUESTION_LENGTH:,} characters. Shorten it and ask again."
        )
    try:
        typed = json.loads(question_json)
        # JSON can spell half of a character, which no page or database can hold.
        json.dumps(typed, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        typed = None
    if not isinstance(typed, dict):
        raise NotWatched("The portal received only part of that request. Ask again in the advisor.")
    return {
        name: [str(each) for each in value] if isinstance(value, list) else str(value)
        for name, value in QuestionInput.given(typed).items()
        if name in QuestionInput._declared_fields
    }
