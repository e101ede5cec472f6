import numpy as np
import pytest

from ozoneops.archive.fits import CALIBRATION, CORE, read_absences, read_state, request_refit, write_state
from ozoneops.errors import OzoneopsError
from ozoneops.forecast import engine
from ozoneops.service.jobs import run_job
from ozoneops.sources.folder import read_stations
from ozoneops.sources.simulator import Simulation
from ozoneops.times import from_hour, to_hour
from tests.support import make_config, station, utc

START = to_hour(utc("2025-07-10 05:00"))
HISTORY = range(START - 24 * 10, START)


@pytest.fixture
def run(archive, tmp_path):
    """Runs a job some hours after START, on ten days of one station's ozone."""
    Simulation(1, HISTORY).write_folder(tmp_path / "data", HISTORY)
    stations = read_stations(tmp_path / "data")

    def run(job, hours=0, added=(), **forecast):
        config = make_config(tmp_path, [*stations, *added], forecast=forecast)
        return run_job(job, archive, config, from_hour(START + hours))

    run("observations")
    return run


def bases(archive):
    return [
        row["basis"] for row in archive.rows("SELECT basis FROM forecast_issues ORDER BY issued_at, station")
    ]


def test_models_are_fitted_once_a_day_and_when_something_calls_for_it(run, archive):
    assert [run("train", hours)["fitted"] for hours in (0, 1, 18, 19)] == [1, 0, 0, 1]
    request_refit(archive)
    assert [run("train", 20)["fitted"] for _ in range(2)] == [1, 0]
    assert run("train", 21, horizon_hours=48)["fitted"] == 1


def test_the_horizon_is_a_setting_and_may_change_between_fits(run, archive):
    run("train")
    run("forecast")
    run("forecast", 1, horizon_hours=96)
    run("train", 2, horizon_hours=96)
    run("forecast", 2, horizon_hours=96)
    counts = "SELECT count(p95) AS leads FROM forecasts WHERE model = 'ozoneops' GROUP BY issued_at"
    assert [row["leads"] for row in archive.rows(counts)] == [24, 96, 96]


def test_a_stand_in_is_marked_and_a_new_station_stops_no_other(run, archive):
    run("forecast")
    run("train")
    run("forecast", 1, added=[station("z")])
    assert bases(archive) == ["persistence", "fitted", "climatology"]


def test_a_corrupt_model_costs_no_forecast_and_is_fitted_again(run, archive):
    run("train")
    archive.db.execute("UPDATE states SET bytes = x'00' WHERE name = ?", [CORE])
    write_state(archive, CALIBRATION, {"from another version": np.zeros(3)})
    run("forecast")
    assert run("train", 1) == {"fitted": 1}
    run("forecast", 1)
    assert bases(archive) == ["persistence", "fitted"]


def test_an_insane_model_does_not_replace_the_old_one(run, archive, monkeypatch):
    run("train")
    sound = read_state(archive, CORE)
    monkeypatch.setattr(engine, "fit", lambda *_: sound | {"ridge.shared": sound["ridge.shared"] * np.nan})
    with pytest.raises(OzoneopsError, match="refused"):
        run("train", 24)
    np.testing.assert_array_equal(read_state(archive, CORE)["ridge.shared"], sound["ridge.shared"])


def test_a_papers_member_without_its_inputs_is_absent_with_a_reason(run, archive):
    assert run("train-extra") == {"members": 6}
    assert run("train-extra") == {"members": 0}
    assert "temperature" in {row["member"]: row["reason"] for row in read_absences(archive)}["mlr3"]
    run("train-extra", members="core")
    assert read_absences(archive) == []
