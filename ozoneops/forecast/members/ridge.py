"""A ridge regression for each lead, shared by all stations, and a small correction for each station.

There is one regression for each case of having or lacking the weather, CAMS and the last hour. Each
borrows from the leads beside it, so that coefficients vary smoothly with the lead.
"""

import re

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import rows_of
from ozoneops.forecast.lessons import Lessons
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.samples import Samples

_WEATHER, _CAMS, _LATE = 1, 2, 4
_CASES = range(8)
# Penalties, in days of data that speak for leaving things as they are.
_PENALTY_DAYS = 9.0
_STATION_PENALTY_DAYS = 60.0
# These are forecasts in their own right, or their errors, and a few days show how far to follow them.
_TRUSTED = re.compile(r"reference|cycle|last|.*(expected|cams)(_error|_bias)?")
_TRUSTED_PENALTY_DAYS = 0.15
# Until the data say otherwise: follow the weather's expectation, and keep part of its last errors.
_BELIEFS = {
    "reference": -0.6,
    "weather_expected": 0.6,
    "weather_expected_error_day": 0.15,
    "weather_expected_error_yesterday": 0.15,
}
_CAMS_BELIEFS = {"reference": -0.2, "weather_expected": -0.2, "cams": 0.4, "cams_error_days": 0.2}
_LOCAL = (
    *("sun_lately", "hour_sin", "hour_cos", "half_day_sin", "half_day_cos", "rest_day", "rest_morning"),
    *("cycle", "reference", "weather_from_east", "weather_from_north", "weather_wind_speed_ms"),
    "weather_temperature_c",
)
# How far a lead borrows, as a share of itself.
_SMOOTHING = 0.25
_ROWS_AT_ONCE = 1024


def fit(lessons: Lessons) -> State:
    samples = lessons.samples
    names = [*samples.now_names, *samples.ahead_names, "constant"]
    needs = np.array([_WEATHER * ("weather" in name) + _CAMS * ("cams" in name) for name in names])
    penalties = np.array(
        [_TRUSTED_PENALTY_DAYS if _TRUSTED.fullmatch(name) else _PENALTY_DAYS for name in names]
    )
    # A few weeks hold little of the year's weather, and so show less than their number suggests.
    penalties *= 1 + 150 / lessons.days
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

    # Timely and late issues learn from each other, the more so the less the last hour matters.
    lead = np.arange(1, horizon + 1)[:, None, None]
    moments += np.roll(moments, _LATE, axis=0) * (lead**2 / (lead**2 + 40))

    beliefs, cams_beliefs = (
        (1 - 0.8 ** lead[:, 0]) * [each.get(name, 0) for name in names] for each in (_BELIEFS, _CAMS_BELIEFS)
    )
    coefficients = np.zeros((len(_CASES), horizon, len(names)))
    for case in _CASES:
        # Where CAMS has a short history, what was learned without it mostly stands.
        prior = coefficients[case & ~_CAMS] + cams_beliefs if case & _CAMS else beliefs * (case & _WEATHER)
        usable = np.flatnonzero(needs & ~case == 0)
        keep = np.append(usable, -1)
        total = moments[[richer for richer in _CASES if richer & (case | _LATE) == case]].sum(0)
        coefficients[case][:, usable] = _solve(
            total[:, keep[:, None], keep], prior[:, usable], penalties[usable]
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
    return _WEATHER * samples.has_weather + _CAMS * samples.has_cams + _LATE * samples.late[:, None]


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


def _solve(moments: NDArray, prior: NDArray, penalty: NDArray | float) -> NDArray:
    position = np.log(np.arange(len(moments)) + 0.5)
    kernel = np.exp(-0.5 * ((position - position[:, None]) / _SMOOTHING) ** 2)
    moments = np.tensordot(kernel / kernel.sum(1, keepdims=True), moments, 1)
    # The first hours have little noise to overfit.
    penalties = penalty * np.minimum(np.arange(1, len(moments) + 1) / 4, 1)[:, None]
    gram = moments[:, :-1, :-1] + penalties[..., None] * np.eye(prior.shape[1])
    return np.linalg.solve(gram, (moments[:, :-1, -1] + penalties * prior)[..., None])[..., 0]
