"""The four studies through the command line, on simulated stations."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest

from ozoneops.archive import Archive
from ozoneops.columns import UGM3_PER_PPB
from ozoneops.service.readings.loading import load_folder
from ozoneops.sources.simulator import Simulation, write_tidy
from ozoneops.times import to_hour
from tests.support import cli, utc

HOURS = range(to_hour(utc("2024-08-06")), to_hour(utc("2024-09-03")))
FIRST, SECOND = "=1+1", "b"
NAME = "<script>document.title = 'run'</script> & $x^$"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("tidy"), Simulation(2, HOURS)
    made.stations["station"], made.stations["name"] = [FIRST, SECOND], [NAME, "Second"]
    made.write_folder(folder, HOURS)
    measured = made.observations(HOURS)
    for name, values in made.weather.items():
        measured[name] = values[:, : len(HOURS)].ravel()
    write_tidy(folder / "observations.csv", measured)
    cams = made.cams_forecast(HOURS)
    write_tidy(folder / "cams.csv", cams[cams.model.isin(["ensemble", "emep"])])
    return folder


@pytest.fixture
def study(tmp_path):
    def run(name, *arguments):
        result = cli("study", name, *arguments, "--out", tmp_path / "out", "--jobs", 1)
        assert result.exit_code == 0, result.output
        files = {
            path.stem.removeprefix(f"{name}-"): path.read_text("utf-8")
            for path in (tmp_path / "out").iterdir()
        }
        return files.pop(name), {table: pd.read_csv(io.StringIO(text)) for table, text in files.items()}

    return run


def observed(folder, station):
    table = pd.read_csv(folder / "observations.csv", parse_dates=["time"], index_col="time")
    return table.o3_ugm3[table.station.str.endswith(station)]


def test_predictors_scores_every_model_on_the_same_hours(study, folder):
    page, tables = study("predictors", folder, "--station", SECOND, "--unit", "ppb")
    scores = tables["scores"]
    cases = scores.groupby(["weather", "split", "season"])
    assert set(cases.groups) == {
        (w, s, "summer") for w in ("measured", "forecast") for s in ("random", "by time")
    }
    assert set(cases.model.agg(" ".join)) == {"mlr3 ann3 mlr6 ann6 cams-emep cams-ensemble"}
    assert (cases.n.nunique() == 1).all()
    assert scores["R²"][scores.model == "ann6"].min() > 0.5
    assert tables["models"].net.str.fullmatch(r"[36]–([4-9]|10)–1").all()
    assert "The autumn needs 160 complete three-hourly values" in page

    cams = pd.read_csv(folder / "cams.csv", parse_dates=["time"], index_col="time")
    error = cams.o3_ugm3[(cams.station == SECOND) & (cams.model == "emep")] - observed(folder, SECOND)
    summer = tables["cams"].set_index(["season", "model"]).loc["summer", "cams-emep"]
    assert pytest.approx(error[:"2024-08-31 22:00"].mean() / UGM3_PER_PPB, abs=0.02) == summer.MBE


def test_climatology_keeps_to_its_filters(study, folder):
    _, tables = study(
        "climatology", folder, "--from", "2024-08-10", "--to", "2024-09-02", "--season", "summer"
    )
    first, second = (observed(folder, each)["2024-08-10":"2024-08-31"] for each in (FIRST, SECOND))
    at_noon = first.index.hour == 11  # UTC, an hour behind the stations' standard time
    assert tables["by-hour"].set_index(["station", "hour"]).loc[(SECOND, 12), "mean"] == pytest.approx(
        second[at_noon].mean(), abs=1e-3
    )
    assert tables["pairs-by-hour"]["mean difference"][12] == pytest.approx(
        (first - second)[at_noon].mean(), abs=1e-3
    )
    assert set(tables["by-month"].month) == {8}
    assert list(tables["mean-by-hour"])[3:6] == ["observed", "cams-emep", "cams-ensemble"]
    assert set(tables["exposure"].station) == {f"'{FIRST}", SECOND}


def test_hybrids_shows_both_decompositions(study, folder):
    page, tables = study("hybrids", folder, "--station", SECOND)
    scores = tables["scores"].groupby("decomposition")
    assert scores.size().to_dict() == {"whole series (sees the future)": 27, "past only": 27, "none": 4}
    ozone = observed(folder, SECOND)
    change = ozone.diff()[round(0.8 * len(ozone)) :]
    rmse = tables["scores"].set_index(["decomposition", "model"]).RMSE
    assert rmse["none", "last hour"] == pytest.approx(np.sqrt((change**2).mean()), rel=1e-4)
    assert rmse["past only"].max() < rmse["none", "last hour"]
    assert tables["diebold-mariano"].shape == (2 * 31, 3 + 31)
    assert (tables["statistics"]["ADF"] < 0).all()
    assert "equation 7" in page


def test_regimes_scores_hours_that_it_never_saw(study, folder):
    page, tables = study("regimes", folder, "--station", SECOND, "--runs", 2, "--generations", 1)
    assert list(tables["runs"].run) == [1, 2]
    assert (tables["runs"]["R²"] > 0.5).all()
    assert list(tables["unseen"].model)[1:] == ["one net of 8 units", "linear"]
    assert set(tables["unseen"].n) == {len(HOURS) // 4}
    assert tables["correlations"]["T"][0] > 0.3
    assert set(zip(tables["surfaces"].across, tables["surfaces"].up, strict=True)) == {
        ("NO₂", "T"),
        ("NO₂", "WS"),
        ("T", "WS"),
    }
    assert "lacks the inputs NO, NO₂/NO" in page


def test_the_page_of_an_archive_in_a_browser(study, folder, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with Archive(tmp_path / "some.db") as archive:
        load_folder(archive, folder)
    study("climatology", "--archive", tmp_path / "some.db", "--station", FIRST)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 380, "height": 700}
        )
        page.goto((tmp_path / "out" / "climatology.html").as_uri())
        assert page.locator("h2").inner_text() == f"{NAME} ({FIRST})"
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 3
        assert page.evaluate("document.documentElement.scrollWidth") == 380
        links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    assert set(links) == {path.name for path in (tmp_path / "out").glob("*.csv")}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["hybrids", "--unit", "ppb"], 2, "µg/m³ only"),
        (["hybrids", "--station", "nowhere"], 2, "no station 'nowhere'"),
        (["hybrids", "--from", "2024-08-20", "--to", "2024-08-10"], 2, "--to must be later"),
        (["climatology", "--season", "winter"], 1, "no station has measured ozone"),
        (["hybrids", "--from", "2024-09-01"], 1, "It needs 504 hours of ozone, and has 48"),
        (["regimes", "--from", "2024-09-01"], 1, "It needs 504 hours of ozone with NO, NO₂ or weather"),
    ],
)
def test_what_cannot_be_studied_gets_a_reason_and_no_files(folder, tmp_path, arguments, status, message):
    result = cli("study", arguments[0], folder, *arguments[1:], "--out", tmp_path, "--jobs", 1)
    assert (result.exit_code, list(tmp_path.iterdir())) == (status, [])
    assert message in result.stderr
