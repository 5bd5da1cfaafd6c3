import re
import subprocess
from pathlib import Path

from tests.support.portal import BIN
from tests.support.programs import require

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_systemd_finds_nothing_to_say_of_the_units(tmp_path):
    units = [*DEPLOY.glob("*.service"), *DEPLOY.glob("*.timer")]
    for unit in units:  # it checks that each program exists
        (tmp_path / unit.name).write_text(re.sub(r"/opt/[\w-]+/bin", str(BIN), unit.read_text()))

    command = [
        require("systemd-analyze"),
        "verify",
        "--man=no",
        *(str(tmp_path / unit.name) for unit in units),
    ]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    # An unknown key is only a warning. Lines about the host's own units are not our concern.
    assert len(units) >= 5
    assert (done.returncode, [line for line in done.stdout.splitlines() if "gpu-portal" in line]) == (0, [])


def test_shellcheck_passes_the_admin_script():
    done = subprocess.run(
        [require("shellcheck"), DEPLOY / "gpu-portal-admin"], capture_output=True, text=True
    )

    assert (done.returncode, done.stdout) == (0, "")
