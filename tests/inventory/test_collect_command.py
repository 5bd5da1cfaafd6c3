from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from advisor.polling import polled_names
from inventory.collecting.collection import ensure_cluster
from inventory.collecting.sources import slurm_source
from inventory.models import Cluster
from inventory.slurm.sources.rest import RestSource

pytestmark = pytest.mark.django_db
RECORDED = Path(__file__).parents[1] / "fixtures/slurm/24.11/typed"


def test_saved_text_and_json_give_the_same_state_and_are_not_polled(client):
    as_json = max(RECORDED.glob("v0.0.*"))
    for name, folder, suffix in (("text", RECORDED, "txt"), ("json", as_json, "json")):
        files = {f"{part}_file": folder / f"{part}.{suffix}" for part in ("nodes", "partitions", "jobs")}
        call_command("collect", cluster=name, **files)

    text, json = (client.get(f"/api/v1/availability/?cluster={name}").json() for name in ("text", "json"))

    assert text["totals"]["total"] == 19
    assert (text["totals"], text["cards"]) == (json["totals"], json["cards"])
    assert polled_names() == []


def test_a_file_takes_over_a_cluster_that_slurm_never_answered_for():
    ensure_cluster("default", "slurm")

    call_command("collect", nodes_file=RECORDED / "nodes.txt")

    assert polled_names() == []


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), ("hello", "expected a listing of nodes")]
)
def test_a_bad_file_is_explained_and_leaves_no_cluster(tmp_path, content, cause):
    path = tmp_path / "nodes.txt"
    if content:
        path.write_text(content)

    with pytest.raises(CommandError, match=cause):
        call_command("collect", nodes_file=path)

    assert not Cluster.objects.exists()


def test_a_bad_cluster_name_is_refused():
    with pytest.raises(CommandError, match="letters, digits"):
        call_command("collect", cluster="a b", nodes_file=RECORDED / "nodes.txt")


def test_a_cluster_with_settings_of_its_own_takes_none_of_the_general_ones(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("SLURM_JWT=secret\n")
    monkeypatch.setenv("GPU_PORTAL_SLURM_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("GPU_PORTAL_SLURM_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("GPU_PORTAL_SLURM_PREFIX__OLD_ONE", "ssh -o 'A B' login1")

    assert slurm_source("main") == RestSource("http://127.0.0.1:1", "secret", "", 30)
    assert slurm_source("old-one").prefix == ("ssh", "-o", "A B", "login1")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_slurms_token_file_may_come_from_windows(monkeypatch, tmp_path, encoding):
    (tmp_path / "token").write_text("SLURM_JWT=secret\r\n", encoding=encoding)
    monkeypatch.setenv("GPU_PORTAL_SLURM_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("GPU_PORTAL_SLURM_TOKEN_FILE", str(tmp_path / "token"))

    assert slurm_source("main") == RestSource("http://127.0.0.1:1", "secret", "", 30)
