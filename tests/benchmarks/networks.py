"""Simulated archives of any size, for timings alone."""

import shutil
from datetime import UTC, datetime

import numpy as np

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import sync_stations
from ozoneops.config import load_config
from ozoneops.forecast.members import PAPERS
from ozoneops.forecast.panel import Issues
from ozoneops.forecast.result import Forecast
from ozoneops.service.demo import STATION
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.simulator import CAMS_DELAY_HOURS, MODELS, Simulation
from ozoneops.times import from_hour, to_hour

CORE = ["persistence", "ridge", "trees", "net", *(f"cams-{model}" for model in MODELS)]
EVERY_MEMBER = [*CORE, *PAPERS, "cams-mos"]
SETTINGS = """data_dir = "."
weather.source = "folder:feed"
cams.source = "folder:feed"
mail = { maildir = "mail", sender = "ozone@example.org" }
subscribers = [{ email = "duty@example.org" }]
"""
CELLS_AT_ONCE = 1_500_000


def slices(hours, stations, cells=CELLS_AT_ONCE):
    size = max(1, cells // stations)
    return [hours[first : first + size] for first in range(0, len(hours), size)]


def build(folder, stations, history_days, forecast_days, run_days=7, models=CORE):
    """An archive that ends an hour ago, and a feed that holds the newest hour.

    The last `run_days` have four weather runs and one run of 12 CAMS models a day; the history before
    them has one value an hour of the weather and the ensemble. The forecasts are the truth plus noise.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    hour = to_hour(datetime.now(UTC))
    hours = range(hour - 24 * history_days, hour + 24)
    simulation, now = Simulation(stations, hours), from_hour(hour - 1)
    tables = "".join(STATION.format_map(row) for row in simulation.stations.to_dict("records"))
    (folder / "ozoneops.toml").write_text(SETTINGS + tables)
    config = load_config(folder / "ozoneops.toml")
    recent = range(hour - 24 * run_days, hour - 1)
    with Archive(config.archive_path) as archive:
        archive.trade_safety_for_speed()
        sync_stations(archive, config.stations)
        for part in slices(range(hours.start, hour - 1), stations):
            store_observations(archive, simulation.observations(part), now)
        for part in slices(range(hours.start, recent.start), stations):
            store_runs(archive, "weather", simulation.weather_forecast(part), "folder", now)
            ensemble = simulation.observations(part)[["station", "time", "o3_ugm3"]].assign(model="ensemble")
            ensemble["o3_ugm3"] *= np.random.default_rng(0).normal(1, 0.2, len(ensemble))
            store_runs(archive, "cams", ensemble, "folder", now)
        for at in recent:
            if at % 6 == 0:
                store_runs(archive, "weather", simulation.weather_run(at), "folder", now)
            if at % 24 == CAMS_DELAY_HOURS:
                store_runs(archive, "cams", simulation.cams_run(at - CAMS_DELAY_HOURS), "folder", now)
        for part in slices(range(hour - 24 * forecast_days, hour), stations, 10_000):
            write_forecast(archive, noisy_truth(simulation, part, models), config.active_rules, None)
        run_job("score", archive, config, now)
    simulation.write_folder(folder / "feed", range(hour - 3, hour), ahead_hours=24)
    return config


def noisy_truth(simulation, issue_hours, models):
    random = np.random.default_rng(issue_hours.start)
    columns = np.asarray(issue_hours)[:, None] - simulation.hours.start + np.arange(24)
    truth = simulation.ozone[:, columns].swapaxes(0, 1).astype(np.float32)
    series = {
        name: (truth + 9 * random.standard_normal(truth.shape, np.float32)).clip(0)
        for name in ["ozoneops", *models]
    }
    series |= {"p05": (series["ozoneops"] - 15).clip(0), "p95": series["ozoneops"] + 15}
    shape = truth.shape[:2]
    return Forecast(
        stations=simulation.stations.station.tolist(),
        issues=Issues.on_the_hour(issue_hours),
        series=series,
        probabilities={
            rule: random.random(shape) / 10 for rule in ("eu-information", "eu-alert", "eu-target")
        },
        weights={name: np.full((len(issue_hours), 24), 0.2) for name in models[:5]},
        basis=np.full(shape, "fitted"),
        calibrated=np.full(shape, True),
        observation_age_hours=np.zeros(shape),
        lacked={name: np.full(shape, False) for name in ("observations", "weather", "cams")},
    )
