import pytest
from django.core.exceptions import ImproperlyConfigured

from tests.support.settings import read_settings

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"/>'


def test_pages_know_the_site_and_its_logo_is_served(configure, client, db, tmp_path):
    assert client.get("/logo").status_code == 404
    (tmp_path / "logo.svg").write_bytes(SVG)
    configure(SITE_NAME="North HPC", SITE_LOGO=tmp_path / "logo.svg", HELP_CONTACT="help@example.edu")

    reply = client.get("/logo")

    assert (reply["Content-Type"], reply.content) == ("image/svg+xml", SVG)
    for page in ("/doctor/", "/accounts/login/"):
        site = client.get(page).context["site"]
        assert site == {"name": "North HPC", "has_logo": True, "help_contact": "help@example.edu"}


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("logo.png", None, "cannot be read: No such file"),
        ("logo.png", SVG, "does not hold a .png image"),
        ("logo.pdf", b"%PDF", "ends in .svg"),
        pytest.param("logo.svg", SVG * 30_000, "at most 1 MiB", id="large"),
    ],
)
def test_a_bad_logo_stops_the_start(tmp_path, name, content, complaint):
    if content:
        (tmp_path / name).write_bytes(content)

    with pytest.raises(ImproperlyConfigured, match=f"GPU_PORTAL_SITE_LOGO .*{complaint}"):
        read_settings(SITE_LOGO=tmp_path / name)
