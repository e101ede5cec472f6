"""`regime-ann`: two nets and a threshold, on forecast weather and yesterday's NO and NO₂ (Porto)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import OZONE
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel
from ozoneops.forecast.papers import regimes
from ozoneops.forecast.papers.genetic import Effort, Search
from ozoneops.forecast.papers.nets import Nets
from ozoneops.forecast.papers.regimes import POLLUTANTS, WEATHER, RegimeModel
from ozoneops.forecast.papers.station_fits import (
    LEAST_HOURS,
    Fit,
    absences,
    fit_each,
    predict_all,
    search_is_due,
    searched,
    too_few,
    validation_days,
)
from ozoneops.forecast.papers.view import View
from ozoneops.times import HOUR

# A short record cannot tell many candidates apart, so it gets fewer generations.
HOURS_A_GENERATION, LEAST_GENERATIONS, MOST_GENERATIONS = 500, 3, 15
EFFORT = Effort(rows=1000, steps=45)


@dataclass(frozen=True)
class RegimeNets:
    search_days: int = 365

    absences = staticmethod(absences)

    def fit(self, panel: Panel, horizon: int, previous: State | None) -> State:
        view = View.of_history(panel)
        quantities = _quantities(view)
        for label, name in WEATHER.items():
            quantities[label][~view.has_forecast(name)] = np.nan
        recent = view.hour >= panel.now // HOUR - LEAST_HOURS
        for label in POLLUTANTS:
            quantities[label][np.isnan(quantities[label][:, recent]).all(1)] = np.nan
        rows = zip(regimes.inputs(quantities), view.read(OZONE), view.local_hour, strict=True)
        return fit_each(self._fit_station, panel, previous, ((*own, panel.now) for own in rows))

    def predict(self, state: State, panel: Panel, issues: Issues, horizon: int) -> Floats:
        return predict_all(_predict, state, panel, issues, horizon)

    def _fit_station(self, previous: Fit | None, x: Floats, y: Floats, hour: Ints, now: int) -> Fit | str:
        if np.isnan(x).all():
            return "no weather forecast of temperature, humidity or wind, and no recent NO or NO₂"
        has, complete = regimes.usable(x, y)
        if complete.sum() < LEAST_HOURS:
            return too_few(complete.sum(), "ozone with weather, NO or NO₂")
        x, y, validating = regimes.only(x[complete], has), y[complete], validation_days(hour[complete])
        if (
            previous
            and (previous["has"] == has).all()
            and not search_is_due(previous, now, y, self.search_days)
        ):
            warm = RegimeModel(
                int(previous["variable"]), float(previous["threshold"]), Nets.from_arrays(previous)
            )
            if warm.can_refit(x, validating):
                return previous | vars(warm.refitted(x, y, validating).nets)
        generations = min(max(len(y) // HOURS_A_GENERATION, LEAST_GENERATIONS), MOST_GENERATIONS)
        model = Search(x, y, has, EFFORT, seed=0).evolve(generations).fittest()
        if model is None:
            return "no threshold divides its hours into two regimes"
        model = model.refitted(x, y, validating)  # the search kept the newest quarter from training
        found = {"variable": model.variable, "threshold": np.float32(model.threshold), "has": has}
        return vars(model.nets) | found | searched(now, y)


def _quantities(view: View) -> dict[str, Floats]:
    pollutants = {label: view.yesterday(name) for label, name in POLLUTANTS.items()}
    return pollutants | {label: view.weather(name) for label, name in WEATHER.items()}


def _predict(fits: State, view: View) -> NDArray:
    x = regimes.only(regimes.inputs(_quantities(view)), fits["has"][:, None])
    nets = Nets.from_arrays(fits)
    below, above = (nets[:, side].predict_issues(x) for side in (0, 1))
    value = np.take_along_axis(x, fits["variable"][None, :, None, None], -1)[..., 0]
    return np.where(value > fits["threshold"][:, None], above, below)


REGIME_ANN = RegimeNets()
