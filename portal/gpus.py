#!/usr/bin/env python3
"""Which GPUs of the cluster are free, and the smallest one that fits a job.

One file for Python 3.6 or later, with nothing to install. The portal writes the answers.
"""

import argparse
import json
import os
import random
import re
import struct
import subprocess
import sys
import time
from collections import Counter
from functools import reduce
from http.client import HTTPException
from pathlib import Path
from typing import Any, BinaryIO, Dict, List, Optional, Tuple
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urljoin
from urllib.request import ProxyHandler, Request, build_opener

# The portal fills these in when it serves the file.
PORTAL = ""
CLUSTER = ""
MUNGE_USER = ""
MUNGE_SOCKET = ""

OK, NO, BAD_INPUT, NO_PORTAL = 0, 1, 2, 3
TOKEN_FILE = "~/.config/gpu-portal/token"
TIMEOUT_SECONDS = 20
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 2, 30
OUTAGE_MINUTES = 15
MAX_LOG_BYTES = 12 * 1024 * 1024
MAX_SCRIPT_BYTES = 1024 * 1024
MAX_HEADER_BYTES = 100 * 1024 * 1024  # the limit of the safetensors format
MAX_QUERY_LENGTH = 2000
SHARD = re.compile(r"-[0-9]+-of-([0-9]+)")
GGUF_NUMBERS = dict(enumerate("BbHhIif?  Qqd"))  # 8 is a string, and 9 a list
# Without this, `srun $(gpus fit ...)` would go ahead with no GPU when there is no answer.
SPOILER = "--gpus-fit-gave-no-answer"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LOOPBACK = re.compile(r"https?://(?:localhost|127\.0\.0\.1|\[::1\])(?::[0-9]+)?/")
JOB_ID = re.compile(r"[0-9]+(?:[_+][0-9]+)?\Z")
JOB_FIELDS = "JobID JobIDRaw User JobName State Submit Start End NodeList WorkDir SubmitLine StdOut StdErr"
OUTPUT_OPTION = re.compile(r"""\s(--output|--error|-o|-e)(?:=|\s*)["']?([^\s"']+)""")
COLOURS = (
    ("1", r"^(?:CARD|NODENAME|TOTAL) .*|^  srun .*"),
    ("33", r"^(?:Stale data|Notice):|\bhas to wait\b"),
    ("32", r"\bstarts now(?=\)|$)|(?<=  )idle(?=  )|^\+(?!\+\+ ).*"),
    ("31", r"(?<=  )[a-z_+]*(?:down|drain|fail|not_responding)[a-z_+]*(?=  )|^-(?!-- ).*"),
)
FIT_OPTIONS = {
    "what you will run": (
        (
            "--model MODEL",
            "model",
            "your model: a name such as Llama-3.1-8B, a size such as 13B, or its folder, config.json or GGUF",
        ),
        ("--task TASK", "task", "inference to run the model; lora, qlora or full to train it"),
        ("--quantization FORMAT", "quantization", "the format of quantized weights: int4, int8 or fp8"),
        ("--batch-size N", "batch_size", "how many sequences or images each GPU works on at once"),
        ("--sequence-length N", "sequence_length", "how many tokens each sequence has"),
        ("--image-size N", "image_size", "an image's width in pixels, for a vision model"),
        ("--lora-rank N", "lora_rank", "the adapter's rank, such as 16, for lora and qlora"),
        ("--optimizer NAME", "optimizer", "the optimizer that you train with, such as adamw8bit"),
        ("--app NAME", "app", "your application, such as GROMACS, 'Whisper small' or vLLM"),
        ("--size N", "size", "the size of the application's input, such as AlphaFold 3's tokens"),
        ("--preset NAME", "preset", "a kind of work that the cluster's staff have described"),
        ("--software NAMES", "software", "your software, such as pytorch==2.14; put commas between names"),
        ("--precision FORMAT", "precision", "the number format that your program computes in, such as bf16"),
    ),
    "what you ask Slurm for": (
        ("-t --time TIME", "time", "how long your job may run, such as 4h or 1-12:00:00"),
        ("-G --gpus N", "gpus", "how many GPUs you need on each node"),
        ("-c --cpus N", "cpus", "how many CPUs you need on each node"),
        ("--mem SIZE", "mem_gb", "system RAM (not GPU memory) on each node, such as 64G"),
        ("-N --nodes N", "nodes", "how many nodes you need"),
        ("-p --partition NAMES", "partitions", "the partitions that you may use, with commas between"),
        ("-A --account NAME", "account", "the Slurm account that your job is charged to"),
        ("-q --qos NAME", "qos", "the QOS (a named set of limits) that your job runs under"),
        ("--card SLUG", "card", "consider only this card, such as a100-80gb"),
        ("--capability VERSION", "min_compute_capability", "the lowest compute capability, such as 8.0"),
        ("--arch ARCH", "architecture", "the kind of CPU, x86 or arm, if the cluster has both"),
        ("--command COMMAND", "command", "the command that your batch script runs"),
        (
            "--env ENVIRONMENT",
            "environment",
            "what to activate first, such as 'conda myenv', 'venv ~/myenv' or 'module cuda/12.6'",
        ),
        ("--container IMAGE", "container", "the Apptainer image that your command runs in"),
        ("--array N", "array", "how many times to run the command, as one job array"),
    ),
}
FIT_EXAMPLES = """examples:
  gpus fit 24G --time 4h
  gpus fit 24G --wait
  gpus fit --model Llama-3.1-8B --task lora
  gpus fit --app GROMACS --script > job.sh
  gpus fit 24G --as jupyter > jupyter.sh
  srun $(gpus fit 24G --args) --pty bash"""
