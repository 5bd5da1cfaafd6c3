"""Builds the test NVML library, and describes the cards that it shows. nvml.c explains the file."""

import os
import subprocess
from pathlib import Path

from tests.support.programs import require, wait_for

NO_PERMISSION, DRIVER_NOT_LOADED, GPU_IS_LOST, VERSION_MISMATCH, UNKNOWN = "!4", "!9", "!15", "!18", "!999"


def build_library(folder, *flags):
    source, library = Path(__file__).with_suffix(".c"), folder / "libnvidia-ml.so.1"
    subprocess.run([require("gcc"), "-shared", "-fPIC", *flags, "-o", library, source], check=True)
    return folder


def device(name, mib, **readings):
    """A reading of None is unsupported. `processes` gives the MiB of each process id."""
    return {"handle": 1, "name": name, "mib": mib, "reserved": 0, "used": 0, "processes": {}} | readings


def card(name="Tesla V100-SXM2-32GB", mib=32768, capability="7.0", **readings):
    usual = {"reserved": 268, "utilisation": 0, "temperature": 34, "milliwatts": 41_600}
    return device(name, mib, capability=capability, **usual | {"corrected": 0, "uncorrected": 0} | readings)


def sliced_a100(*slices):
    """With MIG on there is no utilisation, and the whole card's processes need privileges."""
    return card(
        "NVIDIA A100-SXM4-80GB", 81920, "8.0", mig=1, utilisation=None, processes=NO_PERMISSION, slices=slices
    )


def a100_slice(profile, mib, **readings):
    return device(f"NVIDIA A100-SXM4-80GB MIG {profile}", mib, **readings)


class GpuNode:
    """Give a process `env`, and it sees the cards last passed to `has`."""

    def __init__(self, library, folder):
        self.file, self.log = folder / "nvml.txt", folder / "nvml.log"
        self.log.touch()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SLURM_")}
        self.env |= {"LD_LIBRARY_PATH": str(library), "TEST_NVML_FILE": str(self.file)}
        self.env["TEST_NVML_LOG"] = str(self.log)
        self.has(card())

    def has(self, *cards, **system):
        devices = {0: {"init": 1, "driver": "550.54.15", "cuda": 12040, "count": len(cards)} | system}
        for index, each in enumerate(cards, 1):
            devices[index * 100] = {"uuid": f"GPU-{index}"} | each | {"slices": None}
            for slot, part in enumerate(each.get("slices", ()), 1):
                devices[index * 100 + slot] = {"uuid": f"MIG-{index}-{slot}"} | part if part else {}
        lines = [
            f"{number} {key} {_written(value)}\n"
            for number, readings in devices.items()
            for key, value in readings.items()
            if value is not None
        ]
        draft = self.file.with_suffix(".new")
        draft.write_text("".join(lines))
        draft.replace(self.file)  # a running agent must never read half of it

    def wait_until_sampled(self, devices=1):
        enough = self.log.stat().st_size + 2 * devices + 1  # a sample asks each device up to twice
        wait_for("a sample", lambda: self.log.stat().st_size >= enough)


def _written(value):
    return " ".join(f"{pid} {mib}" for pid, mib in value.items()) if isinstance(value, dict) else value
