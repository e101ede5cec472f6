"""The blend: the core members' mean, moved towards any member that has lately been better, by lead.

The error of the mean is regressed on each member's distance from it. A member starts with no pull,
and one that is absent or far off is at distance 0, so neither costs anything.
"""

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import mean, or_else, ratio
from ozoneops.forecast.panel import Floats

# Shares in the mean. Any other member has none.
CORE_SHARES = {"ridge": 0.05, "trees": 0.25, "net": 0.7}

MEMORY_DAYS = 35
_PENALTY_DAYS = 0.7
# In half-widths of the interval.
_FARTHEST = 3


def core_mean(members: dict[str, Floats]) -> Floats:
    """NaN where no core member speaks."""
    total, shares = np.zeros((2, *members["persistence"].shape), np.float32)
    for name in sorted(CORE_SHARES.keys() & members.keys()):
        total += CORE_SHARES[name] * or_else(members[name], 0)
        shares += CORE_SHARES[name] * np.isfinite(members[name])
    return ratio(total, shares)


def distances(offered: Floats, core: Floats, width: Floats) -> Floats:
    """[..., lead, member]: how far each member lies from the core mean."""
    distance = offered - core[..., None]
    return np.where(np.abs(distance) < _FARTHEST * width[..., None], distance, 0)


def moments(distance: Floats, error: Floats, width: Floats) -> NDArray:
    """[lead, 1 + member, 1 + member]: products of the core mean's error and the distances, for one issue."""
    known = np.isfinite(error)
    if not known.any():
        return np.zeros(1)
    width_by_lead = mean(np.where(known, width, np.nan), 0)
    table = np.concatenate([error.clip(-_FARTHEST * width, _FARTHEST * width)[..., None], distance], axis=-1)
    table = np.where(known[..., None], table / width_by_lead[:, None], 0)
    return table.transpose(1, 2, 0) @ table.swapaxes(0, 1) / known.any(1).sum()


def pulls(moments: NDArray) -> Floats:
    """[lead, member]: non-negative ridge coefficients that add up to 1 at most."""
    position = np.log(np.arange(len(moments)) + 1.0)
    kernel = np.exp(-0.5 * ((position - position[:, None]) / 0.3) ** 2)
    moments = np.tensordot(kernel / kernel.sum(1, keepdims=True), moments, 1)
    identity = np.eye(moments.shape[1] - 1)
    gram, gain = moments[:, 1:, 1:] + _PENALTY_DAYS * identity, moments[:, 1:, :1]
    free = np.ones_like(gain, bool)
    for _ in range(3):
        pull = np.linalg.solve(np.where(free & free.swapaxes(1, 2), gram, identity), gain * free)
        free = pull > 0
    pull = pull[..., 0].clip(0)
    return (pull / np.maximum(pull.sum(1, keepdims=True), 1)).astype(np.float32)


def shares(pull: Floats, names: list[str], speaks: NDArray[np.bool_]) -> Floats:
    """[issue, lead, member]: the blend as a weighted mean of those members that `speaks` marks."""
    pull = pull * speaks
    core = np.array([CORE_SHARES.get(name, 0) for name in names], np.float32) * speaks
    return pull + (1 - pull.sum(-1, keepdims=True)) * or_else(ratio(core, core.sum(-1, keepdims=True)), 0)