TOOLS = ("jupyter", "snakemake", "submitit", "nextflow")
Query = Dict[str, Any]


class Failure(Exception):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Outage(Failure):
    """A failure that may pass by itself."""

    def __init__(self, message: str) -> None:
        super().__init__(message, NO_PORTAL)


class Portal:
    def __init__(self, url: str, cluster: str) -> None:
        if not re.match(r"https?://[^/\s]+\S*$", url):
            raise Failure("set GPU_PORTAL_URL to the portal's address, such as https://host/gpus/", BAD_INPUT)
        self.url, self.cluster = url.rstrip("/") + "/", cluster
        loopback = LOOPBACK.match(self.url)
        self.opener = build_opener(ProxyHandler({} if loopback else None))
        # The account is never taken from a reply: a stranger's server could name Slurm's.
        user = os.environ.get("GPU_PORTAL_MUNGE_USER", MUNGE_USER if self.url == PORTAL else "")
        self.munge_user = user if loopback or self.url.startswith("https://") else ""

    def _credential(self) -> str:
        """It proves who the user is, once, to this portal's account at this address."""
        if not self.munge_user:
            return ""
        # The portal may run on a host whose munged listens elsewhere than this one's.
        portals = MUNGE_SOCKET if os.access(MUNGE_SOCKET, os.F_OK) else ""
        socket = os.environ.get("GPU_PORTAL_MUNGE_SOCKET", portals)
        munge = ["munge", "--socket=" + socket] if socket else ["munge"]
        options = ["--restrict-uid=" + self.munge_user, "--ttl=60", "--string=gpu-portal " + self.url]
        credential = _output(*munge, *options).decode().strip()
        if not credential:
            self._go_unnamed(
                f"munge cannot prove who you are on this machine; `{' '.join(munge)} -n` shows why."
            )
        return credential and "Munge " + credential

    def _go_unnamed(self, why: str) -> None:
        _warn(why + " You get the answer for a visitor, without your jobs and limits.")
        self.munge_user = ""

    def ask(self, path: str, query: Query, files: Optional[Dict[str, bytes]] = None) -> Tuple[str, str]:
        """The reply's text, and the outcome that the portal names for it."""
        given = {name: value for name, value in dict(query, cluster=self.cluster).items() if value}
        address, encoded = urljoin(self.url, path) + "?", urlencode(given, errors="replace")
        request = Request(address + encoded)
        if len(encoded) > MAX_QUERY_LENGTH and "model" in given:
            request = Request(address + urlencode({"cluster": self.cluster}), encoded.encode())
        request.add_header("Accept", "application/json" if path.startswith("api/") else "text/plain")
        token = _token()
        identity = "Bearer " + token if token else self._credential()
        if identity:
            request.add_unredirected_header("Authorization", identity)
        if files:
            _attach(request, files)
        try:
            with self.opener.open(request, timeout=TIMEOUT_SECONDS) as reply:
                if reply.headers.get_content_type() not in ("text/plain", "application/json"):
                    raise Failure(
                        f"{self.url} is not the portal, or wants you to sign in; check the address", NO_PORTAL
                    )
                return reply.read().decode(errors="replace"), reply.headers.get("Portal-Outcome", "ok")
        except HTTPError as error:
            if not (self.munge_user and error.headers.get("WWW-Authenticate") == "Munge"):
                raise _refusal(error) from None
            self._go_unnamed(_message(error))
            return self.ask(path, query, files)
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            raise Outage(f"cannot reach the portal at {self.url}: {cause}") from None

    def data(
        self, route: str, query: Query, files: Optional[Dict[str, bytes]] = None, quiet: bool = False
    ) -> Any:
        try:
            reply = json.loads(self.ask("api/v1/" + route, query, files)[0])
        except ValueError:
            raise Failure(f"{self.url} is not the portal; check the address", NO_PORTAL) from None
        if reply["collected_at"] is None and not (reply.get("cause") or "log" in (files or ())):
            raise Outage("the portal has not been able to read Slurm yet")
        if reply["stale"] and not quiet:
            _warn("stale data: the portal has not read Slurm lately, so GPUs shown as free may be taken")
        return reply


