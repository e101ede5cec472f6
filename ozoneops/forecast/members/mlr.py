"""`mlr3` and `mlr6`: a forward stepwise regression for each station and season (Belsk and Racibórz)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.papers.predictors import Rows, predictors, training_rows
from ozoneops.forecast.papers.seasons import season_of, season_rows
from ozoneops.forecast.papers.station_fits import Fit, absences, fit_each, predict_all
from ozoneops.forecast.papers.stepwise import forward_stepwise
from ozoneops.forecast.papers.view import View


@dataclass(frozen=True)
class SeasonalRegression:
    predictor_count: int

    absences = staticmethod(absences)

    def fit(self, panel: Panel, horizon: int, previous: State | None) -> State:
        return fit_each(_fit_station, panel, None, zip(training_rows(panel, self.predictor_count)))

    def predict(self, state: State, panel: Panel, issues: Issues, horizon: int) -> Floats:
        return predict_all(self._predict, state, panel, issues, horizon)

    def _predict(self, fits: State, view: View) -> NDArray:
        own = np.arange(len(view.station))[:, None], season_of(view.local_hour)
        x = predictors(view, self.predictor_count, view.weather)
        return fits["intercept"][own] + np.vecdot(x, fits["slopes"][own])


def _fit_station(previous: Fit | None, rows: Rows) -> Fit | str:
    if rows.obstacle:
        return rows.obstacle
    fits = [forward_stepwise(rows.x[own], rows.y[own]) for own in season_rows(rows.hour)]
    return {"intercept": [fit.intercept for fit in fits], "slopes": [fit.slopes for fit in fits]}


MLR3, MLR6 = SeasonalRegression(3), SeasonalRegression(6)
