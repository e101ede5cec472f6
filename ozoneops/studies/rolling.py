"""The Lima paper's trial: every model forecasts one hour ahead, on a rolling window over the last 20%."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ozoneops.forecast.panel import Ints
from ozoneops.forecast.papers.autoregression import MEMORY, Doubles, fit_autoregression
from ozoneops.forecast.papers.decomposition import from_log, last_hour_matrix, past_only_parts
from ozoneops.forecast.papers.hybrids import HYBRIDS, LOOKBACK, forecast_hybrids, pasts, training_parts

TEST_SHARE = 0.2
# The paper's sizes: its window, and a refit on each of its 56 test days. Longer tests refit less often.
MOST_TRAINING_HOURS, MOST_REFITS = 5424, 56
BASELINES = ("PAR", "NPAR", "ARIMA", "last hour")


class Trial(NamedTuple):
    """Forecasts in µg/m³: a column for each model, and a row for each place in the series."""

    whole_series: pd.DataFrame
    past_only: pd.DataFrame
    baselines: pd.DataFrame


def rolling_trial(series: Doubles, whole_parts: Doubles) -> Trial:
    """`series` is log ozone with its gaps, from a midnight on. Only measured hours are forecast."""
    measured = np.flatnonzero(np.isfinite(series))
    origins = measured[round(len(measured) * (1 - TEST_SHARE)) :]
    window = min(origins[0], MOST_TRAINING_HOURS)
    blocks = np.array_split(origins, min(-(-len(origins) // 24), MOST_REFITS))
    results = zip(*(_block(series, whole_parts, block, window) for block in blocks), strict=True)
    names = (HYBRIDS, HYBRIDS, BASELINES)
    return Trial(
        *(
            pd.DataFrame(np.hstack(own).T, origins, list(columns))
            for own, columns in zip(results, names, strict=True)
        )
    )


def _block(series: Doubles, whole_parts: Doubles, origins: Ints, window: int) -> tuple[Doubles, ...]:
    """Fit on the window before the first origin, and forecast each origin from the hours before it."""
    hour = np.arange(origins[0] - window, origins[0])
    counted = np.isfinite(series[hour])
    whole = forecast_hybrids(whole_parts[:, hour], counted, pasts(whole_parts, origins), 1)

    # Gaps are filled anew for each origin: a filling that knew the next hour would give the answer away.
    equations, parts = training_parts(series[hour], hour)
    padded = np.pad(series, (LOOKBACK, 0), constant_values=np.nan)
    before = pasts(padded[None], origins + LOOKBACK, LOOKBACK)
    recent = equations.fill(before, origins[:, None, None] + np.arange(-LOOKBACK, 0))[:, 0]
    past_only = forecast_hybrids(parts, counted, past_only_parts(recent, last_hour_matrix()), 1)
    return whole[..., 0], past_only[..., 0], _baselines(parts.sum(0), counted, recent)


def _baselines(filled: Doubles, counted: np.ndarray, recent: Doubles) -> Doubles:
    par, npar = (fit_autoregression(kind, filled, counted).forecast(recent[:, -MEMORY:], 1) for kind in "ab")
    change = fit_autoregression("c", np.diff(filled), counted[1:]).forecast(np.diff(recent)[:, -MEMORY:], 1)
    last = recent[:, -1:]
    return from_log(np.hstack([par, npar, last + change, last]).T)
