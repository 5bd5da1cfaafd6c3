"""Find, start, wait for and stop the real programs that tests run against."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pytest

T = TypeVar("T")

SLURM_CLIENTS = ("sacct", "sacctmgr", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun")

# A program that is not listed comes in the package of its own name.
DEBIAN_PACKAGES = {
    **dict.fromkeys(SLURM_CLIENTS, "slurm-client"),
    "gmx": "gromacs",
    "initdb": "postgresql",
    "mariadb": "mariadb-server",
    "mariadbd": "mariadb-server",
    "modulecmd": "environment-modules",
    "mpirun": "openmpi-bin",
    "munged": "munge",
    "munge": "munge",
    "unmunge": "munge",
    "/usr/bin/python3": "python3",
    **dict.fromkeys(("pg_dump", "pg_restore", "psql"), "postgresql"),
    "pg_isready": "postgresql",
    "postgres": "postgresql",
    "promtool": "prometheus",
    "redis-cli": "redis-tools",
    "setpriv": "util-linux",
    "systemd-analyze": "systemd",
    "unshare": "util-linux",
}
NOT_FROM_DEBIAN = {
    "docker-compose": "put version 2 or later on PATH; conda-forge has it",
    "python3.6": "put it on PATH; conda-forge has it",
    **dict.fromkeys(
        ("accelerate", "conda", "ffmpeg", "llama-server", "ollama", "torchrun", "whisper"),
        "`make test-programs` installs it",
    ),
}

_ports_given: set[int] = set()


def search_path() -> str:
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    plugins = "/usr/libexec/docker/cli-plugins"  # where Docker's own packages put Compose
    return os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin", *map(str, postgres), plugins])


def _find(program: str) -> str | None:
    path = shutil.which(program, path=search_path())
    # pyenv has a shim for each version that it holds, and one that is not selected only fails.
    if path and program.startswith("python") and subprocess.run([path, "-V"], capture_output=True).returncode:
        return None
    return path


def require(*programs: str) -> str:
    """Return the first program's path, or skip the test if any is missing."""
    found = {program: _find(program) for program in programs}
    if missing := [program for program, path in found.items() if path is None]:
        packages = sorted({DEBIAN_PACKAGES.get(program, program) for program in missing})
        advice = NOT_FROM_DEBIAN.get(missing[0], f"apt-get install {' '.join(packages)}")
        skip_for_want_of(f"{', '.join(missing)}: {advice}")
    return str(found[programs[0]])


def skip_for_want_of(what: str) -> None:
    """Where every program is meant to be installed, fail instead."""
    if os.environ.get("GPU_PORTAL_TEST_REQUIRE_PROGRAMS") == "1":
        pytest.fail(f"needs {what}", pytrace=False)
    pytest.skip(f"needs {what}")


def free_port() -> int:
    # Below the range that Linux gives to outgoing connections, so that none of those
    # can take the port before the server binds it.
    while True:
        port = 15000 + secrets.randbelow(17000)
        if port in _ports_given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        _ports_given.add(port)
        return port


def accepts_connections(port: int, address: str = "127.0.0.1") -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


def wait_for(what: str, predicate: Callable[[], T | None], seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:g} s for {what}")
        time.sleep(0.1)
    return value


def family(pid: int) -> set[int]:
    """A process and all that descend from it, in whatever session."""
    found = {pid}
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            found.update(*(family(int(child)) for child in listing.read_text().split()))
    return found


def is_running(pid: int) -> bool:
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def unprivileged_prefix(user: str = "nobody") -> list[str]:
    """What to put before a command so that it does not run as root."""
    if os.geteuid() != 0:
        return []
    return [require("setpriv"), f"--reuid={user}", f"--regid={pwd.getpwnam(user).pw_gid}", "--clear-groups"]


@dataclass(frozen=True)
class Daemon:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_until(self, ready: Callable[[], object]) -> None:
        """Fail with the end of the log, and at once if the program has exited."""
        try:
            wait_for(self.log.stem, lambda: self.process.poll() is not None or ready())
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self._last_words()}") from None
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.log.stem} exited at start-up:\n{self._last_words()}")

    def ask_to_stop(self, stop_signal: signal.Signals = signal.SIGTERM) -> None:
        self.process.send_signal(stop_signal)
        self.process.send_signal(signal.SIGCONT)  # a test may have frozen it

    def _last_words(self) -> str:
        return self.log.read_text(errors="replace")[-2000:]


@contextmanager
def daemon(
    command: Sequence[str],
    log: Path,
    env: Mapping[str, str] | None = None,
    stop_signal: signal.Signals = signal.SIGTERM,
) -> Iterator[Daemon]:
    """Run a program that stays in the foreground, so that it is our child and its pid is certain."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            cwd=log.parent,
            start_new_session=True,  # so that Ctrl-C leaves it to be stopped in order
        )
    running = Daemon(process, log)
    try:
        yield running
    finally:
        running.ask_to_stop(stop_signal)
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
