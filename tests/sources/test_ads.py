"""CAMS from the Atmosphere Data Store, through the real cdsapi."""

import io
import json

import numpy as np
import pytest

from ozoneops.archive.stations import Site
from ozoneops.errors import OzoneopsError
from ozoneops.service.fetch.history_progress import history_progress
from ozoneops.sources import http
from ozoneops.sources.ads.grids import read_europe, read_global
from tests.standins.ads import MODELS, cell_mark, error, europe_ozone
from tests.standins.live import at, hours_from
from tests.standins.networks import zipped
from tests.standins.server import DRIP, SILENT, Reply
from tests.standins.world import BELSK, LIMA, PORTO, ozone
from tests.support import utc

EUROPE = "cams-europe-air-quality-forecasts"
MOS = f"{EUROPE}-optimised-at-observation-sites"


@pytest.fixture
def ads(live):
    live.configure(at(BELSK, "gios", "belsk"), cams={"source": "ads"})
    return live.providers.ads


def means(instants):
    return (instants[1:] + instants[:-1]) / 2


def runs(live):
    sql = "SELECT DISTINCT origin, date(run_at, 'unixepoch') FROM runs ORDER BY 1, 2"
    return live.archive.connection.execute(sql).fetchall()


def asked_for(ads):
    europe = [inputs for dataset, inputs in ads.jobs.values() if dataset == EUROPE]
    return [(each["date"][0][:10], each["leadtime_hour"][-1], len(each["model"])) for each in europe]


def site(latitude, longitude):
    return Site(1, "a", "A", latitude, longitude, "UTC", "folder:x", True, 0)


def test_all_models_come_for_all_stations_in_one_request_each_at_its_own_cell(live, ads):
    places = {"belsk": BELSK, "london": PORTO._replace(latitude=51.52, longitude=-0.01), "porto": PORTO}
    live.configure(*(at(place, "eea", name) for name, place in places.items()), cams={"source": "ads"})
    live.run("cams")
    assert asked_for(ads) == [("2026-07-15", "48", 12), ("2026-07-15", "96", 12)]
    for name, place in places.items():
        for model in MODELS if name == "belsk" else ["lotos"]:
            instants = europe_ozone(model, hours_from("2026-07-15", 97)) + cell_mark(
                place.latitude, place.longitude
            )
            assert live.known(f"cams-{model}", name, "2026-07-15", 96) == pytest.approx(
                means(instants), abs=0.06
            )
    assert runs(live) == [("ads", "2026-07-15")]
    assert [request.headers["PRIVATE-TOKEN"] for request in live.providers.files.requests] == [None] * 3
    live.providers.api.requests.clear()
    assert live.run("cams", "2026-07-15 23:50") == {}
    assert not live.providers.api.requests


def test_mos_is_found_by_place_and_the_global_model_serves_outside_europe(live, ads):
    far = BELSK._replace(latitude=51.9)
    live.configure(at(BELSK, "gios"), at(far, "gios", "far"), at(LIMA, "openaq"), cams={"source": "ads"})
    live.run("cams")
    mos = means(ozone(hours_from("2026-07-15", 96)) + 2)
    assert live.known("cams-mos", "gios", "2026-07-15", 95) == pytest.approx(mos, abs=0.06)
    assert np.isnan(live.known("cams-mos", "far", "2026-07-15", 95)).all()
    assert live.known("cams-global", "openaq", "2026-07-15", 120) == pytest.approx(
        30.5 + np.arange(120), abs=0.06
    )
    assert np.isnan(live.known("cams-ensemble", "openaq", "2026-07-15", 48)).all()
    assert all(row["done"] == row["total"] for row in history_progress(live.archive, live.config)[-4:])


def test_leads_are_fetched_as_they_are_published(live, ads):
    live.run("cams", "2026-07-15 05:05")
    assert asked_for(ads) == [("2026-07-14", "48", 12), ("2026-07-14", "96", 12)]
    live.run("cams", "2026-07-15 07:05")
    assert asked_for(ads)[2:] == [("2026-07-15", "48", 12)]
    live.run("cams", "2026-07-15 08:35")
    assert asked_for(ads)[3:] == [("2026-07-15", "96", 12)]


def test_a_job_is_submitted_without_waiting_and_collected_by_a_later_run(live, ads):
    ads.status = "accepted"
    assert live.run("cams")["submitted"] == 1
    assert "submitted" not in live.run("cams", "2026-07-15 10:35")
    assert len(ads.jobs) == 1
    assert runs(live) == [("open-meteo-cams", "2026-07-15")]
    ads.status = "successful"
    live.run("cams", "2026-07-15 10:50")
    assert asked_for(ads) == [("2026-07-15", "48", 12), ("2026-07-15", "96", 12)]
    noon, mark = hours_from("2026-07-15 12:00", 2), cell_mark(BELSK.latitude, BELSK.longitude)
    from_ads = means(europe_ozone("ensemble", noon)) + mark
    assert live.known("cams-ensemble", "belsk", "2026-07-15 12:00") == pytest.approx(from_ads, abs=0.06)
    assert np.isnan(live.known("cams-silam", "belsk", "2026-07-15 12:00", when="2026-07-15 10:40"))


