import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.archive.packing import pack, unpack
from ozoneops.archive.panels import read_panel
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import active_sites, sync_stations
from ozoneops.forecast.panel import Issues
from ozoneops.service.readings.intake import Intake, store_observations
from ozoneops.times import to_hour, to_seconds
from tests.support import hourly, make_config, utc

DAY = to_hour(utc("2024-07-01"))
nan = np.nan


@pytest.fixture(autouse=True)
def stations(archive, tmp_path):
    sync_stations(archive, make_config(tmp_path, "ab").stations)


def known(archive, name, at, hours=3):
    """Station a's first hours as of `at`, the same from a panel read then and from one read much later."""
    sites, span, second = active_sites(archive), range(DAY, DAY + hours), to_seconds(utc(at))
    then = read_panel(archive, sites, span, second, asked_from=second).latest(name)[0]
    later = read_panel(archive, sites, span, 2**40).known(name, 0, np.asarray(span), second)
    np.testing.assert_array_equal(then, later)
    return pytest.approx(then.tolist(), nan_ok=True)


def test_history_counts_from_the_end_of_its_hour_plus_the_delay(archive):
    store_observations(
        archive, hourly("a", "2024-07-01", o3_ugm3=[50, 60, 70]), utc("2024-08-01"), delay_hours=2
    )
    assert known(archive, "o3_ugm3", "2024-07-01 03:59") == [50, nan, nan]
    assert known(archive, "o3_ugm3", "2024-07-01 04:00") == [50, 60, nan]


def test_a_live_reading_counts_from_when_it_came(archive):
    store_observations(archive, hourly("a", "2024-07-01", o3_ugm3=[50]), utc("2024-07-01 01:10"))
    store_observations(archive, hourly("a", "2024-07-01", o3_ugm3=[50, 60]), utc("2024-07-01 09:10"))
    assert known(archive, "o3_ugm3", "2024-07-01 09:00") == [50, nan, nan]
    assert known(archive, "o3_ugm3", "2024-07-01 09:10") == [50, 60, nan]


def test_a_revision_keeps_the_old_value_and_a_null_overwrites_nothing(archive):
    store_observations(
        archive, hourly("a", "2024-07-01", o3_ugm3=[50, 60], no2_ugm3=[5, 6]), utc("2024-07-02")
    )
    revision = hourly("a", "2024-07-01", o3_ugm3=[nan, 65])
    assert store_observations(archive, revision, utc("2024-07-03")) == Intake(revised=1)
    assert store_observations(archive, revision, utc("2024-07-04")) == Intake()
    assert known(archive, "o3_ugm3", "2024-07-02") == [50, 60, nan]
    assert archive.rows("SELECT valid_from, o3_ugm3, no2_ugm3, flag FROM observations") == [
        {"valid_from": "2024-07-01 00:00:00", "o3_ugm3": 50, "no2_ugm3": 5, "flag": None},
        {"valid_from": "2024-07-01 01:00:00", "o3_ugm3": 65, "no2_ugm3": 6, "flag": None},
    ]


def test_a_reading_from_the_future_is_flagged_until_it_comes_again_on_time(archive):
    frame = hourly("a", "2024-07-01", o3_ugm3=[50, 60])
    assert store_observations(archive, frame, utc("2024-07-01 01:20")) == Intake(added=2, flagged=1)
    assert known(archive, "o3_ugm3", "2024-07-01 05:00") == [50, nan, nan]
    store_observations(archive, frame, utc("2024-07-01 06:00"))
    assert known(archive, "o3_ugm3", "2024-07-01 06:00") == [50, 60, nan]


def test_an_impossible_reading_is_kept_but_stays_out_of_the_panel(archive):
    store_observations(archive, hourly("a", "2024-07-01", o3_ugm3=[50, 5000, 70]), utc("2024-07-02"))
    assert known(archive, "o3_ugm3", "2024-07-02") == [50, nan, 70]
    assert archive.rows("SELECT o3_ugm3, flag FROM observations WHERE flag NOT NULL") == [
        {"o3_ugm3": 5000, "flag": "impossible"}
    ]


def cams_run(values, run_at, available_at):
    return hourly("a", "2024-07-01", o3_ugm3=values).assign(
        model="ensemble", run_at=utc(run_at), available_at=utc(available_at)
    )


def test_the_newest_run_that_had_arrived_wins_whatever_the_order_of_arrival(archive):
    now = utc("2024-07-02")
    for run in (
        cams_run([10, 20, nan], "2024-06-30", "2024-06-30 07:00"),
        cams_run([1, 2, 3], "2024-06-29", "2024-06-30 09:00"),
    ):
        assert store_runs(archive, "cams", run, "ads", now) > 0
        assert store_runs(archive, "cams", run, "ads", now) == 0
    assert known(archive, "cams-ensemble", "2024-06-30 06:00") == [nan, nan, nan]
    assert known(archive, "cams-ensemble", "2024-06-30 08:00") == [10, 20, nan]
    assert known(archive, "cams-ensemble", "2024-06-30 09:00") == [10, 20, 3]


def test_undated_weather_is_always_known_but_a_change_counts_from_when_it_was_seen(archive):
    first = hourly("a", "2024-07-01", temperature_c=[-3.5, 21.2], pressure_hpa=[1013.2, nan])
    second = hourly("a", "2024-07-01", temperature_c=[nan, 25.0, 26.0])
    assert store_runs(archive, "weather", first, "folder", utc("2024-06-30 10:00")) == 3
    assert store_runs(archive, "weather", second, "folder", utc("2024-06-30 12:00")) == 2
    assert store_runs(archive, "weather", second, "folder", utc("2024-06-30 13:00")) == 0
    assert known(archive, "ahead_temperature_c", "2024-06-01") == [-3.5, 21.2, 26]
    assert known(archive, "ahead_temperature_c", "2024-06-30 12:00") == [-3.5, 25, 26]
    assert known(archive, "ahead_pressure_hpa", "2024-06-01") == [1013.2, nan, nan]


def test_long_and_wide_ranging_series_come_back_whole(archive):
    visibility = np.random.default_rng(0).uniform(0, 60_000, 1000).round()
    frame = pd.concat([hourly(name, "2024-07-01", visibility_m=visibility) for name in "ba"])
    store_runs(archive, "weather", frame, "folder", utc("2024-07-01"))
    assert store_runs(archive, "weather", frame, "folder", utc("2024-07-02")) == 0
    panel = read_panel(archive, active_sites(archive), range(DAY, DAY + 1000), to_seconds(utc("2024-07-01")))
    window = panel.window("ahead_visibility_m", Issues.on_the_hour([DAY]), -1, 1000)[0]
    assert np.isnan(window[:, 0]).all()
    np.testing.assert_allclose(window[:, 1:], [visibility] * 2, atol=5)


@given(st.lists(st.one_of(st.integers(0, 55_000), st.just(nan)), min_size=1, max_size=30))
def test_packing_loses_nothing(numbers):
    np.testing.assert_array_equal(unpack(pack(np.array([numbers], float)), len(numbers))[0], numbers)
