"""How `gpu-portal serve` runs gunicorn."""

import gc
import os
import threading
from importlib import import_module
from typing import Any

# Browsers hold idle connections open, which would block a worker that has no threads.
threads = 4
# A worker waits 5 s for a request on such a connection. If it is killed sooner, gunicorn blames the memory.
graceful_timeout = 8
preload_app = True
loglevel = "warning"
control_socket_disable = True
forwarded_allow_ips = ""  # GPU_PORTAL_TRUSTED_PROXIES alone says whom to believe

LIFELINE = "SERVE_LIFELINE_FD"
"""The variable that names a pipe from `serve`. Nothing is sent on it."""
_REQUESTS_BETWEEN_CLOSES = 40


def when_ready(_: Any) -> None:
    """However `serve` ends, gunicorn must not keep its port and pass for a portal that collects."""

    def end_with_serve() -> None:
        os.read(int(os.environ[LIFELINE]), 1)
        os._exit(1)

    if LIFELINE in os.environ:
        threading.Thread(target=end_with_serve, daemon=True).start()


def post_fork(arbiter: Any, worker: Any) -> None:
    """Each worker holds the port too."""
    when_ready(arbiter)


def on_starting(_: Any) -> None:
    """A search for cycles stops every request, so the modules, which live for ever, are left out of it."""
    import_module("portal.urls")
    gc.freeze()


def pre_request(worker: Any, request: Any) -> None:
    """A kept connection stays with its worker. Closing one now and then lets an idle worker take it."""
    if worker.nr % _REQUESTS_BETWEEN_CLOSES == _REQUESTS_BETWEEN_CLOSES - 1:
        request.force_close()
