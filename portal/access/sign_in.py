"""The sign-in page, which the admin site uses too."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth import views
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.db import SessionStore
from django.dispatch import receiver
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from portal.access.campus_users import SignInRefused
from portal.web import branding

logger = logging.getLogger(__name__)


def _door_context(problem: str = "") -> dict[str, Any]:
    return {
        "oidc": settings.OIDC is not None,
        "ldap": settings.LDAP is not None,
        "open_to_all": not settings.REQUIRE_SIGN_IN,
        "problem": problem,
        "site": branding.site(),
    }


def _door(request: HttpRequest, problem: str, status: int) -> HttpResponse:
    context = {**_door_context(problem), "form": AuthenticationForm(), "next": request.POST.get("next", "")}
    return render(request, "registration/login.html", context, status=status)


class SignIn(views.LoginView):
    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context) | _door_context()  # Django has a `site` of its own

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().post(request, *args, **kwargs)
        except SignInRefused as refusal:
            logger.warning("Signing in by LDAP failed: %s", refusal)
            return _door(request, str(refusal), 403)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        SessionStore.clear_expired()  # so that no cron job has to
        return super().form_valid(form)


@receiver(user_logged_in)
def _fix_end_of_session(request: HttpRequest, user: User, **_: Any) -> None:
    """Otherwise any write to the session would put off the next check of a campus user's groups."""
    if not user.has_usable_password():
        request.session.set_expiry(timedelta(seconds=settings.SESSION_COOKIE_AGE))


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    return redirect_to_login(request.GET.get("next") or reverse("admin:index"))


def name_to_lock(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """A directory takes many spellings of one name, and they must share its five tries."""
    typed = str((credentials or request.POST).get("username", ""))
    return typed.strip().lower().removesuffix(f"@{settings.USER_DOMAIN}")


def locked_out(request: HttpRequest, response: HttpResponse, credentials: object) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    problem = (
        "Too many wrong passwords were entered for this user from your network address. "
        f"Try again in {seconds // 60} minutes."
    )
    response = _door(request, problem, 429)
    response["Retry-After"] = seconds
    return response


@never_cache
@require_GET
def oidc_step(request: HttpRequest, returning: bool) -> HttpResponse:
    if settings.OIDC is None:
        raise Http404("This portal does not offer single sign-on (OIDC).")
    from portal.access import oidc

    SessionStore.clear_expired()
    try:
        response = oidc.finish(request) if returning else oidc.begin(request)
    except SignInRefused as refusal:
        logger.warning("Signing in by OIDC failed: %s", refusal)
        return _door(request, str(refusal), 403)
    return response
