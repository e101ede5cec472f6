"""The forecast as the jobs use it: `fit` and `warm_up` now and then, `predict` and `combine` every hour."""

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast import blend
from ozoneops.forecast.arrays import highest, mean
from ozoneops.forecast.combination import combine
from ozoneops.forecast.hindcast import warm_up
from ozoneops.forecast.history import LOOKBACK_HOURS, SHORT_LOOKBACK_HOURS
from ozoneops.forecast.members import State
from ozoneops.forecast.model import fit, predict
from ozoneops.forecast.panel import Issues, Panel
from ozoneops.times import HOUR

__all__ = ["LOOKBACK_HOURS", "SHORT_LOOKBACK_HOURS", "combine", "fit", "is_sane", "predict", "warm_up"]

_HIGHEST_FORECAST_UGM3 = 1000


def is_sane(state: State, panel: Panel, horizon: int) -> str | None:
    """Why this model must not replace the one in use, judged on the panel's last days; None if it may."""
    if not state:
        return "there is too little history to fit a model"
    if not all(np.isfinite(values).all() for values in state.values() if values.dtype.kind == "f"):
        return "some of its numbers are not finite"
    issues = Issues(panel.now - np.array([66, 53, 40, 27, 0]) * HOUR)
    members = predict(state, panel, issues, horizon)
    if "ridge" not in members:
        return "it gives no forecast"
    forecast = blend.core_mean(members)
    places, hours = np.arange(len(panel.stations))[:, None], issues.hours[:, None, None] + np.arange(horizon)
    if (top := highest(forecast.ravel())) > _HIGHEST_FORECAST_UGM3:
        return f"it forecasts {top:.0f} µg/m³"
    errors = np.stack([forecast, members["persistence"]]) - panel.known(OZONE, places, hours, panel.now)
    ours, theirs = np.sqrt(mean(errors[:, np.isfinite(errors).all(0)] ** 2))
    if ours > 2 * theirs + 10:
        return f"its error over the last days is {ours:.0f} µg/m³, against {theirs:.0f} for persistence"
    return None
