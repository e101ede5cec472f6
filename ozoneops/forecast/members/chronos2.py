"""Chronos-2, a pretrained forecaster of any time series. It learns nothing here, and needs no fit."""

from functools import cache
from typing import Any

import numpy as np

from ozoneops.columns import AHEAD, CAMS_ENSEMBLE, MEASURED, OZONE
from ozoneops.errors import UsageError
from ozoneops.forecast.arrays import mean
from ozoneops.forecast.members import EXTRA_LOOKBACK_HOURS, State
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.geography import compact_groups

MODEL = "amazon/chronos-2"
STATIONS_A_TASK = 16
MIN_HOURS = 24


@cache
def _pipeline() -> Any:
    try:
        from chronos import Chronos2Pipeline
    except ImportError:
        raise UsageError('Chronos-2 needs the extra: in the clone, pip install ".[chronos]"') from None
    return Chronos2Pipeline.from_pretrained(MODEL, device_map="cpu")


class Chronos2:
    def fit(self, panel: Panel, horizon: int, previous: State | None) -> State:
        _pipeline()  # so that the download falls on the nightly job, and not on a forecast
        return {"model": np.array(MODEL)}

    def absences(self, state: State) -> dict[str, str]:
        return {}

    def predict(self, state: State, panel: Panel, issues: Issues, horizon: int) -> Floats:
        forecast = np.full((len(issues), len(panel.stations), horizon), np.nan, np.float32)
        groups = compact_groups(panel.sites.latitude.values, panel.sites.longitude.values, STATIONS_A_TASK)
        for at in range(len(issues)):
            for heard, task in tasks(panel, issues[at : at + 1], horizon, groups):
                quantiles = _pipeline().predict([task], prediction_length=horizon)[0]
                forecast[at, heard] = quantiles.numpy().mean(axis=1).clip(0)
        return forecast


def tasks(
    panel: Panel, issue: Issues, horizon: int, groups: list[np.ndarray]
) -> list[tuple[np.ndarray, dict]]:
    """For each group, its stations with enough ozone, and one task that holds them all.

    The group's mean of every other input is a covariate; a mean of wind directions means nothing.
    """
    ahead = [*panel.names(AHEAD), CAMS_ENSEMBLE]
    names = [name for name in (*MEASURED, *ahead) if name in panel.inputs and "direction" not in name]
    series = {name: panel.window(name, issue, -EXTRA_LOOKBACK_HOURS, horizon)[0] for name in names}
    if OZONE not in series:
        return []
    ozone, found = series.pop(OZONE)[:, :-horizon], []
    for group in groups:
        heard = group[np.isfinite(ozone[group]).sum(axis=1) >= MIN_HOURS]
        means = {name: mean(values[heard], axis=0) for name, values in series.items()}
        past = {name: each[:-horizon] for name, each in means.items() if np.isfinite(each[:-horizon]).any()}
        future = {name: means[name][-horizon:] for name in past if name in ahead}
        if len(heard):
            found.append(
                (heard, {"target": ozone[heard], "past_covariates": past, "future_covariates": future})
            )
    return found


CHRONOS2 = Chronos2()
