"""Weather and the keyless CAMS ensemble, live and past."""

import numpy as np
import pytest

from ozoneops.archive import Archive
from ozoneops.errors import OzoneopsError
from ozoneops.service.jobs import run_job
from ozoneops.times import HOUR, to_seconds
from tests.standins.live import at, hours_from
from tests.standins.open_meteo import instants
from tests.standins.server import Reply
from tests.standins.world import BELSK, GRANICA, LIMA
from tests.support import utc

OPEN_METEO = {"weather": {"source": "open-meteo"}, "cams": {"source": "open-meteo"}}


@pytest.fixture
def api(live):
    live.configure(at(BELSK, "gios", "a"), at(GRANICA, "gios", "b"), window_days=7, **OPEN_METEO)
    return live.providers.api


def test_instants_and_sums_become_means_of_the_hour_that_starts_then(live, api):
    live.run("weather")
    live.run("cams")
    noon = hours_from("2026-07-15 12:00", 2)
    expected = {
        "ahead_temperature_c": instants("temperature_2m", noon).mean(),
        "ahead_radiation_wm2": 130,  # stamped 13:00
        "ahead_wind_direction_deg": 5,  # between 20° and 350°
        "cams-ensemble": instants("ozone", noon).mean(),
    }
    found = {name: live.known(name, "b", "2026-07-15 12:00")[0] for name in expected}
    assert found == pytest.approx(expected, abs=0.06)


def test_weather_is_fetched_four_times_a_day_for_all_stations_at_once(live, api):
    for hour in hours_from("2026-07-15 04:20", 24):
        live.run("weather", f"{hour:%Y-%m-%d %H:%M}")
    assert [request.query["latitude"] for request in api.requests] == ["51.8350,52.2000"] * 4
    fetched = live.archive.connection.execute("SELECT available_at / 3600 % 24 FROM runs").fetchall()
    assert fetched == [(4,), (10,), (16,), (22,)]


def test_a_forecast_survives_a_later_null(live, api):
    live.run("weather")
    before = live.known("ahead_temperature_c", "a", "2026-07-16", 24)
    live.providers.open_meteo.null = {"temperature_2m"}
    live.run("weather", "2026-07-15 16:20")
    assert np.isfinite(before).all()
    assert live.known("ahead_temperature_c", "a", "2026-07-16", 24).tolist() == before.tolist()


@pytest.mark.parametrize("horizon", [24, 96])
def test_past_weather_covers_every_lead_and_is_never_known_too_soon(live, api, horizon):
    forecast = live.config.forecast.model_copy(update={"horizon_hours": horizon})
    live.config = live.config.model_copy(update={"forecast": forecast})
    live.run("history")
    for issue in hours_from("2026-07-10", 12)[[0, 1, 11]]:
        time = f"{issue:%Y-%m-%d %H:%M}"
        assert np.isfinite(live.known("ahead_temperature_c", "a", time, horizon, when=time)).all()
    # The run of N days before the end of an hour appears up to 8 hours after it starts.
    oldest = max(int(key[-1]) for key in api.asked("previous_runs")[0].query["hourly"].split(","))
    soonest = to_seconds(utc("2026-07-14 12:00")) - (24 * oldest - 8) * HOUR
    just_before = f"{np.datetime64(soonest - 1, 's')}"
    assert np.isnan(live.known("ahead_temperature_c", "a", "2026-07-14 11:00", when=just_before))


def test_a_column_that_is_null_in_all_history_but_filled_live_changes_no_forecast(live, api, tmp_path):
    live.world.history_days = 7
    for job in ("observations", "history"):
        live.run(job)
    issued = []
    for null in ({"boundary_layer_height"}, set()):
        live.providers.open_meteo.null = null
        with Archive(tmp_path / f"without {len(null)}.db") as copy:
            live.archive.connection.backup(copy.connection)
            for job in ("weather", "train", "forecast"):
                run_job(job, copy, live.config, live.world.now)
            filled = copy.value("SELECT count(*) FROM quantities WHERE name = 'ahead_boundary_layer_m'")
            assert filled == (not null)
            issued.append(
                [row["o3_ugm3"] for row in copy.rows("SELECT * FROM forecasts WHERE model = 'ozoneops'")]
            )
    assert len(issued[0]) == 48
    assert issued[1] == pytest.approx(issued[0], abs=0.1)


def test_the_rewritten_past_of_cams_is_marked_and_never_reaches_an_hour_to_come(live, api):
    live.run("history")
    assert np.isfinite(live.known("cams-ensemble", "a", "2026-07-15 09:00", 2)).tolist() == [True, False]
    live.run("cams")
    sql = """SELECT origin, min(first_hour) * 3600 >= ? FROM runs JOIN run_values ON id = run_id
        WHERE kind = 'cams' GROUP BY 1"""
    origins = live.archive.connection.execute(sql, [to_seconds(utc("2026-07-15 10:00"))]).fetchall()
    assert origins == [("open-meteo-cams", True), ("open-meteo-past", False)]


def test_a_station_outside_europe_gets_the_global_model(live, api):
    live.configure(at(BELSK, "gios"), at(LIMA, "openaq"), **OPEN_METEO)
    live.run("cams")
    assert [request.query["domains"] for request in api.requests] == ["cams_europe", "cams_global"]
    assert live.known("cams-global", "openaq", "2026-07-15 12:00") > 0


def test_the_provider_is_well_only_when_both_jobs_are_served(live, api):
    api.trouble = {"open_meteo/": Reply({"error": True, "reason": "Cannot initialize"}, 400)}
    with pytest.raises(OzoneopsError, match=r"400 .*Cannot initialize"):
        live.run("weather")
    live.run("cams")
    assert "Cannot initialize" in live.fault("open-meteo")
    api.trouble = {}
    live.run("weather")
    assert live.fault("open-meteo") is None


@pytest.mark.parametrize(
    "file, message",
    [
        ("not_covered.txt", "has no values"),
        ("forecast_local_time.json", "not in GMT"),
        ("forecast_nulls.json", "unknown shape"),
        ("forecast_multi_location.json", "places for 1 stations"),
    ],
)
def test_real_replies_that_must_not_pass_for_a_forecast(live, api, replies, file, message):
    live.configure(at(BELSK, "gios"), **OPEN_METEO)
    api.trouble = {".": Reply(replies(f"open-meteo/{file}"))}
    with pytest.raises(OzoneopsError, match=message):
        live.run("weather")


def test_the_real_air_quality_reply(live, api, replies):
    body = (
        replies("open-meteo/air_quality.json").replace(b"carbon_monoxide", b"ozone").replace(b"28800", b"0")
    )
    live.configure(at(BELSK, "gios"), **OPEN_METEO)
    api.trouble = {".": Reply(body)}
    live.run("cams", "2023-01-01 00:20")
    assert live.known("cams-ensemble", "gios", "2023-01-01") == pytest.approx([(4048 + 3130) / 2], abs=0.5)
