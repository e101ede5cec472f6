"""The Lima paper's 27 hybrids: one of three models for each of three parts."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ozoneops.forecast.panel import Ints
from ozoneops.forecast.papers.autoregression import KINDS, MEMORY, Autoregression, Doubles, fit_autoregression
from ozoneops.forecast.papers.chained_equations import Equations, fit_equations
from ozoneops.forecast.papers.decomposition import PARTS, SPAN, from_log, last_hour_matrix, past_only_parts

# The kinds of model for trend, season and remainder: "abc" is AR, spline AR and ARMA.
HYBRIDS = tuple("".join(kinds) for kinds in product(KINDS, repeat=len(PARTS)))
LOOKBACK = SPAN + MEMORY - 1  # the hours from which a forecast starts


def training_parts(series: Doubles, hour: Ints) -> tuple[Equations, Doubles]:
    """The gap equations of one station's log ozone, and its past-only parts as [part, hour]."""
    equations = fit_equations(series, hour)
    padded = np.pad(series, (SPAN - 1, 0), constant_values=np.nan)
    filled = equations.fill(padded[None], hour[0] + np.arange(1 - SPAN, len(series)))[0]
    return equations, past_only_parts(filled, last_hour_matrix())


def pasts(series: Doubles, origins: Ints, length: int = MEMORY) -> Doubles:
    """[origin, ..., length]: the values before each of the places `origins`."""
    return np.moveaxis(sliding_window_view(series, length, -1)[..., origins - length, :], -2, 0)


def fit_hybrid(hybrid: str, parts: Doubles, counted: NDArray[np.bool_]) -> Autoregression:
    """One model for each row of `parts`."""
    models = [fit_autoregression(kind, part, counted) for kind, part in zip(hybrid, parts, strict=True)]
    return Autoregression.stack(models)


def forecast_hybrids(parts: Doubles, counted: NDArray[np.bool_], past: Doubles, steps: int) -> Doubles:
    """Fit all on `parts`, and give [hybrid, origin, step] in µg/m³ from `past`, [origin, part, MEMORY]."""
    models = (fit_hybrid(kind * len(PARTS), parts, counted) for kind in KINDS)
    trend, season, remainder = np.stack([model.forecast(past, steps) for model in models]).transpose(
        2, 0, 1, 3
    )
    sums = trend[:, None, None] + season[:, None] + remainder
    return from_log(sums.reshape(len(HYBRIDS), len(past), steps))
