from datetime import timedelta

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.readings import Ruling
from ozoneops.archive.skill import skill_behind_persistence
from ozoneops.archive.stations import read_sites, sync_stations
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.flagging import apply_ruling
from ozoneops.service.readings.intake import store_observations
from ozoneops.service.results.scorecards import score_table
from ozoneops.service.results.selection import Selection, forecast_hours
from ozoneops.times import from_hour, to_seconds
from tests.scored import START, assert_alike, fill
from tests.support import hourly, made_forecast, make_config, utc

DAY = utc("2024-06-29")


def scorecard(archive):
    rows = archive.rows("SELECT model, n, bias_ugm3, missed_share, ozoneops_bias_ugm3 FROM scorecard")
    return {row.pop("model"): tuple(row.values()) for row in rows}


@pytest.fixture
def config(archive, tmp_path):
    made = make_config(tmp_path)
    sync_stations(archive, made.stations)
    return made


def test_sums_follow_readings_revisions_and_flags(archive, config):
    write_forecast(archive, made_forecast(["a"], DAY, 100), config.active_rules, None)
    later = DAY + timedelta(hours=3)
    assert run_job("score", archive, config, later) == {"station_days": 0}

    store_observations(archive, hourly("a", DAY, o3_ugm3=[90, 80]), later)
    assert run_job("score", archive, config, later) == {"station_days": 1}
    assert scorecard(archive)["ozoneops"][:2] == (2, 15)

    before = list(archive.connection.iterdump())
    assert run_job("score", archive, config, later) == {"station_days": 0}
    assert list(archive.connection.iterdump()) == before

    store_observations(archive, hourly("a", DAY, o3_ugm3=[100, 80]), later)
    run_job("score", archive, config, later)
    assert scorecard(archive)["ozoneops"][:2] == (2, 10)

    apply_ruling(archive, Ruling(1, 0, 10**6, True, "calibration", to_seconds(later)))
    run_job("score", archive, config, later)
    assert scorecard(archive) == {}


def test_forecasts_written_after_their_readings_are_scored(archive, config):
    store_observations(archive, hourly("a", DAY, o3_ugm3=[90, 80]), utc("2024-08-01"))
    run_job("score", archive, config, utc("2024-08-01"))
    write_forecast(archive, made_forecast(["a"], DAY, 100), config.active_rules, None)
    run_job("score", archive, config, utc("2024-08-01"))
    assert scorecard(archive)["ozoneops"][:2] == (2, 15)


def test_a_model_that_joins_later_is_compared_on_its_own_hours(archive, config):
    for days, ours, others in [(0, 100, {}), (1, 92, {"cams-mos": 70})]:
        issued = DAY + timedelta(days)
        write_forecast(archive, made_forecast(["a"], issued, ours, others=others), config.active_rules, None)
        store_observations(archive, hourly("a", issued, o3_ugm3=[91, 89]), issued + timedelta(hours=2))
        assert run_job("score", archive, config, issued + timedelta(hours=2)) == {"station_days": 1}
    assert scorecard(archive) == {"ozoneops": (4, 6, None, 6), "cams-mos": (2, -20, 0.5, 2)}


def test_a_station_falls_behind_persistence_after_a_week_and_recovers_only_when_ahead(archive, config):
    behind = []
    for days, error in enumerate([20] * 7 + [10.2] * 14 + [1]):
        issued = DAY + timedelta(days)
        forecast = made_forecast(["a"], issued, 90 + error, others={"persistence": 100})
        write_forecast(archive, forecast, config.active_rules, None)
        store_observations(archive, hourly("a", issued, o3_ugm3=[90]), issued + timedelta(hours=1))
        run_job("score", archive, config, issued + timedelta(hours=1))
        behind.append(skill_behind_persistence(archive))
    assert [bool(found) for found in behind] == [False] * 6 + [True] * 15 + [False]
    assert behind[6] == [{"station": "a", "rmse_ugm3": 20, "persistence_rmse_ugm3": 10, "days": 7}]


@settings(max_examples=6, phases=[Phase.generate])
@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 590), st.booleans()), min_size=1, max_size=4))
def test_after_any_revisions_the_sums_equal_a_fresh_count(tmp_path_factory, revisions):
    """Whether or not the job has run since."""
    with Archive(tmp_path_factory.mktemp("sums") / "var/archive.db") as archive:
        made = fill(archive, days=25, every=11)
        for station, hour, scored in revisions:
            store_observations(archive, hourly(station, from_hour(START + hour), o3_ugm3=[77, 66]), made.end)
            if scored:
                run_job("score", archive, made.config, made.end)
        sites, hours = read_sites(archive), forecast_hours(archive)
        stored = score_table(archive, Selection(sites, hours), by="station")
        # A span that does not end at midnight cannot come from the daily sums.
        fresh = score_table(archive, Selection(sites, range(hours.start, hours.stop + 1)), by="station")
    assert len(stored) == 10
    assert_alike(stored, fresh)
