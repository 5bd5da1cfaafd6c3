"""How Slurm is reached. That is set in the environment, never through the web."""

import os
import re
import shlex
import time
from pathlib import Path

from django.conf import settings

from inventory.decoding import to_text
from inventory.slurm.errors import SlurmError
from inventory.slurm.sources.commands import CommandSource
from inventory.slurm.sources.rest import RestSource

DEFAULT_CLUSTER = "default"
_PROBE_SECONDS = 4


def _suffix(cluster: str) -> str:
    return "__" + re.sub(r"[^A-Z0-9]", "_", cluster.upper())


def slurm_source(cluster: str, timeout: float | None = None) -> CommandSource | RestSource:
    """A cluster that has any GPU_PORTAL_SLURM_...__NAME setting uses only those, so no token strays."""
    own = any(key.startswith("GPU_PORTAL_SLURM_") and key.endswith(_suffix(cluster)) for key in os.environ)

    def setting(name: str) -> str:
        return os.environ.get(f"GPU_PORTAL_{name}{_suffix(cluster) if own else ''}", "").strip()

    timeout = timeout or settings.SLURM_TIMEOUT
    if url := setting("SLURM_URL"):
        return RestSource(
            url, _token(setting("SLURM_TOKEN"), setting("SLURM_TOKEN_FILE")), setting("SLURM_USER"), timeout
        )
    try:
        prefix = tuple(shlex.split(setting("SLURM_PREFIX")))
    except ValueError as error:
        raise SlurmError(f"GPU_PORTAL_SLURM_PREFIX cannot be read: {error}") from error
    conf = setting("SLURM_CONF")
    return CommandSource(prefix, timeout, {"SLURM_CONF": conf} if conf else None)


def _token(token: str, path: str) -> str:
    """The file is read each time, so that cron can renew it."""
    try:
        token = to_text(Path(path).read_bytes()).strip() if path else token
    except OSError as error:
        raise SlurmError(f"cannot read GPU_PORTAL_SLURM_TOKEN_FILE: {error.strerror}") from error
    if not token:
        raise SlurmError(
            "slurmrestd needs a token: set GPU_PORTAL_SLURM_TOKEN or GPU_PORTAL_SLURM_TOKEN_FILE"
        )
    return token.removeprefix("SLURM_JWT=")


def slurm_answers() -> None:
    """Raise SlurmError unless the default cluster's Slurm answers within a few seconds."""
    source = slurm_source(next(iter(settings.CLUSTERS), DEFAULT_CLUSTER), _PROBE_SECONDS)
    if isinstance(source, CommandSource):
        source.listing("partitions", time.monotonic() + _PROBE_SECONDS)
    else:
        source.read()
