"""How much of the expectation's recent errors will carry over to each lead.

An error lasts while the air that brought it stays, and comes back with the same weather. So this is a
Gaussian process over the last two days, in which hours are alike if near in time and in their conditions.
"""

import numpy as np

from ozoneops.forecast.arrays import or_else
from ozoneops.forecast.panel import Floats

_CONDITIONS_SCALE = 5
_LASTING_HOURS = 100
# Beside the lasting part, whose variance is 1.
_PASSING_HOURS, _PASSING_VARIANCE = 5, 0.3
_NOISE_VARIANCE = 0.1
_ROWS_AT_ONCE = 32


def carried_over(error: Floats, conditions: Floats) -> Floats:
    """[issue, station, lead], from past errors with gaps, and the conditions of those hours and the leads."""
    past, (hours, columns) = error.shape[-1], conditions.shape[-2:]
    apart = np.abs(np.arange(hours, dtype=np.float32)[:, None] - np.arange(past, dtype=np.float32))
    passing = _PASSING_VARIANCE * np.exp(-apart / _PASSING_HOURS)
    errors, places = error.reshape(-1, past), conditions.reshape(-1, hours, columns)
    carried = np.empty((len(errors), hours - past), np.float32)
    for start in range(0, len(errors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        place = np.ascontiguousarray(places[rows] / _CONDITIONS_SCALE)
        half_square = 0.5 * np.einsum("rhc,rhc->rh", place, place)
        alike = place @ place[:, :past].swapaxes(1, 2)
        alike -= half_square[:, :, None] + half_square[:, None, :past] + apart / _LASTING_HOURS
        np.exp(alike, out=alike)
        alike += passing
        # An hour without a reading is one of boundless noise.
        alike[:, range(past), range(past)] += np.where(np.isnan(errors[rows]), 1e6, _NOISE_VARIANCE)
        weights = np.linalg.solve(alike[:, :past], or_else(errors[rows], 0)[..., None])
        carried[rows] = (alike[:, past:] @ weights)[..., 0]
    return carried.reshape(*error.shape[:-1], -1)
