"""Arithmetic along the last axis of arrays that have gaps, without numpy's warnings about empty slices."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ozoneops.forecast.panel import Floats, Ints


def or_else(values: NDArray, fallback: ArrayLike) -> Floats:
    return np.where(np.isnan(values), fallback, values).astype(np.float32, copy=False)


def ratio(total: NDArray, count: NDArray) -> Floats:
    """NaN where the count is 0."""
    return (total / np.where(count > 0, count, np.nan)).astype(np.float32, copy=False)


def mean(values: NDArray, axis: int = -1, *, doubt: float = 0) -> Floats:
    """The mean of what is there. `doubt` zeros are counted in, which pulls a mean of few values to 0."""
    there = ~np.isnan(values)
    return ratio(np.where(there, values, 0).sum(axis), there.sum(axis, dtype=np.float32) + doubt)


def missing_share(columns: dict[str, Floats]) -> Floats:
    return np.mean([np.isnan(values) for values in columns.values()], axis=0, dtype=np.float32)


def highest(values: NDArray, axis: int = -1) -> Floats:
    return np.fmax.reduce(values, axis)


def by_day(values: NDArray) -> NDArray:
    """[..., day, hour of the day], of whole days."""
    return values.reshape(*values.shape[:-1], -1, 24)


def newest_position(values: NDArray) -> Ints:
    """For each position, the last one up to it that has a value, or -1."""
    return np.maximum.accumulate(np.where(np.isnan(values), -1, np.arange(values.shape[-1])), axis=-1)


def carry_forward(values: NDArray) -> Floats:
    return np.take_along_axis(values, newest_position(values).clip(0), axis=-1)


def trailing_mean(values: NDArray, hours: int, min_hours: int = 1) -> Floats:
    """The mean of each whole window, so `hours - 1` fewer values than came in."""
    length = values.shape[-1]
    back = np.arange(hours - 1, length) - np.arange(length)[:, None]
    band = ((back >= 0) & (back < hours)).astype(np.float32)
    rows = values.reshape(-1, length)
    there = ~np.isnan(rows)
    count = there.astype(np.float32) @ band
    means = ratio(np.where(there, rows, 0) @ band, count * (count >= min_hours))
    return means.reshape(*values.shape[:-1], -1)


def rows_of(values: NDArray, rows: Ints, missing: ArrayLike) -> NDArray:
    """`values[rows]`, with `missing` for row -1."""
    spare = np.broadcast_to(np.asarray(missing, values.dtype), (1, *values.shape[1:]))
    return np.concatenate([values, spare])[rows]


def find(names: ArrayLike, among: ArrayLike) -> Ints:
    """The position of each name, or -1."""
    position = {name: index for index, name in enumerate(np.asarray(among).tolist())}
    return np.array([position.get(name, -1) for name in np.asarray(names).tolist()], np.int64)
