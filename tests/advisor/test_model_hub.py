import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.utils import timezone

from advisor.models import HubAnswer
from advisor.workloads.vram import hub as hub_client
from tests.support.portal import Portal
from tests.support.programs import free_port, wait_for

CONFIG = {
    "model_type": "llama",
    "hidden_size": 576,
    "intermediate_size": 1536,
    "num_hidden_layers": 30,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "vocab_size": 49152,
    "tie_word_embeddings": True,
}
PLAIN = {"safetensors": {"parameters": {"BF16": 134_515_008}, "total": 134_515_008}}
PACKED = {
    "safetensors": {"parameters": {"I32": 20_000_000, "F16": 30_000_000}, "total": 50_000_000},
    "siblings": [
        {"rfilename": "model.safetensors", "size": 2**30},
        {"rfilename": "consolidated.safetensors", "size": 2**30},
    ],
}


class Hub(BaseHTTPRequestHandler):
    """A repository's name says how it answers."""

    def do_GET(self):
        self.server.asked.append((self.path, self.headers.get("Authorization")))
        is_config = self.path.endswith("config.json")
        if "slow" in self.path:
            self.server.released.wait(30)
        if "missing" in self.path:
            self.answer(401, {}, {"X-Error-Code": "RepoNotFound"})
        elif "broken" in self.path:
            self.answer(502, {})
        elif "moved" in self.path:
            self.answer(307, {}, {"Location": f"http://localhost:{self.server.server_port}/elsewhere"})
        elif is_config and "gated" in self.path:
            self.answer(401, {}, {"X-Error-Code": "GatedRepo"})
        elif is_config and "gguf" in self.path:
            self.answer(404, {}, {"X-Error-Code": "EntryNotFound"})
        elif is_config:
            self.answer(200, CONFIG)
        else:
            self.answer(
                200,
                {"id": "lab/x"}
                | (PACKED if "packed" in self.path else {} if "pickle" in self.path else PLAIN),
            )

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(settings, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "the-admins-own")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.released = [], threading.Event()
        server.url = settings.HUB_URL = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def estimate(client, db):
    return lambda model, ask_hub=True: client.post(
        "/api/v1/estimates/", {"model": model, "ask_hub": ask_hub}, content_type="application/json"
    ).json()


def test_an_unknown_repository_is_asked_for_once_and_with_no_token(hub, estimate):
    first, again = estimate("lab/tiny"), estimate("Lab/Tiny")

    assert (first["model"], first["parameters"]) == ("tiny", 134_515_008)
    assert first["breakdown"] == again["breakdown"]
    assert hub.asked == [
        ("/api/models/lab/tiny?blobs=true", None),
        ("/lab/tiny/resolve/main/config.json", None),
    ]


def test_a_pasted_address_is_asked_for_as_its_repository(hub, estimate):
    assert (
        estimate("https://huggingface.co/lab/tiny/tree/main?x=1", ask_hub=False)["parameters"] == 134_515_008
    )
    assert hub.asked[0] == ("/api/models/lab/tiny?blobs=true", None)


def test_a_quantized_copy_of_a_listed_model_is_weighed_on_the_hub(hub, estimate):
    assert estimate("lab/Qwen3-8B-NVFP4")["parameters"] == 134_515_008


def test_the_list_stands_in_for_a_quantized_copy_while_the_hub_is_away(estimate, settings):
    settings.HUB_URL = f"http://127.0.0.1:{free_port()}"
    assert estimate("lab/Qwen3-8B-NVFP4")["model"] == "Qwen3-8B"


def test_packed_weights_weigh_what_one_set_of_files_does(hub, estimate):
    assert estimate("lab/packed")["breakdown"]["weights"] == 1


def test_without_safetensors_the_config_is_counted(hub, estimate):
    assert estimate("lab/pickle")["parameters"] == 134_515_008


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lab/gated", 'is gated, so the portal cannot read it; give "135M"'),
        ("lab/missing", "has no public lab/missing"),
        ("lab/broken", "the model hub answers 502"),
        ("lab/in-gguf-files", "gpus fit --model FILE"),
        ("lab/moved", "cannot be reached"),
        ("lab/slow", "cannot be reached"),
    ],
)
def test_each_failure_says_which_it_is_and_is_not_tried_again_at_once(
    hub, estimate, monkeypatch, name, words
):
    monkeypatch.setattr(hub_client, "TIMEOUT_SECONDS", 0.2 if "slow" in name else 20)
    assert words in estimate(name)["error"]["message"]
    asked = list(hub.asked)

    assert words in estimate(name)["error"]["message"]
    assert hub.asked == asked
    assert not any("elsewhere" in path for path, _ in asked)


@pytest.mark.parametrize("name", ["Qwen/Qwen3-8B", "http://127.0.0.1/lab/x", "lab/../x", "lab/x?y", "tiny"])
def test_a_known_name_or_an_address_never_reaches_the_hub(hub, estimate, name):
    estimate(name)
    assert hub.asked == []


@pytest.mark.parametrize("name", ["runs/patients-2026", "runs/Qwen3-8B-NVFP4"])
def test_no_name_leaves_the_portal_unless_the_user_asks(hub, estimate, client, demo, name):
    estimate(name, ask_hub=False)
    for path in ("/advisor/", "/api/v1/advice/"):
        client.get(path, {"model": name})
        client.get(path, {"model": name, "format": "text", "ask_hub": "false"})
    assert hub.asked == []


def test_it_can_be_turned_off(hub, estimate, settings):
    settings.HUB_URL = ""
    assert "is not a known model" in estimate("lab/tiny")["error"]["message"]


def test_an_old_answer_stands_while_the_hub_is_away(hub, estimate, settings):
    estimate("lab/tiny")
    HubAnswer.objects.update(asked_at=timezone.now() - timedelta(days=30))
    settings.HUB_URL = f"http://127.0.0.1:{free_port()}"

    assert estimate("lab/tiny")["parameters"] == 134_515_008
    assert "cannot be reached" in estimate("lab/other")["error"]["message"]


def test_the_rate_is_bounded(hub, estimate):
    replies = [estimate(f"lab/missing-{number}") for number in range(12)]

    assert len(hub.asked) == 10
    assert "try again in a minute" in replies[-1]["error"]["message"]


def test_the_page_asks_on_the_button_and_not_on_each_keystroke(hub, client, demo):
    def page(**more):
        return client.post("/advisor/", {"model": "lab/tiny", **more}, headers={"HX-Request": "true"}).text

    assert "Look up lab/tiny on 127.0.0.1" in page()
    assert "Look up lab/tiny on 127.0.0.1" in page(ask="1")
    assert hub.asked == []
    assert "GB of GPU memory, probably between" in page(ask_hub="1")
    assert "GB of GPU memory, probably between" in page()


def test_a_slow_hub_holds_up_no_other_request(hub, tmp_path):
    portal = Portal(tmp_path, HUB_URL=hub.url, WORKERS=1).migrated()
    with portal.serving("--demo"), ThreadPoolExecutor() as pool:
        waiting = pool.submit(portal.fetch, "/api/v1/advice/?ask_hub=1&model=lab/slow")
        wait_for("the look-up", lambda: hub.asked)

        others = [
            portal.fetch(f"/api/v1/advice/?ask_hub=1&model=lab/slow-{number}")[0] for number in range(5)
        ]

        assert (others, portal.fetch("/api/v1/advice/")[0], len(hub.asked)) == ([400] * 5, 200, 1)
        hub.released.set()
        waiting.result()
