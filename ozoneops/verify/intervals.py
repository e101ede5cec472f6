"""Scores of quantiles and of the 90% interval."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def pinball(quantile: ArrayLike, observed: ArrayLike, level: float) -> NDArray:
    """The loss of each forecast q of the quantile τ: max(τ(O − q), (τ − 1)(O − q))."""
    error = np.subtract(observed, quantile)
    return np.maximum(level * error, (level - 1) * error)


def interval_terms(low: NDArray, high: NDArray, observed: NDArray) -> dict[str, NDArray]:
    """What to average for each score of the interval from p05 to p95."""
    # An analyser's noise gives small negative readings, which no interval of ozone should have to hold.
    truth = np.maximum(observed, 0)
    below, above = pinball(low, truth, 0.05), pinball(high, truth, 0.95)
    return {
        "coverage": (low <= truth) & (truth <= high),
        "width_ugm3": high - low,
        "pinball_p05_ugm3": below,
        "pinball_p95_ugm3": above,
        "interval_score_ugm3": 20 * (below + above),  # Gneiting and Raftery (2007)
    }
