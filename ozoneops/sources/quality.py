"""Quality control of ozone readings. It flags, and never deletes.

Every verdict is causal: it is given from the hour itself and earlier ones, and later hours change it
at most once. All levels are in µg/m³.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FLAGS = (None, "impossible", "stuck", "spike")  # a verdict is a position in this
IMPOSSIBLE, STUCK, SPIKE = 1, 2, 3
CONTEXT_HOURS = 48  # a verdict depends on no hour further away than this
NEIGHBOURS = 5
NEIGHBOURS_WITHIN_KM = 100

LOWEST, HIGHEST = -15, 1000  # an analyser's noise around zero is real
CEILING = 500  # from here on, only a neighbour makes a reading believable
SUPPORT = 0.7  # the share of a reading that a neighbour must reach in the same hour

DETECTION_FLOOR = 10
STUCK_HOURS = 8
STUCK_HOURS_AT_FLOOR = 48  # nitric oxide removes all ozone for whole nights

JUMP = 120  # in one hour
JUMP_PER_MISSING_HOUR = 30
LONGEST_GAP_HOURS = 7
DOUBT_HOURS = 12  # how long a jump's level stays in doubt if nothing confirms it
LASTING_HOURS = 3
LONE_RISE, LONE_DIP = 80, 100

SUSPECT_HOURS = 24  # after a fault, a high reading that all neighbours contradict is taken for another
SUSPECT_FROM, CONTRADICTION = 120, 0.5

Values = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Verdicts:
    """[station, hour]. A verdict changes at most once, when later hours settle it."""

    at_once: NDArray[np.int8]  # from that hour and earlier ones alone
    final: NDArray[np.int8]
    settled_after_hours: NDArray[np.int8]


def review(ozone: Values, neighbours: Ints) -> Verdicts:
    """Judge [station, hour]; `neighbours` gives each station's positions, or -1."""
    impossible = (ozone < LOWEST) | (ozone > HIGHEST)
    possible = np.where(impossible, np.nan, ozone)
    in_stuck_run, stuck_after = _stuck(possible)
    stuck = in_stuck_run & (stuck_after == 0)
    nearby = _highest_nearby(np.where(stuck, np.nan, possible), neighbours)
    supported = nearby >= SUPPORT * possible
    beyond_belief = (possible >= CEILING) & ~supported
    believable = np.where(beyond_belief, np.nan, possible)
    level, reach = _level_and_reach(believable)
    doubted, lifted_after = _doubts(believable, reach, supported)

    lifted = doubted & (lifted_after < DOUBT_HOURS)
    suspect = _suspect(
        impossible | beyond_belief | doubted, np.where(lifted, lifted_after, SUSPECT_HOURS + 1)
    )
    relapse = suspect & (possible >= SUSPECT_FROM) & (nearby < CONTRADICTION * possible)

    rules = [impossible, stuck, beyond_belief | doubted | relapse]
    at_once = np.select(rules, [IMPOSSIBLE, STUCK, SPIKE]).astype(np.int8)
    sound = at_once == 0
    changes = [
        lifted & ~stuck,
        sound & _lone(np.where(sound, ozone, np.nan), level, supported),
        sound & in_stuck_run,
    ]
    return Verdicts(
        at_once,
        np.select(changes, [0, SPIKE, STUCK], at_once).astype(np.int8),
        np.select(changes, [lifted_after, 1, stuck_after]).astype(np.int8),
    )


def _shifted(values: Values, hours: int) -> Values:
    """The value so many hours earlier, or later if negative."""
    moved = np.roll(values, hours, axis=1)
    moved[:, slice(hours) if hours > 0 else slice(hours, None)] = np.nan
    return moved


