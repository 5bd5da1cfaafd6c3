"""What is stored, and what admins and users are told, while an optional call fails."""

import os
from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse

from advisor.polling import poll
from tests.support.recordings import FIXTURES

SCONTROL = f"""cd {FIXTURES}/22.05/typed
case "$*" in *flags=qos) cat qos.txt;; *config) cat config.txt;;
*) for last; do :; done; cat ${{last}}s.txt;; esac
"""
SACCTMGR = """case "$*" in *assoc*) printf 'lab|bio|||root||||||\\nlab|bio|ann||||||||\\n';; esac"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(**scripts):
        for name, script in scripts.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    write(scontrol=SCONTROL, sacctmgr=SACCTMGR, squeue="true", sacct="true")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    return write


def collect():
    call_command("collect", stdout=StringIO(), stderr=(errors := StringIO()))
    return errors.getvalue()


def test_accounts_outlast_the_database_and_everyone_is_told(install, admin_client):
    def advice(account):
        return admin_client.get(f"/api/v1/advice/?vram_gb=1&account={account}").text

    assert collect() == ""
    install(sacctmgr="echo 'Connection refused' >&2; exit 1")

    assert "cannot read the accounts (last read" in collect()
    poll("default")  # it does not ask again so soon, and still knows of the failure

    assert "cannot read Slurm's QOS limits (last read" in advice("bio")
    assert "and accounts (last read" in advice("bio")
    assert "cannot see whether this cluster has the account" not in advice("bio")
    assert "Connection refused" in admin_client.get(reverse("admin:inventory_drift")).text
    assert admin_client.get("/api/v1/availability/").json()["stale"] is False

    install(sacctmgr=SACCTMGR)
    assert collect() == ""
    assert "cannot read Slurm's" not in advice("bio")
