"""The data folder: the SQLite database, the secret key, and the lock that guards making them."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def home_folder() -> Path:
    if chosen := os.environ.get("GPU_PORTAL_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "gpu-portal"


@contextmanager
def locked(home: Path, purpose: str) -> Iterator[None]:
    """Commands may start side by side on an empty folder."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (home / f"{purpose}.lock").open("a")
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to the data folder {home}: {error.strerror}. "
            "Set GPU_PORTAL_HOME to a folder that you can write to."
        ) from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def stored_secret(home: Path) -> str:
    path = home / "secret-key"
    with locked(home, "secret-key"):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
