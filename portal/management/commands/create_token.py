from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from portal.models import ApiToken


class Command(BaseCommand):
    help = "Print a new API token that acts as the user. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="command line", help="what the token is for")
        parser.add_argument("--scope", choices=ApiToken.Scope.values, default=ApiToken.Scope.WRITE.value)
        parser.add_argument("--days", type=int, help="how long it lasts (default: until it is revoked)")

    def handle(
        self, *args: Any, username: str, name: str, scope: str, days: int | None, **options: Any
    ) -> None:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(f'There is no user "{username}". Create one with: gpu-portal createsuperuser')
        if len(name) > 100:
            raise CommandError("--name is longer than 100 characters.")
        if days is not None and not 1 <= days <= 36_500:
            raise CommandError("--days must be from 1 to 36500.")
        if scope == ApiToken.Scope.AGENT and scope not in ApiToken.scopes_for(user):
            raise CommandError(f"An agent's reports change the inventory, which {username} may not edit.")
        expires_at = timezone.now() + timedelta(days) if days else None
        self.stdout.write(ApiToken(user=user, name=name, scope=scope, expires_at=expires_at).issue())
