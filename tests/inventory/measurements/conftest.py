import pytest

from tests.support.reports import bearer, node_report


@pytest.fixture
def post(client, admin_user):
    agent = bearer(admin_user, "agent")

    def post(body, headers=agent):
        return client.post("/api/v1/measurements/", body, content_type="application/json", headers=headers)

    return post


@pytest.fixture
def report(post):
    def report(*gpus, node="n1", **fields):
        reply = post(node_report(node, *gpus, **fields))
        assert reply.status_code == 200, reply.text
        return reply.json()

    return report
