"""Is one forecast really better than another?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

FEWEST_DAYS = 10


class Verdict(NamedTuple):
    statistic: float  # positive where the first forecast has the greater loss
    p_value: float  # two-sided


UNDEFINED = Verdict(np.nan, np.nan)


def diebold_mariano(differences: ArrayLike, h: int = 1) -> Verdict:
    """The Diebold-Mariano test as corrected by Harvey, Leybourne and Newbold (1997).

    `differences` are the first forecast's losses minus the second's, in order of time; NaNs are left out.
    They may be correlated up to `h` − 1 steps apart, as those of overlapping forecasts are.
    """
    from scipy.special import stdtr

    d = np.asarray(differences, np.float64)
    d = d[~np.isnan(d)]
    n = len(d)
    if n <= h or np.ptp(d) == 0:
        return UNDEFINED
    centred = d - d.mean()
    autocovariances = [centred[lag:] @ centred[: n - lag] / n for lag in range(h)]
    variance = (2 * sum(autocovariances) - autocovariances[0]) / n
    if variance <= 0:
        return UNDEFINED
    statistic = d.mean() / np.sqrt(variance) * np.sqrt((n + 1 - 2 * h + h * (h - 1) / n) / n)
    return Verdict(float(statistic), float(2 * stdtr(n - 1, -abs(statistic))))


def compare_days(differences: ArrayLike, horizon_hours: int = 24) -> Verdict:
    """The test on each day's mean difference, as stations, leads and hourly issues are not independent.

    One forecast spans several days and weather persists, so h is at least the days that a forecast
    touches, and grows as the cube root of the number of days.
    """
    days = int(np.sum(~np.isnan(differences)))
    if days < FEWEST_DAYS:
        return UNDEFINED
    return diebold_mariano(differences, max(-(-horizon_hours // 24) + 1, round(days ** (1 / 3))))