def test_a_job_that_never_ends_is_cancelled(live, ads):
    ads.status = "running"
    live.run("cams")
    with pytest.raises(OzoneopsError, match="overdue: its job had not come after 3 hours"):
        live.run("cams", "2026-07-15 13:35")
    assert ads.deleted == ["job-0"]


def test_an_expired_job_is_submitted_again(live, ads):
    ads.status = "accepted"
    live.run("cams", "2026-07-15 07:05")
    ads.status, live.providers.api.trouble = "successful", {"job-0/results": error(404, "results expired")}
    live.run("cams", "2026-07-15 07:20")
    live.run("cams", "2026-07-15 07:35")
    assert ("ads", "2026-07-15") in runs(live)
    assert asked_for(ads).count(("2026-07-15", "48", 12)) == 2


@pytest.mark.parametrize("how", ["a failed job", "a refusal"])
def test_an_unpublished_run_is_a_fault_only_when_it_is_overdue(live, ads, how):
    live.run("cams", "2026-07-14 10:20")
    if how == "a failed job":
        ads.status = "failed"
    else:
        live.providers.api.trouble = {"execution": error(400, "invalid request")}
    live.run("cams", "2026-07-15 07:05")
    assert runs(live) == [("ads", "2026-07-14")]
    with pytest.raises(OzoneopsError, match="CAMS Europe to 48 h of 2026-07-15 is overdue"):
        live.run("cams", "2026-07-15 10:05")
    assert runs(live)[1:] == [("open-meteo-cams", "2026-07-15")]


def test_a_zip_of_eleven_models_records_the_twelfth_as_absent_and_fetches_it_later(live, ads):
    ads.absent = {"silam"}
    assert live.run("cams", "2026-07-15 07:05")["models_absent"] == 2  # today's start, and yesterday's end
    row = {"what": "CAMS Europe to 48 h, run of 2026-07-15 00:00", "done": 11, "total": 12, "unit": "models"}
    assert row | {"problem": "absent: silam"} in history_progress(live.archive, live.config)
    assert np.isnan(live.known("cams-silam", "belsk", "2026-07-15 12:00"))
    ads.absent = set()
    live.run("cams", "2026-07-15 07:35")
    assert ("2026-07-15", "48", 1) in asked_for(ads)
    assert live.known("cams-silam", "belsk", "2026-07-15 12:00") > 0


def test_a_new_station_gets_the_current_run(live, ads):
    live.run("cams")
    live.configure(
        at(BELSK, "gios", "belsk"), at(BELSK._replace(latitude=52.5), "gios"), cams={"source": "ads"}
    )
    live.run("cams", "2026-07-15 10:35")
    assert live.known("cams-silam", "gios", "2026-07-15 12:00") > 0


