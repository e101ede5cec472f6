"""The Porto model: two nets, of which a threshold on one input chooses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Floats
from ozoneops.forecast.papers.nets import Nets

INPUTS = ("NO", "NO₂", "NO₂/NO", "T", "RH", "1/RH", "WS", "1/WS")
POLLUTANTS = {"NO": "no_ugm3", "NO₂": "no2_ugm3"}
WEATHER = {"T": "temperature_c", "RH": "relative_humidity_pct", "WS": "wind_speed_ms"}
QUANTITIES = POLLUTANTS | WEATHER

# Divisors are held above what instruments resolve, so that zero NO or calm air leaves a ratio finite.
LEAST_NO_UGM3, LEAST_HUMIDITY_PCT, LEAST_WIND_MS = 1.0, 5.0, 0.3
REFIT_STEPS = 200
LEAST_ROWS = 12  # of a regime, to train or to validate on


def inputs(quantities: Mapping[str, NDArray]) -> Floats:
    """The eight `INPUTS` on a new last axis, from the five `QUANTITIES`."""
    no, no2, temperature, humidity, wind = (quantities[name] for name in QUANTITIES)
    columns = (
        no,
        no2,
        no2 / np.maximum(no, LEAST_NO_UGM3),
        temperature,
        humidity,
        1 / np.maximum(humidity, LEAST_HUMIDITY_PCT),
        wind,
        1 / np.maximum(wind, LEAST_WIND_MS),
    )
    return np.stack(columns, -1).astype(np.float32)


def usable(x: Floats, y: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The inputs that a station has, and the rows that are complete in them.

    An input with under half the hours of the fullest one would cost more rows than it is worth.
    """
    known = np.isfinite(x) & np.isfinite(y)[:, None]
    hours = known.sum(0)
    has = hours > hours.max() / 2
    return has, known[:, has].all(1) & has.any()


def only(x: Floats, has: NDArray[np.bool_]) -> Floats:
    """With 0 for the inputs that the station lacks, to which no net is connected."""
    return np.where(has, x, np.float32(0))


@dataclass(frozen=True)
class RegimeModel:
    variable: int  # in INPUTS
    threshold: float
    nets: Nets  # the first for values up to the threshold, the second for those above

    def above(self, x: Floats) -> NDArray[np.bool_]:
        return x[:, self.variable] > np.float32(self.threshold)

    def predict(self, x: Floats) -> Floats:
        below, above = self.nets.predict(x)
        return np.where(self.above(x), above, below)

    def sides(self, x: Floats, among: NDArray[np.bool_]) -> list[NDArray[np.int64]]:
        above = self.above(x)
        return [np.flatnonzero(among & ~above), np.flatnonzero(among & above)]

    def can_refit(self, x: Floats, validating: NDArray[np.bool_]) -> bool:
        return min(map(len, self.sides(x, validating) + self.sides(x, ~validating))) >= LEAST_ROWS

    def refitted(self, x: Floats, y: Floats, validating: NDArray[np.bool_]) -> Self:
        """Trained on from the present weights, on all these rows. Unchanged if a regime has too few."""
        if not self.can_refit(x, validating):
            return self
        training, validation = self.sides(x, ~validating), self.sides(x, validating)
        return replace(self, nets=self.nets.trained(x, y, training, validation, REFIT_STEPS))
