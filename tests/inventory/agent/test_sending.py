"""How the agent takes bad settings, and a portal that is away."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from inventory.agent import gpu_portal_agent
from tests.support.programs import free_port

TOKEN = {"GPU_PORTAL_AGENT_TOKEN": "secret"}
ACCEPTED = (200, json.dumps({"node": "n1"}))
REPORT = {"node": "n1"}


@pytest.fixture
def proxy():
    """What may stand before a portal. It gives its `replies` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = server.replies.pop(0)
            self.send_response(status)
            self.send_header("Location", "/sign-in")
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(gpu_portal_agent.time, "sleep", taken.append)
    return taken


def send(url):
    gpu_portal_agent.Receiver(url, "", "secret").send_with_retries(REPORT)


def test_an_unreachable_portal_is_tried_three_times(pauses):
    with pytest.raises(gpu_portal_agent.AgentError, match=r"cannot reach http://127\.0\.0\.1:.*refused"):
        send(f"http://127.0.0.1:{free_port()}")

    assert pauses == [1, 2]


def test_a_passing_fault_is_ridden_out(proxy, pauses):
    proxy.replies = [(502, "<html>"), (200, "<html>Back soon"), ACCEPTED]

    send(proxy.url)

    assert (proxy.replies, pauses) == ([], [1, 2])


def test_a_redirect_is_neither_followed_nor_retried(proxy, pauses):
    proxy.replies = [(302, "")]

    with pytest.raises(gpu_portal_agent.AgentError, match="redirects to '/sign-in'"):
        send(proxy.url)

    assert pauses == []


def test_the_service_outlasts_an_outage_says_it_once_and_stops_when_refused(proxy, run):
    proxy.replies = [(503, ""), (503, ""), ACCEPTED, (401, '{"error": {"message": "It is revoked."}}')]

    said = run("agent", "--url", proxy.url, "--node=n1", "--interval=1", status=1, **TOKEN).stderr

    assert [line.replace(proxy.url, "URL") for line in said.splitlines()] == [
        "gpu-portal: URL answered 503: Service Unavailable; trying again every 1 s",
        "gpu-portal: reporting n1 to URL every 1 s",
        "gpu-portal: URL answered 401: It is revoked.",
    ]


def test_the_service_gives_up_on_a_driver_after_ten_reports(proxy, pauses, monkeypatch, capsys):
    def no_driver():
        raise gpu_portal_agent.AgentError("no driver", may_pass=True)

    monkeypatch.setattr(gpu_portal_agent, "read_node", no_driver)
    monkeypatch.setattr(gpu_portal_agent.signal, "signal", lambda *_: None)
    monkeypatch.setenv(*TOKEN, "secret")
    proxy.replies = [ACCEPTED] * 11

    assert gpu_portal_agent.main(["agent", "--url", proxy.url, "--node=n1"]) == 1
    assert len(proxy.replies) == 1
    assert capsys.readouterr().err.endswith("giving up: no driver\n")


@pytest.mark.parametrize(
    ("options", "token", "message"),
    [
        ([], "secret", "give the portal's address"),
        (["--url=127.0.0.1:1"], "secret", "give the portal's address"),
        (["--url=http://127.0.0.1:99999"], "secret", "give the portal's address"),
        (["--interval=nan"], "secret", "from 1 to 300"),
        (["--token-file=/"], "secret", "cannot read the token from /"),
        ([], "", "--scope agent"),
        ([], "two words", "put a token alone"),
    ],
)
def test_bad_settings_say_what_to_do(monkeypatch, capsys, options, token, message):
    monkeypatch.setenv(*TOKEN, token)

    assert gpu_portal_agent.main(["agent", *options]) == 1
    assert message in capsys.readouterr().err


def test_a_token_file_may_start_with_a_byte_order_mark(tmp_path):
    (tmp_path / "token").write_text("secret\r\n", encoding="utf-8-sig")

    assert gpu_portal_agent._read_token(str(tmp_path / "token")) == "secret"
