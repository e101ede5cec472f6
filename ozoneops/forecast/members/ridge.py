"""A ridge regression for each lead, shared by all stations, and a small correction for each station.

There is one regression for each case of having or lacking the weather and CAMS. Each borrows from
the leads beside it, so that coefficients vary smoothly with the lead.
"""

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import rows_of
from ozoneops.forecast.lessons import Lessons
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.samples import Samples

_WEATHER, _CAMS = 1, 2
_CASES = range(4)
# Penalties, in days of data that speak for leaving things as they are.
_PENALTY_DAYS = 1.5
_STATION_PENALTY_DAYS = 60.0
_LOCAL = (
    *("sun_lately", "hour_sin", "hour_cos", "half_day_sin", "half_day_cos", "rest_day", "rest_morning"),
    *("cycle", "reference", "weather_from_east", "weather_from_north", "weather_wind_speed_ms"),
    "weather_temperature_c",
)
_ROWS_AT_ONCE = 1024


def fit(lessons: Lessons) -> State:
    samples = lessons.samples
    names = [*samples.now_names, *samples.ahead_names, "constant"]
    needs = np.array([_WEATHER * ("weather" in name) + _CAMS * ("cams" in name) for name in names])
    horizon = samples.reference.shape[1]
    moments = np.zeros((len(_CASES), horizon, len(names) + 1, len(names) + 1))
    cases = _cases(samples)
    for case in _CASES:
        rows = np.flatnonzero((cases == case).any(1))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            chosen = samples[some]
            design = [
                np.broadcast_to(chosen.now[:, None], (len(some), horizon, chosen.now.shape[1])),
                chosen.ahead,
            ]
            weight = lessons.weight[some, None] * (cases[some] == case)
            moments[case] += _moments(design, lessons.observed[some] - chosen.reference, weight)
    moments *= lessons.days / len(samples)

    coefficients = np.zeros((len(_CASES), horizon, len(names)))
    for case in _CASES:
        # Where CAMS has a short history, what was learned without it stands until CAMS earns a change.
        simpler = coefficients[case & ~_CAMS if case & _CAMS else 0]
        usable = np.flatnonzero(needs & ~case == 0)
        keep = np.append(usable, -1)
        total = sum(moments[richer] for richer in _CASES if richer & case == case)
        coefficients[case][:, usable] = _solve(
            total[:, keep[:, None], keep], simpler[:, usable], _PENALTY_DAYS
        )
    return {"shared": coefficients.astype(np.float32)}


def fit_stations(state: State, lessons: Lessons, stations: int) -> Floats:
    """[station, lead, feature]: the corrections for the stations of the lessons."""
    shared = _shared(state, lessons.samples)
    design, error = _local(lessons.samples, shared), lessons.observed - shared
    rows_a_day = np.bincount(lessons.samples.station).max() / lessons.days
    corrections = []
    for station in range(stations):
        rows = lessons.samples.station == station
        moments = _moments([design[rows]], error[rows], lessons.weight[rows, None]) / rows_a_day
        corrections.append(_solve(moments, np.zeros_like(moments[:, 0, 1:]), _STATION_PENALTY_DAYS))
    return np.array(corrections, np.float32)


def predict(state: State, samples: Samples) -> Floats:
    shared = _shared(state, samples)
    own = rows_of(state["stations"], samples.station, 0)
    return shared + np.einsum("nlf,nlf->nl", _local(samples, shared), own[..., :-1]) + own[..., -1]


def _cases(samples: Samples) -> Ints:
    return _WEATHER * samples.has_weather + _CAMS * samples.has_cams


def _shared(state: State, samples: Samples) -> Floats:
    split = samples.now.shape[1]
    weights = state["shared"].transpose(1, 2, 0)
    by_case = samples.now @ weights[:, :split] + samples.ahead.swapaxes(0, 1) @ weights[:, split:-1]
    by_case = (by_case + weights[:, -1:]).swapaxes(0, 1)
    return samples.reference + np.take_along_axis(by_case, _cases(samples)[..., None], -1)[..., 0]


def _local(samples: Samples, shared: Floats) -> Floats:
    columns = [index for index, name in enumerate(samples.ahead_names) if name in _LOCAL]
    return np.concatenate([samples.ahead[..., columns], (shared - samples.reference)[..., None]], axis=-1)


def _moments(design: list[Floats], target: Floats, weight: Floats) -> NDArray:
    """[lead, column, column]: weighted products of the features, a constant and the target."""
    known = np.isfinite(target)
    tail = np.stack([np.ones_like(target), np.where(known, target, 0)], axis=-1)
    table = np.concatenate([*design, tail], axis=-1)
    table *= np.sqrt(weight * known, dtype=np.float32)[..., None]
    return (table.transpose(1, 2, 0) @ table.swapaxes(0, 1)).astype(np.float64)


def _solve(moments: NDArray, prior: NDArray, penalty: float) -> NDArray:
    position = np.log(np.arange(len(moments)) + 0.5)
    kernel = np.exp(-0.5 * ((position - position[:, None]) / 0.15) ** 2)
    moments = np.tensordot(kernel / kernel.sum(1, keepdims=True), moments, 1)
    # The first hours have little noise to overfit.
    penalties = penalty * np.minimum(np.arange(1, len(moments) + 1) / 8, 1)[:, None]
    gram = moments[:, :-1, :-1] + penalties[..., None] * np.eye(prior.shape[1])
    return np.linalg.solve(gram, (moments[:, :-1, -1] + penalties * prior)[..., None])[..., 0]
