"""The three networks' conventions, through the observations and history jobs."""

import json
import time

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.errors import OzoneopsError
from ozoneops.sources.hourly import on_clock
from tests.standins.live import at, hours_from
from tests.standins.networks import zipped
from tests.standins.server import Reply
from tests.standins.world import BELSK, GRANICA, Place
from tests.support import utc

NETWORKS = ("gios", "eea", "openaq")
ROME = Place(910, "", "IT0953A", "Villa Ada", 41.93, 12.51)
DUBLIN = Place(911, "", "IE0028A", "Rathmines", 53.32, -6.27)


@pytest.fixture
def far_machine_zone(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("first", ["2026-07-14 12:00", "2026-03-28 22:00", "2026-10-24 22:00"])
@pytest.mark.parametrize("job, days_later", [("observations", 1), ("history", 5)])
def test_every_service_puts_a_peak_and_a_clock_change_on_the_same_hours(
    live, far_machine_zone, first, job, days_later
):
    peak = pd.Series([150.0, 171, 192, 213, 184, 155], hours_from(first, 6))
    live.world.places.append(ROME)
    live.world.special = {(place.number, hour): peak[hour] for hour in peak.index for place in (BELSK, ROME)}
    live.world.history_days = 8
    live.configure(*(at(BELSK, network) for network in NETWORKS), at(ROME, "eea", "rome"), window_days=7)
    live.run(job, f"{utc(first) + pd.Timedelta(days=days_later):%Y-%m-%d %H:20}")
    for station in (*NETWORKS, "rome"):
        high = {hour: value for hour, value in live.ozone(station).items() if value >= 150}
        assert high == {f"{hour:%Y-%m-%d %H:%M}": value for hour, value in peak.items()}, station
    assert bool(live.providers.api.asked("archivalData")) == (job == "history")


@given(st.sampled_from(["2026-03-28 20:00", "2026-10-24 20:00"]), st.integers(0, 8), st.integers(2, 9))
def test_any_run_of_local_labels_is_read_back(day, skipped, count):
    hours = hours_from(day, skipped + count)[skipped:]
    labels = pd.Series(hours.tz_convert("Europe/Warsaw").tz_localize(None))
    assert on_clock(labels, "Europe/Warsaw").tolist() == hours.tolist()


def test_a_doubled_label_that_stands_alone_is_left_out():
    labels = pd.Series(pd.to_datetime(["2026-10-25 01:00", "2026-10-25 02:00", "2026-10-25 03:00"]))
    assert on_clock(labels, "Europe/Warsaw").isna().tolist() == [False, True, False]


@pytest.mark.parametrize("network", NETWORKS)
def test_nitrogen_oxides_come_where_they_are_measured(live, network):
    live.configure(at(BELSK, network, "belsk"), at(GRANICA, network, "granica"))
    live.run("observations")
    assert live.known("no2_ugm3", "belsk", "2026-07-15 09:00") == pytest.approx([24.6])
    assert live.known("no_ugm3", "belsk", "2026-07-15 09:00") == pytest.approx([44])
    assert pd.isna(live.known("no2_ugm3", "granica", "2026-07-15 09:00")).all()
    assert live.station_fault("granica") is None


@pytest.mark.parametrize("network", NETWORKS)
def test_a_value_is_revised_but_survives_a_null(live, network):
    live.configure(at(BELSK, network))
    live.run("observations")
    before = live.ozone(network)
    assert live.run("observations") == {}
    kept, revised = hours_from("2026-07-14 08:00", 2)
    live.world.special = {(BELSK.number, kept): None, (BELSK.number, revised): 88.8}
    assert live.run("observations", "2026-07-15 10:50") == {"revised": 1}
    assert live.ozone(network) == before | {"2026-07-14 09:00": 88.8}


def test_openaq_reads_each_sensors_unit(live):
    live.providers.openaq.unit = "ppm"
    live.configure(at(BELSK, "openaq"), at(BELSK, "gios"))
    live.run("observations")
    assert live.ozone("openaq") == pytest.approx(live.ozone("gios"), abs=0.01)
    assert live.known("no2_ugm3", "openaq", "2026-07-15 09:00") == pytest.approx([24.6], abs=0.02)
    live.providers.openaq.unit = "furlongs"
    with pytest.raises(OzoneopsError, match="the unit is 'furlongs'"):
        live.run("observations")


def test_eea_skips_an_unchanged_file(live, monkeypatch):
    live.configure(at(GRANICA, "eea"))
    live.run("observations")
    monkeypatch.setattr("pyarrow.parquet.ParquetFile", None)
    live.run("observations")
    assert [bool(each.headers["If-None-Match"]) for each in live.providers.files.requests] == [False, True]
    assert len(live.providers.api.asked("eea_stations")) == 1


def test_verified_eea_values_win_when_the_past_is_reloaded(live):
    live.world.places.append(DUBLIN)
    live.configure(at(DUBLIN, "eea"), window_days=50)
    live.run("history")
    before = live.ozone("eea")
    live.providers.eea.verified[DUBLIN.number] = pd.Series([77.7], hours_from("2026-07-10 12:00", 1))
    live.run("history", "2026-08-15 10:20")
    assert live.ozone("eea").items() >= (before | {"2026-07-10 12:00": 77.7}).items()


def test_the_eea_clock_is_a_setting(live):
    live.configure(at(BELSK, "eea"), at(BELSK, "gios"), observations={"eea_clocks": {"PL": "UTC+2"}})
    live.run("observations")
    assert live.ozone("eea")["2026-07-15 05:00"] == live.ozone("gios")["2026-07-15 06:00"]


def test_real_gios_replies(live, replies):
    current = json.loads(replies("gios/getData_3762_o3.json")) | {"totalPages": 1}
    live.providers.api.trouble = {
        "findAll": Reply(replies("gios/findAll_cut.json")),
        "sensors/552": Reply(replies("gios/sensors_552.json")),
        "getData/3762": Reply(current),
        "getData/3760": Reply(json.loads(replies("gios/getData_3761_null.json")) | {"totalPages": 1}),
        "getData/3759": Reply(replies("gios/error_manual_sensor.json"), 400),
        "archivalData": Reply(replies("gios/archival_3584_2026-04-20.json")),
    }
    live.configure(at(BELSK._replace(gios="MzWarKondrat"), "gios"))
    live.run("observations", "2025-07-04 13:20")
    assert len(live.ozone("gios")) == 20
    assert max(live.ozone("gios").items()) == ("2025-07-04 11:00", 83.9)
    assert live.station_fault("gios") is None
    live.run("history", "2026-04-25 10:20")
    assert [live.ozone("gios")[hour] for hour in ("2026-04-19 22:00", "2026-04-19 23:00")] == [15.0, 13.7]


def test_real_eea_replies(live, replies):
    url = f"{live.providers.files.url}/eea/CZ/SPO.CZ_AKOBA_O3_40309.parquet"
    live.providers.api.trouble = {
        "eea_stations": Reply(zipped({"DataExtract.csv": replies("eea/metadata_CZ_ozone_rows.csv")})),
        "ParquetFile": Reply(replies("eea/urls_LU_dataset1.csv").rstrip() + f"\n{url}\n".encode()),
    }
    live.providers.files.trouble = {"AKOBA": Reply(replies("eea/SPO.CZ_AKOBA_O3_40309.parquet"))}
    live.configure(at(BELSK._replace(eea="CZ0AKOB"), "eea"), window_days=365)
    live.run("observations", "2023-12-06 11:20")
    live.run("history")
    ozone = live.ozone("eea")
    assert max(ozone.items()) == ("2023-12-06 08:00", 8.0)
    assert len(ozone) == 7706 + 5
    assert min(ozone.values()) >= 0


def test_real_openaq_replies(live, replies):
    hours = replies("openaq/hourly_2023.json").replace(b'"pm25"', b'"o3"')  # none of ozone was recorded
    live.providers.api.trouble = {
        "locations/2178": Reply(replies("openaq/location_2178_ppm.json")),
        "sensors/3917/": Reply(hours),
        "sensors/": Reply(replies("openaq/empty.json")),
    }
    live.configure(at(BELSK._replace(number=2178), "openaq"))
    live.run("observations", "2023-10-16 15:20")
    assert live.ozone("openaq") == {"2023-10-16 12:00": 6, "2023-10-16 13:00": 7.5}