def _token() -> str:
    given = os.environ.get("GPU_PORTAL_TOKEN")
    try:
        token = given or Path(TOKEN_FILE).expanduser().read_text("utf-8-sig", "replace")
    except (OSError, RuntimeError):
        return ""
    if not re.match(r"[!-~]*$", token.strip()):
        where = "GPU_PORTAL_TOKEN" if given else TOKEN_FILE
        raise Failure(f"{where} holds more than a token; put in only the token, as UTF-8 text", BAD_INPUT)
    return token.strip()


def _attach(request: Request, files: Dict[str, bytes]) -> None:
    boundary = os.urandom(16).hex()
    head = '--{}\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n'
    parts = [
        head.format(boundary, name, '; filename="file"' * (name != "job")).encode() + content + b"\r\n"
        for name, content in files.items()
    ]
    request.data = b"".join(parts) + f"--{boundary}--\r\n".encode()
    request.add_header("Content-Type", "multipart/form-data; boundary=" + boundary)


def _output(*command: str) -> bytes:
    """Return nothing if the command fails."""
    pipes: Dict[str, Any] = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    try:
        return bytes(
            subprocess.check_output(
                command, timeout=TIMEOUT_SECONDS, env=dict(os.environ, SLURM_TIME_FORMAT="%s"), **pipes
            )
        )
    except (OSError, subprocess.SubprocessError):
        return b""


def _message(error: HTTPError) -> str:
    text = error.read(10_000).decode(errors="replace")
    if error.headers.get_content_type() == "application/json" and text.startswith('{"error":{'):
        return str(json.loads(text)["error"]["message"])
    return text.strip() if error.headers.get_content_type() == "text/plain" else ""


def _refusal(error: HTTPError) -> Failure:
    message = _message(error)
    if error.code == 401 and " and send it" in message:
        message = message.partition(" and send it")[0] + " and put it in GPU_PORTAL_TOKEN or " + TOKEN_FILE
    status = BAD_INPUT if message and error.code in (400, 404, 413) else NO_PORTAL
    message = message or f"the portal answers with error {error.code} ({error.reason})"
    return Outage(message) if error.code >= 500 or error.code == 429 else Failure(message, status)


def _write(stream: Any, text: str, colour: bool = False) -> None:
    text = CONTROL.sub("?", text)
    if colour and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        pattern = "|".join(f"({each})" for _, each in COLOURS)
        text = re.sub(pattern, _coloured, text, flags=re.MULTILINE)
    stream.buffer.write(text.encode(stream.encoding or "utf-8", "replace"))
    stream.flush()


def _coloured(found: Any) -> str:
    return f"\x1b[{COLOURS[found.lastindex - 1][0]}m{found.group()}\x1b[0m"


def _warn(message: str) -> None:
    _write(sys.stderr, f"gpus: {message}\n")


def _show_text(portal: Portal, path: str, query: Query, files: Optional[Dict[str, bytes]] = None) -> int:
    text, outcome = portal.ask(path, query, files)
    _write(sys.stdout, text, colour=True)
    return OK if outcome == "ok" else NO


def _show_json(reply: Any, good: bool = True) -> int:
    _write(sys.stdout, json.dumps(reply, indent=2) + "\n")
    return OK if good else NO


def overview(portal: Portal, args: argparse.Namespace) -> int:
    nodes = args.g or args.a or args.r or args.p
    query = {"partition": args.p, "all": int(not args.g and bool(args.a or args.p))}
    if not args.json:
        return _show_text(portal, "", dict(query, nodes=int(bool(nodes)), memory=int(args.r)))
    if not nodes:
        return _show_json(portal.data("availability/", {}))
    if args.p:  # a misspelt name would only match no node
        portal.data(f"partitions/{quote(args.p, safe='', errors='replace')}/", {})
    reply, page = portal.data("nodes/", dict(query, page_size=5000)), 1
    while reply["next"]:
        page += 1
        more = portal.data("nodes/", dict(query, page_size=5000, page=page))
        reply.update(results=reply["results"] + more["results"], next=more["next"])
    return _show_json(reply)


def fit(portal: Portal, args: argparse.Namespace) -> int:
    names = ["vram_gb", "x11", "gradient_checkpointing", "mode", "fastest", "ask_hub"]
    names += [row[1] for rows in FIT_OPTIONS.values() for row in rows]
    query = dict({name: getattr(args, name) for name in names}, partitions=args.partitions or args.p)
    query["model"] = args.model and (_weighed(args.model) or args.model)
    return _wait(portal, args, query) if args.wait else _answer(portal, args, query)


