import json
import re
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.release import RELEASES, ROOT, Installation, fields
from tests.support.servers import stop_shared_postgres

_GPU = {
    "name": "NVIDIA L40S",
    "memory_mib": 46068,
    "compute_capability": "8.9",
    "utilisation": 40,
    "processes": [{"pid": 4321, "job": 2, "user": "nobody", "memory_mib": 9000}],
}
_REPORT = {"node": "ada01", "driver": "550.54.15", "gpus": [{"index": n, **_GPU} for n in range(4)]}
_SCRIPT = "#!/bin/bash\n#SBATCH -p gpu --gres=gpu:titanv:1\npython train.py\n"
_LOG = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB"
_READS = """
    availability/ cards/ cards/l40s/ nodes/ nodes/ada01/ partitions/ partitions/gpu/ presets/
    history/ history/l40s/ jobs/6/ usage/?user=nobody usage/2/ nodes/no-such-node/ advice/?vram_gb=much
    advice/?vram_gb=30&software=pytorch advice/?vram_gb=100 advice/?gpus=4&time=3h
    jobs/?user=ada jobs/70/ jobs/71/ advice/?app=gromacs&mode=snakemake
"""
CALLS = [
    {"method": "POST", "path": "measurements/", "body": _REPORT, "token": "agent"},
    {"method": "PATCH", "path": "nodes/ada01/", "body": {"description": "Loud"}},
    {"method": "POST", "path": "advice/", "body": {"vram_gb": 24, "partitions": ["gpu"], "time": "2h"}},
    {"method": "POST", "path": "estimates/", "body": {"model": "Llama-3.1-8B", "task": "lora"}},
    {"method": "POST", "path": "diagnoses/", "body": {"log": _LOG, "script": _SCRIPT}},
    *({"method": "GET", "path": path} for path in _READS.split()),
]


def shortened(value):
    """Of the items of a list that have the same fields, only the first."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        by_fields = {}
        for item in map(shortened, value):
            by_fields.setdefault(frozenset(fields(item)), item)
        return list(by_fields.values())
    return value


def unrecorded_routes(calls):
    routes = re.findall(r"^  (/api/v1/\S+):$", (ROOT / "docs/openapi.yaml").read_text(), re.MULTILINE)
    asked = [call["path"].partition("?")[0] for call in calls if call["status"] < 300]
    return [
        route for route in routes if not any(re.fullmatch(re.sub("{.*?}", "[^/]+", route), p) for p in asked)
    ]


def record(folder):
    calls = [{**call, "path": f"/api/v1/{call['path']}"} for call in CALLS]
    files = {}
    for engine in ("postgres", "sqlite"):
        with TemporaryDirectory() as scratch:
            site = Installation(Path(scratch), engine)
            site.run("migrate")
            site.at_the_recorded_time("fill")
            answered = site.at_the_recorded_time("ask", calls)
            files[f"{engine}.sql"] = site.dump().encode()
            files[f"{engine}.backup.gz"] = site.compressed_backup()
            files["export.csv"] = site.run("export_inventory").encode()
            empty = [table for table, rows in site.rows().items() if not rows]
    if missing := unrecorded_routes(answered):
        sys.exit(f"Add a call that succeeds to CALLS in {__file__} for: {' '.join(missing)}")
    lines = (json.dumps({**call, "reply": shortened(call["reply"])}) for call in answered)
    files["replies.jsonl"] = "".join(f"{line}\n" for line in lines).encode()
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    print(f"Recorded {folder}\nTables without a row: {' '.join(sorted(empty))}")


try:
    record(RELEASES / version("gpu-portal"))
finally:
    stop_shared_postgres()
