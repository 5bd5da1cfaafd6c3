from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError

from portal.models import ApiToken


class Command(BaseCommand):
    help = "Print a new API token that acts as the user. It is shown only this once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="command line", help="what the token is for")

    def handle(self, *args: Any, username: str, name: str, **options: Any) -> None:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise CommandError(f'There is no user "{username}". Create one with: gpu-portal createsuperuser')
        if len(name) > 100:
            raise CommandError("--name is longer than 100 characters.")
        self.stdout.write(ApiToken(user=user, name=name).issue())
