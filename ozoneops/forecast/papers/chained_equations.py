"""Gaps filled by chained equations.

Each hour of the day is a variable with its own regression on the hours and the days on either side.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Ints

Doubles = NDArray[np.float64]

NEIGHBOURS = np.array([-24, -1, 1, 24])
ROUNDS, SWEEPS = 3, 15
RIDGE = 0.1  # for an hour of the day that is seldom measured, such as that of the daily calibration


class Equations(NamedTuple):
    means: Doubles  # [station, hour of day]
    slopes: Doubles  # [station, hour of day, neighbour], between departures from the means

    def fill(self, values: Doubles, hour: Ints) -> Doubles:
        """[..., station, hour] without its NaNs. Nothing outside `values` is used."""
        station = np.broadcast_to(np.arange(len(self.means))[:, None], values.shape)
        clock = np.broadcast_to(hour % 24, values.shape)
        gaps, means = np.isnan(values), self.means[station, clock]
        departures = _padded(np.where(gaps, 0, values - means))
        cells, flat = np.flatnonzero(_padded(gaps)), departures.reshape(-1)
        slopes, neighbours = self.slopes[station[gaps], clock[gaps]], cells[:, None] + NEIGHBOURS
        for _ in range(SWEEPS):
            flat[cells] = np.vecdot(flat[neighbours], slopes)
        return means + departures[..., 24:-24]


def fit_equations(series: Doubles, hour: Ints) -> Equations:
    """For one station: regress on the filled series, fill again, and so on."""
    known, clock = np.isfinite(series), hour % 24
    counts = np.bincount(clock[known], minlength=24)
    sums, measured = np.bincount(clock[known], series[known], 24), np.flatnonzero(counts)
    means = np.interp(np.arange(24), measured, sums[measured] / counts[measured], period=24)
    between = np.where(abs(NEIGHBOURS) == 1, 0.5, 0)
    equations = Equations(means[None], np.tile(between, (1, 24, 1)))
    for _ in range(ROUNDS):
        departures = _padded(equations.fill(series[None], hour)[0] - means[clock])
        cells = np.flatnonzero(known) + 24
        x, y, variable = departures[cells[:, None] + NEIGHBOURS], departures[cells], np.eye(24)[clock[known]]
        squares = np.einsum("rv,rij->vij", variable, x[:, :, None] * x[:, None]) + RIDGE * np.eye(
            len(between)
        )
        slopes = np.linalg.solve(squares, (variable.T @ (x * y[:, None]) + RIDGE * between)[..., None])[
            ..., 0
        ]
        # Weights that add up to more than 1 would grow without bound across a long gap.
        equations = Equations(means[None], (slopes / np.maximum(abs(slopes).sum(1, keepdims=True), 1))[None])
    return equations


def _padded(values: NDArray) -> NDArray:
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(24, 24)])
