"""What an earlier release stored is migrated whole, and what it replied is still in the replies."""

import csv
import gzip
import json

import pytest

from tests.support.release import RELEASES, Installation, fields, lost_rows
from tests.support.servers import ON_POSTGRES

pytestmark = pytest.mark.database
ENGINE = "postgres" if ON_POSTGRES else "sqlite"


@pytest.fixture(scope="module", params=sorted(folder.name for folder in RELEASES.iterdir()))
def upgraded(request, tmp_path_factory):
    site = Installation(tmp_path_factory.mktemp("release"), ENGINE)
    site.release = RELEASES / request.param
    site.load((site.release / f"{ENGINE}.sql").read_text())
    site.before = site.rows()
    site.run("migrate")
    site.after = site.rows()
    return site


def test_every_row_keeps_every_value(upgraded):
    assert len(upgraded.before["inventory_node"]) == 6
    assert lost_rows(upgraded.before, upgraded.after) == []


def test_every_reply_keeps_its_status_and_its_fields(upgraded):
    recorded = list(map(json.loads, (upgraded.release / "replies.jsonl").read_text().splitlines()))

    answered = upgraded.at_the_recorded_time("ask", recorded)

    assert len(recorded) > 20
    for then, now in zip(recorded, answered, strict=True):
        missing = set(fields(then["reply"])) - set(fields(now["reply"]))
        # These lists must stay, but an answer may come to need no note, or to leave nothing to a default.
        missing = sorted(each for each in missing if ".notes[]" not in each and ".defaults[]" not in each)
        assert (now["status"], missing) == (then["status"], []), then["path"]


def test_its_backup_is_restored_whole_over_the_present_tables(upgraded):
    backup = upgraded.folder / "old-backup"
    backup.write_bytes(gzip.decompress((upgraded.release / f"{ENGINE}.backup.gz").read_bytes()))
    with upgraded.connect() as database:
        database.execute("UPDATE inventory_node SET description = 'Edited since'")
        database.commit()

    upgraded.run("restore", backup)

    assert lost_rows(upgraded.before, restored := upgraded.rows()) == []
    assert restored.keys() == upgraded.after.keys()


def test_its_export_puts_every_card_back(upgraded):
    export, edit = upgraded.release / "export.csv", upgraded.folder / "edit.csv"
    edit.write_text("node,gres,model,vram_gb\nmixed01,v100,V100,16\namp01,a100,A100,80\n")
    assert upgraded.run("import_inventory", edit).count("no change") == 0

    upgraded.run("import_inventory", export, "--overwrite")

    then, now = (
        [row[:7] for row in csv.reader(text.lstrip("\ufeff").splitlines())]
        for text in (export.read_text(), upgraded.run("export_inventory"))
    )
    assert len(then) > 5
    assert now == then
