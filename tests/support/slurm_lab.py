"""A real Slurm cluster with pretend GPUs, kept in one temporary folder."""

import os
import re
import secrets
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from tests.support import slurm_site
from tests.support.programs import (
    Daemon,
    accepts_connections,
    daemon,
    free_port,
    require,
    search_path,
    unprivileged_prefix,
    wait_for,
)

# Slurm 26.05 gives `nobody` no association.
USER = "daemon" if os.geteuid() == 0 else slurm_site.user_name()


class SlurmLab:
    """`conf_text` holds slurm.conf lines, and `#sacctmgr ARGS` lines that are run if there is accounting."""

    def __init__(self, conf_text: str, accounting: bool = False) -> None:
        require(
            "slurmctld", "slurmd", "scontrol", "munged", *(("slurmdbd", "mariadbd") if accounting else ())
        )
        self.site = slurm_site.Site.parse(conf_text)
        self.accounting = accounting
        self.as_user, self.user = unprivileged_prefix(USER), USER
        self._running = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._configure()
            self._start_munge()
            if self._dbd_port:
                self._start_database(self._dbd_port)
            self._start_cluster()
            if self.accounting:
                self._fill_database()
        except BaseException:
            self._running.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.close()

    def run(self, *command: str, check: bool = True, input: str | None = None) -> str:
        """Return what the command printed. After an unchecked failure that includes its complaint."""
        done = self._call(*command, input=input)
        if done.returncode and check:
            raise RuntimeError(f"{' '.join(command)} failed: {done.stderr or done.stdout}")
        return done.stdout + done.stderr if done.returncode else done.stdout

    def allocate(self, *args: str) -> int | None:
        """Hold resources if Slurm grants them at once."""
        done = self._call(*self.as_user, "salloc", "--no-shell", "--immediate", *args)
        granted = re.search(r"Granted job allocation (\d+)", done.stderr)
        return int(granted[1]) if granted else None

    def submit(self, *args: str) -> int:
        options = ("--parsable", "--output=/dev/null", "--wrap=exec sleep 3600")
        return int(self.run(*self.as_user, "sbatch", *options, *args))

    def sbatch(self, body: str, *args: str) -> str:
        options = ("--parsable", "--output=/dev/null", "--chdir=/tmp")
        return self.run(*self.as_user, "sbatch", *options, *args, input=f"#!/bin/bash\n{body}\n").strip()

    def job(self, job_id: int) -> str:
        return self.run("scontrol", "-d", "show", "job", str(job_id))

    def release(self, *job_ids: int) -> None:
        if job_ids:
            self.run("scancel", "--quiet", *map(str, job_ids))
            wait_for("jobs to end", lambda: self._queued("%A %F").isdisjoint(job_ids))

    def move_jobs_back(self, seconds: str) -> None:
        """Move every job into the past in slurmdbd's database. `seconds` is SQL for how long ago it ended."""
        times = "time_start = time_end - 60, time_eligible = time_end - 90, time_submit = time_end - 90"
        sql = f"UPDATE lab_job_table SET time_end = UNIX_TIMESTAMP() - ({seconds}), {times}"
        socket = f"--socket={self.folder}/database/socket"
        self.run("mariadb", "--no-defaults", socket, "slurm_acct_db", "-e", sql)

    def reset(self) -> None:
        self._cancel_all()
        for name in re.findall(r"ReservationName=(\S+)", self.run("scontrol", "show", "reservation")):
            self.run("scontrol", "delete", f"ReservationName={name}")
        for name in self.run("sinfo", "-ah", "-o%R").split():
            self.run("scontrol", "update", f"PartitionName={name}", "State=UP")
        for name, state in self._node_states().items():
            if re.search("DOWN|DRAIN|FAIL", state):
                self.run("scontrol", "update", f"NodeName={name}", "State=RESUME")
        wait_for("idle nodes", self._all_idle)

    @contextmanager
    def controller_stopped(self) -> Iterator[None]:
        self._controlling.close()
        try:
            yield
        finally:
            self._start_controller()

    @contextmanager
    def slurmdbd_stopped(self) -> Iterator[None]:
        self._recording.close()
        try:
            yield
        finally:
            self._start_slurmdbd()

    @contextmanager
    def restd(self) -> Iterator[tuple[str, str, str]]:
        """Give the URL of a slurmrestd, the unprivileged user's name and a token for that user."""
        port = free_port()
        command = [require("slurmrestd"), "-a", "rest_auth/jwt", f"127.0.0.1:{port}"]
        if not self.accounting:  # by default it loads the database's routes too, and exits
            command += ["-s", "slurmctld" if self.version >= "24.05" else ",".join(self._old_api_plugins())]
        env = {
            "SLURM_JWT": "daemon",  # pass each caller's token on
            # Containers often forbid unshare(). Without root, the only user is SlurmUser.
            "SLURMRESTD_SECURITY": "disable_unshare_files,disable_unshare_sysv"
            + ("" if self.as_user else ",disable_user_check"),
        }
        with daemon([*self.as_user, *command], self.folder / "slurmrestd.log", self.env | env) as server:
            server.wait_until(lambda: accepts_connections(port))
            yield f"http://127.0.0.1:{port}", self.user, self.token()

    def token(self, seconds: int = 3600) -> str:
        printed = self.run("scontrol", "token", f"username={self.user}", f"lifespan={seconds}")
        return printed.strip().removeprefix("SLURM_JWT=")

    def _old_api_plugins(self) -> list[str]:
        listed = self._call(*self.as_user, "slurmrestd", "-s", "list")
        return re.findall(r"openapi/(v0\S+|slurmctld)", listed.stdout + listed.stderr)

    def _configure(self) -> None:
        self.folder = Path(self._running.enter_context(TemporaryDirectory(prefix="slurm-")))
        self.folder.chmod(0o755)  # the unprivileged user needs slurm.conf and munge's socket
        self.env = {"SLURM_CONF": str(self.folder / "slurm.conf"), "PATH": search_path()}
        for name in ("munge.key", "jwt.key"):
            (self.folder / name).touch(0o600)
            (self.folder / name).write_bytes(secrets.token_bytes(64))
        self._dbd_port = free_port() if self.accounting else None
        slurm_site.write_slurm_conf(self.site, self.folder, self._dbd_port)
        slurm_site.write_gres_conf(self.site, self.folder)
        self.version = self.run("sinfo", "--version").split()[1]
        if self.version >= "24.05":  # these want a cgroup tree even when no plugin uses it
            (self.folder / "cgroup.conf").write_text("CgroupPlugin=disabled\n")

    def _start(self, name: str, *command: str, **env: str) -> Daemon:
        return self._running.enter_context(daemon(command, self.folder / f"{name}.log", self.env | env))

    def _start_munge(self) -> None:
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={self.folder}/munge.{suffix}" for option, suffix in files.items()]
        munged = self._start("munged", "munged", "--foreground", "--force", *options)
        munged.wait_until((self.folder / "munge.pid").exists)

    def _start_database(self, port: int) -> None:
        data = self.folder / "database"
        data.mkdir(0o700)
        address = data / "socket"
        options = ["--no-defaults", f"--datadir={data}", "--innodb-log-file-size=8M"]
        self.run("mariadb-install-db", *options, "--skip-test-db")
        # slurmdbd can create its database, but with MariaDB 11.8 the connection is of no use afterwards.
        (data / "slurm_acct_db").mkdir()
        # No passwords: the only way in is a socket in a private folder.
        options += ["--skip-grant-tables", "--skip-networking", f"--socket={address}"]
        mariadbd = self._start("mariadbd", "mariadbd", *options, f"--user={slurm_site.user_name()}")
        mariadbd.wait_until(address.exists)
        slurm_site.write_slurmdbd_conf(self.folder, port)
        self._recording = self._running.enter_context(ExitStack())
        self._start_slurmdbd()
        cluster, *rest = self._first_records()
        # Just after its start, slurmdbd now and then fails to make a cluster's tables.
        wait_for("the cluster's record", lambda: not self._call("sacctmgr", "-i", *cluster).returncode)
        for args in rest:
            self.run("sacctmgr", "-i", *args)

    def _start_slurmdbd(self) -> None:
        env = self.env | {"MYSQL_UNIX_PORT": str(self.folder / "database/socket")}
        slurmdbd = self._recording.enter_context(
            daemon(["slurmdbd", "-D"], self.folder / "slurmdbd.log", env)
        )
        slurmdbd.wait_until(lambda: accepts_connections(self._dbd_port, slurm_site.own_address()))

    def _first_records(self) -> list[list[str]]:
        return [
            ["add", "cluster", "lab"],
            ["add", "account", "general"],
            ["add", "user", self.user, "account=general"],
            *(["add", "qos", name] for name in self.site.qos_names()),
        ]

    def _start_controller(self) -> None:
        controller = self._controlling.enter_context(
            daemon(["slurmctld", "-D"], self.folder / "slurmctld.log", self.env)
        )
        self.controller_pid = controller.process.pid
        controller.wait_until(lambda: "is UP" in self.run("scontrol", "ping", check=False))

    def _start_cluster(self) -> None:
        self._controlling = self._running.enter_context(ExitStack())
        self._start_controller()
        slurmds = {name: self._start(name, "slurmd", "-D", "-N", name) for name in self.site.nodes}
        for name, slurmd in slurmds.items():
            self._running.callback(slurmd.ask_to_stop)  # all at once, before the waits one by one
            slurmd.wait_until(lambda name=name: "UNKNOWN" not in self._node_states()[name])
        self._running.callback(self._end_jobs)

    def _fill_database(self) -> None:
        """Limits can name gres/gpu only once the controller has registered it."""
        for args in self.site.sacctmgr:
            if args not in self._first_records():
                self.run("sacctmgr", "-i", *args)

    def _end_jobs(self) -> None:
        """A job's processes would outlive its slurmd."""
        with suppress(ProcessLookupError, RuntimeError):  # a test may have frozen or killed the controller
            os.kill(self.controller_pid, signal.SIGCONT)
            self._cancel_all()

    def _cancel_all(self) -> None:
        self.release(*self._queued("%F"))

    def _queued(self, id_format: str) -> set[int]:
        return set(map(int, self.run("squeue", "-ah", f"-o{id_format}").split()))

    def _node_states(self) -> dict[str, str]:
        listing = self.run("scontrol", "-ao", "show", "node")
        return dict(re.findall(r"^NodeName=(\S+).*? State=(\S+)", listing, re.MULTILINE))

    def _all_idle(self) -> bool:
        return set(self._node_states().values()) == {"IDLE"}

    def _call(self, *command: str, input: str | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            input=input or "",
            capture_output=True,
            text=True,
            env=self.env,
            cwd=self.folder,
            timeout=120,
        )
