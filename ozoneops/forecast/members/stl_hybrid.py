"""`stl-hybrid`: the best of 27 ways to forecast the STL parts of a station's own past ozone (Lima)."""

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import OZONE
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel
from ozoneops.forecast.papers.autoregression import Autoregression, Doubles
from ozoneops.forecast.papers.chained_equations import Equations
from ozoneops.forecast.papers.decomposition import from_log, last_hour_matrix, past_only_parts, to_log
from ozoneops.forecast.papers.hybrids import (
    HYBRIDS,
    LOOKBACK,
    fit_hybrid,
    forecast_hybrids,
    pasts,
    training_parts,
)
from ozoneops.forecast.papers.station_fits import LEAST_HOURS, Fit, absences, fit_each, predict_all, too_few
from ozoneops.forecast.papers.view import View

TRAINING_HOURS = 90 * 24  # about one season, as in the paper
CHOOSING_SHARE = 0.2
MOST_LATE_HOURS = 48
HEADROOM = 1.25  # over the highest ozone trained on or seen lately: errors in the log grow fast at the top


class StlHybrid:
    absences = staticmethod(absences)

    def fit(self, panel: Panel, horizon: int, previous: State | None) -> State:
        hour = np.asarray(panel.hours)
        return fit_each(_fit_station, panel, None, ((ozone, hour, horizon) for ozone in panel.latest(OZONE)))

    def predict(self, state: State, panel: Panel, issues: Issues, horizon: int) -> Floats:
        return predict_all(_predict, state, panel, issues, horizon)


def _fit_station(previous: Fit | None, ozone: Floats, hour: Ints, horizon: int) -> Fit | str:
    # The hours are counted back from the last readings, so that a fit made during an outage serves after it.
    measured = np.flatnonzero(np.isfinite(ozone))[-TRAINING_HOURS:]
    if len(measured) < LEAST_HOURS:
        return too_few(len(measured), "ozone")
    stretch = slice(measured[0], measured[-1] + 1)
    observed = ozone[stretch]
    equations, parts = training_parts(to_log(observed), hour[stretch])
    hybrid = _choose(parts, observed, horizon)
    models = fit_hybrid(hybrid, parts, np.isfinite(observed))
    filling = {"means": equations.means[0], "gap_slopes": equations.slopes[0]}
    return (
        vars(models) | filling | {"hybrid": hybrid, "stl": last_hour_matrix(), "highest": np.nanmax(observed)}
    )


def _choose(parts: Doubles, observed: Floats, horizon: int) -> str:
    """The best on the newest fifth, out to the horizon. Relative errors let every lead count alike."""
    measured = np.flatnonzero(np.isfinite(observed))
    origins = measured[int(len(measured) * (1 - CHOOSING_SHARE)) :]
    before = slice(origins[0])
    forecasts = forecast_hybrids(
        parts[:, before], np.isfinite(observed[before]), pasts(parts, origins), horizon
    )
    truth = np.pad(observed, (0, horizon), constant_values=np.nan)[origins[:, None] + np.arange(horizon)]
    squares = np.nansum((forecasts - truth) ** 2, axis=1)
    return HYBRIDS[np.log1p(squares).sum(1).argmin()]


def _predict(fits: State, view: View) -> NDArray:
    """Each station is run on from its own newest reading, through the hours that are late."""
    first, horizon = view.hour[..., :1], view.hour.shape[-1]
    arrived = np.isfinite(
        view.panel.known(OZONE, view.station, first - 1 - np.arange(MOST_LATE_HOURS + 1), view.at)
    )
    late = arrived.argmax(-1, keepdims=True)
    hour = first - late + np.arange(-LOOKBACK, 0)
    series = to_log(view.panel.known(OZONE, view.station, hour, view.at))
    parts = past_only_parts(Equations(fits["means"], fits["gap_slopes"]).fill(series, hour), fits["stl"][0])
    run = Autoregression.from_arrays(fits).forecast(parts, int(late.max()) + horizon).sum(-2)
    ozone = from_log(np.take_along_axis(run, late + np.arange(horizon), -1))
    highest = np.fmax(fits["highest"], from_log(np.fmax.reduce(series, -1)))[..., None]
    return np.where(arrived.any(-1, keepdims=True), np.minimum(ozone, HEADROOM * highest), np.nan)


STL_HYBRID = StlHybrid()
