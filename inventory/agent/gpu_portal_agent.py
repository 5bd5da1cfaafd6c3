#!/usr/bin/env python3
"""gpu-portal's node agent. It needs Python 3.9 or later and nvidia-ml-py, and no privileges.

python3 gpu_portal_agent.py agent --url https://gpus.example.org --token-file FILE
python3 gpu_portal_agent.py measure -- COMMAND
"""

from __future__ import annotations

import argparse
import http.client
import json
import math
import os
import pwd
import random
import re
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

HEADROOM = 1.1
MAX_PROCESSES = 256
"""The portal refuses more than this for each GPU or slice."""
RESERVING_NOTE = "TensorFlow, JAX and vLLM reserve most of the card by default, which hides their true need."

_CGROUPS = Path("/sys/fs/cgroup")
# The first job in the path, and none under user@UID.service: users can name the groups below those.
_JOB_CGROUP = re.compile(
    r"^[0-9]+:[^:\n]*:(?P<path>(?:/(?!user@)[^/\n]*)*?/[^/\n]*slurm[^/\n]*(?:/uid_[0-9]+)?"
    r"/(?:job_(?P<job>[0-9]{1,10})|s[0-9A-Z]{13}))(?:/|$)",
    re.MULTILINE,
)
_MIB = 1024 * 1024
_TIMEOUT_SECONDS = 10
_RETRY_SECONDS = (1, 2)
_MAX_DRIVER_FAILURES = 10
_SAMPLE_SECONDS = 0.2
_LIBRARY_NOT_FOUND, _GPU_IS_LOST = 12, 15
_DRIVER_PROBLEMS = {
    4: "this user may not open /dev/nvidiactl",
    9: "the NVIDIA driver is not loaded; see whether nvidia-smi works",
    _LIBRARY_NOT_FOUND: "there is no NVIDIA driver here: libnvidia-ml.so.1 was not found",
    18: "the NVIDIA library and kernel module differ in version; reboot after a driver update",
}


class AgentError(Exception):
    def __init__(self, message: str, may_pass: bool = False) -> None:
        super().__init__(message)
        self.may_pass = may_pass


def say(message: str) -> None:
    print(f"gpu-portal: {message}", file=sys.stderr, flush=True)


def vram_gb_to_ask(peak_mib: int) -> float:
    """Sampling can miss the true peak, and the next run will differ a little."""
    return math.ceil(round(peak_mib * HEADROOM / 102.4, 6)) / 10


# Processes


def _proc(pid: int, name: str) -> str:
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:  # it has ended, or /proc is mounted with hidepid
        return ""


def lineage(pid: int) -> list[int]:
    """The process, its parent, and so on."""
    found: list[int] = []
    while pid > 0 and pid not in found:
        found.append(pid)
        parent = re.search(r"^PPid:\s*([0-9]+)", _proc(pid, "status"), re.MULTILINE)
        pid = int(parent[1]) if parent else 0
    return found


def job_in_cgroup(text: str) -> int | None:
    match = _JOB_CGROUP.search(text)
    if match is None or match["job"]:
        return int(match["job"]) if match else None
    # From 26.05 the name is a SLUID, which does not hold the id. Each step's slurmstepd is in there too.
    with suppress(OSError):
        for listing in (_CGROUPS / match["path"].lstrip("/")).glob("step_*/slurm/cgroup.procs"):
            with suppress(OSError):  # the step has just ended
                for pid in listing.read_text().split():
                    if job := _job_of_stepd(int(pid)):
                        return job
    return None


def _job_of_stepd(pid: int) -> int | None:
    """Any process can take this title, so only root's and our own user's are believed."""
    title = re.match(r"slurmstepd: \[([0-9]{1,10})\.", _proc(pid, "cmdline"))
    trusted = title and re.search(rf"^Uid:\s*(0|{os.getuid()})\s", _proc(pid, "status"), re.MULTILINE)
    return int(title[1]) if title and trusted else None


def job_of(pid: int) -> int | None:
    if job := job_in_cgroup(_proc(pid, "cgroup")):
        return job
    # Oldest first: a job's own processes can call themselves anything.
    return next(filter(None, map(_job_of_stepd, reversed(lineage(pid)))), None)


