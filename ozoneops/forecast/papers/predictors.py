"""The Belsk and Racibórz paper's three and six predictors."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast.panel import Floats, Ints, Panel
from ozoneops.forecast.papers.station_fits import LEAST_HOURS, too_few
from ozoneops.forecast.papers.view import View

PREDICTORS = ("hour", "T", "RH", "T 3 h back", "RH 3 h back", "O₃ 24 h back")
WEATHER = {"temperature_c": "temperature", "relative_humidity_pct": "humidity"}


class Rows(NamedTuple):
    """One station's complete hours."""

    x: Floats
    y: Floats
    hour: Ints
    obstacle: str | None  # why nothing can be fitted


def predictors(view: View, count: int, weather: Callable[[str, int], Floats]) -> Floats:
    """The first `count` of `PREDICTORS`, on a new last axis."""
    columns: list[np.ndarray] = [view.local_hour % 24, *(weather(name, 0) for name in WEATHER)]
    if count > len(columns):
        columns += [*(weather(name, 3) for name in WEATHER), view.yesterday(OZONE)]
    return np.stack(columns, -1).astype(np.float32)


def training_rows(panel: Panel, count: int) -> Iterator[Rows]:
    view = View.of_history(panel)
    x, y, hour = predictors(view, count, view.weather), view.read(OZONE), view.local_hour
    complete = np.isfinite(x).all(-1) & np.isfinite(y)
    forecast = {word: view.has_forecast(name) for name, word in WEATHER.items()}
    for station, rows in enumerate(complete):
        obstacle = None
        if lacking := [word for word, has in forecast.items() if not has[station]]:
            obstacle = f"no weather forecast of {' or '.join(lacking)}"
        elif rows.sum() < LEAST_HOURS:
            obstacle = too_few(rows.sum(), "ozone with temperature and humidity")
        yield Rows(x[station, rows], y[station, rows], hour[station, rows], obstacle)
