from datetime import timedelta
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from ozoneops.config.cron import next_time
from ozoneops.config.service import default_schedule
from ozoneops.service import clock
from ozoneops.service.daemon.agenda import WAIT_FOR_FIRST_MODEL, Agenda
from ozoneops.service.jobs import FETCHES, JOBS
from ozoneops.times import from_seconds, to_seconds
from tests.support import make_config, utc


def times_of(cron, start, count):
    times = [to_seconds(utc(start))]
    for _ in range(count):
        times.append(next_time(cron, times[-1]))
    return [from_seconds(time) for time in times[1:]]


def test_every_job_has_a_schedule_that_the_configuration_can_change(tmp_path):
    assert default_schedule().keys() == JOBS.keys()
    assert all(times_of(timing.cron, "2026-01-01", 1) for timing in default_schedule().values())
    config = make_config(tmp_path, jobs={"forecast": {"cron": "5 * * * *"}})
    assert config.timing("forecast") == ("5 * * * *", default_schedule()["forecast"].time_limit_seconds)


@pytest.mark.parametrize(
    ("cron", "days"),  # 1 July 2026 is a Wednesday
    [
        ("0 3 * * 0", [5, 12, 19]),
        ("0 3 * * 7", [5, 12, 19]),
        ("0 3 * * 1-5", [1, 2, 3, 6]),
        ("0 3 * * SAT-SUN", [4, 5, 11]),
        ("0 3 * * */3", [1, 4, 5, 8]),
        ("0 3 2 * mon", [2, 6, 13]),
        ("0 3 */10 jul *", [1, 11, 21]),
    ],
)
def test_days_mean_what_they_mean_to_cron(cron, days):
    assert [time.day for time in times_of(cron, "2026-07-01", len(days))] == days


@pytest.mark.parametrize(
    "cron", ["", "hourly", "61 * * * *", "* * * *", "0 0 * * 8", "0 0 * * 5-2", "0 0 30 2 *"]
)
def test_a_wrong_cron_line_is_refused(tmp_path, cron):
    with pytest.raises(ValidationError, match=r"is not a cron line|never comes"):
        make_config(tmp_path, jobs={"forecast": {"cron": cron}})


@pytest.mark.parametrize("day", ["2026-03-28", "2026-10-24"])
def test_summer_time_on_the_machine_moves_nothing(monkeypatch, day):
    monkeypatch.setenv("TZ", "Europe/Warsaw")
    for cron, step in (("20 * * * *", timedelta(hours=1)), ("40 2 * * *", timedelta(days=1))):
        assert {later - earlier for earlier, later in pairwise(times_of(cron, day, 72))} == {step}


def test_the_forecast_waits_for_the_fetches_but_not_for_long_and_never_for_training():
    agenda = Agenda()
    for job in ("forecast", *FETCHES):
        agenda.add(job, 0)
    assert agenda.take_ready([], 1, 2400) == list(FETCHES)
    assert agenda.take_ready(["cams"], 179, 2200) == []
    assert agenda.take_ready(["cams"], 180, 2200) == ["forecast"]
    agenda.add("forecast", 200)
    assert agenda.take_ready(["train", "train-extra", "history", "backup"], 201, 2000) == ["forecast"]


def test_the_first_forecast_waits_a_little_for_a_model_but_not_into_the_next_hour():
    for at, left, ready in ((239, 1000, []), (240, 1000, ["forecast"]), (5, 20, ["forecast"])):
        agenda = Agenda()
        agenda.add("forecast", 0, WAIT_FOR_FIRST_MODEL)
        assert agenda.take_ready(["train"], at, left) == ready


def test_alerts_follow_a_forecast_and_a_failed_one_is_tried_again():
    agenda = Agenda()
    agenda.ended("forecast", False, 0)
    assert agenda.take_ready([], 1, 2000) == ["alerts"]
    assert agenda.take_ready([], 121, 2000) == ["forecast"]
    agenda.ended("forecast", True, 130)
    assert agenda.take_ready([], 1000, 1000) == ["alerts"] and not agenda


@given(st.lists(st.sampled_from(list(JOBS))))
def test_whatever_is_due_runs_once(jobs):
    agenda, started = Agenda(), []
    for job in jobs:
        agenda.add(job, 0)
    for second in range(1, 2 * len(JOBS)):
        started += agenda.take_ready(started[-1:] if second % 2 else [], second, 3000)
    assert sorted(started) == sorted(set(jobs))


def test_a_clock_that_jumps_is_believed_only_when_it_has_held(monkeypatch):
    state = {"uptime": 0, "offset": 10**9}
    monkeypatch.setattr(clock, "uptime", lambda: state["uptime"])
    monkeypatch.setattr(clock.time, "time", lambda: state["uptime"] + state["offset"])
    watch = clock.ClockWatch()
    # seconds that pass, the jump, and the doubt
    for seconds, jump, doubted in [
        (60, 200, 0),
        (5000, 86400, 86400),
        (800, 0, 86400),
        (1, -86400, 0),
        (1, -3600, -3600),
        (800, -3600, -7200),
        (800, 0, -7200),
        (100, 0, 0),
    ]:
        state["uptime"] += seconds
        state["offset"] += jump
        assert watch.doubted_jump() == doubted
