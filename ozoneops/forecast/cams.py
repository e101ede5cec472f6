"""Any number of CAMS models as one series, which neither a wild nor a missing model disturbs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ozoneops.columns import CAMS, CAMS_ENSEMBLE
from ozoneops.forecast.arrays import by_day, mean, or_else, ratio
from ozoneops.forecast.history import SHORT_LOOKBACK_HOURS as PAST
from ozoneops.forecast.panel import Floats, Issues, Panel

_HIGHEST_BELIEVABLE_UGM3 = 700
# A model this far from the models' median, plus half of that median, is left out for the hour.
_WILD_UGM3 = 30
# A model starts as if it had had this error for a day.
_USUAL_ERROR_UGM3 = 15


def read_models(panel: Panel, issues: Issues, horizon: int) -> Floats:
    """[model, issue, station, offset] from `PAST` hours back. The first is the ensemble, if only as NaN."""
    names = [CAMS_ENSEMBLE, *(name for name in panel.names(CAMS) if name != CAMS_ENSEMBLE)]
    models = np.stack([panel.window(name, issues, -PAST, horizon) for name in names])
    return np.where(np.abs(models) > _HIGHEST_BELIEVABLE_UGM3, np.nan, np.maximum(models, 0))


@dataclass(frozen=True)
class Consensus:
    """Arrays over [issue, station, ...]."""

    series: Floats  # from `PAST` hours back
    error: Floats  # observed minus the series
    bias: Floats  # the error to expect at each lead

    @classmethod
    def of(cls, models: Floats, ozone: Floats) -> Self:
        ozone = ozone[..., -PAST:]
        series = models[0] if len(models) == 1 else _weighted_mean(models, ozone)
        error = ozone - series[..., :PAST]
        level = mean(error, doubt=8)[..., None]
        bias = level + mean(by_day(error - level), -2, doubt=2)
        return cls(series, error, bias[..., np.arange(series.shape[-1] - PAST) % 24])

    def since(self, offset: int) -> Floats:
        return self.series[..., PAST + offset :]


def _weighted_mean(models: Floats, ozone: Floats) -> Floats:
    """Each model at the level of the median, weighted by how well it followed the last days."""
    count = (~np.isnan(models)).sum(0, keepdims=True)
    ranked = np.sort(models, axis=0)
    middle = np.take_along_axis(ranked, (count - 1) // 2, 0) + np.take_along_axis(ranked, count // 2, 0)
    # Of two models nobody can tell which is wild, but the ensemble is itself a median.
    median = np.where(count > 2, middle / 2, or_else(models[:1], middle / 2))
    offset = models - median
    error = models[..., :PAST] - ozone
    error -= mean(error)[..., None]
    variance = _USUAL_ERROR_UGM3**2 + mean(error**2 - _USUAL_ERROR_UGM3**2, doubt=12)
    tame = np.abs(offset) < _WILD_UGM3 + median / 2
    weight = tame * (variance**-2)[..., None]
    offset -= mean(offset[..., :PAST], doubt=1)[..., None]
    shift = ratio((np.where(tame, offset, 0) * weight).sum(0), weight.sum(0))
    return np.maximum(median[0] + or_else(shift, 0), 0)
