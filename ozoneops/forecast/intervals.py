"""The 90% interval: a first guess of each side, stretched until 5% of outcomes fall beyond it.

The stretch is adaptive conformal calibration. Its logarithm is a sum of terms for the lead, the
level and the station, and each term grows after a miss and shrinks after a hit.
"""

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import mean, or_else
from ozoneops.forecast.history import History
from ozoneops.forecast.panel import Floats

TERMS = 5
_TAIL = 0.05
_USUAL_CHANGE_UGM3 = 28
# The change of a logarithm for a day on which every outcome was missed.
_RATE = 0.08
_STATION_RATE = 0.05
_MOST_STRETCH = 1.5


def first_guess(
    members: dict[str, Floats], centre: Floats, fitted: NDArray[np.bool_], history: History
) -> Floats:
    """[issue, station, lead, side]: the distances to p05 and p95, before calibration.

    They are mostly the net's. Without it they follow the last week's changes from day to day.
    """
    change = (history.sound[..., 24:] - history.sound[..., :-24]) ** 2
    change = np.sqrt(_USUAL_CHANGE_UGM3**2 + mean(change - _USUAL_CHANGE_UGM3**2, doubt=48))[..., None]
    level = np.sqrt((centre + 20) / (history.cycle.mean(-1, keepdims=True) + 20))
    hours_on = or_else(history.age, 168)[..., None] + np.arange(1, centre.shape[-1] + 1, dtype=np.float32)
    plain = change * level * np.sqrt(1 - 0.88**hours_on) * np.where(fitted, 1.3, 1.7)
    below, above = (
        or_else(0.85 * members.get(name, np.nan) + 0.15 * plain, plain) for name in ("_below", "_above")
    )
    return np.stack([below, above + or_else(members.get("_heat", np.zeros(1)), 0)], axis=-1)


def terms(centre: Floats, week_high: Floats) -> Floats:
    """[issue, station, lead, term]: what the stretch may depend on."""
    lead = np.arange(centre.shape[-1], dtype=np.float32)
    level = (centre / (week_high[..., None] + 10)).clip(0, 1.5)
    columns = (
        1,
        np.exp(-lead / 2),
        np.log1p(lead) / 2 - 1.1,
        2 * level - 1,
        ((centre - 70) / 50).clip(0, 1.5),
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1).astype(np.float32)


def widths(guess: Floats, terms: Floats, shared: NDArray, own: NDArray) -> Floats:
    """[station, lead, side], from the stretches [term, side] and [station, side]."""
    return guess * np.exp(
        (terms @ shared.astype(np.float32) + own[:, None]).clip(-_MOST_STRETCH, _MOST_STRETCH)
    )


def steps(error: Floats, width: Floats, terms: Floats, checked_days: NDArray) -> tuple[NDArray, NDArray]:
    """How a day of such errors changes the shared and the stations' stretches."""
    known = np.isfinite(error)
    excess = ((error[..., None] * np.array([-1, 1], np.float32) > width) - _TAIL) * known[..., None]
    shared = terms.reshape(-1, TERMS).T @ excess.reshape(-1, 2) / max(known.sum(), error.shape[1])
    # The first days move the stretches most, as they would a mean, but no one bad day moves them far.
    haste = 1 + 50 / (5 + checked_days[:, None])
    return (
        np.minimum(_RATE * haste.min() * shared, 2 * _RATE),
        np.minimum(_STATION_RATE * haste * excess.mean(1), _STATION_RATE),
    )
