"""The inputs of a batch of issues as they had arrived, and the gaps that training adds to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ozoneops.columns import AHEAD, CAMS, MEASURED, OZONE
from ozoneops.forecast.cams import read_models
from ozoneops.forecast.history import LOOKBACK_HOURS
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel

# Hours of the other measurements, and of past weather, that the features use.
PAST = 30

# A week in a window does not show how much these vary, so their scales are given.
_SCALES = {
    "no2_ugm3": 20,
    "no_ugm3": 20,
    "temperature_c": 7,
    "relative_humidity_pct": 18,
    "wind_speed_ms": 2,
    "radiation_wm2": 220,
    "precipitation_mm": 1,
    "pressure_hpa": 10,
}
_LEAST_OZONE_SCALE = 25
# An input joins once it covers half of the hours that have ozone, or this many.
_ENOUGH_HOURS = 60 * 24
_MOST_WEATHER_COLUMNS = 16


def choose_inputs(panels: Sequence[Panel]) -> State:
    """The inputs with enough history to learn from, each with its centre and scale."""
    has_ozone = [np.isfinite(panel.latest(OZONE)) for panel in panels]
    hours = max(int(there.any(0).sum()) for there in has_ozone)

    def covered(name: str) -> bool:
        both = (
            there & np.isfinite(panel.latest(name)) for panel, there in zip(panels, has_ozone, strict=True)
        )
        return max(there.any(0).sum() for there in both) >= min(hours / 2, _ENOUGH_HOURS)

    ahead = sorted({name for panel in panels for name in panel.names(AHEAD)})
    ahead.sort(key=lambda name: name.removeprefix(AHEAD) not in MEASURED)
    names = [*filter(covered, MEASURED), *list(filter(covered, ahead))[:_MOST_WEATHER_COLUMNS]]
    centres, scales = [], []
    for name in names:
        values = np.concatenate([panel.latest(name).ravel() for panel in panels])
        low, middle, high = np.percentile(values[np.isfinite(values)], [2, 50, 98])
        centres.append(middle)
        scale = _SCALES.get(name.removeprefix(AHEAD), (high - low) / 4 or 1)
        scales.append(max(scale, _LEAST_OZONE_SCALE) if name == OZONE else scale)
    return {
        "names": np.array(names, str),
        "centres": np.array(centres, np.float32),
        "scales": np.array(scales, np.float32),
        "cams": np.array(any(covered(name) for panel in panels for name in panel.names(CAMS))),
        # Before it has come round once, the date only tells training days apart.
        "seasons": np.array(hours > 330 * 24),
    }


@dataclass(frozen=True)
class Readings:
    """Arrays over [issue, station, offset]."""

    ozone: Floats  # the last week
    measured: dict[str, Floats]  # the last `PAST` hours
    weather: dict[str, Floats]  # the same, and on to the horizon
    cams: Floats  # with a first axis for the model

    @classmethod
    def of(cls, names: Sequence[str], panel: Panel, issues: Issues, horizon: int) -> Self:
        return cls(
            panel.window(OZONE, issues, -LOOKBACK_HOURS, 0),
            {
                name: panel.window(name, issues, -PAST, 0)
                for name in names
                if name in MEASURED and name != OZONE
            },
            {name: panel.window(name, issues, -PAST, horizon) for name in names if name.startswith(AHEAD)},
            read_models(panel, issues, horizon),
        )

    def with_gaps(self, random: np.random.Generator) -> Self:
        """As on a bad day: observations late, patchy or gone, the weather or CAMS missing."""
        issues, stations, _ = self.ozone.shape

        def sometimes(chance: float, *shape: int) -> np.ndarray:
            return random.random((issues, *shape), np.float32) < chance

        def lateness(chance: float, count: int) -> np.ndarray:
            return sometimes(chance, count, 1) * (26 ** random.random((issues, count, 1))).astype(int)

        late = np.maximum(lateness(0.12, 1), lateness(0.04, stations))
        late[sometimes(0.01, stations, 1)] = LOOKBACK_HOURS
        lost = np.arange(-LOOKBACK_HOURS, 0) >= -late
        lost |= sometimes(0.05, 1, 1) & sometimes(0.25, stations, LOOKBACK_HOURS)
        only_ozone = lost[..., -PAST:] | sometimes(0.04, stations, 1)
        no_weather = sometimes(0.06, 1, 1)
        return type(self)(
            np.where(lost, np.nan, self.ozone),
            {name: np.where(only_ozone, np.nan, values) for name, values in self.measured.items()},
            {
                name: np.where(no_weather | sometimes(0.01, 1, 1), np.nan, values)
                for name, values in self.weather.items()
            },
            np.where(sometimes(0.08, 1, 1), np.nan, self.cams),
        )
