"""Knows a user of `gpus` by a MUNGE credential. That lets them read as themselves, and nothing more."""

import grp
import os
import pwd
import re
import subprocess

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.utils.cache import patch_cache_control

from inventory.clusters.viewer import UNIX_GROUPS
from inventory.slurm.errors import excerpt
from portal.access.campus_users import SignInRefused
from portal.access.refusals import refuse
from portal.middleware import Handler
from portal.middleware.tokens import only_reads

LONGEST_LIFE_SECONDS = 60
_CREDENTIAL = re.compile(r"MUNGE:[A-Za-z0-9+/=]{1,4000}:")
_FIELD = re.compile(r"^(\w+): +(?:.*\()?([0-9]+)\)?$", re.MULTILINE)


def accept_munge(get_response: Handler) -> Handler:
    public = settings.PUBLIC_ADDRESS
    assert public is not None

    def middleware(request: HttpRequest) -> HttpResponse:
        scheme, _, credential = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "munge":
            return get_response(request)
        try:
            request.user = _reader(_sender(credential.strip(), public.url))
        except SignInRefused as refusal:
            response = refuse(
                request, 401, "authentication_failed", f"MUNGE could not confirm who you are: {refusal}"
            )
            response["WWW-Authenticate"] = "Munge"
            return response
        if not only_reads(request):
            return refuse(
                request,
                403,
                "permission_denied",
                "A MUNGE credential may only read. To make a change, send an API token.",
            )
        response = get_response(request)
        patch_cache_control(response, private=True)
        return response

    return middleware


def _sender(credential: str, url: str) -> int:
    """munged itself refuses one that is forged, expired or has been decoded before."""
    if not _CREDENTIAL.fullmatch(credential):
        raise SignInRefused("that is not a credential.")
    command = ["unmunge", f"--socket={settings.MUNGE_SOCKET}", "--keys=STATUS,UID,UID_RESTRICTION,TTL"]
    try:
        done = subprocess.run(
            command, input=credential, capture_output=True, text=True, errors="replace", timeout=5
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SignInRefused("the portal cannot run unmunge.") from error
    if done.returncode:
        said = re.search(r"(?:Error|STATUS): +([^(\n]*)", done.stderr + done.stdout)
        raise SignInRefused(f"{excerpt(said[1], 200) if said else 'unmunge failed'}.")
    head, _, payload = done.stdout.partition("\n\n")
    fields = {name: int(value) for name, value in _FIELD.findall(head)}
    if fields.get("UID_RESTRICTION") != os.geteuid():
        raise SignInRefused("the credential must be restricted to the portal's account.")
    if fields["TTL"] > LONGEST_LIFE_SECONDS:
        raise SignInRefused(f"the credential is valid for more than {LONGEST_LIFE_SECONDS} s.")
    if payload != f"gpu-portal {url}":
        raise SignInRefused(f"the credential is not for {url}.")
    return fields["UID"]


def _reader(uid: int) -> User:
    """It is never stored, so it has none of the rights of an account of that name."""
    try:
        entry = pwd.getpwuid(uid)
    except KeyError:
        raise SignInRefused(f"the portal's host has no user {uid}.") from None
    if User.objects.filter(username=entry.pw_name, is_active=False).exists():
        raise SignInRefused(f'the account "{entry.pw_name}" has been turned off in this portal.')
    user = User(pk=0, username=entry.pw_name, password=make_password(None))
    vars(user)[UNIX_GROUPS] = frozenset(
        filter(None, map(_group_name, os.getgrouplist(entry.pw_name, entry.pw_gid)))
    )
    return user


def _group_name(gid: int) -> str:
    try:
        return grp.getgrgid(gid).gr_name
    except KeyError:
        return ""