def _wait(portal: Portal, args: argparse.Namespace, query: Query) -> int:
    """Ask less and less often, and say why it waits only when that changes."""
    if args.watch:
        raise Failure("give --wait or --watch, but not both", BAD_INPUT)
    args.now, pause, said, answered = True, FIRST_PAUSE_SECONDS, "", time.monotonic()
    while True:
        try:
            reply = portal.data("advice/", query, quiet=True)
            why = _why_wait(reply, args)
            if not why:
                return _answer(portal, args, query, reply)
            answered = time.monotonic()
        except Outage as outage:
            if time.monotonic() - answered > OUTAGE_MINUTES * 60:
                raise
            why = f"{str(outage).rstrip('.')}. Trying again for up to {OUTAGE_MINUTES} min."
        if why != said:
            _warn(why + " Press Ctrl-C to stop.")
        # At random, so that those who wait for the same card do not all ask at once.
        time.sleep(pause * random.uniform(1, 1.2))
        pause, said = min(2 * pause, LONGEST_PAUSE_SECONDS), why


def _why_wait(reply: Any, args: argparse.Namespace) -> str:
    """Blank if the job would start now, or if waiting cannot help."""
    lead = reply["lead"] and reply[reply["lead"]["among"]][reply["lead"]["index"]]
    if not lead or ("strategy" in lead and args.args and not (args.script or args.mode)):
        return ""
    if reply["stale"] or lead["starts_now"] is None:
        return "the portal cannot tell what is free at the moment. Waiting until it can."
    if reply["sweep"]["starts_now"] if reply["sweep"] else reply["lead_now"]:
        return ""
    return "no card that fits would start your job now. Waiting for one."


def _answer(portal: Portal, args: argparse.Namespace, query: Query, reply: Any = None) -> int:
    if not (args.json or args.args or args.script or args.mode):
        return _show_text(portal, "advisor/", query)
    reply = reply or portal.data("advice/", query)
    if args.json:
        return _show_json(reply, bool(reply["lead"]))
    best = _best(reply, args)
    for note in best["notes"]:
        _warn(note)
    if "strategy" in best:
        _warn(f"no single card is enough, so this script splits your work over several ({best['strategy']})")
    options = " ".join(best["args"] + ["--x11"] * args.x11) + "\n"
    if args.script and not args.mode and best["chain"]:
        _warn("this script submits a job for each stage, so run it with bash, not sbatch")
    script = best["chain"] or best["sbatch"]
    _write(sys.stdout, best["snippet"] if args.mode else script if args.script else options)
    return OK


def _best(reply: Any, args: argparse.Namespace) -> Any:
    lead, lead_now = (to and reply[to["among"]][to["index"]] for to in (reply["lead"], reply["lead_now"]))
    # A plan needs its script, which starts the work on each card.
    if not lead or ("strategy" in lead and not (args.script or args.mode)):
        raise Failure(
            "no single card fits your job; run this again without --args, --script or --as to see why", NO
        )
    if args.now and not lead_now:
        known = lead["starts_now"] is not None
        why = "no card that fits starts now" if known else "the portal cannot tell what starts now"
        raise Failure(why + "; leave out --now to get a request that waits in the queue", NO)
    best = lead_now if args.now else lead
    if args.script and reply["sweep"] and (reply["sweep"]["starts_now"] or not args.now):
        best = reply["sweep"]
    if best["why_wait"]:
        hint = " Add --now to get a card that starts now." if lead_now else ""
        _warn(f"your job has to wait for the {best['name']}. {best['why_wait']['message']}{hint}")
    return best


def _weighed(name: str) -> str:
    """What the headers of a checkpoint on this machine say, as JSON. Blank if the name is not of one."""
    is_path = name.startswith(("/", ".", "~")) or name.lower().endswith((".gguf", ".safetensors", ".json"))
    if name.lstrip().startswith("{"):
        return ""
    try:
        path = Path(os.path.abspath(os.path.expanduser(name)))  # noqa: PTH100, PTH111 (links stay links)
        if is_path or path.is_dir():
            found = _summary(path, str(path))
            if is_path and not found:
                raise ValueError("it has no config.json, safetensors or GGUF file")
            if found:
                return found
        cached = _in_hub_cache(name) or _in_ollama_cache(name)
        return _summary(cached, name) if cached else ""
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or (error if type(error) is ValueError else "it is damaged")
        if is_path:
            raise Failure(f"cannot read the model in {name}: {cause}", BAD_INPUT) from None
        if isinstance(error, (ValueError, struct.error)):
            _warn(f"the estimate uses only the name {name}, because your copy cannot be read: {cause}")
        return ""


