"""`ann3` and `ann6`: a net with one hidden layer for each station and season (Belsk and Racibórz)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.papers.net_search import refit, search_net
from ozoneops.forecast.papers.nets import Nets
from ozoneops.forecast.papers.predictors import Rows, predictors, training_rows
from ozoneops.forecast.papers.seasons import season_of, season_rows
from ozoneops.forecast.papers.station_fits import (
    Fit,
    absences,
    fit_each,
    predict_all,
    search_is_due,
    searched,
    validation_days,
)
from ozoneops.forecast.papers.view import View


@dataclass(frozen=True)
class SeasonalNets:
    predictor_count: int
    search_days: int = 365

    absences = staticmethod(absences)

    def fit(self, panel: Panel, horizon: int, previous: State | None) -> State:
        data = ((rows, panel.now) for rows in training_rows(panel, self.predictor_count))
        return fit_each(self._fit_station, panel, previous, data)

    def predict(self, state: State, panel: Panel, issues: Issues, horizon: int) -> Floats:
        return predict_all(self._predict, state, panel, issues, horizon)

    def _fit_station(self, previous: Fit | None, rows: Rows, now: int) -> Fit | str:
        if rows.obstacle:
            return rows.obstacle
        seasons = season_rows(rows.hour)
        fits: dict[bytes, Fit] = {}  # by their rows: the seasons that borrow all rows share one net
        for season, own in enumerate(seasons):
            if own.tobytes() not in fits:
                earlier = previous and {key: part[season : season + 1] for key, part in previous.items()}
                fits[own.tobytes()] = self._fit_season(earlier, rows, own, now)
        nets = [fits[own.tobytes()] for own in seasons]
        return {key: np.concatenate([net[key] for net in nets]) for key in nets[0]}

    def _fit_season(self, earlier: Fit | None, rows: Rows, own: NDArray[np.bool_], now: int) -> Fit:
        x, y, validating = rows.x[own], rows.y[own], validation_days(rows.hour[own])
        borrows = len(np.unique(season_of(rows.hour[own]))) > 1
        has_come_into_its_own = earlier and earlier["borrows"][0] and not borrows
        if earlier and not has_come_into_its_own and not search_is_due(earlier, now, y, self.search_days):
            return earlier | vars(refit(Nets.from_arrays(earlier), x, y, validating)) | {"borrows": [borrows]}
        return vars(search_net(x, y, validating)) | searched(now, y) | {"borrows": [borrows]}

    def _predict(self, fits: State, view: View) -> NDArray:
        x, season = predictors(view, self.predictor_count, view.weather), season_of(view.local_hour)
        ozone = np.empty(season.shape, np.float32)
        for number in np.unique(season):
            nets = Nets.from_arrays({key: part[:, number] for key, part in fits.items()})
            np.copyto(ozone, nets.predict_issues(x), where=season == number)
        return ozone


ANN3, ANN6 = SeasonalNets(3), SeasonalNets(6)
