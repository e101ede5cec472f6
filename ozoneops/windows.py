"""A rule's running means and daily maxima, with its own rounding and completeness.

Arrays have consecutive hours along their last axis, in µg/m³, with NaN where missing.
"""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ozoneops.rules import Rule

# 71 ppb stored as 141.7 µg/m³ is still 71, and a sum's last bit never decides an exceedance.
_STORED_PPB_SLACK = 0.03
_FLOAT_SLACK = 1e-4


def window_means(ozone: ArrayLike, rule: Rule) -> NDArray[np.float64]:
    """The mean of the window that ends with each hour, in µg/m³; NaN where it has too few hours."""
    hourly = np.asarray(ozone, np.float64)
    if rule.rounding == "truncate":
        slack = _STORED_PPB_SLACK if rule.unit == "ppb" else _FLOAT_SLACK
        hourly = np.floor(hourly / rule.ugm3_per_unit + slack) * rule.ugm3_per_unit
    if rule.hours == 1:
        return hourly
    present = np.isfinite(hourly)
    sums, counts = (_running_sum(each, rule.hours) for each in (np.where(present, hourly, 0), present))
    return np.where(counts >= rule.min_hours, sums / np.maximum(counts, 1), np.nan)


def _running_sum(values: NDArray, hours: int) -> NDArray:
    total = np.cumsum(values, axis=-1)
    total[..., hours:] -= total[..., :-hours].copy()
    return total


def reported(means: ArrayLike, rule: Rule) -> NDArray[np.float64]:
    """Means as the rule states them: whole numbers in its unit."""
    half = 0.5 if rule.rounding == "half-up" else 0
    return np.floor(np.asarray(means, np.float64) / rule.ugm3_per_unit + half + _FLOAT_SLACK)


def exceeds(means: ArrayLike, rule: Rule) -> NDArray[np.bool_]:
    return reported(means, rule) > rule.threshold


def counted_windows(last_hours: ArrayLike, rule: Rule) -> NDArray[np.bool_]:
    """Whether the rule looks at the windows that end with these hours, counted in local standard time."""
    return (np.asarray(last_hours) - rule.hours + 1) % 24 >= (rule.day_starts_at or 0)


def daily_maxima(ozone: ArrayLike, rule: Rule) -> NDArray[np.float64]:
    """Each day's highest mean, NaN for an incomplete day. `ozone` starts at 00:00 standard time.

    A window belongs to the day that it ends in or, for a rule with `day_starts_at`, starts in.
    """
    means = window_means(ozone, rule)
    days = ceil(means.shape[-1] / 24)
    shift = 0 if rule.day_starts_at is None else rule.hours - 1
    padding = [(0, 0)] * (means.ndim - 1) + [(0, days * 24 + shift - means.shape[-1])]
    by_day = np.pad(means, padding, constant_values=np.nan)[..., shift:].reshape(*means.shape[:-1], days, 24)
    by_day = by_day[..., rule.day_starts_at or 0 :]
    complete = np.isfinite(by_day).sum(axis=-1) >= ceil(rule.completeness * by_day.shape[-1])
    return np.where(complete, np.fmax.reduce(by_day, axis=-1), np.nan)
