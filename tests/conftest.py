import inspect
import signal
from functools import cache

import pytest
from django.conf import settings

from inventory.collecting.demo import ensure_demo_cluster
from portal.models import ApiToken
from tests.support import servers
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES

STARTERS = {"nvml", "oidc_provider", "portal", "programs", "release", "servers", "slapd", "slurm_lab"}


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "database: worth running again on PostgreSQL; set on each quick test of the database"
    )
    config.addinivalue_line(
        "markers", "programs: needs Slurm, a server or a browser, so `make quick` skips it"
    )
    # A shell starts a background job with Ctrl-C ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    config.add_cleanup(servers.stop_shared_postgres)


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        if {"typed_lab", "browser"} & set(item.fixturenames) or _imports_a_starter(item.module):
            item.add_marker("programs")
        # A test that starts programs spends its time on them, so it runs twice only if it is marked so.
        elif item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")


@cache
def _imports_a_starter(module):
    sources = (getattr(inspect.getmodule(each), "__name__", "") for each in vars(module).values())
    return any(name.removeprefix("tests.support.") in STARTERS for name in sources)


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """Each pytest-xdist worker has a server of its own, so names need no suffix."""
    if servers.ON_POSTGRES:
        settings.DATABASES["default"]["PORT"] = servers.shared_postgres().port


@pytest.fixture
def demo(db):
    return ensure_demo_cluster()


@pytest.fixture
def as_admin(client, admin_user):
    """Calls the API with an admin's token."""
    headers = {"Authorization": f"Bearer {ApiToken(user=admin_user, name='test', scope='write').issue()}"}

    def call(method, route, body=None):
        return getattr(client, method)(
            f"/api/v1/{route}", body, content_type="application/json", headers=headers
        )

    return call


@pytest.fixture(scope="module")
def _running_typed_lab():
    with SlurmLab((SITES / "typed.conf").read_text()) as lab:
        yield lab


@pytest.fixture
def typed_lab(_running_typed_lab):
    yield _running_typed_lab
    _running_typed_lab.reset()