def user_of(pid: int) -> str:
    uid = re.search(r"^Uid:\s*([0-9]+)", _proc(pid, "status"), re.MULTILINE)
    try:
        return pwd.getpwuid(int(uid[1])).pw_name[:100] if uid else ""
    except KeyError:
        return ""


# NVML


class Nvml:
    def __init__(self, bindings: Any) -> None:
        self.bindings = bindings

    def ask(self, function: str, *args: Any) -> Any:
        """Return None if the card, the driver or the bindings lack the reading. Raise for a lost GPU."""
        try:
            answer = getattr(self.bindings, f"nvml{function}")(*args)
        # Not NVMLError alone: pynvml has another class for some calls that an old driver lacks.
        except Exception as error:
            if getattr(error, "value", None) == _GPU_IS_LOST:
                raise AgentError("it is lost (off the bus, or in need of a reset)") from error
            return None
        return answer.decode(errors="replace") if isinstance(answer, bytes) else answer

    def count(self) -> int:
        count: int | None = self.ask("DeviceGetCount")
        if count is None:
            raise AgentError("the NVIDIA driver cannot list the GPUs", may_pass=True)
        return count

    def handle(self, index: int) -> Any:
        handle = self.ask("DeviceGetHandleByIndex", index)
        if handle is None:
            raise AgentError("the driver cannot open it")
        return handle

    def slices(self, handle: Any) -> list[Any] | None:
        """Return None unless MIG is on."""
        mode = self.ask("DeviceGetMigMode", handle)
        if not mode or not mode[0]:
            return None
        slots = range(self.ask("DeviceGetMaxMigDeviceCount", handle) or 0)
        found = (self.ask("DeviceGetMigDeviceHandleByIndex", handle, slot) for slot in slots)
        return [each for each in found if each is not None]

    def memory_by_pid(self, handle: Any) -> dict[int, int | None] | None:
        """Return MiB by process, or None where the driver will not list the processes."""
        computing = self._running("Compute", handle)
        if computing is None:
            return None
        return {
            each.pid: None if each.usedGpuMemory is None else math.ceil(each.usedGpuMemory / _MIB)
            for each in [*(self._running("Graphics", handle) or ()), *computing]
        }

    def _running(self, kind: str, handle: Any) -> Any:
        found = self.ask(f"DeviceGet{kind}RunningProcesses", handle)
        return self.ask(f"DeviceGet{kind}RunningProcesses_v2", handle) if found is None else found


@contextmanager
def open_nvml() -> Iterator[Nvml]:
    try:
        import pynvml
    except ImportError as error:
        raise AgentError(f"pynvml is missing; run: {sys.executable} -m pip install nvidia-ml-py") from error
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        message = _DRIVER_PROBLEMS.get(error.value) or f"NVML does not start: {error}"
        raise AgentError(message, may_pass=error.value != _LIBRARY_NOT_FOUND) from error
    try:
        yield Nvml(pynvml)
    finally:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()


def _within(value: Any, most: int) -> Any:
    """Drivers give huge numbers for readings that failed, and the portal would refuse the whole report."""
    return value if value is not None and 0 <= value <= most else None