def _stuck(ozone: Values) -> tuple[Mask, Ints]:
    """Which hours lie in too long a run of one value, and how many hours later that shows."""
    starts = (ozone != _shifted(ozone, 1)).ravel()
    run, first = starts.cumsum() - 1, np.flatnonzero(starts)
    length = np.diff(first, append=starts.size)[run].reshape(ozone.shape)
    so_far = (np.arange(1, starts.size + 1) - first[run]).reshape(ozone.shape)
    too_long = np.where(ozone <= DETECTION_FLOOR, STUCK_HOURS_AT_FLOOR, STUCK_HOURS)
    return length >= too_long, (too_long - so_far).clip(0)


def _highest_nearby(ozone: Values, neighbours: Ints) -> Values:
    with_nobody = np.vstack([ozone, np.full((1, ozone.shape[1]), np.nan, ozone.dtype)])
    highest = np.full_like(ozone, np.nan)
    for positions in neighbours.T:
        highest = np.fmax(highest, with_nobody[positions])
    return highest


def _suspect(faults: Mask, lasting_hours: Ints) -> Mask:
    """The hours over which a fault still casts its doubt."""
    hour = np.arange(faults.shape[1])
    return np.maximum.accumulate(np.where(faults, hour + lasting_hours, 0), axis=1) > hour


def _level_and_reach(ozone: Values) -> tuple[Values, Values]:
    """The level of the hours just before, and the most that real air could rise to from there."""
    last, gap = np.zeros_like(ozone), np.full_like(ozone, LONGEST_GAP_HOURS)
    highest = np.full_like(ozone, np.nan)
    for hours in range(LONGEST_GAP_HOURS, 0, -1):
        earlier = _shifted(ozone, hours)
        measured = ~np.isnan(earlier)
        np.copyto(last, earlier, where=measured)
        np.copyto(gap, hours - 1, where=measured)
        if hours <= LASTING_HOURS:
            highest = np.fmax(highest, earlier)
    # Coming back from a dip is no jump, but a spike that has passed must not excuse the next one.
    level = np.minimum(highest, last + LONE_DIP)
    return level, np.fmax(level, last) + JUMP + JUMP_PER_MISSING_HOUR * gap


def _doubts(ozone: Values, reach: Values, supported: Mask) -> tuple[Mask, Ints]:
    """The hours at the level of a jump, and after how many hours that is confirmed (or `DOUBT_HOURS`)."""
    station, start = np.nonzero((ozone > reach) & ~supported)
    since = np.arange(DOUBT_HOURS)
    hours = start[:, None] + since
    cells = np.broadcast_to(station[:, None], hours.shape), hours.clip(max=ozone.shape[1] - 1)
    after = np.where(hours < ozone.shape[1], ozone[cells], np.nan)  # [jump, hour since]
    before = reach[station, start][:, None] - JUMP
    high = after > before + LONE_RISE
    high &= np.logical_and.accumulate(high | np.isnan(after), axis=1)
    # A value that only repeats, or is already halfway down, does not show that the air has changed.
    repeats = np.tril(after[:, :, None] == after[:, None, :], -1).any(axis=2)
    holds = high & ~repeats & (after > (before + after[:, :1]) / 2)
    confirms = (holds.cumsum(axis=1) >= LASTING_HOURS) | (holds & supported[cells])
    confirmed_at = np.where(confirms.any(axis=1), confirms.argmax(axis=1), 2 * DOUBT_HOURS)
    wait = confirmed_at[:, None] - since
    in_doubt = high & (wait > 0) & ~supported[cells]
    lifted_after = np.zeros(ozone.shape, np.int64)
    np.maximum.at(lifted_after, (cells[0][in_doubt], cells[1][in_doubt]), wait[in_doubt])
    return lifted_after > 0, lifted_after


def _lone(ozone: Values, level: Values, supported: Mask) -> Mask:
    """Single hours far above or below both sides, which only the next hour can show."""
    following = _shifted(ozone, -1)
    peak = (ozone - np.maximum(level, following) > LONE_RISE) & ~supported
    return peak | (np.minimum(_shifted(ozone, 1), following) - ozone > LONE_DIP)
