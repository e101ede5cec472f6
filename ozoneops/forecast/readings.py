"""The inputs of a batch of issues as they had arrived, and the gaps that training adds to them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ozoneops.columns import AHEAD, OZONE
from ozoneops.forecast import expectation
from ozoneops.forecast.cams import read_models
from ozoneops.forecast.history import LOOKBACK_HOURS
from ozoneops.forecast.inputs import Inputs
from ozoneops.forecast.panel import Floats, Issues, Panel

_MEASURED_HOURS = 30


def read_weather(inputs: Inputs, panel: Panel, issues: Issues, start: int, stop: int) -> dict[str, Floats]:
    """With the run-up that the expectation needs."""
    names = (name for name in inputs.names if name.startswith(AHEAD))
    return {name: panel.window(name, issues, start - expectation.RUN_UP, stop) for name in names}


@dataclass(frozen=True)
class Readings:
    """Arrays over [issue, station, offset]."""

    horizon: int
    ozone: Floats  # the last week
    measured: dict[str, Floats]
    weather: dict[str, Floats]  # the last days, and on to the horizon
    cams: Floats  # the same, with a first axis for the model

    @classmethod
    def of(cls, inputs: Inputs, panel: Panel, issues: Issues, horizon: int) -> Self:
        measured = (name for name in inputs.names if not name.startswith(AHEAD))
        return cls(
            horizon,
            panel.window(OZONE, issues, -LOOKBACK_HOURS, 0),
            {name: panel.window(name, issues, -_MEASURED_HOURS, 0) for name in measured},
            read_weather(inputs, panel, issues, -expectation.PAST, horizon),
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
        only_ozone = lost[..., -_MEASURED_HOURS:] | sometimes(0.04, stations, 1)
        no_weather = sometimes(0.06, 1, 1)
        return type(self)(
            self.horizon,
            np.where(lost, np.nan, self.ozone),
            {name: np.where(only_ozone, np.nan, values) for name, values in self.measured.items()},
            {
                name: np.where(no_weather | sometimes(0.01, 1, 1), np.nan, values)
                for name, values in self.weather.items()
            },
            np.where(sometimes(0.08, 1, 1), np.nan, self.cams),
        )
