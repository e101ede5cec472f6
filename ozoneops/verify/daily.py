"""The daily maximum 8-hour mean (MDA8) of Directive 2008/50/EC, Annex VII."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from ozoneops.verify.continuous import mean

HOURS_BEFORE = 7  # a day's first mean begins at 17:00 on the day before


def daily_max_8h(ozone: ArrayLike) -> NDArray:
    """[..., day] from [..., hour], where the hours begin `HOURS_BEFORE` a midnight of standard time.

    A mean belongs to the day it ends in and needs 6 of its 8 hours; a day needs 18 of its 24 means.
    """
    windows = sliding_window_view(np.asarray(ozone, np.float64), 8, axis=-1)
    means = np.where(np.sum(~np.isnan(windows), -1) >= 6, mean(windows, -1), np.nan)
    days = means.shape[-1] // 24
    by_day = means[..., : 24 * days].reshape(*means.shape[:-1], days, 24)
    return np.where(np.sum(~np.isnan(by_day), -1) >= 18, np.fmax.reduce(by_day, -1), np.nan)
