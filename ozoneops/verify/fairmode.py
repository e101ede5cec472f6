"""FAIRMODE's forecast indicator (Vitali et al. 2023, GMD 16, 6029), on daily maximum 8-hour means."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ozoneops.verify.continuous import mean, ratio, rmse

LEAST_SHARE_OF_DAYS = 0.75
_RELATIVE_UNCERTAINTY, _ALPHA, _REFERENCE_UGM3 = 0.18, 0.79, 120


def uncertainty(ozone: ArrayLike) -> NDArray:
    """Of a measurement: U(c) = Ur √((1 − α²)c² + α²RV²)."""
    return _RELATIVE_UNCERTAINTY * np.sqrt(
        (1 - _ALPHA**2) * np.square(ozone) + (_ALPHA * _REFERENCE_UGM3) ** 2
    )


def forecast_indicator(forecast: NDArray, observed: NDArray, persistence: NDArray) -> tuple[NDArray, NDArray]:
    """MQI_f = RMSE(F − O) / RMS(|P − O| + U(P)) over the last axis, and the plain ratio without U."""
    observed = np.where(np.isnan(forecast + persistence), np.nan, observed)
    error, change = rmse(forecast, observed, axis=-1), np.abs(persistence - observed)
    lenient = np.sqrt(mean((change + uncertainty(persistence)) ** 2, -1))
    return ratio(error, lenient), ratio(error, rmse(persistence, observed, axis=-1))


def network_value(indicators: NDArray) -> float:
    """The stations' 90th percentile, as evaltools takes it. At 1 or less the network passes."""
    ranked = np.sort(indicators[~np.isnan(indicators)])
    if not len(ranked):
        return np.nan
    return float(np.interp(0.9 * len(ranked), np.arange(len(ranked) + 1), [0, *ranked]))
