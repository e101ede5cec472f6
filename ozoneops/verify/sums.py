"""Error sums, which add up over days and stations, and the scores that follow from them.

A model is summed over the hours that it covered, together with the issued forecast on those same hours.
So every comparison is fair, and an absent model shrinks no sample but its own.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import ISSUED, P05, P95
from ozoneops.verify.continuous import ratio
from ozoneops.verify.groups import Bins
from ozoneops.verify.pairs import Cases

# The archive stores them in this order.
SUMS = (
    "n",
    "observed",
    "observed_squared",
    "error",
    "error_absolute",
    "error_squared",
    "error_by_observed",
    "issued_error",
    "issued_absolute",
    "issued_squared",
)
N, SQUARED, ISSUED_SQUARED = (SUMS.index(name) for name in ("n", "error_squared", "issued_squared"))
_NOISE = 1e-6  # sums are stored to seven digits, so a smaller share of the mean square is no variance


def scored_models(cases: Cases, models: Sequence[str]) -> list[tuple[int, str]]:
    return [(at, name) for at, name in enumerate(models) if name in cases.series and name not in (P05, P95)]


def error_sums(cases: Cases, models: Sequence[str], bins: Bins) -> NDArray:
    """[key, model, sum]."""
    sums = np.zeros((len(bins.keys), len(models), len(SUMS)))
    measured = bins.take(cases.observed)
    ours = bins.take(cases.series[ISSUED]) - measured
    for at, name in scored_models(cases, models):
        error = bins.take(cases.series[name]) - measured
        covered = ~np.isnan(error)
        error[~covered] = 0
        observed, issued = measured * covered, ours * covered
        terms = (covered, observed, observed**2, error, abs(error), error**2, error * observed)
        for position, term in enumerate((*terms, issued, abs(issued), issued**2)):
            sums[:, at, position] = bins.add(term)
    return sums


def scores_of(sums: NDArray) -> dict[str, NDArray]:
    """From [..., sum]. Those named "ozoneops_" are the issued forecast's on the same hours."""
    means = dict(zip(SUMS, np.moveaxis(ratio(sums, sums[..., N, None]), -1, 0), strict=True))
    level, bias, mse, our_mse = (
        means["observed"],
        means["error"],
        means["error_squared"],
        means["issued_squared"],
    )
    noise = _NOISE * (means["observed_squared"] + mse)
    variance = means["observed_squared"] - level**2
    covariance = means["error_by_observed"] - bias * level + variance
    forecast_variance = mse - bias**2 + 2 * covariance - variance
    variance, forecast_variance = (np.where(each > noise, each, 0) for each in (variance, forecast_variance))
    return {
        "rmse_ugm3": np.sqrt(mse),
        "mae_ugm3": means["error_absolute"],
        "bias_ugm3": bias,
        "r2": 1 - ratio(mse, variance),
        "correlation": ratio(covariance, np.sqrt(variance * forecast_variance)),
        "sd_ratio": np.sqrt(ratio(forecast_variance, variance)),
        "ozoneops_rmse_ugm3": np.sqrt(our_mse),
        "ozoneops_mae_ugm3": means["issued_absolute"],
        "ozoneops_bias_ugm3": means["issued_error"],
        "ozoneops_r2": 1 - ratio(our_mse, variance),
        "rmse_ratio": np.sqrt(ratio(our_mse, mse)),
    }
