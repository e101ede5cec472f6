"""The Lima paper's three models of a series: AR(5), additive cubic-spline AR(5) and ARMA(5,2)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

KINDS = ("a", "b", "c")  # the paper's codes for the three
LAGS, MA_LAGS = 5, 2
KNOT_QUANTILES = (0.05, 0.275, 0.5, 0.725, 0.95)
MEMORY = 120  # past values from which the last innovations are worked out
MOST_MA_ROOT = 0.95  # so that an innovation has faded within MEMORY


@dataclass(frozen=True)
class Autoregression:
    """Any of the three, as one form with unused terms at 0, so that mixed models forecast together.

    Every field may have leading axes, over which `forecast` broadcasts. Lags run from oldest to newest.
    """

    intercept: Doubles
    slopes: Doubles  # [lag]
    knots: Doubles  # [knot]
    bends: Doubles  # [lag, knot - 2], the weights of the spline's curved terms
    moving_average: Doubles  # [MA lag]
    innovation_filter: Doubles  # [MEMORY - LAGS, MA lag]: from AR residuals to the last innovations
    bounds: Doubles  # [2]

    @classmethod
    def from_arrays(cls, arrays: dict[str, NDArray]) -> Self:
        return cls(*(arrays[field.name] for field in fields(cls)))

    @classmethod
    def stack(cls, models: Sequence["Autoregression"]) -> Self:
        return cls(*(np.stack([getattr(model, field.name) for model in models]) for field in fields(cls)))

    def forecast(self, past: Doubles, steps: int) -> Doubles:
        """[..., step] from the last MEMORY values. Each step feeds the next, for all series at once."""
        lagged = sliding_window_view(past[..., :-1], LAGS, -1)
        linear = self.intercept[..., None] + np.einsum("...tl,...l->...t", lagged, self.slopes)
        innovations = np.einsum("...t,...tm->...m", past[..., LAGS:] - linear, self.innovation_filter)
        shape = innovations.shape[:-1]
        innovations = np.concatenate([innovations, np.zeros((*shape, steps))], -1)
        values = np.empty((*shape, LAGS + steps))
        values[..., :LAGS] = past[..., -LAGS:]
        for step in range(steps):
            recent = values[..., step : step + LAGS]
            value = self.intercept + np.vecdot(recent, self.slopes)
            value += (_curves(recent, self.knots[..., None, :]) * self.bends).sum((-2, -1))
            value += np.vecdot(innovations[..., step : step + MA_LAGS], self.moving_average)
            values[..., LAGS + step] = value.clip(self.bounds[..., 0], self.bounds[..., 1])
        return values[..., LAGS:]


def fit_autoregression(kind: str, series: Doubles, counted: NDArray[np.bool_]) -> Autoregression:
    """By least squares over the `counted` values: maximum likelihood, given the first five."""
    design = np.column_stack([np.ones(len(series) - LAGS), sliding_window_view(series[:-1], LAGS)])
    target, counted = series[LAGS:], counted[LAGS:]
    # The tiny ramp keeps knots apart in a series that is mostly one value.
    knots = np.quantile(target[counted], KNOT_QUANTILES) + 1e-9 * np.arange(len(KNOT_QUANTILES))
    polynomial = (
        _moving_average_polynomial(design, target, counted) if kind == "c" else np.eye(MA_LAGS + 1)[0]
    )
    if kind == "b":
        design = np.column_stack([design, _curves(design[:, 1:], knots).reshape(len(design), -1)])
    weights, _ = _regress(design, target, counted, polynomial)
    bends = weights[LAGS + 1 :].reshape(LAGS, -1) if kind == "b" else np.zeros((LAGS, len(knots) - 2))
    fading = _divide(np.eye(MEMORY - LAGS, MA_LAGS), polynomial)[::-1, ::-1]
    # A recursion that runs away is stopped well outside what the series has done.
    bounds = np.array([series.min() - np.ptp(series) / 2, series.max() + np.ptp(series) / 2])
    return Autoregression(weights[0], weights[1 : LAGS + 1], knots, bends, polynomial[:0:-1], fading, bounds)


def _curves(x: Doubles, knots: Doubles) -> Doubles:
    """The natural cubic spline's basis without its constant and linear terms, on a new last axis."""
    beyond = np.maximum(x[..., None] - knots, 0)
    cubes = beyond * beyond * beyond
    pieces = (cubes[..., :-1] - cubes[..., -1:]) / (knots[..., -1:] - knots[..., :-1])
    return pieces[..., :-1] - pieces[..., -1:]


def _divide(columns: Doubles, polynomial: Doubles) -> Doubles:
    from scipy.signal import lfilter  # slow to import, and a forecast does not need it

    return lfilter([1.0], polynomial, columns, axis=0)


def _regress(
    design: Doubles, target: Doubles, counted: NDArray[np.bool_], polynomial: Doubles
) -> tuple[Doubles, Doubles]:
    """Weights and innovations. With the moving average divided out, ARMA is a linear regression."""
    table = _divide(np.column_stack([design, target]), polynomial)[counted]
    weights = np.linalg.lstsq(table[:, :-1], table[:, -1])[0].astype(np.float64)
    return weights, table[:, -1] - table[:, :-1] @ weights


def _moving_average_polynomial(design: Doubles, target: Doubles, counted: NDArray[np.bool_]) -> Doubles:
    from scipy.optimize import least_squares

    def polynomial(partials: Doubles) -> Doubles:
        # Partial autocorrelations inside ±1 give exactly the invertible polynomials.
        first, second = partials
        return np.array([1, MOST_MA_ROOT * first * (1 + second), MOST_MA_ROOT**2 * second])

    def innovations(partials: Doubles) -> Doubles:
        return _regress(design, target, counted, polynomial(partials))[1] / (target.std() or 1)

    return polynomial(least_squares(innovations, [0.1, 0.1], bounds=(-1, 1), ftol=1e-5, max_nfev=20).x)
