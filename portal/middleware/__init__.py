"""Each of these is in MIDDLEWARE only while its setting is on."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]
