"""Panels of a simulated network, for the engine's tests."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import xarray as xr

from ozoneops.columns import AHEAD, CAMS, OZONE
from ozoneops.forecast import engine
from ozoneops.forecast.panel import Issues, Panel, Vintages
from ozoneops.rules import DEFAULT_RULES, RULES
from ozoneops.sources.simulator import MODELS, Simulation
from ozoneops.times import HOUR

HOURS = range(475_800, 475_800 + 100 * 24)  # from 12 April 2024
FIT_HOUR = HOURS.start + 60 * 24
HEAT_WAVE = FIT_HOUR + 30 * 24
DEFAULTS = [RULES[name] for name in DEFAULT_RULES]
MONTH = Issues.on_the_hour(range(FIT_HOUR, FIT_HOUR + 36 * 24, 7))


@dataclass(frozen=True)
class Network:
    """Inputs over [station, hour]. Calling it gives the panel, so it serves as a group too."""

    sites: xr.Dataset
    values: dict = field(repr=False)
    hours: range = HOURS
    now_hour: int = HOURS.stop
    latency_hours: int = 0

    @property
    def stations(self):
        return self.sites.station.values.tolist()

    def __call__(self):
        inputs = {}
        for name, values in self.values.items():
            measured = not name.startswith((AHEAD, CAMS))
            since = np.tile((np.asarray(self.hours) + 1 + self.latency_hours) * HOUR * measured, len(values))
            inputs[name] = Vintages.collect(values.size, np.arange(values.size), values.ravel(), since)
        return Panel(self.sites, self.hours, self.now_hour * HOUR, inputs)

    def at(self, hour):
        return replace(self, now_hour=hour)

    def only(self, *places):
        values = {name: each[list(places)] for name, each in self.values.items()}
        return replace(self, sites=self.sites.isel(station=list(places)), values=values)

    def without(self, *prefixes):
        return replace(self, values={k: v for k, v in self.values.items() if not k.startswith(prefixes)})

    def having(self, name, values):
        return replace(self, values=self.values | {name: values})

    def setting(self, name, start, stop, value, station=slice(None)):
        values = self.values[name].copy()
        values[station, start - self.hours.start : stop - self.hours.start] = value
        return self.having(name, values)

    def observed(self, issues, horizon=24):
        return self.values[OZONE][:, issues.hours[:, None] - self.hours.start + np.arange(horizon)].swapaxes(
            0, 1
        )


@cache
def network():
    simulation = Simulation(3, HOURS, heat_waves=[HEAT_WAVE])
    places = simulation.stations.set_index("station").assign(utc_offset_hours=1.0)
    sites = xr.Dataset(coords={"station": places.index.to_numpy(object)})
    sites = sites.assign_coords({name: ("station", places[name].to_numpy()) for name in places})

    def wide(frame, column):
        return frame[column].to_numpy(np.float32).reshape(3, -1)

    observations, weather = simulation.observations(HOURS), simulation.weather_forecast(HOURS)
    cams = simulation.cams_forecast(HOURS)
    values = {name: wide(observations, name) for name in (OZONE, "no2_ugm3")}
    values |= {AHEAD + name: wide(weather, name) for name in simulation.weather}
    values |= {CAMS + model: wide(cams[cams.model == model], OZONE) for model in MODELS[:6]}
    return Network(sites, values)


@cache
def model():
    return engine.fit([network().at(FIT_HOUR)], 24)


def issue(inputs, issues=MONTH, state=None, calibration=None, extra=None, rules=DEFAULTS, horizon=24):
    """The forecast and the calibration after it."""
    panel = inputs()
    members = engine.predict(model() if state is None else state, panel, issues, horizon)
    return engine.combine(calibration or {}, panel, issues, members | (extra or {}), rules)


def rmse(forecast, name="ozoneops"):
    error = forecast.series[name] - network().observed(forecast.issues, forecast.series[name].shape[2])
    return np.sqrt(np.nanmean(error**2))


def coverage(forecast):
    observed = network().observed(forecast.issues)
    return np.mean((forecast.series["p05"] <= observed) & (observed <= forecast.series["p95"]))


def assert_sound(forecast):
    low, centre, high = (forecast.series[name] for name in ("p05", "ozoneops", "p95"))
    assert ((low >= 0) & (low <= centre) & (centre <= high) & (high < 2000)).all()
    assert all(((chance >= 0) & (chance <= 1)).all() for chance in forecast.probabilities.values())
