"""The daily maximum 8-hour mean (MDA8) of Directive 2008/50/EC, Annex VII."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ozoneops.rules import RULES
from ozoneops.windows import daily_maxima

HOURS_BEFORE = 7  # a day's first mean begins at 17:00 on the day before


def daily_max_8h(ozone: ArrayLike) -> NDArray:
    """[..., day] from [..., hour], where the hours begin `HOURS_BEFORE` a midnight of standard time."""
    padding = [(0, 0)] * (np.ndim(ozone) - 1) + [(24 - HOURS_BEFORE, 0)]
    from_midnight = np.pad(np.asarray(ozone, np.float64), padding, constant_values=np.nan)
    return daily_maxima(from_midnight, RULES["eu-target"])[..., 1:]
