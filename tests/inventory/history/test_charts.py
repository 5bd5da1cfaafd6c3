import pytest

from advisor.web.chart import draw
from inventory.history.periods import record
from inventory.history.series import SPANS, load_series
from tests.support.clusters import collect_lines, node_line

PAGES = ("/history/", "/history/t4/", "/cards/t4/", "/api/v1/history/", "/api/v1/history/t4/", "/metrics")


@pytest.fixture
def with_a_gap(observe, clock):
    observe(60, free=3, allocated=1)
    clock.now += 6 * 3600
    observe(60, allocated=2, stranded=2, waiting=40)


def test_the_api_gives_means_and_nulls_in_a_gap(with_a_gap, client):
    reply = client.get("/api/v1/history/?span=week").json()

    points = reply["cards"][0]["points"]
    assert (reply["step_seconds"], len(points), points[-9]["start"]) == (3600, 168, "2025-03-05T12:00:00Z")
    assert [(each["free"], each["stranded"], each["waiting"]) for each in points[-9:-1]] == [
        (3, 0, 0),
        *[(None, None, None)] * 6,
        (0, 2, 40),
    ]


def test_a_longer_step_averages_only_what_was_observed(observe, client):
    observe(30, free=4)
    observe(90, allocated=4)

    last = client.get("/api/v1/history/t4/?span=month").json()["points"][-1]

    assert (last["observed_seconds"], last["free"], last["allocated"]) == (7200, 1, 3)


def test_shapes_break_at_a_gap(with_a_gap, site):
    chart = draw(load_series(site.pk, SPANS["day"], ["t4"])["t4"])

    assert chart.gpus.areas["free"] == "M191 1000V250H203V1000ZM275 1000V1000H287V1000Z"
    assert chart.gpus.areas["stranded"] == "M191 1000V250H203V1000ZM275 1000V500H287V1000Z"
    assert chart.gpus.line == "M191 0H203M275 0H287"
    assert [gap.width for gap in chart.gpus.gaps] == ["66.32%", "25.00%"]
    assert [tick.label for tick in chart.gpus.ticks] == ["0", "1", "2", "3", "4"]
    assert [tick.label for tick in chart.waiting.ticks] == ["0", "50"]
    assert [tick.label for tick in chart.times] == ["Wed", "06:00", "12:00", "18:00"]


def test_the_chart_is_also_given_in_words(with_a_gap, client):
    page = client.get("/history/t4/").text

    assert "On average 1.5 free, 1.5 allocated and 1 stranded of 4, and 20 waited for." in page
    assert "The portal has data for 8% of the 24 hours." in page
    assert '<th scope="row">Wed 15:00</th><td colspan="5" class="number muted">no data</td>' in page
    assert "Made up" not in page


def test_history_records_what_the_front_page_calls_free(db, clock, client):
    line = node_line("n1", "gpu:t4:4", extra="GresUsed=gpu:t4:0").replace("CPUAlloc=0", "CPUAlloc=26")
    for _ in range(2):
        collect_lines(line)
        clock.now += 60

    point = client.get("/api/v1/history/t4/").json()["points"][-1]

    assert "1 of 4 GPUs is free now" in client.get("/").text
    assert (point["available"], point["free"], point["free_public"]) == (1, 4, 4)
    assert "On average 1 free," in client.get("/history/t4/").text


def test_samples_of_an_earlier_release_keep_their_figure_and_are_told_apart(observe, site, clock, client):
    record(site.pk, clock.now, {"t4": [1, 1, 1, 0, 4, 3, 3, 1, 0, 0, 0]})
    clock.now += 3600
    observe(60, free=2, allocated=2)

    points = client.get("/api/v1/history/t4/?span=week").json()["points"]
    areas = draw(load_series(site.pk, SPANS["day"], ["t4"])["t4"]).gpus.areas
    page = client.get("/history/t4/").text

    assert [(each["free_public"], each["available"]) for each in points[-3:-1]] == [(3, None), (2, 2)]
    assert (areas["earlier"], areas["free"]) == ("M263 1000V250H275V1000Z", "M275 1000V500H287V1000Z")
    assert "3 idle</td>" in page
    assert "free 100% of the time, and 2 on average" in page


def test_a_hidden_queue_is_not_an_empty_one(observe, client):
    observe(10, free=4, waiting=None)

    assert "The portal cannot see the queue." in client.get("/cards/t4/").text
    assert client.get("/api/v1/history/t4/").json()["points"][-2]["waiting"] is None


def test_the_usual_week_is_in_the_portals_time_zone(observe, clock, client, settings):
    settings.TIME_ZONE = "America/New_York"
    observe(60, free=2, allocated=2)
    clock.now += 7 * 86400 - 2 * 3600  # 07:00 again, since summer time has begun
    observe(60, allocated=4)

    hours = client.get("/api/v1/history/t4/").json()["usual_week"]

    assert [hour for hour in hours if hour["share_any_free"] is not None] == [
        {"weekday": 2, "hour": 7, "share_any_free": 0.5, "free_public": 1}
        | {"share_any_available": 0.5, "available": 1}
    ]
    assert "Wednesday 07:00: free 50% of the time, 1 on average" in client.get("/history/t4/").text


def test_before_there_is_any_history(db, client):
    assert "The portal has no data yet" in client.get("/history/").text
    assert client.get("/api/v1/history/").json()["cards"] == []

    collect_lines(node_line("n1"))

    assert "The charts begin once the portal has read Slurm twice" in client.get("/history/").text
    assert "no data for the last 7 days" in client.get("/history/t4/?span=week").text
    assert 'href="/history/t4/?span=week"' in client.get("/cards/t4/").text


def test_bad_addresses(site, client):
    assert client.get("/history/h100/").status_code == 404
    assert client.get("/api/v1/history/h100/").status_code == 404
    assert client.get("/api/v1/history/?span=decade").status_code == 400
    assert "The last 24 hours" in client.get("/history/?span=decade").text


def test_clusters_have_their_own_history(with_a_gap, client):
    collect_lines(node_line("n1"), name="other")

    page = client.get("/history/?cluster=other").text

    assert "Nothing was recorded" in page
    assert 'href="?cluster=other&amp;span=week"' in page


@pytest.mark.parametrize("path", PAGES)
def test_queries_do_not_grow_with_the_cluster(db, clock, client, django_assert_max_num_queries, path):
    types = ("t4", "l4", "l40s", "a30", "a40", "titanv")
    for _ in range(2):
        clock.now += 30
        collect_lines(*(node_line(f"n{number}", f"gpu:{types[number % 6]}:2") for number in range(30)))
    client.get(path)  # loads what is kept until the next revision

    with django_assert_max_num_queries(4):
        assert client.get(path).status_code == 200
