import shutil
import sqlite3
from contextlib import closing, contextmanager

import psycopg
import pytest

from tests.support.portal import Portal
from tests.support.programs import require
from tests.support.recordings import FIXTURES
from tests.support.servers import Postgres

NODES = FIXTURES / "22.05/typed/nodes.txt"


class Site(Portal):
    """A portal with one cluster, and a backup of that."""

    def __init__(self, folder, url=""):
        super().__init__(folder, DATABASE_URL=url)
        self.database = url or folder / "home/portal.sqlite3"

    def fill(self):
        self.run("collect", "--cluster=site", "--nodes-file", NODES)
        self.backup = self.folder / self.run("backup", "first").strip()
        return self

    def sql(self, statement):
        on_postgres = isinstance(self.database, str)
        with closing((psycopg if on_postgres else sqlite3).connect(self.database)) as connection:
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
        return rows

    def title(self, new=None):
        if new:
            self.sql(f"UPDATE inventory_cluster SET title = '{new}'")
        return self.sql("SELECT title FROM inventory_cluster")[0][0]

    @contextmanager
    def from_the_future(self):
        self.sql("INSERT INTO django_migrations VALUES (9999, 'inventory', '9999_later', '2099-01-01')")
        yield
        self.sql("DELETE FROM django_migrations WHERE id = 9999")


@pytest.fixture(scope="module")
def on_sqlite(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("sqlite")).fill()


@pytest.fixture(scope="module")
def on_postgres(tmp_path_factory):
    require("pg_dump", "pg_restore", "psql")
    with Postgres(password="s3cret word") as server:
        url = server.new_database().replace("@", ":s3cret%20word@")
        yield Site(tmp_path_factory.mktemp("postgres"), url).fill()


@pytest.fixture(params=["on_sqlite", "on_postgres"])
def site(request):
    return request.getfixturevalue(request.param)


def test_a_restore_undoes_a_later_version_and_can_itself_be_undone(site):
    site.title("later")
    site.sql("CREATE TABLE later (cluster_id bigint REFERENCES inventory_cluster (id))")

    kept = site.run("restore", site.backup).split("saved to ")[1].split()[0]

    assert site.title() == ""
    site.sql("CREATE TABLE later (id bigint)")  # so it had gone
    assert "new: 6 nodes" in site.run("collect", "--cluster=new", "--nodes-file", NODES)
    site.run("restore", kept)
    assert site.sql("SELECT name, title FROM inventory_cluster") == [("site", "later")]
    assert site.backup.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "spoil",
    [lambda data: data[:-2000], lambda data: data[: len(data) // 2] + b"\xff" * (len(data) - len(data) // 2)],
    ids=["cut short", "overwritten"],
)
def test_a_damaged_backup_changes_nothing(site, tmp_path, spoil):
    site.title("precious")
    (tmp_path / "bad").write_bytes(spoil(site.backup.read_bytes()))

    assert "No data was replaced" in site.run("restore", tmp_path / "bad", status=1)
    assert site.title() == "precious"


def test_a_restore_that_postgresql_refuses_halfway_is_rolled_back(on_postgres):
    on_postgres.title("precious")
    on_postgres.sql("ALTER TABLE inventory_node RENAME TO nodes; CREATE TYPE inventory_node AS (id int)")

    output = on_postgres.run("restore", on_postgres.backup, status=1)

    on_postgres.sql("DROP TYPE inventory_node; ALTER TABLE nodes RENAME TO inventory_node")
    assert "already exists" in output
    assert on_postgres.title() == "precious"


def test_other_files_are_refused_by_name(on_sqlite, on_postgres, tmp_path):
    on_sqlite.title("precious")
    with closing(sqlite3.connect(tmp_path / "other")) as other:
        other.execute("CREATE TABLE notes (text)")
    causes = {
        tmp_path / "missing": "No such file",
        NODES: "not a file that `gpu-portal backup` made",
        tmp_path / "other": "not a database of gpu-portal",
        on_postgres.backup: "a backup of PostgreSQL, and this portal uses SQLite",
    }

    for path, cause in causes.items():
        assert cause in on_sqlite.run("restore", path, status=1)
    assert on_sqlite.title() == "precious"


def test_data_of_a_later_version_is_neither_used_nor_restored(site, tmp_path):
    with site.from_the_future():
        assert "A later version has migrated this database" in site.run("migrate", status=1)
        site.run("backup", tmp_path / "later")

    assert "(inventory.9999_later); install that one" in site.run("restore", tmp_path / "later", status=1)


def test_a_damaged_database_is_not_backed_up_and_is_set_aside_by_a_restore(on_sqlite, tmp_path):
    site = Site(tmp_path)
    site.run("restore", on_sqlite.backup)  # on a new host
    damaged = site.database.read_bytes()[:50_000]
    site.database.write_bytes(damaged)

    assert "the database cannot be used" in site.run("migrate", status=1)
    assert "it is damaged" in site.run("backup", status=1)
    site.run("restore", on_sqlite.backup)

    assert list((tmp_path / "home/backups").iterdir()) == []
    assert [path.read_bytes() for path in (tmp_path / "home").glob("*.damaged-*Z")] == [damaged]
    assert site.sql("SELECT count(*) FROM inventory_node") == [(6,)]


def test_backup_overwrites_nothing_and_prunes_only_its_own_files(on_sqlite, tmp_path):
    for name in ("portal-20200101T000000Z.sqlite3", "portal-20210101T000000Z.sqlite3", "portal-old.sqlite3"):
        (tmp_path / name).touch()

    assert "exists" in on_sqlite.run("backup", on_sqlite.database, status=1)
    newest = on_sqlite.run("backup", tmp_path, "--keep=2").strip()

    left = sorted(map(str, tmp_path.iterdir()))
    assert left == [f"{tmp_path}/portal-20210101T000000Z.sqlite3", newest, f"{tmp_path}/portal-old.sqlite3"]


def test_serve_backs_sqlite_up_before_it_migrates_and_not_otherwise(on_sqlite, tmp_path):
    site = Site(tmp_path)
    (tmp_path / "home").mkdir()
    shutil.copy(on_sqlite.backup, site.database)
    site.run("migrate", "sessions", "zero")
    sessions = "SELECT count(*) FROM sqlite_master WHERE name = 'django_session'"
    (tmp_path / "home/backups").touch()
    assert "was not upgraded, because it cannot be backed up" in site.run("migrate", status=1)
    (tmp_path / "home/backups").unlink()

    with site.serving():
        assert site.sql(sessions) == [(1,)]
    site.run("migrate")

    [site.database] = (tmp_path / "home/backups").iterdir()
    assert (site.sql(sessions), site.sql("SELECT count(*) FROM inventory_node")) == ([(0,)], [(6,)])
