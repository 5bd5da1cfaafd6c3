import pytest

from tests.support.slurm_lab import SlurmLab
from tests.support.user_jobs import SITE, user_jobs


@pytest.fixture(scope="module")
def lab():
    with SlurmLab(SITE) as lab:
        yield lab


@pytest.fixture
def user(lab, client, db):
    """Jobs run as whoever runs the tests, since another user may not be able to read the programs."""
    with user_jobs(lab, client) as user:
        yield user
