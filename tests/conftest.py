import pytest

from inventory.demo import ensure_demo_cluster
from portal.models import ApiToken
from tests.support.slurm_lab import SlurmLab
from tests.support.slurm_site import SITES


@pytest.fixture
def demo(db):
    return ensure_demo_cluster()


@pytest.fixture
def as_admin(client, admin_user):
    """Calls the API with an admin's token."""
    headers = {"Authorization": f"Bearer {ApiToken(user=admin_user, name='test').issue()}"}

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
