"""Scores of warnings and of probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ozoneops.verify.continuous import ratio

# Most chances are tiny, and would drown the rest of a first bin of the usual width.
RELIABILITY_EDGES = (0, 0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 0.9, 1)
QUIET_HOURS = 24  # without an exceedance, before a new episode begins


class Contingency(NamedTuple):
    hits: int
    misses: int
    false_alarms: int

    @property
    def pod(self) -> float:
        """The probability of detection, H/(H + M)."""
        return float(ratio(self.hits, self.hits + self.misses))

    @property
    def far(self) -> float:
        """The false alarm ratio, A/(H + A)."""
        return float(ratio(self.false_alarms, self.hits + self.false_alarms))

    @property
    def csi(self) -> float:
        """The critical success index, H/(H + M + A)."""
        return float(ratio(self.hits, sum(self)))


def outcomes(warned: ArrayLike, happened: ArrayLike) -> NDArray[np.bool_]:
    """[..., 3]: whether each case is a hit, a miss or a false alarm."""
    warned, happened = np.asarray(warned, bool), np.asarray(happened, bool)
    return np.stack([warned & happened, ~warned & happened, warned & ~happened], -1)


def brier(probability: ArrayLike, happened: ArrayLike) -> NDArray:
    """The loss (p − y)² of each case. Its mean is the Brier score."""
    return np.subtract(probability, happened, dtype=np.float64) ** 2


def brier_skill(brier_score: float, base_rate: float) -> float:
    """Against always giving the rate at which the event happened in the sample."""
    return float(1 - ratio(brier_score, base_rate * (1 - base_rate)))


def reliability_bin(probability: NDArray) -> NDArray:
    # Rounded, as a stored 0.9 is a little less.
    return np.digitize(np.round(probability.astype(np.float64), 6), RELIABILITY_EDGES[1:-1])


def onsets(exceeded: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The hours, on the last axis, at which an episode begins."""
    hour = np.arange(exceeded.shape[-1])
    newest = np.maximum.accumulate(np.where(exceeded, hour, -2 * QUIET_HOURS), -1)
    before = np.roll(newest, 1, -1)
    before[..., :1] = -2 * QUIET_HOURS
    return exceeded & (hour - before > QUIET_HOURS)
