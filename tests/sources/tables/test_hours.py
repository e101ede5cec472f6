import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.printing import printed, readings, refusal, saved
from tests.support import cli

CHANGES = [
    ("Europe/Berlin", "2024-03-30"),
    ("Europe/Berlin", "2024-10-26"),
    ("Europe/Dublin", "2024-10-26"),
    ("America/Toronto", "2024-11-02"),
    ("America/Santiago", "2024-09-07"),
]


def options(zone, stamp="start"):
    return ["--timezone", zone, "--stamp", stamp, "--unit", "ugm3", "--station", "a"]


def table(tmp_path, times, values):
    return saved(tmp_path, "time,o3\n" + "".join(f"{t},{v}\n" for t, v in zip(times, values, strict=True)))


@given(
    st.sampled_from(CHANGES),
    st.sampled_from([60, 30, 10]),
    st.sampled_from(["start", "end, on its hour's clock", "end, on the moment's clock"]),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d %b %Y %I:%M:%S %p", "%Y%m%d %H%M", "%Y-%m-%dT%H:%M%z"]),
    st.sampled_from([1, -1]),
)
def test_every_hour_lands_on_its_utc_hour_across_a_clock_change(
    tmp_path_factory, change, minutes, stamp, form, direction
):
    (zone, day), step = change, pd.Timedelta(minutes=minutes)
    hours = pd.date_range(day, periods=48, freq="h", tz="UTC")
    starts = pd.date_range(day, periods=48 * 60 // minutes, freq=step, tz="UTC").tz_convert(zone)
    times = starts if stamp == "start" else starts + step
    if "hour's" in stamp and "%z" not in form:
        times = starts.tz_localize(None) + step
    values = np.arange(48).repeat(60 // minutes)
    path = table(tmp_path_factory.mktemp("clock"), times.strftime(form)[::direction], values[::direction])
    found = readings(path, *options(zone, stamp.partition(",")[0]))
    assert found == [("a", hour, at) for at, hour in enumerate(hours.strftime("%m-%d %H"))]


def test_a_doubled_hour_that_order_cannot_settle_is_left_out_with_a_warning(tmp_path):
    for hours in ([3, 2, 4, 0, 2, 1], [0, 1, 2, 3, 4]):
        path = table(tmp_path, [f"2024-10-27 {hour:02}:00" for hour in hours], hours)
        assert [value for _, _, value in readings(path, *options("Europe/Berlin"))] == [0, 1, 3, 4]
        assert "doubled hour" in cli("import", path, "--print", *options("Europe/Berlin")).stderr


@pytest.mark.parametrize("stamp", ["start", "end"])
def test_a_clock_without_summer_time_is_not_read_as_one_with(tmp_path, stamp):
    path = table(tmp_path, [f"2024-03-31 {hour:02}:00" for hour in range(1, 6)], range(5))
    assert "give --timezone UTC+1" in refusal(path, *options("Europe/Berlin", stamp))


def test_an_hour_needs_three_quarters(tmp_path):
    times = pd.date_range("2024-07-01 10:15", periods=12, freq="15min")
    path = table(tmp_path, times, [10, 20, 30, 40, 10, "", 20, 30, 10, "", "", 20])
    assert readings(path, *options("UTC", "end")) == [("a", "07-01 10", 25), ("a", "07-01 11", 20)]


def test_a_logger_that_changed_from_hours_to_half_hours_loses_nothing(tmp_path):
    times = [
        *pd.date_range("2024-07-01", periods=24, freq="h"),
        *pd.date_range("2024-07-02", periods=48, freq="30min"),
    ]
    found = readings(table(tmp_path, times, [5] * 24 + [6, 8] * 24), *options("UTC"))
    assert [value for _, _, value in found] == [5] * 24 + [7] * 24


def test_rain_is_summed_and_wind_direction_goes_through_north(tmp_path):
    path = saved(tmp_path, "time,o3,rain (mm),wd\n2024-07-01 10:00,1,0.5,340\n2024-07-01 10:30,3,1,10\n")
    assert printed(path, *options("UTC")).iloc[0].tolist()[2:] == [2, 355, 1.5]


def test_hours_of_a_half_hour_zone_are_placed_with_a_warning(tmp_path):
    path = table(tmp_path, ["2024-07-01 10:00", "2024-07-01 11:00"], [1, 2])
    assert readings(path, *options("Asia/Kolkata")) == [("a", "07-01 04", 1), ("a", "07-01 05", 2)]
    assert "do not start on the hours" in cli("import", path, "--print", *options("Asia/Kolkata")).stderr


def test_two_values_for_one_hour_are_both_left_out(tmp_path):
    path = table(tmp_path, ["2024-07-01 10:00", "2024-07-01 11:00", "2024-07-01 10:00"], [1, 2, 3])
    assert readings(path, *options("UTC")) == [("a", "07-01 11", 2)]


def test_midnight_is_the_days_end_where_a_spreadsheet_has_wrapped_it(tmp_path):
    times = [f"2024-07-0{day} {hour % 24:02}:00" for day in (1, 2) for hour in range(1, 25)]
    found = readings(table(tmp_path, times, range(48)), *options("UTC", "end"))
    assert found == [("a", f"07-0{1 + at // 24} {at % 24:02}", at) for at in range(48)]
