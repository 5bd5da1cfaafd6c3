import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from advisor.models import Notice
from inventory.models import Collection
from tests.support.clusters import collect_lines, node_line

CURL = {"User-Agent": "curl/8.5.0", "Accept": "*/*"}


@pytest.mark.parametrize(
    ("query", "headers", "kind"),
    [
        ("", CURL, "text/plain"),
        ("", {"Accept": "text/plain"}, "text/plain"),
        ("?format=text", {"Accept": "text/html"}, "text/plain"),
        ("", CURL | {"Accept": "text/html"}, "text/html"),
        ("", {"User-Agent": "Mozilla/5.0", "Accept": "*/*"}, "text/html"),
    ],
)
@pytest.mark.parametrize("page", ["/", "/advisor/"])
def test_a_terminal_gets_text_and_a_browser_a_page(demo, client, page, query, headers, kind):
    reply = client.get(page + query, headers=headers)

    assert reply["Content-Type"].startswith(kind)
    assert "Accept" in reply["Vary"]


def test_the_footer_is_the_sum_of_the_rows(demo, client):
    lines = client.get("/?all=1&memory=1", headers=CURL).text.splitlines()
    rows = [line.split()[2:11] for line in lines if line.startswith("compute-")]
    footer = next(line for line in lines if line.startswith("TOTAL")).split()[3:]

    def numbers(cell):
        return [float(each) for each in re.findall(r"[0-9.]+", cell)] or [0, 0]

    sums = [
        [sum(parts) for parts in zip(*map(numbers, cells), strict=True)] for cells in zip(*rows, strict=True)
    ]
    assert [numbers(cell) for cell in footer] == sums
    assert "29 GPUs: 7 free, 12 allocated, 3 stranded, 4 reserved, 3 unavailable." in lines


def test_the_page_and_the_terminal_give_the_same_reasons_and_meanings(demo, client):
    text = client.get("/", headers=CURL).text + client.get("/?nodes=1", headers=CURL).text
    sentences = re.findall(r"^  (?:[a-z]+: )?(\S.*)$", text, re.MULTILINE)

    page = html.unescape(client.get("/").text)

    assert len(sentences) >= 8
    assert [each for each in sentences if each not in page] == []


def test_use_that_slurm_does_not_state_is_not_shown_as_none(db, client):
    collect_lines(node_line("g1", state="MIXED").replace("CPUAlloc=0", "CPUAlloc=4"))

    assert "t4:?/2" in client.get("/?nodes=1", headers=CURL).text


def test_stale_data_and_notices_come_first_and_hold_no_escape_codes(demo, client):
    now = timezone.now()
    Notice.objects.create(text="Down \x1b[2J\u202e soon", show_from=now, show_until=now + timedelta(1))
    Collection.objects.update(collected_at=now - timedelta(hours=3))

    lines = client.get("/", headers=CURL).text.splitlines()

    assert lines[0] == "Notice: Down ?[2J? soon"
    assert lines[2].startswith("Stale data: the portal last read Slurm 3 h ago")
    assert "7 of 29 GPUs free 3 h ago" in lines


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("/advisor/?vram=24", 400, "Did you mean vram_gb?"),
        ("/advisor/?time=soon", 400, "Time: Cannot read"),
        ("/advisor/?task=full", 400, "Give a model too"),
        ("/?cluster=other", 404, "There is no cluster"),
    ],
)
def test_errors_are_text_too(demo, client, address, status, words):
    reply = client.get(address, headers=CURL)

    assert (reply.status_code, reply.text.count("\n")) == (status, 1)
    assert words in reply.text


@pytest.mark.parametrize("page", ["/", "/advisor/", "/jobs/?id=9"])
def test_without_a_reading_there_are_no_zeros(db, client, page):
    assert client.get(page, headers=CURL).status_code == 503


def test_without_a_reading_no_script_is_passed(db, client):
    reply = client.post("/doctor/", {"script": "#!/bin/sh\n#SBATCH -p nosuch\nls"}, headers=CURL)

    assert reply.status_code == 503


@pytest.mark.parametrize("query", ["vram_gb=40&preset=whisper-large", "model=1B&preset=alphafold-3"])
def test_the_page_the_text_and_the_api_read_a_mixed_question_alike(demo, client, query):
    first = client.get(f"/api/v1/advice/?{query}").json()["options"][0]

    assert f"fits: {first['name']}" in client.get(f"/advisor/?{query}", headers=CURL).text
    assert client.get(f"/advisor/?{query}").context["advice"].lead.card.slug == first["card"]


def test_a_bare_time_is_said_to_be_minutes(demo, client):
    assert "reads that time as 4 min" in client.get("/advisor/?time=4", headers=CURL).text


def test_the_client_is_served_for_the_cluster_that_was_asked_for(demo, client):
    collect_lines(node_line("g1"), name="south")

    assert "\nCLUSTER = 'south'\n" in client.get("/gpus?cluster=south").text
    assert "\nCLUSTER = ''\n" in client.get("/gpus").text
