"""Made-up stations, weather and CAMS forecasts for the demo, the tests and the timings.

Nothing here is measured, so no claim of skill may rest on it.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter

from ozoneops.columns import OZONE
from ozoneops.times import FILE_TIME, HOUR

MODELS = "ensemble chimere dehm emep euradim gemaq lotos match minni mocage monarch silam".split()  # noqa: SIM905
CAMS_HOURS = 97
CAMS_DELAY_HOURS = 7
WEATHER_HOURS = 60
PLACES = ["Meadow", "Old Town", "Ridge", "Harbour", "Orchard", "Ring Road"]
STATIONS_A_REGION = 25  # that share their weather


class Simulation:
    """Hourly arrays of [station, hour]. Each hour in `heat_waves` is the height of a hot spell."""

    def __init__(self, stations: int, hours: range, heat_waves: Sequence[int] = (), seed: int = 0) -> None:
        self.hours, self.seed = range(hours.start, hours.stop + CAMS_HOURS), seed
        self._random = np.random.default_rng(seed)
        self.stations = self._stations(stations)
        self._region = np.arange(stations) // STATIONS_A_REGION
        hour = np.asarray(self.hours)
        summer = np.cos(2 * np.pi * (hour / 24 - 185) / 365.25)
        heat = sum((np.exp(-(((hour - peak) / 60) ** 2)) for peak in heat_waves), np.zeros(len(hour)))
        cloud = (0.45 + 0.3 * self._regional(30) - 0.6 * heat).clip(0, 1)
        sun = (0.3 * summer + 0.6 * np.cos(2 * np.pi * (hour - 10) / 24)).clip(0) * (1 - 0.7 * cloud)
        warmed = _smooth(sun, 4)
        temperature = 6 + 9 * summer + 9 * heat + 12 * warmed + 2.5 * self._regional(72)
        wind = np.exp(0.9 + 0.4 * self._regional(24) - 0.6 * heat) + warmed
        self.weather = {
            "temperature_c": temperature,
            "relative_humidity_pct": (80 + 15 * cloud - 60 * warmed).clip(15, 100),
            "wind_speed_ms": wind,
            "radiation_wm2": 900 * sun,
        }
        made = _smooth(sun * np.exp((temperature - 22) / 16), 4) * 130 / (1 + 0.12 * wind)
        traffic = self._random.uniform(5, 30, (stations, 1)) / (1 + 0.3 * wind + 3 * warmed)
        self._clean = 48 + 8 * summer + made
        self.ozone = (
            self._clean * (1 + 0.06 * self._regional(18)) - traffic + 4 * self._noise(stations, 4)
        ).clip(0)
        self.no2 = 4 + 1.5 * traffic

    def _stations(self, count: int) -> pd.DataFrame:
        at = np.arange(count)
        region, scatter = at // STATIONS_A_REGION, self._random.uniform(-0.3, 0.3, (2, count))
        names = [f"{PLACES[n % len(PLACES)]} {n // len(PLACES) + 1}".removesuffix(" 1") for n in at]
        return pd.DataFrame(
            {
                "station": [f"sim-{n + 1}" for n in at],
                "name": [f"{name} (simulated)" for name in names],
                "latitude": (52 - 1.5 * (region // 12) + scatter[0]).round(4),
                "longitude": (21 - 2.0 * (region % 12) + scatter[1]).round(4),
                "timezone": "Europe/Warsaw",
            }
        )

    def _noise(self, rows: int, memory_hours: float) -> NDArray[np.float32]:
        white = self._random.standard_normal((rows, len(self.hours)), np.float32)
        return _smooth(white, memory_hours) * (2 * memory_hours - 1) ** 0.5

    def _regional(self, memory_hours: float) -> NDArray[np.float32]:
        return self._noise(self._region[-1] + 1, memory_hours)[self._region]

    def observations(self, hours: range) -> pd.DataFrame:
        return self._tidy(
            hours, {OZONE: self._during(self.ozone, hours), "no2_ugm3": self._during(self.no2, hours)}
        )

    def weather_forecast(self, hours: range) -> pd.DataFrame:
        true = {name: self._during(values, hours) for name, values in self.weather.items()}
        errors = self._errors(hours, len(true))
        told = {
            name: values * (1 + 0.04 * error)
            for (name, values), error in zip(true.items(), errors, strict=True)
        }
        return self._tidy(hours, told)

    def cams_forecast(self, hours: range) -> pd.DataFrame:
        """Like the real models, these miss local traffic, shave the peaks, and each has its own bias."""
        clean, errors = self._during(self._clean, hours), self._errors(hours, len(MODELS))
        members = [
            (14 + 0.72 * clean) * (0.88 + 0.025 * at + 0.1 * error + 0.08 * errors[0])
            for at, error in enumerate(errors[1:])
        ]
        told = zip(MODELS, [np.median(members, axis=0), *members], strict=True)
        return pd.concat(
            [self._tidy(hours, {OZONE: values.clip(0)}).assign(model=model) for model, values in told]
        )

    def weather_run(self, hour: int) -> pd.DataFrame:
        return self.weather_forecast(range(hour, hour + WEATHER_HOURS)).assign(available_at=_times(hour))

    def cams_run(self, midnight: int) -> pd.DataFrame:
        run = self.cams_forecast(range(midnight, midnight + CAMS_HOURS))
        return run.assign(run_at=_times(midnight), available_at=_times(midnight + CAMS_DELAY_HOURS))

    def write_folder(self, folder: Path, hours: range, ahead_hours: int = 0) -> None:
        """A tidy folder whose weather and CAMS reach `ahead_hours` past its observations."""
        ahead = range(hours.start, hours.stop + ahead_hours)
        write_tidy(folder / "stations.csv", self.stations)
        write_tidy(folder / "observations.csv", self.observations(hours))
        write_tidy(folder / "weather.csv", self.weather_forecast(ahead))
        write_tidy(folder / "cams.csv", self.cams_forecast(ahead))

    def _errors(self, hours: range, count: int) -> NDArray[np.float32]:
        random = np.random.default_rng([self.seed, hours.start, count])
        return 5 * _smooth(random.standard_normal((count, len(self.stations), len(hours)), np.float32), 13)

    def _during(self, values: NDArray, hours: range) -> NDArray:
        return values[:, hours.start - self.hours.start : hours.stop - self.hours.start]

    def _tidy(self, hours: range, columns: dict[str, NDArray]) -> pd.DataFrame:
        keys = {
            "station": self.stations.station.array.repeat(len(hours)),
            "time": _times(np.tile(np.asarray(hours), len(self.stations))),
        }
        return pd.DataFrame(
            keys | {name: values.ravel().astype(float).round(1) for name, values in columns.items()}
        )


def write_tidy(path: Path, frame: pd.DataFrame) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False, date_format=FILE_TIME)


def _smooth(values: NDArray, memory_hours: float) -> NDArray[np.float32]:
    return lfilter([1 / memory_hours], [1, 1 / memory_hours - 1], values).astype(np.float32)


def _times(hours: int | NDArray) -> pd.DatetimeIndex | pd.Timestamp:
    return pd.to_datetime(np.asarray(hours * HOUR, "datetime64[s]")[()], utc=True)
