"""History that comes from job records, and was not observed."""

import pytest

from inventory.history.models import Period, RebuiltHour
from inventory.history.periods import DAY, HOUR
from inventory.history.rebuilding import rebuild
from inventory.slurm.snapshot import Holding, Job
from tests.support.clusters import collect_lines, node_line
from tests.support.ended import ended, store

TWO = {"node": 1, "gres/gpu": 2}


def hours(card="t4"):
    rows = RebuiltHour.objects.filter(card=card).order_by("start")
    return [(each.allocated / HOUR, each.waiting / HOUR) for each in rows]


@pytest.fixture
def morning(site, clock):
    """A job with two T4s is submitted at 08:00, eligible at 08:30, and runs from 09:15 to 11:30."""
    times = {"submitted": clock.now - 4 * HOUR, "eligible": clock.now - 7 * HOUR // 2}
    store(site, ended(hours=2.25, ago=1800, hosts="n1", granted=TWO, **times))
    rebuild(site.pk, 0, clock.now)


def test_a_job_is_shared_out_among_its_hours_however_often_they_are_rebuilt(morning, site, clock):
    expected = [(0, 1), (1.5, 0.5), (2, 0), (1, 0)]
    assert (hours(), hours("l40s")) == (expected, [(0, 0)] * 4)

    rebuild(site.pk, 0, clock.now)
    rebuild(site.pk, clock.now - 9000, clock.now - 7000)

    assert hours() == expected
    assert not Period.objects.exists()


def test_a_job_that_never_started_waits_for_each_card_unless_it_was_held(site, clock):
    never = {"state": "CANCELLED", "ago": 0, "start": None, "hosts": "", "granted": {}, "asked": TWO}
    never["submitted"] = clock.now - HOUR
    store(site, ended(1, eligible=clock.now - HOUR, **never), ended(2, **never))

    rebuild(site.pk, 0, clock.now)

    assert hours() == hours("l40s") == [(0, 2)]


def test_running_jobs_count_once(morning, site, clock):
    held = (Holding("n1", 1, 1, (("t4", 1),)),)
    queue = tuple(Job(number, False, start=clock.now - HOUR, gpus=1, holdings=held) for number in (7, 8))
    collect_lines(node_line("n1", "gpu:t4:4"), jobs=queue)

    rebuild(site.pk, 0, clock.now)

    assert hours()[-1] == (2, 0)


def test_the_api_keeps_rebuilt_figures_apart_and_prefers_readings(morning, observe, site, clock, client):
    observe(60, free=4)
    rebuild(site.pk, 0, clock.now)

    def points(span):
        names = ("observed_seconds", "allocated", "free", "rebuilt_seconds", "rebuilt_allocated")
        reply = client.get(f"/api/v1/history/t4/?span={span}").json()
        return [tuple(each[name] for name in names) for each in reply["points"]]

    assert points("week")[-3:-1] == [(0, None, None, HOUR, 1), (HOUR, 0, 4, 0, None)]
    assert points("day")[-26:-13] == [(0, None, None, 300, 2), *[(0, None, None, 300, 1)] * 12]
    clock.now += DAY
    assert (len(points("year")), points("year")[-2]) == (365, (HOUR, 0, 4, 0, None))


@pytest.mark.parametrize("path", ["/history/", "/history/?span=year", "/history/t4/?span=year"])
def test_the_pages_mark_what_is_rebuilt_and_call_none_of_it_free(morning, client, path):
    page = client.get(path).text

    assert "allocated or waiting, rebuilt from job records" in page
    assert 'id="rebuilt-supply-t4"' in page
    assert "At least one was" not in page
