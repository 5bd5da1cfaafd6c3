"""The one shape of every API error."""

from collections.abc import Iterator
from typing import Any

import msgspec
from django.http import Http404, HttpResponse
from rest_framework import exceptions, views
from rest_framework.response import Response

from portal.api.json import JSONRenderer


class Problem(msgspec.Struct):
    code: str
    message: str
    fields: dict[str, list[str]] = {}


class Error(msgspec.Struct):
    error: Problem


def error_response(status: int, code: str, message: str) -> HttpResponse:
    return HttpResponse(msgspec.json.encode(Error(Problem(code, message))), "application/json", status)


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Http404):
        error = exceptions.NotFound(*error.args)
    response = views.exception_handler(error, context)
    if response is None:
        return None
    # The schema and its page have renderers of their own, which cannot write an Error.
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type
    if isinstance(error, exceptions.ValidationError):
        fields: dict[str, list[str]] = {}
        for name, message in _flatten(error.detail, ""):
            fields.setdefault(name, []).append(message)
        summary = " ".join(
            f"{name}: {' '.join(messages)}".removeprefix(": ") for name, messages in fields.items()
        )
        fields.pop("", None)
        response.data = Error(Problem("invalid", summary, fields))
    else:
        detail = response.data["detail"]
        response.data = Error(Problem(detail.code, str(detail)))
    return response


def _flatten(detail: object, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, value in detail.items():
            yield from _flatten(value, name if key == "non_field_errors" else f"{name}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for index, item in enumerate(detail):
            yield from _flatten(item, f"{name}.{index}" if isinstance(item, dict) else name)
    else:
        yield name, str(detail)
