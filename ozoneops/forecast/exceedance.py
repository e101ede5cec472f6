"""The chance that a rule is exceeded, from whole paths that the next 24 hours might take.

The paths scatter about the forecast as its interval says. Their highest window means give the
peak a centre and a spread, which past peaks then correct, and a heavy tail turns into a chance.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtr

from ozoneops.forecast.arrays import highest, or_else, trailing_mean
from ozoneops.forecast.panel import Floats
from ozoneops.rules import Rule

LEADS = 24
MEMORY_DAYS = 60

_PATHS = 32
# Part of an error lasts the whole day, and the rest fades over some hours.
_LASTING, _ERROR_HOURS = 0.4, 8
_DEGREES_OF_FREEDOM = 6
_PRIOR_DAYS = 5
_LEAST_SPREAD_UGM3 = 1.0


@cache
def _scatter(leads: int) -> Floats:
    """[path, lead]: errors that last for hours, in units of the distance to p05 or p95."""
    apart = np.abs(np.arange(leads) - np.arange(leads)[:, None])
    correlation = _LASTING + (1 - _LASTING) * np.exp(-apart / _ERROR_HOURS)
    draws = np.linalg.cholesky(correlation) @ np.random.default_rng(0).standard_normal((leads, _PATHS // 2))
    draws = np.concatenate([draws, -draws], axis=1)
    return (draws / draws.std(1, keepdims=True) / ndtri(0.95)).T.astype(np.float32)


def paths(centre: Floats, width: Floats) -> Floats:
    """[station, path, lead]."""
    scatter = _scatter(min(LEADS, centre.shape[1]))
    near = np.s_[:, None, :LEADS]
    return centre[near] + scatter * np.where(scatter < 0, width[..., 0][near], width[..., 1][near])


def peak(rule: Rule, before: Floats, ahead: Floats) -> Floats:
    """The highest mean of the windows that end in `ahead`, along the last axis."""
    if rule.hours == 1:
        return highest(ahead)
    before = np.broadcast_to(before[..., 1 - rule.hours :], (*ahead.shape[:-1], rule.hours - 1))
    return highest(trailing_mean(np.concatenate([before, ahead], axis=-1), rule.hours, rule.min_hours))


def outlook(rule: Rule, before: Floats, paths: Floats) -> Floats:
    """[station, (centre, spread)] of the peak."""
    peaks = peak(rule, before[:, None], paths)
    return np.stack([peaks.mean(1), peaks.std(1) + _LEAST_SPREAD_UGM3], axis=-1)


def moments(rule: Rule, outlook: Floats, observed_peak: Floats) -> NDArray:
    """The weight, sum and sum of squares of one issue's standard errors. Peaks near the limit count most."""
    centre, spread = outlook.T
    error = ((observed_peak - centre) / spread).clip(-4, 4)
    weight = np.where(np.isnan(error), 0, (centre / rule.limit_ugm3).clip(0, 1) ** 2)
    error = or_else(error, 0)
    return np.array([weight.sum(), weight @ error, weight @ error**2]) / max(1, np.count_nonzero(weight))


def chance(rule: Rule, outlook: Floats, moments: NDArray) -> Floats:
    weight, total, squares = moments + _PRIOR_DAYS * np.array([1, 0, 1])
    shift = total / weight
    stretch = np.sqrt((squares / weight - shift**2) * (1 - 2 / _DEGREES_OF_FREEDOM))
    centre, spread = outlook.T
    return stdtr(_DEGREES_OF_FREEDOM, ((centre - rule.limit_ugm3) / spread + shift) / stretch)
