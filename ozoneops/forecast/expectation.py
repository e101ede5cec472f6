"""The ozone to expect at a station from one hour's weather, sun and weekday, and again with CAMS too.

It is a kernel ridge regression on random Fourier features, shared by all stations and then adjusted
to each. Having no lead, it learns from every hour at once, and its recent errors tell the members
what the air holds that the weather does not explain.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import missing_share, trailing_mean
from ozoneops.forecast.panel import Floats, Ints

# Hours before an issue for which it is worked out, and the hours before those that it looks back on.
PAST = 48
RUN_UP = 23
FOLDS = 6

_FEWEST_WAVES, _MOST_WAVES = 64, 384
_FREQUENCY = 0.25
_AMPLITUDE = 3.0
_ROWS_AT_ONCE = 8
# The weight of the first term, heat in sunshine, until the data say otherwise.
_HEAT_BELIEF = 0.5
# Penalties, in days of data.
_PENALTY_DAYS = 1.0
_STATION_PENALTY_DAYS = 15.0


@cache
def _waves(columns: int, count: int) -> tuple[Floats, Floats]:
    # The legacy generator's numbers are fixed for good, so a stored fit outlives numpy upgrades.
    random = np.random.RandomState(0)
    frequencies = random.standard_normal((columns, count)) * _FREQUENCY
    return frequencies.astype(np.float32), random.uniform(0, 2 * np.pi, count).astype(np.float32)


def kinds(weather: dict[str, Floats], cams: Floats | None) -> dict[str, dict[str, Floats]]:
    """The columns that each expectation follows, by a name that says what it needs."""
    name = "weather_expected" if weather else "expected"
    return {name: weather} | ({} if cams is None else {f"cams_{name}": weather | {"cams": cams - 2}})


def conditions(calendar: dict[str, Floats], followed: dict[str, Floats]) -> Floats:
    """[issue, station, hour, column]. What is followed starts `RUN_UP` hours before the calendar."""
    columns = list(calendar.values())
    for values in followed.values():
        columns += [
            values[..., RUN_UP:],
            trailing_mean(values[..., RUN_UP - 4 :], 5),
            trailing_mean(values, 24),
        ]
    heat = followed["heat"][..., RUN_UP:] if "heat" in followed else 0
    columns.insert(0, heat * calendar["sun_lately"])
    # The constant is large, so that the penalty leaves the mean alone.
    columns.append(np.full_like(columns[0], 3))
    stacked = np.stack(columns, dtype=np.float32)
    np.copyto(stacked, 0, where=np.isnan(stacked))
    return np.moveaxis(stacked, 0, -1)


def where_known(values: Floats, followed: dict[str, Floats]) -> Floats:
    """NaN for the hours that lack CAMS or most of the weather."""
    weather = {name: each for name, each in followed.items() if name != "cams"}
    for columns in (weather, {name: followed[name] for name in followed.keys() - weather.keys()}):
        if columns:
            values = np.where(missing_share(columns)[..., RUN_UP:] < 0.5, values, np.nan)
    return values


def _oscillations(conditions: Floats, count: int) -> Floats:
    frequencies, phases = _waves(conditions.shape[-1], count)
    angles = conditions.reshape(-1, conditions.shape[-1]) @ frequencies
    angles += phases
    return np.cos(angles, out=angles).reshape(*conditions.shape[:-1], count)


def expect(conditions: Floats, weights: Floats) -> Floats:
    """[issue, station, hour], from weights over [issue, station, term]."""
    shape, columns = conditions.shape[:-1], conditions.shape[-1]
    conditions = conditions.reshape(-1, shape[-1], columns)
    weights = np.broadcast_to(weights, (*shape[:2], weights.shape[-1])).reshape(len(conditions), -1, 1)
    count = weights.shape[1] - columns
    expected = conditions @ weights[:, :columns]
    for start in range(0, len(conditions), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        expected[rows] += (
            _oscillations(conditions[rows], count) @ weights[rows, columns:] * (_AMPLITUDE / count**0.5)
        )
    return expected.reshape(shape)


def fold(hours: Ints, days: float) -> Ints:
    """Folds take turns in spells of five days, or shorter ones where that would leave out too much."""
    return hours // (24 * int(np.clip(days / 12, 1, 5))) % FOLDS


@dataclass(frozen=True)
class Evidence:
    """Products of the terms and the ozone, in days: [1 + fold, station, term, term].

    The first entry has all hours and each other leaves out one fold. The members train on
    expectations that never saw the day in question, as those of a live forecast have not.
    """

    moments: NDArray

    @classmethod
    def of(cls, conditions: Floats, ozone: Floats, hours: Ints, days: float) -> Self:
        """From whole days [day, station, hour] that start at `hours`."""
        count = int(np.clip(days * conditions.shape[-1] / 12, _FEWEST_WAVES, _MOST_WAVES))
        folds, terms = fold(hours, days), conditions.shape[-1] + count + 1
        moments = np.empty((1 + FOLDS, conditions.shape[1], terms, terms), np.float32)
        # A station at a time, so that its table stays in the cache.
        for station, own in enumerate(moments.swapaxes(0, 1)):
            for each in range(FOLDS):
                own[1 + each] = _products(
                    conditions[folds == each, station], ozone[folds == each, station], count
                )
            own[0] = own[1:].sum(0)
            own[1:] = own[0] - own[1:]
        return cls(moments)


def _products(conditions: Floats, ozone: Floats, count: int) -> Floats:
    plain, target = conditions.reshape(-1, conditions.shape[-1]), ozone.ravel()
    table = np.column_stack([plain, _oscillations(plain, count) * (_AMPLITUDE / count**0.5), target])
    table[np.isnan(target)] = 0
    return table.T @ table / 24


def fit_shared(evidence: list[Evidence]) -> Floats:
    """[1 + fold, term]."""
    stations = sum(each.moments.shape[1] for each in evidence)
    total = np.sum([each.moments.sum(1) for each in evidence], axis=0) / stations
    return _solve(total, _HEAT_BELIEF * (np.arange(total.shape[-1] - 1) == 0), _PENALTY_DAYS)


def fit_stations(evidence: Evidence, shared: Floats) -> Floats:
    """[station, 1 + fold, term]."""
    return np.stack([_solve(own, shared, _STATION_PENALTY_DAYS) for own in evidence.moments.swapaxes(0, 1)])


def _solve(moments: NDArray, prior: NDArray, penalty: float) -> Floats:
    gram = moments[..., :-1, :-1] + penalty * np.eye(moments.shape[-1] - 1)
    return np.linalg.solve(gram, (moments[..., :-1, -1] + penalty * prior)[..., None])[..., 0].astype(
        np.float32
    )
