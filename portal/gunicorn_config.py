"""How `gpu-portal serve` runs gunicorn."""

from typing import Any

# Browsers hold idle connections open, which would block a worker that has no threads.
threads = 4
graceful_timeout = 5
loglevel = "warning"
control_socket_disable = True
forwarded_allow_ips = ""  # GPU_PORTAL_TRUSTED_PROXIES alone says whom to believe

_REQUESTS_BETWEEN_CLOSES = 40


def pre_request(worker: Any, request: Any) -> None:
    """A kept connection stays with its worker. Closing one now and then lets an idle worker take it."""
    if worker.nr % _REQUESTS_BETWEEN_CLOSES == _REQUESTS_BETWEEN_CLOSES - 1:
        request.force_close()
