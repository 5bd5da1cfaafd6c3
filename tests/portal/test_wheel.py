import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.portal import Portal

ROOT = Path(__file__).parents[2]


def test_a_wheel_serves_the_demo_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-twheel", f"-d{tmp_path}"], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    portal = Portal(tmp_path, {"PYTHONPATH": str(tmp_path / "installed")})

    with portal.serving("--demo"):
        replies = [
            portal.fetch(path)
            for path in ("/", "/guide/", "/advisor/", "/static/portal/site.js", "/admin/login/")
        ]

    assert [status for status, _ in replies] == [200] * 5
    assert str(tmp_path / "installed") in portal.run("findstatic", "portal/site.css")
