"""The example files, in a real nginx with TLS. Only host names, ports and the certificate are changed."""

import re
import ssl
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urljoin

import pytest

from tests.support.portal import ADMIN_PASSWORD, Portal
from tests.support.programs import accepts_connections, daemon, free_port, require

DEPLOY = Path(__file__).parents[2] / "deploy"
ANOTHER_SITE = """
server {
    listen 443 ssl;
    ssl_certificate /etc/ssl/certs/gpu-portal.pem;
    ssl_certificate_key /etc/ssl/private/gpu-portal.key;
    location / { return 418; }
    location ~ [.]css$ { return 418; }
    %s
}
"""
SITES = {
    "/": (DEPLOY / "nginx.conf").read_text(),
    "/gpus/": ANOTHER_SITE % (DEPLOY / "nginx-sub-path.conf").read_text(),
}


@contextmanager
def nginx(folder, site, port, upstream):
    """Gives a client that keeps cookies and trusts the certificate."""
    program = require("nginx", "openssl")
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout gpu-portal.key -out gpu-portal.pem"
    subprocess.run(f"{make} {files}".split(), cwd=folder, check=True, capture_output=True)
    local = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "listen 80": f"listen 127.0.0.1:{free_port()}",
        "127.0.0.1:8000": f"127.0.0.1:{upstream}",
        "/etc/ssl/certs": str(folder),
        "/etc/ssl/private": str(folder),
    }
    for usual, ours in local.items():
        site = site.replace(usual, ours)
    spools = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr;"
        f"events {{}} http {{ access_log off; {spools}\n{site}}}"
    )
    with daemon([program, "-p", str(folder), "-c", "nginx.conf"], folder / "nginx.log") as server:
        server.wait_until(lambda: accepts_connections(port))
        yield urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPCookieProcessor(),
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=folder / "gpu-portal.pem")),
        )


@pytest.mark.parametrize("path", SITES)
def test_a_user_browses_signs_in_and_sends_a_long_log(tmp_path, path):
    port = free_port()
    origin = f"https://127.0.0.1:{port}"
    home = origin + path
    portal = Portal(tmp_path, URL=home, TRUSTED_PROXIES="127.0.0.1").migrated()
    portal.create_admin()
    with nginx(tmp_path, SITES[path], port, portal.port) as client, portal.serving("--demo"):

        def fetch(address, data=None, **headers):
            """Raises on any status but success."""
            with client.open(urllib.request.Request(address, data, headers), timeout=60) as reply:
                return reply.url, reply.read().decode(errors="replace")

        links = {urljoin(home, link) for link in re.findall(r'(?:href|src)="(/[^"#?]*)', fetch(home)[1])}
        assert {f"{home}advisor/", f"{home}static/portal/site.css"} <= links
        for link in links:
            assert fetch(link)[0].startswith(home)

        form, page = fetch(f"{home}admin/")
        hidden = dict(re.findall(r'name="(csrfmiddlewaretoken|next)" value="([^"]*)"', page))
        typed = urlencode({**hidden, "username": "admin", "password": ADMIN_PASSWORD})
        assert form != f"{home}admin/"
        assert fetch(form, typed.encode(), Origin=origin)[0] == f"{home}admin/"

        assert f'"next":"{home}api/v1/nodes/?' in fetch(f"{home}api/v1/nodes/?page_size=1")[1]
        log = urlencode({"log": "epoch done\n" * 150_000 + "RuntimeError: CUDA out of memory."})
        token = re.search(r'name="csrfmiddlewaretoken" value="([^"]*)"', fetch(f"{home}admin/")[1])[1]
        diagnosis = fetch(f"{home}api/v1/diagnoses/", log.encode(), Origin=origin, **{"X-CSRFToken": token})
        assert '"cause":"gpu-memory"' in diagnosis[1]