@pytest.mark.parametrize("where", ["at the store", "on the way"])
def test_half_a_zip_stores_nothing(live, ads, where):
    if where == "at the store":
        ads.alter = lambda file: file[: len(file) // 2]
    else:
        live.providers.files.routes = {"ads": lambda request: Reply(ads(request).body[:2000])}
    with pytest.raises(OzoneopsError, match="BadZipFile" if where == "at the store" else "cut short"):
        live.run("cams")
    assert runs(live) == [("open-meteo-cams", "2026-07-15")]


def test_the_licence_the_token_and_the_size_each_get_their_own_message(live, ads, monkeypatch):
    ads.unlicensed = {MOS}
    with pytest.raises(
        OzoneopsError, match=f"MOS: the dataset's licence is not accepted.*ads.example/{MOS}$"
    ):
        live.run("cams")
    assert len(asked_for(ads)) == 2
    ads.unlicensed, ads.cost_limit = set(), 100
    with pytest.raises(OzoneopsError, match="the request is too large"):
        live.run("cams", "2026-07-16 10:20")
    monkeypatch.setenv("OZONEOPS_ADS_TOKEN", "stale")
    with pytest.raises(OzoneopsError, match="does not accept the token"):
        live.run("cams", "2026-07-17 10:20")
    monkeypatch.setenv("OZONEOPS_ADS_TOKEN", "1234:old-style")
    with pytest.raises(OzoneopsError, match="of the retired kind"):
        live.run("cams")


def test_cdsapirc_can_neither_redirect_a_call_nor_lend_a_token(live, ads, tmp_path, monkeypatch):
    elsewhere = f"{live.providers.files.url}/elsewhere"
    (tmp_path / ".cdsapirc").write_text(f"url: {elsewhere}\nkey: {ads.TOKEN}\nverify: 0\n")
    for name, value in {"HOME": tmp_path, "CDSAPI_URL": elsewhere, "ECMWF_DATASTORES_URL": elsewhere}.items():
        monkeypatch.setenv(name, str(value))
    live.run("cams")
    assert not live.providers.files.asked("elsewhere")
    monkeypatch.delenv("OZONEOPS_ADS_TOKEN")
    live.run("cams", "2026-07-16 10:20")
    assert runs(live) == [("ads", "2026-07-15"), ("open-meteo-cams", "2026-07-16")]
    assert "ADS needs a token" in live.fault("ads")


@pytest.mark.parametrize("trouble", [SILENT, DRIP])
def test_a_download_has_a_deadline_and_is_tried_again(live, ads, monkeypatch, trouble):
    live.providers.files.trouble = {".": trouble}
    with monkeypatch.context() as patched, pytest.raises(OzoneopsError, match="no whole reply"):
        patched.setattr(http, "CALL_SECONDS", 1.5)
        live.run("cams")
    live.providers.files.trouble = {}
    live.run("cams", "2026-07-15 10:35")
    assert len(asked_for(ads)) == 2
    assert live.fault("ads") is None


def test_the_real_job_replies(live, ads, replies):
    def recorded(name, status=200):
        body = replies(f"ads/{name}.json").replace(
            b"https://cds-beta.climate.copernicus.eu/api", url.encode()
        )
        return Reply(body, status)

    url, api = live.providers.urls["ads"], live.providers.api
    live.configure(at(PORTO._replace(latitude=47.21, longitude=-1.55), "eea"), cams={"source": "ads"})
    api.trouble = {"execution": recorded("job_1_submitted", 201), "jobs/": recorded("job_2_poll_accepted")}
    assert live.run("cams", "2021-02-12 07:05")["submitted"] == 1
    file = ads.files["real"] = zipped({"CHIMERE_FORECAST.nc": replies("ads/chimere_forecast_2021-02-12.nc")})
    results = json.loads(replies("ads/job_4_results.json"))
    href = f"{live.providers.files.url}/ads/files/real"
    results["asset"]["value"] |= {"href": href, "file:size": len(file), "file:checksum": None}
    api.trouble = {"results": Reply(results), "jobs/": recorded("job_3_poll_successful")}
    api.trouble["execution"] = error(400, "invalid request")
    with pytest.raises(OzoneopsError, match="overdue"):
        live.run("cams", "2021-02-12 07:20")
    assert np.isfinite(live.known("cams-chimere", "eea", "2021-02-12", 25)).tolist() == [True] * 24 + [False]


def test_the_real_europe_file_gives_the_right_cell_and_hours_west_of_greenwich(replies):
    from scipy.io import netcdf_file

    content = replies("ads/chimere_forecast_2021-02-12.nc")
    grid = netcdf_file(io.BytesIO(content)).variables["o3_conc"][:, 0]
    cells = {(47.21, -1.61): (0, 0), (47.29, -1.59): (0, 1), (47.19, -1.69): (1, 0), (47.11, -1.51): (1, 1)}
    for place, (row, column) in cells.items():
        frame = read_europe(io.BytesIO(zipped({"CHIMERE_FORECAST.nc": content})), [site(*place)])
        assert frame.o3_ugm3.tolist() == pytest.approx(means(grid[:, row, column]))
        assert frame.time.tolist() == hours_from("2021-02-12", 24).tolist()
        assert set(zip(frame.model, frame.run_at, strict=True)) == {("chimere", utc("2021-02-12"))}
    outside = read_europe(io.BytesIO(zipped({"CHIMERE_FORECAST.nc": content})), [site(47.21, 1.61)])
    assert outside.o3_ugm3.isna().all()


def test_the_real_global_file_gives_the_lowest_level_in_micrograms(replies):
    from zipfile import ZipFile

    from netCDF4 import Dataset

    content = replies("ads/global_ozone_2024-08-18.zip")
    with Dataset("file", memory=ZipFile(io.BytesIO(content)).read("data_plev.nc")) as dataset:
        first, second = dataset["go3"][:2, 0, 0, 7, 10].data * 1.204e9  # 1000 hPa, 47.29° N, 1.46° W
    frame = read_global(io.BytesIO(content), [site(47.21, -1.55)])
    assert frame.time.tolist() == hours_from("2024-08-18", 24).tolist()
    assert frame.o3_ugm3[1] == pytest.approx((first + second) / 2)
    assert frame.o3_ugm3.between(10, 200).all()


@pytest.mark.parametrize(
    "file, message",
    [
        ("ens_analysis_2024_full_year.nc", "is not a forecast: ANALYSIS"),
        ("ENS_FORECAST_2022-05-24.nc", "holds no ozone"),
        ("euradim_forecast_2023-10-07.nc", "holds no ozone"),
        ("job_4_results.json", "unknown shape"),
    ],
)
def test_an_analysis_or_a_file_without_ozone_is_refused(replies, file, message):
    with pytest.raises(OzoneopsError, match=message):
        read_europe(io.BytesIO(zipped({"ENS_FORECAST.nc": replies(f"ads/{file}")})), [site(38.15, -2.85)])
