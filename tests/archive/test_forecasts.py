import sqlite3

import numpy as np
import pytest

from ozoneops.archive import Archive
from ozoneops.archive.fits import read_state, write_state
from ozoneops.archive.forecasts import newest_issue, read_forecast, write_forecast
from ozoneops.archive.stations import active_sites, sync_stations
from ozoneops.errors import UsageError
from ozoneops.times import to_hour, to_seconds
from tests.support import made_forecast, make_config, utc

MADE_AT = utc("2024-07-01 10:20")
OZONE = 100 + np.arange(24) * 10.1


@pytest.fixture
def issued(archive, tmp_path):
    config = make_config(tmp_path, "ab")
    sync_stations(archive, config.stations)
    others = {"ridge": 0, "cams-ensemble": [80] * 23 + [np.nan], "cams-silam": np.nan}
    forecast = made_forecast(["b"], MADE_AT, OZONE, {"eu-information": 0.75}, others)
    forecast.weights["ridge"] = np.full((1, 24), 0.4)
    forecast.lacked["weather"][:] = True
    write_forecast(archive, forecast, config.active_rules, None)
    return archive


def test_the_views_give_what_was_issued(issued):
    columns = "station, model, issued_at, valid_from, o3_ugm3, p05, p95"
    rows = issued.connection.execute(f"SELECT {columns} FROM forecasts WHERE lead_hours = 24 ORDER BY model")
    assert rows.fetchall() == [
        ("b", "ozoneops", "2024-07-01 10:00:00", "2024-07-02 09:00:00", 332.3, 312.3, 352.3),
        ("b", "ridge", "2024-07-01 10:00:00", "2024-07-02 09:00:00", 0, None, None),
    ]
    assert issued.value("SELECT count(*) FROM forecasts WHERE model LIKE 'cams-%'") == 23
    assert issued.rows("SELECT rule, probability FROM exceedance_forecasts WHERE warned") == [
        {"rule": "eu-information", "probability": 0.75}
    ]
    assert issued.rows("SELECT made_at, lacked FROM forecast_issues") == [
        {"made_at": "2024-07-01 10:20:00", "lacked": "weather"}
    ]


def test_arrays_come_back_with_gaps_for_a_station_that_had_no_issue(issued):
    hour = to_hour(MADE_AT)
    forecast = read_forecast(issued, active_sites(issued), range(hour - 5, hour + 5))
    np.testing.assert_allclose(forecast.series["ozoneops"][0], [[np.nan] * 24, OZONE], rtol=1e-6)
    np.testing.assert_allclose(forecast.probabilities["eu-information"], [[np.nan, 0.75]])
    np.testing.assert_allclose(forecast.weights["ridge"], 0.4)
    assert forecast.basis.tolist() == [["", "fitted"]]
    assert forecast.lacked["weather"].tolist() == [[False, True]]
    assert len(read_forecast(issued, active_sites(issued), range(hour)).issues) == 0


def test_an_issue_exists_from_the_second_it_was_made(issued):
    assert newest_issue(issued, to_seconds(MADE_AT) - 1) is None
    assert newest_issue(issued, to_seconds(MADE_AT)) == to_hour(MADE_AT)


def test_an_issue_cannot_be_written_twice(issued):
    with pytest.raises(sqlite3.IntegrityError):
        write_forecast(issued, made_forecast(["b"], utc("2024-07-01 10:40"), 1), [], None)
    assert issued.value("SELECT min(o3_ugm3) FROM forecasts WHERE model = 'ozoneops'") == 100


def test_a_corrupt_state_reads_as_none(archive):
    write_state(archive, "core", {"ridge/slope": np.arange(3.0), "stations": np.array(["a"])})
    assert read_state(archive, "core")["ridge/slope"].tolist() == [0, 1, 2]
    archive.db.execute("UPDATE states SET bytes = substr(bytes, 1, 200)")
    assert read_state(archive, "core") == {}


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("user_version = 99", "newer ozoneops"), ("application_id = 0", "not an ozoneops")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, pragma, message):
    path = tmp_path / "archive.db"
    with Archive(path) as archive:
        assert archive.value("PRAGMA journal_mode") == "wal"
        archive.connection.execute(f"PRAGMA {pragma}")
    before = path.read_bytes()
    with pytest.raises(UsageError, match=message):
        Archive(path)
    assert path.read_bytes() == before
