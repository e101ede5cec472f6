"""The state of a member that is fitted station by station: each array has a row for each station."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from ozoneops.forecast.arrays import find
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel
from ozoneops.forecast.papers.view import View

LEAST_HOURS = 14 * 24
DAY = 86400

Fit = dict[str, Any]  # one station's numbers and arrays
_NAMES = ("stations", "absent", "reasons")


def too_few(hours: int, of: str) -> str:
    return f"needs {LEAST_HOURS} hours of {of}, and has {hours}"


def fit_each(
    fit: Callable[..., Fit | str], panel: Panel, previous: State | None, data: Iterable[tuple]
) -> State:
    """Call `fit(previous fit or None, *data)` for each station. It returns a fit, or why there is none."""
    earlier = {} if previous is None else _by_station(previous)
    calls = (delayed(fit)(earlier.get(name), *own) for name, own in zip(panel.stations, data, strict=True))
    results = dict(zip(panel.stations, Parallel()(calls), strict=True))
    fits = {name: result for name, result in results.items() if isinstance(result, dict)}
    reasons = {name: result for name, result in results.items() if isinstance(result, str)}
    state = {key: np.stack([own[key] for own in fits.values()]) for key in next(iter(fits.values()), {})}
    texts = list(fits), list(reasons), list(reasons.values())
    return state | {key: np.array(text, np.str_) for key, text in zip(_NAMES, texts, strict=True)}


def predict_all(
    predict: Callable[[State, View], NDArray], state: State, panel: Panel, issues: Issues, horizon: int
) -> Floats:
    """Call `predict` once, with the fits and the view of the stations that both state and panel have."""
    positions = find(state["stations"], panel.stations)
    shared = positions >= 0
    ozone = np.full((len(issues), len(panel.stations), horizon), np.nan, np.float32)
    if shared.any() and len(issues):
        fits = {key: rows[shared] for key, rows in state.items() if key not in _NAMES}
        view = View.of_issues(panel, positions[shared], issues, horizon)
        ozone[:, positions[shared]] = np.maximum(predict(fits, view), 0)
    return ozone


def absences(state: State) -> dict[str, str]:
    return dict(zip(state["absent"].tolist(), state["reasons"].tolist(), strict=True))


def validation_days(hour: Ints) -> NDArray[np.bool_]:
    """Every fifth day, and always the same ones, so that a warm net has not been trained on them."""
    days = hour // 24 % 5 == 0
    return days if 0 < days.mean() < 0.5 else hour % 5 == 0  # a record that was itself kept one day in five


def searched(now: int, y: Floats) -> Fit:
    return {"searched_at": [now], "searched_rows": [len(y)]}


def search_is_due(fit: Fit, now: int, y: Floats, search_days: int) -> bool:
    """Early too, when a young station's record has doubled or its ozone has outgrown the nets' range."""
    outgrown = len(y) >= 2 * fit["searched_rows"][0] or y.max() > fit["ceiling"][0]
    return outgrown or now - fit["searched_at"][0] >= search_days * DAY


def _by_station(state: State) -> dict[str, Fit]:
    arrays = {key: rows for key, rows in state.items() if key not in _NAMES}
    stations = state["stations"].tolist()
    return {name: {key: rows[row] for key, rows in arrays.items()} for row, name in enumerate(stations)}
