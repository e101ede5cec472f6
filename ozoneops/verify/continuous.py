"""Scores of a forecast F against observations O, over the pairs in which neither is NaN.

The arguments broadcast. `axis` says what to average over, by default everything.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Axis = int | tuple[int, ...] | None

# Percentage errors explode on the near-zero ozone of a town's nights, so they leave those hours out.
PERCENT_FLOOR_UGM3 = 20.0


def ratio(top: ArrayLike, bottom: ArrayLike) -> NDArray:
    """NaN, not an error or 0, where the denominator is empty."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))


def mean(values: ArrayLike, axis: Axis = None, *, keepdims: bool = False) -> NDArray:
    """The mean of what is not NaN."""
    total = np.nansum(values, axis, np.float64, keepdims=keepdims)
    return ratio(total, np.sum(~np.isnan(values), axis, keepdims=keepdims))


def paired(forecast: ArrayLike, observed: ArrayLike) -> tuple[NDArray, NDArray]:
    """Both, each NaN wherever either is."""
    forecast, observed = np.asarray(forecast, np.float64), np.asarray(observed, np.float64)
    absent = np.isnan(forecast + observed)
    return np.where(absent, np.nan, forecast), np.where(absent, np.nan, observed)


def mbe(forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None) -> NDArray:
    """The mean bias error, mean(F − O)."""
    return mean(np.subtract(*paired(forecast, observed)), axis)


def mae(forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None) -> NDArray:
    """mean|F − O|."""
    return mean(np.abs(np.subtract(*paired(forecast, observed))), axis)


def rmse(forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None) -> NDArray:
    """√mean((F − O)²)."""
    return np.sqrt(mean(np.subtract(*paired(forecast, observed)) ** 2, axis))


def correlation(forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None) -> NDArray:
    """Pearson's r."""
    ours, theirs = (_anomaly(each, axis) for each in paired(forecast, observed))
    return ratio(mean(ours * theirs, axis), np.sqrt(mean(ours**2, axis) * mean(theirs**2, axis)))


def d2(forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None) -> NDArray:
    """Willmott's (1981) index of agreement, 1 − Σ(F − O)² / Σ(|F − Ō| + |O − Ō|)²."""
    forecast, observed = paired(forecast, observed)
    potential = potential_error(forecast, observed, mean(observed, axis, keepdims=True))
    return 1 - ratio(mean((forecast - observed) ** 2, axis), mean(potential, axis))


def mape(
    forecast: ArrayLike, observed: ArrayLike, *, axis: Axis = None, floor: float = PERCENT_FLOOR_UGM3
) -> NDArray:
    """100 mean|(F − O)/O|, where O is at least `floor`."""
    return mean(np.abs(percent_error(forecast, observed, floor)), axis)


def potential_error(forecast: NDArray, observed: NDArray, observed_mean: NDArray) -> NDArray:
    """The terms of the denominator of d₂."""
    return (np.abs(forecast - observed_mean) + np.abs(observed - observed_mean)) ** 2


def percent_error(forecast: ArrayLike, observed: ArrayLike, floor: float = PERCENT_FLOOR_UGM3) -> NDArray:
    observed = np.asarray(observed)
    return 100 * ratio(np.asarray(forecast) - observed, np.where(observed >= floor, observed, 0))


def _anomaly(values: NDArray, axis: Axis) -> NDArray:
    # Rounded, or a constant series would keep a trace of variance and get a score.
    return np.round(values - mean(values, axis, keepdims=True), 10)
