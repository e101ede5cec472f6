from datetime import timedelta

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.panels import read_panel
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import read_sites, sync_stations
from ozoneops.forecast.panel import Issues
from ozoneops.service.readings.intake import store_observations
from ozoneops.service.readings.loading import AFTER_ALL, load_folder
from ozoneops.sources.folder import read_cams, read_observations
from ozoneops.times import to_hour
from tests.support import cli, hourly, make_config, station, utc

DAY, LATER = utc("2024-07-01"), utc("2025-01-01")
IDS = ["=1+1", "007", "NA", 'Łódź, "x"']


def fill(archive, folder):
    random = np.random.default_rng(3)
    noise = lambda hours: random.uniform(40, 70, hours).round(1)  # noqa: E731
    stations = [station(name, at, source="gios:X") for at, name in enumerate(IDS)]
    sync_stations(archive, make_config(folder, stations).stations)
    for name in IDS:
        store_observations(archive, hourly(name, DAY, o3_ugm3=noise(96), no2_ugm3=noise(96)), LATER)
        store_runs(archive, "weather", hourly(name, DAY, temperature_c=noise(24) - 50), "folder", DAY)
        for run_at in (DAY + timedelta(days) for days in range(3)):
            dates = {"run_at": run_at, "available_at": run_at + timedelta(hours=8)}
            weather = hourly(name, run_at, temperature_c=noise(48) - 50, pressure_hpa=noise(48) + 950)
            store_runs(archive, "weather", weather.assign(**dates), "open-meteo", DAY)
            for model in ("ensemble", "emep"):
                store_runs(
                    archive,
                    "cams",
                    hourly(name, run_at, o3_ugm3=noise(48)).assign(model=model, **dates),
                    "ads",
                    DAY,
                )


def test_every_issue_of_a_backtest_knows_what_the_archive_knew(archive, tmp_path):
    fill(archive, tmp_path)
    assert cli("export", tmp_path / "out", "--archive", archive.path).exit_code == 0
    hours = range(to_hour(DAY), to_hour(DAY) + 96)
    with Archive(tmp_path / "back.db") as back:
        load_folder(back, tmp_path / "out")
        assert [site[1:6] for site in read_sites(back)] == [site[1:6] for site in read_sites(archive)]
        ours, theirs = (read_panel(each, read_sites(each), hours, AFTER_ALL) for each in (archive, back))
    assert set(ours.inputs) == set(theirs.inputs) and len(ours.inputs) == 6
    for name in ours.inputs:
        known = [panel.window(name, Issues.on_the_hour(hours), -24, 24) for panel in (ours, theirs)]
        np.testing.assert_allclose(*known, atol=1e-3)
    assert "'=1+1" in (tmp_path / "out/stations.csv").read_text(encoding="utf-8")
    assert "Copernicus" in (tmp_path / "out/NOTICE.txt").read_text(encoding="utf-8")


def test_flagged_ozone_and_the_rewritten_past_stay_behind(archive, tmp_path):
    sync_stations(archive, make_config(tmp_path, ["a", "b"]).stations)
    for name in "ab":
        store_observations(archive, hourly(name, DAY, o3_ugm3=[40, 50, 5000, 60, 70], no2_ugm3=9), LATER)
    past = hourly("a", DAY, o3_ugm3=[55, 56]).assign(model="ensemble")
    store_runs(archive, "cams", past, "open-meteo-past", LATER)
    span = ["--station", "a", "--from", "2024-07-01T01:00", "--to", "2024-07-01T04:00"]
    cli("export", tmp_path / "out", "--archive", archive.path, *span)
    observations = read_observations(tmp_path / "out")
    np.testing.assert_equal(observations[["o3_ugm3", "no2_ugm3"]].to_numpy(), [[50, 9], [np.nan, 9], [60, 9]])
    assert pd.read_csv(tmp_path / "out/observations.csv.gz").available_at[0] == "2024-07-01T02:00:00Z"
    assert read_cams(tmp_path / "out").empty


def test_it_writes_over_nothing_and_leaves_no_half(archive, tmp_path):
    refused = cli("export", tmp_path, "--archive", archive.path)
    assert refused.exit_code == 2 and "not empty" in refused.stderr
    empty = cli("export", tmp_path / "out", "--archive", archive.path)
    assert "no observations" in empty.stderr and not any((tmp_path / "out").iterdir())