def _in_hub_cache(name: str) -> Optional[Path]:
    caches = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    home = os.environ.get("HF_HOME", caches + "/huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE", home + "/hub")).expanduser()
    ending = "--" + name.lower().replace("/", "--")
    found = [each for each in hub.glob("models--*/refs/main") if each.parts[-3].lower().endswith(ending)]
    return found[0].parents[1] / "snapshots" / found[0].read_text().strip() if len(found) == 1 else None


def _in_ollama_cache(name: str) -> Optional[Path]:
    root = Path(os.environ.get("OLLAMA_MODELS", "~/.ollama/models")).expanduser()
    model, _, tag = name.partition(":")
    words = ["registry.ollama.ai", "library"][: 2 - model.count("/")] + model.split("/")
    manifest = root.joinpath("manifests", *words, tag or "latest")
    layers = json.loads(manifest.read_bytes())["layers"] if manifest.is_file() else []
    blobs = [each["digest"].replace(":", "-") for each in layers if each["mediaType"].endswith(".model")]
    return root / "blobs" / blobs[0] if blobs else None


def _summary(path: Path, name: str) -> str:
    path.stat()
    folder = path if path.is_dir() else path.parent
    if (folder / "adapter_config.json").exists():
        raise ValueError("it is an adapter, such as a LoRA; give --model the model that it was trained on")
    described = path if path.suffix.lower() == ".json" else folder / "config.json"
    try:
        config = json.loads(described.read_bytes()) if described.is_file() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} of {described.name} is not valid JSON ({error.msg})") from None
    # A diffusion pipeline has a folder for each of its models.
    parts = sorted(filter(Path.is_dir, path.iterdir())) if (path / "model_index.json").exists() else [path]
    files = [] if described == path else [file for part in parts for file in _weight_files(part)]
    if not files:
        return json.dumps(config) if config else ""
    values: Any = Counter()
    keys: Dict[str, Any] = {}
    size = 0
    for each in files:
        with each.open("rb") as file:
            tensors, data = _gguf_header(file, keys) if file.read(4) == b"GGUF" else _safetensors_header(file)
        size += data
        for kind, shape in tensors:
            values[kind] += reduce(int.__mul__, shape, 1)
    own = {"gguf": keys} if keys else {"config": config}
    return json.dumps({"checkpoint": dict(own, name=name, bytes=size, values=+values)})


def _weight_files(path: Path) -> List[Path]:
    """The shards of one checkpoint. A folder often holds the same weights in several forms."""
    folder = path if path.is_dir() else path.parent
    index = path / "model.safetensors.index.json"
    groups: Dict[str, List[Path]] = {}
    for file in sorted(folder.iterdir()):
        if file == path or (file.suffix in (".safetensors", ".gguf") and "mmproj" not in file.name):
            groups.setdefault(SHARD.sub("", file.name), []).append(file)
    usual: List[str] = [
        name for name in ("model.safetensors", "diffusion_pytorch_model.safetensors") if name in groups
    ]
    if folder != path:
        usual = [SHARD.sub("", path.name)]
    elif index.exists() and groups:
        groups[""] = [folder / name for name in set(json.loads(index.read_bytes())["weight_map"].values())]
        usual.insert(0, "")
    if len(groups) > 1 and not usual:
        raise ValueError("it holds several checkpoints, so name one: " + ", ".join(groups)[:300])
    files = groups[usual[0]] if usual else next(iter(groups.values()), [])
    shard = SHARD.search(files[0].name) if files else None
    if not all(map(Path.exists, files)) or (shard and len(files) < int(shard.group(1))):
        raise ValueError("some of its weight files (shards) are missing; download it again")
    return files


def _safetensors_header(file: BinaryIO) -> Tuple[List[Tuple[str, List[int]]], int]:
    """Each tensor's type and shape, and the bytes of them all."""
    file.seek(0)
    (length,) = struct.unpack("<Q", file.read(8))
    if length > MAX_HEADER_BYTES:
        raise ValueError("it is neither safetensors nor GGUF; if it came by git, run `git lfs pull`")
    tensors = [each for name, each in json.loads(file.read(length)).items() if name != "__metadata__"]
    size = max((each["data_offsets"][1] for each in tensors), default=0)
    return [(each["dtype"], each["shape"]) for each in tensors], size


