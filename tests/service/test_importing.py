import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from ozoneops.archive import Archive
from ozoneops.service.readings import intake
from tests.printing import saved
from tests.support import cli

STATION = """[[stations]]
id = "{}"
name = "{}"
latitude = {}
longitude = 20.792
timezone = "Europe/Warsaw"
source = "{}"
"""
CONFIG = STATION.format("belsk", "Belsk Duży", 51.837, "gios:MzBelsIGFPAN") + STATION.format(
    "city", "City", 52.2, "eea:PL0141A"
)
HOURS = pd.date_range("2024-07-01", periods=96, freq="h")
OZONE = (80 + 50 * np.cos((HOURS.hour - 13) * np.pi / 12) + np.arange(96) % 5).to_numpy().round(1)
UTC = ("--timezone", "UTC", "--stamp", "start", "--unit", "ugm3")


@pytest.fixture
def run(tmp_path, archive):
    config = saved(tmp_path, CONFIG, "ozoneops.toml")
    return lambda *arguments: cli("--config", config, "import", *arguments)


def log(tmp_path, name="log.csv", station="belsk", ozone=OZONE, **columns):
    frame = pd.DataFrame({"site": station, "time": HOURS, "o3": ozone, **columns})
    return saved(tmp_path, frame.to_csv(index=False), name)


def stored(archive):
    return archive.rows("SELECT station, count(*) n FROM observations GROUP BY 1")


def test_it_stores_reports_asks_for_a_refit_and_can_be_repeated(run, archive, tmp_path):
    path = log(tmp_path, ozone=[np.nan, 900, *OZONE[2:]])
    result = run(path, *UTC)
    assert result.stderr == ""
    for part in ("µg/m³", "UTC, a time marks the start", "1 without a value", "95 hours new", "1 flagged"):
        assert part in result.stdout
    assert "belsk: 95 hours, 2024-07-01 01:00 to 2024-07-04 23:00 UTC" in result.stdout
    assert archive.value("SELECT count(*) FROM memos") == 1
    assert archive.value("SELECT min(imported) FROM readings") == 1
    before = list(archive.connection.iterdump())
    assert "0 hours new, 0 revised, 95 unchanged" in run(path, *UTC).stdout
    assert list(archive.connection.iterdump()) == before


def test_a_replaced_value_is_kept(run, archive, tmp_path):
    run(log(tmp_path), *UTC)
    assert "1 revised" in run(log(tmp_path, ozone=[33, *OZONE[1:]]), *UTC).stdout
    assert archive.rows("SELECT o3_ugm3 FROM earlier_readings") == [{"o3_ugm3": OZONE[0]}]


def test_one_bad_file_a_dry_run_or_a_failure_midway_stores_nothing(run, archive, tmp_path, monkeypatch):
    good = log(tmp_path)
    assert run(good, saved(tmp_path, "time,PM10\n2024-07-01 10:00,5\n"), *UTC).exit_code == 1
    assert "it would be: 96 hours new" in run(good, *UTC, "--dry-run").stdout

    def disk_full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(intake, "review_readings", disk_full)
    assert "disk is full" in run(good, *UTC).stderr
    assert stored(archive) == []


def test_it_waits_for_another_writer(run, archive, tmp_path):
    with ThreadPoolExecutor(1) as pool, Archive(archive.path) as daemon:
        with daemon.transaction():
            importing = pool.submit(run, log(tmp_path), *UTC)
            with pytest.raises(TimeoutError):
                importing.result(0.5)
        assert importing.result().exit_code == 0
    assert stored(archive) == [{"station": "belsk", "n": 96}]


@pytest.mark.parametrize(
    ("name", "columns", "station"),
    [
        ("BELSK", {}, "belsk"),
        ("Belsk Duzy", {}, "belsk"),
        ("MzBelsIGFPAN", {}, "belsk"),
        ("PL/SPO_PL0141A_7_001", {}, "city"),
        ("Observatory", {"lat": 51.8375, "lon": 20.7925}, "belsk"),
    ],
)
def test_stations_are_known_by_id_name_code_or_position(run, archive, tmp_path, name, columns, station):
    other = log(tmp_path, "other.csv", "Elsewhere")
    assert "1 of 2 stations left out" in run(log(tmp_path, station=name, **columns), other, *UTC).stderr
    assert stored(archive) == [{"station": station, "n": 96}]


def test_an_unknown_station_is_never_made(run, archive, tmp_path):
    path = log(tmp_path, station="City", lat=40.4, lon=-3.7)
    assert "no configured station matches 'City'" in run(path, *UTC).stderr
    assert "did you mean 'belsk'?" in run(path, *UTC, "--station", "belks").stderr
    assert stored(archive) == []
    assert "km from it" in run(path, *UTC, "--station", "belsk").stderr
    assert stored(archive) == [{"station": "belsk", "n": 96}]


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        (["--stamp", "end"], "agree better one hour later"),
        (["--timezone", "UTC-1"], "agree better one hour earlier"),
        (["--unit", "ppb"], "agree better by a factor of two lower"),
        (["--timezone", "UTC+12"], "peak falls at night"),
        (["--unit", "ppm"], "check the unit"),
    ],
)
def test_signs_of_a_wrong_clock_or_unit(run, tmp_path, options, warning):
    run(log(tmp_path), *UTC)
    assert warning in run(log(tmp_path), *UTC, *options).stderr


def test_files_that_differ_are_reported_and_the_later_wins(run, archive, tmp_path):
    result = run(log(tmp_path), log(tmp_path, "later.csv", ozone=[33, *OZONE[1:]]), *UTC)
    assert "differ on 1 hours of 'belsk'" in result.stderr
    assert archive.value("SELECT o3_ugm3 FROM observations ORDER BY valid_from") == 33
