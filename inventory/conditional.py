"""Answers 304 to a client that already has what the cluster's picture would show."""

import hashlib
from typing import Any

from django.http import HttpRequest
from django.views.decorators.http import condition

from inventory.current import cluster_of
from inventory.text.reply import wants_text

_PAGE_SECONDS = 10
"""A page states the reading's age, so a copy of it is good for only so long."""


def _data_tag(request: HttpRequest, *args: Any, **kwargs: Any) -> str:
    cluster = cluster_of(request)
    return f'W/"{cluster.version}-{cluster.stale:d}"'


def _page_tag(request: HttpRequest, *args: Any, **kwargs: Any) -> str:
    age = (cluster_of(request).age_seconds or 0) // _PAGE_SECONDS
    parts = (_data_tag(request), age, cluster_of(request).error, request.user.pk, wants_text(request))
    return f'W/"{hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()}"'


conditional_data = condition(etag_func=_data_tag)
conditional_page = condition(etag_func=_page_tag)
