"""Compose reads docker-compose.yml, and its services run as plain processes: tests have no container engine.

Only addresses and folders are changed, to this machine's loopback and a temporary folder.
"""

import json
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.support.portal import BIN, Portal
from tests.support.programs import daemon, free_port, require, search_path
from tests.support.servers import Postgres

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PASSWORD = "any/thing@all #1"


def compose_config(folder, dotenv):
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text(dotenv)
    command = [require("docker-compose"), "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


class Stack:
    def __init__(self, services, folder, ports):
        self.services, self.folder = services, folder
        self.local = {
            "@postgres:": "@127.0.0.1:",
            "//redis:": "//127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "$$": "$",
            **{str(inside): str(outside) for inside, outside in ports.items()},
        }

    def environment(self, name):
        service = self.services[name]
        of_image = dict(
            word.split("=") for word in re.search(r"^ENV (.*)", DOCKERFILE, re.MULTILINE)[1].split()
        )
        given = (of_image if "build" in service else {}) | service.get("environment", {})
        return {"PATH": f"{BIN}:{search_path()}"} | {key: self._localise(name, given[key]) for key in given}

    def command(self, name):
        words = [self._localise(name, word) for word in self.services[name]["command"]]
        return [*words, "--bind", "127.0.0.1"] if name == "redis" else words

    def run(self, name, *words):
        return subprocess.run(
            words, env=self.environment(name), cwd=self.folder, capture_output=True, text=True
        )

    def is_healthy(self, name):
        kind, *words = (self._localise(name, word) for word in self.services[name]["healthcheck"]["test"])
        return self.run(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *words).returncode == 0

    def start(self, name):
        return daemon(self.command(name), self.folder / f"{name}.log", self.environment(name))

    def _localise(self, name, text):
        for volume in self.services[name].get("volumes", ()):
            if text.startswith(volume["target"]):
                return str(self.folder / volume["source"]) + text.removeprefix(volume["target"])
        pattern = "|".join(rf"\b{key}\b" if key.isdigit() else re.escape(key) for key in self.local)
        return re.sub(pattern, lambda found: self.local[found[0]], text)


def test_there_is_no_default_password(tmp_path):
    refused = compose_config(tmp_path, "")

    assert refused.returncode != 0
    assert "POSTGRES_PASSWORD" in refused.stderr


def test_only_the_web_server_is_published_and_it_waits_for_the_migration(tmp_path):
    services = json.loads(compose_config(tmp_path, "POSTGRES_PASSWORD=x").stdout)["services"]

    assert [(name, port["host_ip"]) for name in services for port in services[name].get("ports", ())] == [
        ("web", "127.0.0.1")
    ]
    for name in ("web", "worker", "beat"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
    assert "restart" not in services["migrate"]
    assert re.findall(r"^USER (.*)", DOCKERFILE, re.MULTILINE)[-1] not in ("0", "root")


def test_the_services_collect_from_slurmrestd_and_pass_their_health_checks(typed_lab, tmp_path):
    require("redis-server", "redis-cli", "pg_dump")
    typed_lab.allocate("-pgpu", "--gres=gpu:l40s:3")
    with ExitStack() as running:
        url, _, token = running.enter_context(typed_lab.restd())
        (tmp_path / "slurm-access").mkdir()
        (tmp_path / "slurm-access/token").write_text(token)
        dotenv = (
            f"POSTGRES_PASSWORD='{PASSWORD}'\nGPU_PORTAL_URL=https://gpus.example.edu/\n"
            f"GPU_PORTAL_SLURM_URL={url}\nGPU_PORTAL_SLURM_TOKEN_FILE=/slurm-access/token\n"
            "GPU_PORTAL_COLLECT_SECONDS=1\n"
        )
        services = json.loads(compose_config(tmp_path, dotenv).stdout)["services"]

        # What the PostgreSQL image does with its variables.
        wanted = services["postgres"]["environment"]
        postgres = running.enter_context(Postgres(wanted["POSTGRES_USER"], wanted["POSTGRES_PASSWORD"]))
        postgres.new_database(wanted["POSTGRES_DB"])
        web = Portal(tmp_path, DATABASE_URL="")
        published = services["web"]["ports"][0]["target"]
        stack = Stack(services, tmp_path, {5432: postgres.port, 6379: free_port(), published: web.port})
        assert [name for name in ("postgres", "redis", "web", "beat") if stack.is_healthy(name)] == [
            "postgres"
        ]

        running.enter_context(stack.start("redis")).wait_until(lambda: stack.is_healthy("redis"))
        assert stack.run("migrate", *stack.command("migrate")).stdout == "The database is up to date.\n"
        started = {name: running.enter_context(stack.start(name)) for name in ("web", "worker", "beat")}
        started["web"].wait_until(lambda: stack.is_healthy("web"))
        web.wait_for_availability("a reading", lambda reply: reply["totals"]["allocated"] == 3)

        for name in ("worker", "beat"):
            started[name].wait_until(lambda name=name: stack.is_healthy(name))
        checked = stack.run("web", "gpu-portal", "check", "--deploy", "--fail-level=WARNING")
        assert checked.returncode == 0, checked.stderr
        assert (
            Path(stack.run("web", "gpu-portal", "backup").stdout.strip()).parent == tmp_path / "data/backups"
        )
