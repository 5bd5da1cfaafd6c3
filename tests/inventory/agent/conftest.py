import subprocess

import pytest

from tests.support.nvml import GpuNode, build_library
from tests.support.portal import BIN


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("nvml"))


@pytest.fixture
def node(library, tmp_path):
    return GpuNode(library, tmp_path)


@pytest.fixture
def run(node):
    """Runs `gpu-portal` on the node."""

    def run(*words, status=0, **env):
        command = [BIN / "gpu-portal", *map(str, words)]
        done = subprocess.run(command, env=node.env | env, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
