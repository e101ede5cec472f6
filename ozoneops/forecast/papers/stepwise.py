"""Forward stepwise regression."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

P_TO_ENTER = 0.05


class Regression(NamedTuple):
    entered: list[int]  # columns, in the order of entry
    intercept: float
    slopes: NDArray[np.float64]  # 0 for a column that stayed out

    def predict(self, x: NDArray) -> NDArray[np.float64]:
        return self.intercept + x @ self.slopes


def forward_stepwise(x: NDArray, y: NDArray) -> Regression:
    """Add the most significant column until none is significant.

    That column is the one with the largest partial correlation, so a step needs one fit, not one for each.
    """
    from statsmodels.regression.linear_model import OLS  # slow to import, and a forecast does not need it

    x, y = x.astype(np.float64), y.astype(np.float64)
    entered: list[int] = []
    intercept, slopes = y.mean(), np.zeros(x.shape[1])
    unexplained = x - x.mean(0)
    negligible = 1e-10 * (x**2).sum(0)
    while len(entered) < x.shape[1] and np.ptp(y) > 0:
        squares = (unexplained**2).sum(0)
        gain = (y @ unexplained) ** 2 / np.where(squares > negligible, squares, np.inf)
        if not gain.any():
            break
        best = int(gain.argmax())
        fit = OLS(y, np.column_stack([np.ones(len(y)), x[:, [*entered, best]]]), hasconst=True).fit()
        if not fit.pvalues[-1] < P_TO_ENTER:
            break
        entered.append(best)
        intercept, slopes[entered] = fit.params[0], fit.params[1:]
        unexplained -= np.outer(unexplained[:, best], unexplained[:, best] @ unexplained / squares[best])
    return Regression(entered, float(intercept), slopes)
