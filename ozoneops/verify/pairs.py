"""Forecasts beside what was then measured: the alignment that every score starts from."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ozoneops.columns import CAMS, ISSUED
from ozoneops.verify.continuous import mean
from ozoneops.verify.daily import HOURS_BEFORE, daily_max_8h

BIAS_DAYS, FEWEST_BIAS_DAYS = 28, 3
LATEST_START_HOUR = 11  # an issue made later in the day is no forecast of that day's maximum


class Places(NamedTuple):
    """Where and when each of some cases lies. The arrays broadcast against each other."""

    station: NDArray  # its position among all the stations being scored
    hour: NDArray
    local_hour: NDArray  # hours since 1970 on the station's standard time
    lead: NDArray


@dataclass(frozen=True)
class Cases:
    """Arrays of one shape. `observed` is NaN wherever a case is not to be scored."""

    series: dict[str, NDArray]
    observed: NDArray
    places: Places


@dataclass(frozen=True)
class Pairs:
    """Some stations over some `hours`. The issues and measurements around those hours are context."""

    hours: range
    stations: NDArray  # positions among all the stations being scored
    utc_offsets: NDArray  # [station], whole hours of standard time
    issued: NDArray  # [issue], the hour of lead 1
    series: dict[str, NDArray]  # [issue, station, lead]: the models, p05 and p95
    probabilities: dict[str, NDArray]  # [issue, station], by rule
    warned: dict[str, NDArray]  # likewise
    measured: NDArray  # [station, hour]
    measured_from: int

    @property
    def horizon(self) -> int:
        return self.series[ISSUED].shape[-1]

    def observed(self, hour: NDArray) -> NDArray:
        """[issue, station, x] at the hours [issue, station or 1, x]."""
        column = hour - self.measured_from
        inside = (column >= 0) & (column < self.measured.shape[1])
        values = self.measured[np.arange(len(self.stations))[:, None], np.where(inside, column, 0)]
        return np.where(inside, values, np.nan)

    def around_issues(self, start: int, stop: int) -> NDArray:
        """The measurements [issue, station, offset], where offset 0 is lead 1."""
        return self.observed(self.issued[:, None, None] + np.arange(start, stop))

    def holds(self, hour: NDArray) -> NDArray:
        return (hour >= self.hours.start) & (hour < self.hours.stop)

    def places(self, hour: NDArray, lead: NDArray | int = 1) -> Places:
        return Places(self.stations[:, None], hour, hour + self.utc_offsets[:, None], np.asarray(lead))

    def of_issues(self, chosen: NDArray) -> Self:
        def cut(arrays: dict[str, NDArray]) -> dict[str, NDArray]:
            return {name: values[chosen] for name, values in arrays.items()}

        return replace(
            self,
            issued=self.issued[chosen],
            series=cut(self.series),
            probabilities=cut(self.probabilities),
            warned=cut(self.warned),
        )

    def hourly(self, leads: range) -> Cases:
        steps = np.arange(leads.start - 1, min(leads.stop - 1, self.horizon))
        valid = self.issued[:, None, None] + steps
        series = {name: values[..., leads.start - 1 : leads.stop - 1] for name, values in self.series.items()}
        observed = np.where(self.holds(valid) & ~np.isnan(series[ISSUED]), self.observed(valid), np.nan)
        return Cases(series, observed, self.places(valid, steps + 1))

    def daily(self, days_ahead: int = 0) -> Cases:
        """Maximum 8-hour means [issue, station, 1], as forecast by the first issue of a local day.

        The hours before that issue are the measured ones, for every model alike.
        Persistence is the maximum of the day before the issue.
        """
        day, hour = np.divmod(self.issued[:, None] + self.utc_offsets, 24)
        made = ~np.isnan(self.series[ISSUED][..., 0])
        newest = np.maximum.accumulate(np.where(made, day, -1), 0)
        first = (np.diff(newest, axis=0, prepend=-1) > 0) & (hour <= LATEST_START_HOUR)
        some = first.any(axis=1)
        pairs, first, day, hour = self.of_issues(some), first[some], day[some, :, None], hour[some, :, None]
        steps = 24 * days_ahead - hour + np.arange(-HOURS_BEFORE, 24)
        valid = pairs.issued[:, None, None] + steps
        measured = pairs.observed(valid)

        def foreseen(values: NDArray) -> NDArray:
            ahead = np.take_along_axis(values, steps.clip(0, self.horizon - 1), -1)
            hours = np.where(steps < 0, measured, np.where(steps < self.horizon, ahead, np.nan))
            return daily_max_8h(hours)

        series = {name: foreseen(values) for name, values in pairs.series.items()}
        series["persistence"] = daily_max_8h(pairs.observed(valid - 24 * (days_ahead + 1)))
        date = 24 * (day + days_ahead)  # a local day counts as the UTC day of the same date
        wanted = first[..., None] & self.holds(date) & ~np.isnan(series[ISSUED])
        return Cases(series, np.where(wanted, daily_max_8h(measured), np.nan), self.places(date))

    def debiased(self) -> Self:
        """Each CAMS model less its mean error at that hour of the day, over the days before the issue."""
        cams = {
            name: self._less_bias(values) for name, values in self.series.items() if name.startswith(CAMS)
        }
        return replace(self, series=self.series | cams)

    def _less_bias(self, values: NDArray) -> NDArray:
        stations, hours = self.measured.shape
        newest = np.full((stations, -(-hours // 24) * 24), np.nan)
        for step in reversed(range(self.horizon)):
            column = self.issued + step - self.measured_from
            issue, station = np.nonzero(
                ~np.isnan(values[..., step]) & ((column >= 0) & (column < hours))[:, None]
            )
            newest[station, column[issue]] = (
                values[issue, station, step] - self.measured[station, column[issue]]
            )
        errors = np.pad(
            newest.reshape(stations, -1, 24), [(0, 0), (BIAS_DAYS - 1, 0), (0, 0)], constant_values=np.nan
        )
        recent = sliding_window_view(errors, BIAS_DAYS, axis=1)
        bias = np.where(np.sum(~np.isnan(recent), -1) >= FEWEST_BIAS_DAYS, mean(recent, -1), np.nan)
        known = replace(self, measured=bias.reshape(stations, -1)).around_issues(-24, 0)
        return values - known[..., np.arange(self.horizon) % 24]
