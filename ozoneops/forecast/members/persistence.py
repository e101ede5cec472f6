"""The newest known value for each hour of the day."""

import numpy as np

from ozoneops.forecast.arrays import by_day, carry_forward
from ozoneops.forecast.panel import Floats


def predict(ozone: Floats, horizon: int) -> Floats:
    """[..., lead] from the whole days of readings before lead 1."""
    newest = carry_forward(by_day(ozone).swapaxes(-1, -2))[..., -1]
    return np.maximum(newest, 0)[..., np.arange(horizon) % 24]
