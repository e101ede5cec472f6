"""A small archive of made-up forecasts and measurements, for the tests of scores, views and pages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.stations import sync_stations
from ozoneops.config import Config
from ozoneops.forecast.panel import Issues
from ozoneops.forecast.result import Forecast
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.intake import store_observations
from ozoneops.times import from_hour, to_hour
from tests.support import hourly, make_config, utc

START = to_hour(utc("2024-05-10"))


@dataclass
class Scored:
    config: Config
    observed: pd.DataFrame  # tidy
    end: object  # a time after all of it


def fill(archive, stations=("a", "b"), days=45, every=5, horizon=24, score=True, rivals=(), **tables):
    """Errors grow from ozoneops over cams-ensemble (20 too high) to persistence; cams-emep misses a third."""
    config = make_config(archive.path.parents[1], stations, **tables)
    ids, random = [station.id for station in config.stations], np.random.default_rng(5)
    sync_stations(archive, config.stations)
    hours = np.arange(-24, 24 * days)
    weather = 1 + 0.45 * np.sin(hours / 50 + np.arange(len(ids))[:, None])
    truth = weather * (80 - 55 * np.cos((hours - 2) * np.pi / 12)) + random.normal(0, 3, weather.shape)
    truth = truth.clip(1).round(1)
    observed = pd.concat(hourly(name, from_hour(START - 24), o3_ugm3=row) for name, row in zip(ids, truth))  # noqa: B905
    end = from_hour(START + 24 * days + 1)
    store_observations(archive, observed.reset_index(drop=True), end)

    issued = np.arange(0, 24 * days - horizon + 1, every)
    ahead = lambda back=0: truth[:, 24 + issued[:, None] + np.arange(horizon) - back].swapaxes(0, 1)  # noqa: E731
    noisy = lambda spread, bias=0: (ahead() + random.normal(bias, spread, ahead().shape)).clip(0).round(1)  # noqa: E731
    ours = noisy(8)
    series = {"ozoneops": ours, "p05": (ours - 13).clip(0), "p95": ours + 13, "ridge": noisy(9)}
    series |= {"persistence": ahead(24), "cams-ensemble": noisy(12, 20), "cams-emep": noisy(15)}
    series |= {name: noisy(20) for name in rivals}
    series["cams-emep"][::3] = np.nan
    each, peak = ours.shape[:2], ours[..., :24].max(axis=-1)
    forecast = Forecast(
        stations=ids,
        issues=Issues.on_the_hour(START + issued),
        series=series,
        probabilities={
            rule.name: 1 / (1 + np.exp((rule.threshold + 10 + rule.hours - peak) / 6))
            for rule in config.active_rules
        },
        weights={
            "ridge": np.full((len(issued), horizon), 0.75),
            "persistence": np.full((len(issued), horizon), 0.25),
        },
        basis=np.full(each, "fitted"),
        calibrated=np.full(each, True),
        observation_age_hours=np.zeros(each),
        lacked={name: np.full(each, name == "weather") for name in ("observations", "weather", "cams")},
    )
    write_forecast(archive, forecast, config.active_rules, None)
    if score:
        run_job("score", archive, config, end)
    return Scored(config, observed, end)


def assert_alike(rows, others):
    pd.testing.assert_frame_equal(pd.DataFrame(rows), pd.DataFrame(others), rtol=1e-4, atol=1e-5)
