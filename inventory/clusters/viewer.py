"""Whoever is looking at a page or a reply, and what rights they have."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.utils import timezone

Viewer = User | AnonymousUser
UNIX_GROUPS = "unix_groups"
"""An attribute of a viewer whose groups come from the system, not from the portal."""
RIGHTS_LAST = timedelta(days=30)
EDIT_INVENTORY = (
    "inventory.change_node",
    "inventory.change_gpugroup",
    "inventory.change_partition",
    "inventory.add_card",
)
"""The permissions that Needs attention and the imports require."""


def groups_of(viewer: Viewer) -> frozenset[str]:
    """The portal's groups are taken for Unix groups."""
    return frozenset(getattr(viewer, UNIX_GROUPS, None) or viewer.groups.values_list("name", flat=True))


def rights_have_lapsed(user: User) -> bool:
    """The portal learns of a lost group only when its user signs in, which tokens and mail never need."""
    by_group = settings.ADMIN_GROUPS and user.is_staff and not user.has_usable_password()
    return bool(by_group and user.last_login and timezone.now() - user.last_login > RIGHTS_LAST)
