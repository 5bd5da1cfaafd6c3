"""Accounts that an OIDC provider, an LDAP directory or a proxy vouches for."""

import re
from collections.abc import Collection
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils import timezone

from inventory.slurm.errors import excerpt
from portal.storage.write_queue import if_writable

MAX_GROUPS = 500
_USER_NAME = re.compile(r"[\w.@+-]{1,150}", re.ASCII)
_MAX_GROUP_LENGTH = 150


class SignInRefused(Exception):
    """The message is for the user."""


def campus_user(name: str) -> User:
    """The account of that name, made at its first use."""
    user, _ = User.objects.get_or_create(
        username=account_name(name), defaults={"password": lambda: make_password(None)}
    )
    return _admitted(user)


def campus_reader(name: str, groups: Collection[str] | None) -> User:
    """If the account cannot be updated now, return a stand-in that has none of its stored groups."""
    with if_writable():
        user = campus_user(name)
        apply_groups(user, groups)
        return user
    name, admin = account_name(name), not settings.ADMIN_GROUPS.isdisjoint(groups or ())
    if stored := User.objects.filter(username=name).first():
        _admitted(stored)
    return User(pk=0, username=name, password=make_password(None), is_superuser=admin, is_staff=admin)


def account_name(name: str) -> str:
    if settings.USER_DOMAIN and name.lower().endswith(f"@{settings.USER_DOMAIN}"):
        name = name.rpartition("@")[0]
    if not _USER_NAME.fullmatch(name):
        raise SignInRefused(
            f'"{excerpt(name, 60)}" cannot be a user name: use up to 150 letters, digits and . @ + - _'
        )
    return name


def _admitted(user: User) -> User:
    name = user.username
    # Whoever is called "admin" on campus is not the portal's admin.
    if user.has_usable_password():
        raise SignInRefused(
            f'You cannot sign in, because a local account with a password is also named "{name}". '
            "Ask an admin to rename it, or to turn its password off."
        )
    if not user.is_active:
        raise SignInRefused(f'The account "{name}" has been turned off in this portal.')
    return user


def apply_groups(user: User, groups: Collection[str] | None) -> None:
    """None means that no groups were told. Nothing is written unless something has changed."""
    if groups is not None or settings.ADMIN_GROUPS:
        _set_groups(user, groups or ())
    if settings.ADMIN_GROUPS:
        admin = not settings.ADMIN_GROUPS.isdisjoint(groups or ())
        staff = admin or user.groups.filter(permissions__isnull=False).exists()
        if (user.is_superuser, user.is_staff) != (admin, staff):
            user.is_superuser, user.is_staff = admin, staff
            User.objects.filter(pk=user.pk).update(is_superuser=admin, is_staff=staff)
    now = timezone.now()
    if user.last_login is None or now - user.last_login > timedelta(hours=1):
        with if_writable():
            User.objects.filter(pk=user.pk).update(last_login=now)


def _set_groups(user: User, groups: Collection[str]) -> None:
    storable = sorted(
        name for name in set(groups) if 0 < len(name) <= _MAX_GROUP_LENGTH and name.isprintable()
    )
    names = set(storable[:MAX_GROUPS])
    if names != set(user.groups.values_list("name", flat=True)):
        with transaction.atomic():
            Group.objects.bulk_create([Group(name=name) for name in sorted(names)], ignore_conflicts=True)
            user.groups.set(Group.objects.filter(name__in=names))
