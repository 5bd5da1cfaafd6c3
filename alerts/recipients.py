"""Where a user's mail goes, and what they may be told of."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from alerts.models import Kind
from inventory.clusters.viewer import EDIT_INVENTORY, rights_have_lapsed


def address_of(user: User) -> str:
    """It is blank if the user cannot be mailed."""
    if not (settings.MAIL_SERVER and user.is_active):
        return ""
    address = user.email or f"{user.get_username()}@{settings.MAIL_SERVER.user_domain}"
    try:
        validate_email(address)
    except ValidationError:
        return ""
    return address


def may_be_told(user: User, kind: str) -> bool:
    if kind not in (Kind.STALE, Kind.ATTENTION):
        return True
    is_admin = user.is_staff and not rights_have_lapsed(user)
    return is_admin and (kind == Kind.STALE or user.has_perms(EDIT_INVENTORY))
