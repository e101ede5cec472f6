"""Quality control of ozone readings. It flags, and never deletes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FLAGS = (None, "impossible", "stuck", "spike")  # a verdict is a position in this
CONTEXT_HOURS = 48  # a verdict depends on no hour further away than this
NEIGHBOURS = 5
NEIGHBOURS_WITHIN_KM = 100


@dataclass(frozen=True)
class Verdicts:
    """[station, hour]. A verdict changes at most once, when later hours settle it."""

    at_once: NDArray[np.int8]  # from that hour and earlier ones alone
    final: NDArray[np.int8]
    settled_after_hours: NDArray[np.int8]


def review(ozone: NDArray[np.float32], neighbours: NDArray[np.int64]) -> Verdicts:
    """Judge [station, hour]; `neighbours` gives each station's positions, or -1."""
    impossible = ((ozone < -20) | (ozone > 1000)).astype(np.int8)
    return Verdicts(impossible, impossible, np.zeros_like(impossible))
