"""The Lima paper's 27 hybrids: one of three models for each of three parts."""

from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ozoneops.forecast.panel import Ints
from ozoneops.forecast.papers.autoregression import KINDS, MEMORY, Autoregression, Doubles, fit_autoregression
from ozoneops.forecast.papers.decomposition import PARTS, from_log

# The kinds of model for trend, season and remainder: "abc" is AR, spline AR and ARMA.
HYBRIDS = tuple("".join(kinds) for kinds in product(KINDS, repeat=len(PARTS)))


def fit_hybrid(hybrid: str, parts: Doubles, counted: NDArray[np.bool_]) -> Autoregression:
    """One model for each row of `parts`."""
    models = [fit_autoregression(kind, part, counted) for kind, part in zip(hybrid, parts, strict=True)]
    return Autoregression.stack(models)


def pasts(series: Doubles, origins: Ints) -> Doubles:
    """[origin, ..., MEMORY]: the values before each origin."""
    return np.moveaxis(sliding_window_view(series, MEMORY, -1)[..., origins - MEMORY, :], -2, 0)


def forecast_hybrids(
    parts: Doubles, counted: NDArray[np.bool_], training: slice, origins: Ints, steps: int
) -> Doubles:
    """[hybrid, origin, step] in µg/m³. An origin is the place of its first step in `parts`."""
    past = pasts(parts, origins)
    models = (fit_hybrid(kind * len(PARTS), parts[:, training], counted[training]) for kind in KINDS)
    trend, season, remainder = np.moveaxis([model.forecast(past, steps) for model in models], 2, 0)
    sums = trend[:, None, None] + season[:, None] + remainder
    return from_log(sums.reshape(len(HYBRIDS), len(origins), steps))
