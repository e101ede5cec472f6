"""The scores as each paper defines them, where that differs from `ozoneops.verify`."""

import numpy as np
from numpy.typing import NDArray

from ozoneops.verify.continuous import correlation, d2, mae, mape, mbe, mean, ratio, rmse

ABOVE_ZERO = 1e-9


def squared_correlation(forecast: NDArray, observed: NDArray) -> float:
    return float(correlation(forecast, observed) ** 2)


def lima_rmspe(forecast: NDArray, observed: NDArray) -> float:
    """√(100 mean((F − O)²/O)), as the paper prints its equation 7: O is not squared."""
    return float(np.sqrt(100 * mean(ratio((forecast - observed) ** 2, np.maximum(observed, 0)))))


def belsk_scores(forecast: NDArray, observed: NDArray) -> dict[str, float]:
    errors = {"MBE": mbe, "MAE": mae, "RMSE": rmse}
    return {
        "n": int(np.isfinite(forecast + observed).sum()),
        "R²": squared_correlation(forecast, observed),
    } | {name: float(score(forecast, observed)) for name, score in errors.items()}


def lima_scores(forecast: NDArray, observed: NDArray) -> dict[str, float]:
    return {
        "RMSE": float(rmse(forecast, observed)),
        "RMSPE": lima_rmspe(forecast, observed),
        "MAE": float(mae(forecast, observed)),
        "MAPE": float(mape(forecast, observed, floor=ABOVE_ZERO)),
        "CC": float(correlation(forecast, observed)),
    }


def porto_scores(forecast: NDArray, observed: NDArray) -> dict[str, float]:
    return {
        "R²": squared_correlation(forecast, observed),
        "RMSE": float(rmse(forecast, observed)),
        "d₂": float(d2(forecast, observed)),
    }
