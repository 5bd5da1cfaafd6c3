from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from portal.models import TOKEN_DAYS, ApiToken


class Command(BaseCommand):
    help = "Print a new API token that acts as the user. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", help="the user that the token acts as")
        parser.add_argument("--name", default="command line", help="what the token is for")
        parser.add_argument(
            "--scope",
            choices=ApiToken.Scope.values,
            default=ApiToken.Scope.READ.value,
            help=(
                "what the token may do: read (the default) gets data and advice, write also edits, and "
                "agent sends a node's measurements"
            ),
        )
        parser.add_argument(
            "--days",
            default=str(TOKEN_DAYS),
            help=f"how many days the token lasts, or the word never (default: {TOKEN_DAYS})",
        )

    def handle(self, *args: Any, username: str, name: str, scope: str, days: str, **options: Any) -> None:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(
                f'There is no active user "{username}". '
                "Have them sign in once, or add them under Users in the admin."
            )
        if len(name) > 100:
            raise CommandError("--name is longer than 100 characters.")
        if days != "never" and not (days.isdecimal() and len(days) <= 5 and 1 <= int(days) <= 36_500):
            raise CommandError("--days must be from 1 to 36500, or the word never.")
        if scope == ApiToken.Scope.AGENT and scope not in ApiToken.scopes_for(user):
            raise CommandError(
                f"{username} cannot have an agent token, because an agent's reports change the inventory. "
                "Name a user who may edit the inventory."
            )
        expires_at = None if days == "never" else timezone.now() + timedelta(int(days))
        self.stdout.write(ApiToken(user=user, name=name, scope=scope, expires_at=expires_at).issue())
