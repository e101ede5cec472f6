"""A station's last week of ozone, made fit to forecast from: spikes cut, gaps filled."""

from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from ozoneops.forecast.arrays import by_day, mean, newest_position, or_else
from ozoneops.forecast.calendar import solar_angle
from ozoneops.forecast.panel import Floats, Issues, Panel

LOOKBACK_HOURS = 168
# Of everything but ozone.
SHORT_LOOKBACK_HOURS = 72

# The share of a departure from the daily cycle that is left an hour later.
_MEMORY = np.float32(0.93)
# In one, two and three hours.
_STEEPEST_RISES_UGM3 = (60, 100, 130)


def typical_day(panel: Panel, issues: Issues) -> Floats:
    """[issue, station, 24] from lead 1: a mid-latitude day, for a station of which nothing is known."""
    return 55 + 20 * np.cos(solar_angle(panel, issues, 0, 24) - np.pi / 4)


def without_spikes(ozone: Floats) -> Floats:
    """Distrust a reading that rose more steeply than ozone does, and the more so the further it went."""
    length = ozone.shape[-1]
    padded = np.concatenate([np.full((*ozone.shape[:-1], 48), np.nan, np.float32), ozone], axis=-1)

    def before(hours: int) -> Floats:
        return padded[..., 48 - hours : 48 - hours + length]

    # The higher of two hours, so that the return from one false low is no spike.
    levels = [np.fmax(before(hours), before(hours + 1)) for hours in (1, 2, 3)]
    lately = reduce(np.fmin, (level + rise for level, rise in zip(levels, _STEEPEST_RISES_UGM3, strict=True)))
    other_days = np.fmin(before(24), before(48)) + _STEEPEST_RISES_UGM3[0]
    # A station may rise faster where it did on the days before. After a gap it may be far above them.
    ceiling = or_else(or_else(other_days, lately).clip(lately, lately + 40), other_days + 60)
    floor = or_else(reduce(np.fmin, levels), other_days)
    return np.where(ozone > ceiling, np.maximum(2 * ceiling - ozone, floor), ozone)


@dataclass(frozen=True)
class History:
    """Arrays over [issue, station, ...]. Position 0 of a day is the hour of the day of lead 1."""

    sound: Floats  # the week's readings, with gaps
    filled: Floats  # the last two days, without
    cycle: Floats  # the week's mean day
    age: Floats  # hours since the newest reading ended, NaN if there is none

    @classmethod
    def of(cls, ozone: Floats, usual_day: Floats) -> Self:
        sound = without_spikes(np.maximum(ozone, 0))
        departure = by_day(sound) - usual_day[..., None, :]
        level = mean(departure.reshape(sound.shape), doubt=2)[..., None]
        shape = mean(departure - level[..., None], -2, doubt=0.5)
        smooth = (2 * shape + np.roll(shape, 1, -1) + np.roll(shape, -1, -1)) / 4
        cycle = np.maximum(usual_day + level + smooth, 0)

        recent, expected = sound[..., -48:], np.tile(cycle, 2)
        newest = newest_position(recent)
        anomaly = or_else(np.take_along_axis(recent - expected, newest.clip(0), -1), 0)
        fading = (_MEMORY ** np.arange(49, dtype=np.float32))[np.arange(48) - newest]
        there = ~np.isnan(sound)
        age = np.where(there.any(-1), there[..., ::-1].argmax(-1), np.nan).astype(np.float32)
        return cls(sound, np.maximum(expected + anomaly * fading, 0), cycle, age)

    def fading_anomaly(self, horizon: int) -> Floats:
        """[issue, station, lead]: what is left of the newest departure from the mean day."""
        anomaly = self.filled[..., -1:] - self.cycle[..., -1:]
        return anomaly * _MEMORY ** np.arange(1, horizon + 1, dtype=np.float32)