def _gguf_header(file: BinaryIO, keys: Dict[str, Any]) -> Tuple[List[Tuple[str, List[int]]], int]:
    """The same. What it says of the model's shape goes into `keys`."""

    def take(form: str) -> Any:
        if file.tell() > MAX_HEADER_BYTES:
            raise ValueError("its header is over 100 MiB, so the file is probably damaged")
        return struct.unpack("<" + form, file.read(struct.calcsize(form)))[0]

    def value(kind: int) -> Any:
        if kind == 8:
            return file.read(min(take("Q"), MAX_HEADER_BYTES)).decode(errors="replace")
        if kind == 9:
            inner = take("I")
            return [value(inner) for _ in range(take("Q"))]
        return take(GGUF_NUMBERS[kind])

    if take("I") not in (2, 3):
        raise ValueError("it is not GGUF version 2 or 3")
    count, tensors = take("Q"), []
    said = dict([(value(8), value(take("I"))) for _ in range(take("Q"))])  # noqa: C404 (the key comes first)
    for _ in range(count):
        name, shape = value(8), [take("Q") for _ in range(take("I"))]
        tensors.append((str(take("I")), shape))
        take("Q")
        if name == "token_embd.weight":
            keys["vocab_size"] = shape[-1]
    kind = keys.setdefault("architecture", said.get("general.architecture", ""))
    keys.update({name[len(kind) + 1 :]: said[name] for name in said if name.startswith(kind + ".")})
    return tensors, os.fstat(file.fileno()).st_size - file.tell()


def jobs(portal: Portal, args: argparse.Namespace) -> int:
    return _show_json(portal.data("jobs/", {})) if args.json else _show_text(portal, "my-jobs/", {})


def why(portal: Portal, args: argparse.Namespace) -> int:
    if args.json:
        return _show_json(portal.data(f"jobs/{quote(args.job, safe='', errors='replace')}/", {}))
    job = _own_ended_job(args.job, args.cluster)
    files = _files_of(job, None) if job else {}
    if job and files:
        _show_text(portal, "doctor/", {}, dict(files, job=job["JobID"].encode()))
        return OK
    return _show_text(portal, "jobs/", {"id": args.job})


def _own_ended_job(job_id: str, cluster: str) -> Optional[Dict[str, Any]]:
    """Slurm's fields for its last run. Never another's, whose paths could name this user's private files."""
    if not JOB_ID.match(job_id):
        return None
    slurm = ["--clusters=" + cluster] if cluster != CLUSTER else []
    known = _output("sacct", "--helpformat").decode().split()
    names = [name for name in JOB_FIELDS.split() if name in known]  # older releases lack the last three
    mark, user = os.urandom(8).hex(), _output("id", "-un").decode(errors="replace").strip()
    listed = _output("sacct", *slurm, "-Xnp", "--delimiter=" + mark, "-j", job_id, "-o", ",".join(names))
    cells = [os.fsdecode(cell).strip("\n") for cell in listed.split(mark.encode())[:-1]]
    rows = [dict(zip(names, cells[at:])) for at in range(0, len(cells), len(names) or 1)]
    ended = [row for row in rows if row["User"] == user and row["End"].isdigit() and row["Start"].isdigit()]
    # Of an array or a heterogeneous job, a part that failed says most.
    ended.sort(key=lambda row: (not row["State"].startswith(("COMPLETED", "CANCELLED")), int(row["End"])))
    unfinished = any(row["State"] in ("PENDING", "RUNNING") for row in rows)
    ran = [row for row in ended if JOB_ID.match(row["JobID"]) and row["NodeList"] != "None assigned"]
    return dict(ran[-1], slurm=slurm) if ran and not unfinished else None


