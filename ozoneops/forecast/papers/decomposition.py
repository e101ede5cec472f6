"""The log transform, and STL into trend, season and remainder."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

PARTS = ("trend", "season", "remainder")
SPAN = 14 * 24  # the past hours that one decomposition sees
# A plain logarithm has no value at 0, and would let the noise of near-zero nights decide the fits.
LOG_SHIFT_UGM3 = 30.0
# Long, level smoothers. STL's usual short, sloping ones chase the newest hour, where a forecast starts.
SMOOTHERS = {"seasonal": 15, "seasonal_deg": 0, "trend": 169, "trend_deg": 0}


def to_log(ozone: NDArray) -> Doubles:
    return np.log(np.maximum(ozone, 0, dtype=np.float64) + LOG_SHIFT_UGM3)


def from_log(values: Doubles) -> Doubles:
    return np.maximum(np.exp(values) - LOG_SHIFT_UGM3, 0)


def stl(series: Doubles) -> Doubles:
    """[part, hour]. Each hour's parts depend on later hours too."""
    from statsmodels.tsa.seasonal import STL  # slow to import, and a forecast does not need it

    result = STL(series, period=24, **SMOOTHERS).fit(inner_iter=2)
    return np.stack([result.trend, result.seasonal, result.resid])


@cache
def last_hour_matrix() -> Doubles:
    """[hour, part]: from SPAN hours to the parts of the last. STL without robustness weights is linear."""
    return np.stack([stl(impulse)[:, -1] for impulse in np.eye(SPAN)])


def past_only_parts(series: Doubles, matrix: Doubles) -> Doubles:
    """[..., part, hour]: each hour as STL splits it when it is the newest. The first SPAN - 1 have none."""
    return np.einsum("...tk,pk->...pt", sliding_window_view(series, SPAN, -1), matrix.T.copy())
