"""From the times that providers use to hourly means, labelled by their start in UTC."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ozoneops.times import HOUR

ONE_HOUR = pd.Timedelta(hours=1)


def hours_of(times: pd.Series | pd.DatetimeIndex) -> NDArray[np.int64]:
    """Hours since 1970, of times that carry a zone."""
    return pd.DatetimeIndex(times).as_unit("s").asi8 // HOUR


def times_of(hours: ArrayLike) -> pd.DatetimeIndex:
    return pd.to_datetime(np.asarray(hours, np.int64) * HOUR, unit="s", utc=True)


def by_hour(starts: pd.Series, values: ArrayLike) -> pd.Series:
    """Readings by their hour. Left out: blanks, and hours that cannot be told apart from another."""
    readings = pd.Series(np.asarray(values, float), pd.DatetimeIndex(starts)).dropna()
    readings = readings[readings.index.notna()]
    readings = pd.DataFrame(
        {"hour": hours_of(readings.index), "value": readings.to_numpy()}
    ).drop_duplicates()
    return readings.drop_duplicates("hour", keep=False).set_index("hour").value.sort_index()


def on_clock(labels: pd.Series, zone: object) -> pd.Series:
    """Labels, oldest first, read on a clock that may have summer time.

    The label that autumn doubles is told by its order. Standing alone, it is known only at either end.
    """
    labels = labels.reset_index(drop=True)
    doubled = labels.dt.tz_localize(zone, ambiguous="NaT", nonexistent="shift_forward").isna()
    alone = ~labels.duplicated(keep=False)
    summer = ~labels.duplicated() & ~(alone & (labels.index == 0))
    unknown = doubled & alone & (labels.index > 0) & (labels.index < len(labels) - 1)
    return labels.dt.tz_localize(zone, ambiguous=summer.to_numpy(), nonexistent="shift_forward").mask(unknown)


def means_of_instants(values: NDArray, step_hours: int = 1) -> NDArray:
    """The mean of each hour on a straight line between instants, which lie along the last axis."""
    share = (np.arange(step_hours) + 0.5) / step_hours
    means = values[..., :-1, None] * (1 - share) + values[..., 1:, None] * share
    return means.reshape(*values.shape[:-1], means.shape[-2] * step_hours)


def tidy(stations: list[str], first_hour: int, columns: dict[str, NDArray]) -> pd.DataFrame:
    """A tidy frame from arrays over [station, hour]."""
    hours = next(iter(columns.values())).shape[1]
    return pd.DataFrame(
        {
            "station": np.repeat(np.array(stations, object), hours),
            "time": times_of(np.tile(first_hour + np.arange(hours), len(stations))),
            **{name: values.ravel() for name, values in columns.items()},
        }
    )