def _read_device(nvml: Nvml, handle: Any, with_processes: bool = True) -> dict[str, Any]:
    """What a whole card and a MIG slice have in common."""
    # The first version counts the driver's own reserve as used, so an idle card looks busy.
    memory = nvml.ask("DeviceGetMemoryInfo", handle, getattr(nvml.bindings, "nvmlMemory_v2", None))
    memory = memory or nvml.ask("DeviceGetMemoryInfo", handle)
    by_pid = nvml.memory_by_pid(handle) if with_processes else None
    largest = sorted((by_pid or {}).items(), key=lambda pair: -(pair[1] or 0))[:MAX_PROCESSES]
    processes = [
        {"pid": pid, "job": job_of(pid), "user": user_of(pid), "memory_mib": _within(mib, 2**22)}
        for pid, mib in largest
    ]
    return {
        "name": nvml.ask("DeviceGetName", handle) or "",
        "uuid": nvml.ask("DeviceGetUUID", handle) or "",
        "memory_mib": _within(memory and memory.total // _MIB, 2**22),
        "memory_used_mib": _within(memory and memory.used // _MIB, 2**22),
        "processes": None if by_pid is None else processes,
    }


def _read_slice(nvml: Nvml, handle: Any) -> dict[str, Any]:
    device = _read_device(nvml, handle)
    if named := re.search(r"MIG ([0-9][a-z0-9.+-]{1,29})", device["name"]):
        return {**device, "profile": named[1]}
    shape = nvml.ask("DeviceGetAttributes", handle)
    if shape is None:
        return device
    whole, own = shape.gpuInstanceSliceCount, shape.computeInstanceSliceCount
    return {**device, "profile": f"{whole}g" if own == whole else f"{own}c.{whole}g"}


def _read_gpu(nvml: Nvml, handle: Any) -> dict[str, Any]:
    slices = nvml.slices(handle)
    capability = nvml.ask("DeviceGetCudaComputeCapability", handle)
    rates = nvml.ask("DeviceGetUtilizationRates", handle)
    milliwatts = _within(nvml.ask("DeviceGetPowerUsage", handle), 10**7)
    # Counts since the driver was loaded, so that a repair clears them.
    corrected, uncorrected = (nvml.ask("DeviceGetTotalEccErrors", handle, kind, 0) for kind in (0, 1))
    return {
        **_read_device(nvml, handle, with_processes=slices is None),
        "compute_capability": "{}.{}".format(*capability) if capability and capability[0] > 0 else "",
        "utilisation": _within(rates and rates.gpu, 100),
        "temperature_c": _within(nvml.ask("DeviceGetTemperature", handle, 0), 200),
        "power_w": None if milliwatts is None else round(milliwatts / 1000),
        "ecc_corrected": _within(corrected, 2**53),
        "ecc_uncorrected": _within(uncorrected, 2**53),
        "slices": None if slices is None else [_read_slice(nvml, each) for each in slices],
    }


def read_node() -> dict[str, Any]:
    # Opened for each reading: a process that holds NVML blocks GPU resets and driver updates.
    with open_nvml() as nvml:
        gpus = []
        for index in range(nvml.count()):
            try:
                gpus.append({"index": index, **_read_gpu(nvml, nvml.handle(index))})
            except AgentError as problem:
                gpus.append({"index": index, "error": str(problem)})
        driver = nvml.ask("SystemGetDriverVersion") or ""
        cuda = nvml.ask("SystemGetCudaDriverVersion_v2") or nvml.ask("SystemGetCudaDriverVersion")
        return {
            "driver": driver if re.fullmatch(r"[0-9]{3,4}(\.[0-9]{1,4}){0,2}", driver) else "",
            "cuda": f"{cuda // 1000}.{cuda % 1000 // 10}" if cuda else "",
            "gpus": gpus,
        }


# Reporting


class Receiver:
    """Uses http.client, which follows no redirect and no proxy: the token goes to this address alone."""

    def __init__(self, url: str, cluster: str, token: str) -> None:
        self.url, self.token = url, token
        try:
            self.address = urlsplit(url)
            self.host, self.port = self.address.hostname or "", self.address.port
        except ValueError:
            self.host = ""
        if not self.host or self.address.scheme not in ("http", "https") or not re.fullmatch(r"[!-~]+", url):
            raise AgentError("give the portal's address, as in --url https://gpus.example.org")
        query = "?" + urlencode({"cluster": cluster}) if cluster else ""
        self.path = f"{self.address.path.rstrip('/')}/api/v1/measurements/{query}"
        if self.address.scheme == "http" and self.host not in ("localhost", "127.0.0.1", "::1"):
            say(f"{url} is not https, so the token travels unencrypted")

    def send(self, report: dict[str, Any]) -> None:
        secure = self.address.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        connection = connect(self.host, self.port or (443 if secure else 80), timeout=_TIMEOUT_SECONDS)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        try:
            connection.request("POST", self.path, json.dumps(report).encode(), headers)
            reply = connection.getresponse()
            body = reply.read(65536)
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise AgentError(f"cannot reach {self.url}: {error}", may_pass=True) from error
        finally:
            connection.close()
        if 300 <= reply.status < 400:
            raise AgentError(
                f"{self.url} redirects to {reply.getheader('Location')!r}; give the final address"
            )
        if reply.status >= 400:
            may_pass = reply.status >= 500 or reply.status in (408, 429)
            detail = _field(body, "error", "message") or reply.reason
            raise AgentError(f"{self.url} answered {reply.status}: {detail}", may_pass)
        if _field(body, "node") != report["node"]:
            raise AgentError(f"{self.url} answered, but not as gpu-portal does", may_pass=True)

    def send_with_retries(self, report: dict[str, Any]) -> None:
        for seconds in _RETRY_SECONDS:
            try:
                return self.send(report)
            except AgentError as problem:
                if not problem.may_pass:
                    raise
                say(f"{problem}; trying again in {seconds} s")
                time.sleep(seconds)
        return self.send(report)


def _field(body: bytes, *keys: str) -> str:
    try:
        found = json.loads(body)
        for key in keys:
            found = found[key]
    except (ValueError, LookupError, TypeError):
        return ""
    return str(found)[:500]


def _read_token(file: str) -> str:
    try:
        token = (
            Path(file).read_text("utf-8-sig", "replace") if file else os.environ.get("GPU_PORTAL_AGENT_TOKEN")
        )
    except OSError as error:
        raise AgentError(f"cannot read the token from {file}: {error.strerror}") from error
    if not token or not re.fullmatch(r"[!-~]{1,200}", token.strip()):
        raise AgentError(
            "put a token alone in --token-file or GPU_PORTAL_AGENT_TOKEN; "
            "make one on the portal with: gpu-portal create_token USER --scope agent --days never"
        )
    return token.strip()


def _take_reading(node: str) -> tuple[dict[str, Any], AgentError | None]:
    """A failure is reported too, so that admins see it in the portal."""
    try:
        return {"node": node, **read_node()}, None
    except AgentError as problem:
        return {"node": node, "error": str(problem)[:300]}, problem


def _faults(report: dict[str, Any]) -> list[str]:
    if "error" in report:
        return [report["error"]]
    return [f"GPU {gpu['index']}: {gpu['error']}" for gpu in report["gpus"] if "error" in gpu]


def _report_once(node: str, portal: Receiver | None) -> int:
    report, _ = _take_reading(node)
    for fault in _faults(report):
        say(fault)
    if portal is None:
        print(json.dumps(report, indent=2))
    else:
        portal.send_with_retries(report)
        say(f"reported {len(report.get('gpus', ()))} GPU(s) of {node} to {portal.url}")
    return 1 if _faults(report) else 0


def _keep_reporting(node: str, portal: Receiver, interval: float) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    last_said: list[str] = []
    driver_failures = 0
    while True:
        report, driver_problem = _take_reading(node)
        state = _faults(report)
        try:
            # Nothing is queued or sent again: the next reading is the retry.
            portal.send(report)
            state.append(f"reporting {node} to {portal.url} every {interval:g} s")
        except AgentError as problem:
            if not problem.may_pass:
                raise
            state.append(f"{problem}; trying again every {interval:g} s")
        if state != last_said:
            say("; ".join(state))
            last_said = state
        driver_failures = driver_failures + 1 if driver_problem else 0
        # Only a new process loads a new libnvidia-ml, so let the service manager start one.
        if driver_problem and (not driver_problem.may_pass or driver_failures >= _MAX_DRIVER_FAILURES):
            raise AgentError(f"giving up: {driver_problem}")
        time.sleep(interval * random.uniform(0.9, 1.1))  # so that nodes started together drift apart


def agent(options: argparse.Namespace) -> int:
    if options.print:
        return _report_once(options.node, None)
    if not 1 <= options.interval <= 300:
        raise AgentError("--interval must be from 1 to 300 seconds")
    portal = Receiver(options.url, options.cluster, _read_token(options.token_file))
    if options.once:
        return _report_once(options.node, portal)
    return _keep_reporting(options.node, portal, options.interval)


# Measuring one command


class Peaks:
    """The most memory that a command has held on each GPU or slice."""

    def __init__(self, nvml: Nvml, pid: int) -> None:
        self.nvml, self.pid = nvml, pid
        self.job = os.environ.get("SLURM_JOB_ID", "")
        self.of_command: Counter[int] = Counter()
        self.of_job: Counter[int] = Counter()
        self.handles: list[Any] = []
        for index in range(nvml.count()):
            with suppress(AgentError):  # another job's card, or a lost one
                handle = nvml.handle(index)
                self.handles += nvml.slices(handle) or [handle]

    def sample(self) -> None:
        for place, handle in enumerate(self.handles):
            with suppress(AgentError):
                used = [(pid, mib) for pid, mib in (self.nvml.memory_by_pid(handle) or {}).items() if mib]
                own = sum(mib for pid, mib in used if self.pid in lineage(pid))
                self.of_command |= Counter({place: own})
                # What srun starts descends from slurmstepd, not from the command.
                if self.job and not self.of_command:
                    in_job = sum(mib for pid, mib in used if str(job_of(pid)) == self.job)
                    self.of_job |= Counter({place: in_job})


def _tell_peaks(peaks: Peaks, url: str, cluster: str) -> None:
    found = peaks.of_command or peaks.of_job
    if not found:
        say("the command was not seen to use GPU memory on this node")
        return
    peak = max(found.values())
    whose = "the command" if peaks.of_command else f"job {peaks.job}"
    where = f" on the fullest of {len(found)} GPUs" if len(found) > 1 else ""
    say(f"{whose} peaked at {peak / 1024:.1f} GB ({peak} MiB) of GPU memory{where}")
    query = {
        "vram_gb": f"{vram_gb_to_ask(peak):g}",
        "gpus": len(found) > 1 and len(found),
        "cluster": cluster,
    }
    link = f"{url.rstrip('/')}/advisor/?" + urlencode({name: value for name, value in query.items() if value})
    hint = "" if url else " on your portal (set GPU_PORTAL_URL for a whole link)"
    say(f"cards that fit, with {HEADROOM - 1:.0%} to spare: {link}{hint}")
    say(RESERVING_NOTE)


def measure(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        raise AgentError("name a command, as in: gpu-portal measure -- python train.py")
    try:
        child = subprocess.Popen(command, close_fds=False)  # MPI hands its tasks open descriptors
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    for passed_on in (signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(passed_on, lambda number, _: child.send_signal(number))
    for from_terminal in (signal.SIGINT, signal.SIGQUIT):  # the command gets these by itself
        signal.signal(from_terminal, signal.SIG_IGN)
    try:
        with open_nvml() as nvml:
            peaks = Peaks(nvml, child.pid)
            while child.returncode is None:
                peaks.sample()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_SAMPLE_SECONDS)
        _tell_peaks(peaks, options.url, options.cluster)
    except Exception as problem:  # whatever goes wrong here must not cost the user their run
        say(f"the command runs unmeasured: {problem}")
    status = child.wait()
    return status if status >= 0 else 128 - status


def _parser(program: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description="Measure NVIDIA GPUs for gpu-portal.")
    commands = parser.add_subparsers(required=True, metavar="{agent,measure}")

    def command(run: Callable[[argparse.Namespace], int], purpose: str) -> Callable[..., object]:
        # Without abbreviations, so that `--token SECRET` is refused and not taken for a file's name.
        own = commands.add_parser(run.__name__, help=purpose, description=purpose, allow_abbrev=False)
        own.set_defaults(run=run)
        own.add_argument("--url", default=os.environ.get("GPU_PORTAL_URL", ""), help="the portal's address")
        own.add_argument(
            "--cluster",
            default=os.environ.get("GPU_PORTAL_AGENT_CLUSTER", ""),
            help="its name in the portal, if that has several",
        )
        return own.add_argument

    option = command(agent, "Report this node's GPUs, and what jobs use of them, to the portal.")
    option("--token-file", default="", metavar="FILE", help="or set GPU_PORTAL_AGENT_TOKEN")
    option("--node", default=socket.gethostname().partition(".")[0], help="its name in Slurm (%(default)s)")
    option("--interval", type=float, default=30, metavar="SECONDS", help="between reports (%(default)s)")
    option("--once", action="store_true", help="send one report and exit")
    option("--print", action="store_true", help="print one report and send nothing")
    option = command(measure, "Run a command, and print its peak GPU memory.")
    option("command", nargs=argparse.REMAINDER, metavar="-- COMMAND")
    return parser


def main(arguments: list[str] | None = None, program: str | None = None) -> int:
    options = _parser(program).parse_args(arguments)
    try:
        return int(options.run(options))
    except AgentError as problem:
        say(str(problem))
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
