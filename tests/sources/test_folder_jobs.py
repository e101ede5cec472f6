"""The fetch jobs on tidy folders."""

import pandas as pd
import pytest

from ozoneops.errors import OzoneopsError
from ozoneops.times import FILE_TIME
from tests.support import hourly, station


def write(path, *frames):
    path.parent.mkdir(exist_ok=True)
    pd.concat(frames).to_csv(path, index=False, date_format=FILE_TIME)


def test_a_folder_is_reread_as_it_grows_and_its_other_stations_are_ignored(live, tmp_path):
    file, other = tmp_path / "data/observations.csv", hourly("other", "2026-07-13", o3_ugm3=[1])
    live.configure("a")
    write(file, hourly("a", "2026-07-13 23:00", o3_ugm3=[50, 60]), other)
    assert live.run("observations") == {"added": 2}
    assert live.run("observations") == {}
    write(file, hourly("a", "2026-07-13 23:00", o3_ugm3=[51, 60, 70]), other)
    assert live.run("observations") == {"added": 1, "revised": 1}
    assert list(live.ozone("a").values()) == [51, 60, 70]
    live.configure("a", "other")
    assert live.run("observations") == {"added": 1}


def test_a_reading_from_the_future_counts_once_its_hour_has_ended(live, tmp_path):
    live.configure("a")
    write(tmp_path / "data/observations.csv", hourly("a", "2026-07-15 09:00", o3_ugm3=[50, 60]))
    live.run("observations")
    assert pd.isna(live.known("o3_ugm3", "a", "2026-07-15 10:00"))
    live.run("observations", "2026-07-15 11:20")
    assert live.known("o3_ugm3", "a", "2026-07-15 10:00") == 60


def test_an_unreadable_folder_costs_the_others_nothing(live, tmp_path):
    live.configure(station("lost", source="folder:gone"), "a", "misnamed")
    write(tmp_path / "data/observations.csv", hourly("a", "2026-07-15", o3_ugm3=[50]))
    with pytest.raises(OzoneopsError, match="gone"):
        live.run("observations")
    assert live.ozone("a") == {"2026-07-15 00:00": 50}
    assert "no observations of 'misnamed'" in live.station_fault("misnamed")
    assert live.run("weather") == live.run("cams") == live.run("history") == {}
    assert "gone" in live.fault("folder")


def test_weather_and_cams_come_from_a_folder(live, tmp_path):
    live.configure("a", weather={"source": "folder:data"}, cams={"source": "folder:data"})
    write(tmp_path / "data/weather.csv", hourly("a", "2026-07-16", temperature_c=[20, 21]))
    assert (live.run("weather"), live.run("weather"), live.run("cams")) == ({"values": 2}, {}, {})
    write(tmp_path / "data/cams.csv", hourly("a", "2026-07-16", o3_ugm3=[90], model="silam"))
    assert live.run("cams") == {"values": 1}
    assert live.known("cams-silam", "a", "2026-07-16") == 90