def _files_of(job: Dict[str, Any], script_file: Optional[str]) -> Dict[str, bytes]:
    if not job["WorkDir"]:
        _warn("cannot find the job's log and script, as Slurm does not yet say where it ran; try again soon")
        return {}
    words = job.get("SubmitLine", "sbatch").split()
    if not words or Path(words[0]).name != "sbatch":
        return {}  # it wrote to a terminal
    script, options = (_read_script(script_file), words) if script_file else _script_of(job, words)
    directives = " ".join(re.findall(r"^#SBATCH(.*)", os.fsdecode(script), re.MULTILINE))
    given = {
        name.lstrip("-")[0]: value for name, value in OUTPUT_OPTION.findall(" ".join([directives, *options]))
    }
    usual = "slurm-%A_%a.out" if "_" in job["JobID"] else "slurm-%j.out"
    patterns = [job.get("StdOut") or given.get("o") or usual, job.get("StdErr") or given.get("e")]
    logs = []
    for path in dict.fromkeys(Path(job["WorkDir"], _expanded(each, job)) for each in patterns if each):
        if not _is_readable(path):
            _warn(f"cannot find the job's log: there is no file {path} to read")
        elif path.stat().st_mtime > int(job["End"]) + 300:
            _warn(f"{path} was changed after the job ended, so it is not read as this job's log")
        else:
            logs.append(_read_log(str(path), MAX_LOG_BYTES // len(list(filter(None, patterns)))))
    return {
        name: content for name, content in (("log", b"\n".join(logs)), ("script", script)) if content.strip()
    }


def _script_of(job: Dict[str, Any], words: List[str]) -> Tuple[bytes, List[str]]:
    """The script, and the words of the command line that came before it."""
    paths = [Path(job["WorkDir"], word) for word in words]
    at = next(
        (at for at, path in enumerate(paths) if at and _is_readable(path) and _is_script(path)), len(words)
    )
    kept = _output("sacct", *job["slurm"], "--batch-script", "-j", job["JobID"])
    if b"\n#!" not in kept:
        kept = b"\n" + _output("scontrol", *job["slurm"], "write", "batch_script", job["JobIDRaw"], "-")
    if (
        b"\n#!" in kept
        and len(kept) <= MAX_SCRIPT_BYTES
        and not any(word.startswith("--wrap") for word in words)
    ):
        return kept[kept.index(b"\n#!") + 1 :].rstrip(b"\n") + b"\n", words[:at]
    if at == len(words):
        _warn(f"cannot find the job's script: `{' '.join(words)}` names no script in {job['WorkDir']}")
        return b"", words
    if paths[at].stat().st_mtime > int(job["Submit"]) + 1:
        _warn(f"{paths[at]} has been changed since the job was submitted")
    return _read_script(str(paths[at])), words[:at]


def _is_readable(path: Path) -> bool:
    return os.access(str(path), os.R_OK) and path.is_file()


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _expanded(pattern: str, job: Dict[str, Any]) -> str:
    """A file name's %j and the like, as sbatch fills them in."""
    array, _, task = job["JobID"].partition("_")
    host = re.sub(r"\[([0-9]+)[^]]*\]", r"\1", job["NodeList"]).partition(",")[0]
    values = {
        "j": job["JobIDRaw"],
        "J": job["JobIDRaw"],
        "A": array if task else job["JobIDRaw"],
        "a": task or "4294967294",
    }
    values.update(
        {"x": job["JobName"], "u": job["User"], "N": host, "n": "0", "t": "0", "s": "batch", "%": "%"}
    )

    def value(found: Any) -> str:
        text = values.get(found.group(2), found.group())
        return str(text.zfill(min(int(found.group(1) or 0), 10)) if text.isdigit() else text)

    return re.sub(r"%([0-9]*)(.)", value, pattern)


def _read_end(name: str, most: int) -> Tuple[bytes, bool]:
    """The last bytes of a file or a pipe, and whether there were more."""
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            if file.seekable():
                file.seek(max(file.seek(0, os.SEEK_END) - most - 1, 0))
            content = b""
            for chunk in iter(lambda: file.read(most), b""):
                content = (content + chunk)[-most - 1 :]
    except OSError as error:
        raise Failure(f"cannot read {name}: {error.strerror}", BAD_INPUT) from None
    return content[-most:], len(content) > most


def _read_log(name: str, most: int = MAX_LOG_BYTES) -> bytes:
    log, cut = _read_end(name, most)
    if cut:
        _warn(f"only the last {most >> 20} MiB of your log are read, and line numbers count from there")
    return log


def _read_script(name: str) -> bytes:
    script, cut = _read_end(name, MAX_SCRIPT_BYTES)
    if cut:
        raise Failure(
            f"the script is over {MAX_SCRIPT_BYTES >> 20} MiB; check that {name} is your batch script",
            BAD_INPUT,
        )
    return script


def diagnose(portal: Portal, args: argparse.Namespace) -> int:
    if args.log and JOB_ID.match(args.log) and not Path(args.log).exists():
        job = _own_ended_job(args.log, args.cluster)
        files = dict(
            _files_of(job, args.file) if job else {}, job=(job["JobID"] if job else args.log).encode()
        )
        if args.file and not job:
            files["script"] = _read_script(args.file)
    else:
        given = {"log": args.log and _read_log(args.log), "script": args.file and _read_script(args.file)}
        files = {name: content for name, content in given.items() if content and content.strip()}
        if not files:
            raise Failure(f"{args.log or args.file} is empty", BAD_INPUT)
        for kind, name in (("log", args.log), ("script", args.file)):
            if name and kind not in files:
                _warn(f"{name} is empty, so this answer does not use your {kind}")
    if args.json:
        reply = portal.data("diagnoses/", {}, files)
        return _show_json(reply, reply["cause"] is None)
    return _show_text(portal, "doctor/", {}, files)


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--json", action="store_true", help="print the answer as JSON, for your own programs")
    shared.add_argument(
        "--watch", action="store_true", help="ask again every 10 seconds, until you press Ctrl-C"
    )
    shared.add_argument("-M", "--cluster", help="the cluster to ask about, if the portal has several")
    shared.add_argument("--url", help="the portal's address; you can also set GPU_PORTAL_URL")
    parser = argparse.ArgumentParser(
        prog="gpus",
        description="Run gpus by itself to see the cluster's cards and how many are free.",
        epilog="The exit status is 0 for an answer, 1 if no card fits or a fault was found, "
        "2 if your input is wrong, and 3 if the portal cannot answer.",
        parents=[shared],
    )
    parser.add_argument("-g", action="store_true", help="list the nodes that have GPUs")
    parser.add_argument("-p", metavar="PARTITION", help="list the nodes of one partition")
    parser.add_argument("-a", action="store_true", help="list all nodes, with or without GPUs")
    parser.add_argument("-r", action="store_true", help="list the nodes with details of their system RAM")
    parser.set_defaults(run=overview)
    commands = parser.add_subparsers(metavar="COMMAND")

    def command(name: str, run: Any, text: str, **defaults: Any) -> argparse.ArgumentParser:
        made = commands.add_parser(name, help=text, description=text, parents=[shared])
        made.set_defaults(run=run, **defaults)
        return made

    own = command("fit", fit, "find the smallest card that fits your job, and print its command")
    own.usage = "gpus fit [SIZE] [OPTION ...]"
    own.epilog, own.formatter_class = FIT_EXAMPLES, argparse.RawDescriptionHelpFormatter
    own.add_argument(
        "vram_gb", nargs="?", metavar="SIZE", help="the GPU memory that you need on each card, such as 24G"
    )
    work, slurm = groups = [own.add_argument_group(title) for title in FIT_OPTIONS]
    for group, rows in zip(groups, FIT_OPTIONS.values()):
        for usage, name, text in rows:
            *flags, value = usage.split()
            group.add_argument(*flags, dest=name, metavar=value, help=text)
    work.add_argument(
        "--gradient-checkpointing",
        action="store_true",
        help="you train with gradient checkpointing, which saves memory",
    )
    work.add_argument(
        "--ask-hub", action="store_true", help="look the model up online if the portal does not know it"
    )
    slurm.add_argument(
        "--fastest", action="store_true", help="choose the card that finishes first, not the smallest"
    )
    slurm.add_argument("--x11", action="store_true", help="show your program's windows on your screen")
    own.add_argument(
        "--wait", action="store_true", help="wait until your job would start at once, then answer"
    )
    only = own.add_argument_group("what to print in place of the full answer")
    only.add_argument("--args", action="store_true", help="only Slurm's options, for srun $(gpus fit ...)")
    only.add_argument("--script", action="store_true", help="a batch script")
    only.add_argument(
        "--as",
        dest="mode",
        metavar="TOOL",
        type=str.lower,
        choices=TOOLS,
        help="a script for jupyter, or settings for snakemake, submitit or nextflow",
    )
    only.add_argument(
        "--now", action="store_true", help="with any of these, accept only a card that starts now"
    )
    command("jobs", jobs, "list your running, waiting and recent jobs")
    command("why", why, "explain why your job waits or how it ended, and what to ask for").add_argument(
        "job", metavar="JOBID", help="the number that sbatch or squeue shows for your job"
    )
    own = command("doctor", diagnose, "explain why your job failed")
    own.add_argument(
        "log",
        metavar="JOBID|LOG",
        help="your job's id or log file, such as 123 or slurm-123.out; - reads standard input",
    )
    own.add_argument(
        "file", nargs="?", metavar="SCRIPT", help="the job's batch script, if you want it corrected"
    )
    own = command("check", diagnose, "check a batch script before you submit it", log=None)
    own.add_argument("file", metavar="SCRIPT", help="your batch script, such as job.sh")
    return parser


def _run_once(args: argparse.Namespace) -> int:
    try:
        return int(args.run(Portal(args.url, args.cluster), args))
    except Failure as failure:
        _warn(str(failure))
        return failure.status


def _run() -> int:
    url = os.environ.get("GPU_PORTAL_URL") or PORTAL
    defaults = argparse.Namespace(json=False, watch=False, cluster=CLUSTER, url=url)
    args = _parser().parse_args(namespace=defaults)
    while args.watch:
        if sys.stdout.isatty():
            print("\x1b[H\x1b[2J", end="", flush=True)
        if _run_once(args) == BAD_INPUT:
            return BAD_INPUT
        time.sleep(10)
    return _run_once(args)


def main() -> None:
    status = BAD_INPUT
    try:
        status = _run()
    except SystemExit as stop:  # argparse has printed its help, or its complaint
        status = BAD_INPUT if stop.code else OK
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:  # as in `gpus -a | head`
        os._exit(OK)
    if status != OK and {"--args", "--arg"}.intersection(sys.argv) and not sys.stdout.isatty():
        print(SPOILER)
    sys.exit(status)


if __name__ == "__main__":
    main()
