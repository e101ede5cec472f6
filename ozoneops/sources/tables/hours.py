"""From stamped rows to hourly means, labelled by the hour's start in UTC."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ozoneops.columns import OZONE
from ozoneops.sources.tables.sheet import CellError, Floats, Ints, Mask
from ozoneops.times import HOUR, fixed_zone_name, standard_offset_hours, zone

DRIFT_SECONDS = 60
COMPLETE_SECONDS = 0.75 * HOUR
_STEPS = np.array([step for step in range(1, HOUR + 1) if HOUR % step == 0 and (step < 60 or step % 60 == 0)])

REPEATED = "repeated"
CONFLICTING = "given twice with different values"
UNPLACED = "in the doubled hour of autumn, and not to be told apart"
INCOMPLETE = "in an hour less than 75% complete"


@dataclass(frozen=True)
class Rows:
    row: Ints  # in the table
    station: Ints
    seconds: Ints
    values: dict[str, Floats]

    def __getitem__(self, which: Mask | Ints) -> "Rows":
        values = {name: column[which] for name, column in self.values.items()}
        return Rows(self.row[which], self.station[which], self.seconds[which], values)

    @property
    def key(self) -> Ints:
        return self.station * 2**34 + self.seconds

    @property
    def measured(self) -> Mask:
        return np.logical_or.reduce([~np.isnan(column) for column in self.values.values()])


@dataclass
class Losses:
    """Ozone values that were left out: how many for each reason, and the first row."""

    counts: Counter[str] = field(default_factory=Counter)
    first_rows: dict[str, int] = field(default_factory=dict)
    off_the_hour: bool = False
    finest_step: int = HOUR

    def note(self, reason: str, rows: Rows, lost: Mask) -> None:
        if OZONE in rows.values and (lost := lost & ~np.isnan(rows.values[OZONE])).any():
            self.counts[reason] += int(lost.sum())
            self.first_rows.setdefault(reason, int(rows.row[lost.argmax()]))


def to_hours(rows: Rows, timezone: str, stamp: str, losses: Losses, *, revise: bool = False) -> Rows:
    """`rows.seconds` are on the clock of `timezone`. With `revise`, a time's last row wins."""
    step = _steps(rows, stamp)
    grid = np.gcd(step, 300)
    nearest = (rows.seconds + grid // 2) // grid * grid
    rows = replace(
        rows, seconds=np.where(abs(nearest - rows.seconds) <= DRIFT_SECONDS, nearest, rows.seconds)
    )
    start = _starts(rows, timezone, step * (stamp == "end"))
    placed = ~np.isnan(start)
    losses.note(UNPLACED, rows, ~placed)
    rows = replace(rows, seconds=np.nan_to_num(start).astype(np.int64))
    if not (kept := placed & rows.measured).all():
        rows, step = rows[kept], step[kept]
    rows, step = _once_each(rows, step, losses, revise)
    losses.finest_step = min(losses.finest_step, int(step.min(initial=HOUR)))
    if (step == HOUR).all() and not (rows.seconds % HOUR).any():
        return rows
    losses.off_the_hour |= bool(((step == HOUR) & (rows.seconds % HOUR > 0)).any())
    return _means(replace(rows, seconds=(rows.seconds + (step - 1) // 2) // HOUR * HOUR), step, losses)


def _steps(rows: Rows, stamp: str) -> Ints:
    """The seconds that each row covers, judged by station and day, since loggers get replaced."""
    if ((rows.seconds + DRIFT_SECONDS) % HOUR <= 2 * DRIFT_SECONDS).all():
        return np.full(len(rows.row), HOUR)
    keys, first, position = np.unique(rows.key, return_index=True, return_inverse=True)
    seconds, station = rows.seconds[first], rows.station[first]
    gaps = pd.Series(np.diff(keys, prepend=keys[0] - HOUR).clip(max=HOUR))
    day = gaps.groupby([station, (seconds + DRIFT_SECONDS * (-1 if stamp == "end" else 1)) // (24 * HOUR)])
    # Missing rows only ever widen gaps, so a low quantile is safer than the median.
    by_day, by_station = (
        group.transform("quantile", 0.25, interpolation="lower") for group in (day, gaps.groupby(station))
    )
    usual = by_day.where(day.transform("size") >= 12, by_station).to_numpy()
    return _STEPS[np.searchsorted(np.sqrt(_STEPS[1:] * _STEPS[:-1]), usual)][position]


def utc_offsets(seconds: Ints, timezone: str) -> tuple[Floats, Floats]:
    """Of times on a zone's clock, taken as summer and as winter time where autumn doubles them."""
    if (fixed := zone(timezone).utcoffset(None)) is not None:
        return (np.full(len(seconds), fixed.total_seconds()),) * 2
    position, times = pd.factorize(seconds)
    clock = pd.DatetimeIndex(times.astype("datetime64[s]"))
    readings = [clock.tz_localize(timezone, np.full(len(clock), summer), "NaT") for summer in (True, False)]
    one, other = (np.where(each.isna(), np.nan, times - each.as_unit("s").asi8) for each in readings)
    return np.maximum(one, other)[position], np.minimum(one, other)[position]


def _starts(rows: Rows, timezone: str, back: Ints) -> Floats:
    """An end stamp is written either on the clock of the hour that it ends, or of the moment itself."""
    readings = [_on_clock(rows, timezone, rows.seconds - back)]
    if back.any() and readings[0][2]:
        moment, absent, faults = _on_clock(rows, timezone, rows.seconds)
        readings.append((moment - back, absent, faults))
    start, absent, _ = min(readings, key=lambda reading: reading[2])
    if absent.any():
        standard = fixed_zone_name(standard_offset_hours(timezone))
        raise CellError(
            rows.row[absent.argmax()],
            f"has a value for the hour that {timezone} skips in spring; "
            f"if the table's clock has no summer time, give --timezone {standard}",
        )
    return start


def _on_clock(rows: Rows, timezone: str, seconds: Ints) -> tuple[Floats, Mask, int]:
    """The times in UTC, the rows with a value at a time that does not exist, and a count of misfits."""
    summer, winter = utc_offsets(seconds, timezone)
    times, absent = seconds - summer, np.isnan(summer) & rows.measured
    doubled = np.flatnonzero(summer > winter)
    if len(doubled):
        twins = pd.Series(doubled).groupby(rows.key[doubled])
        direction = _direction(rows)[rows.station[doubled]]
        second = (twins.cumcount() == 1).to_numpy() == (direction > 0)
        times[doubled[second]] = (seconds - winter)[doubled[second]]
        times[doubled[(twins.transform("size") != 2).to_numpy() | (direction == 0)]] = np.nan
        return times, absent, int(absent.sum() + (twins.size() != 2).sum())
    return times, absent, int(absent.sum())


def _direction(rows: Rows) -> Ints:
    """For each station, 1 if its rows run forward in time, -1 if backward, and 0 if in no order."""
    order = np.argsort(rows.station, kind="stable")
    station, moves = rows.station[order], np.sign(np.diff(rows.seconds[order]))
    moves[np.diff(station) != 0] = 0
    forward, backward = (np.bincount(station[1:], moves == way, station[-1] + 1) for way in (1, -1))
    return (forward > 4 * backward).astype(np.int64) - (backward > 4 * forward)


def _once_each(rows: Rows, step: Ints, losses: Losses, revise: bool) -> tuple[Rows, Ints]:
    key = rows.key
    if (np.diff(key) > 0).all() or not (twins := pd.Index(key).duplicated(keep=False)).any():
        return rows, step
    groups = pd.DataFrame(rows[twins].values).groupby(key[twins])
    agreed = groups.transform("last")
    if not revise:
        agreed = agreed.where(groups.transform("min") == groups.transform("max"))
    conflict, extra = np.zeros((2, len(key)), bool)
    conflict[twins] = agreed[OZONE].isna() if OZONE in agreed else False
    extra[twins] = groups.cumcount() > 0
    losses.note(CONFLICTING, rows, conflict)
    losses.note(REPEATED, rows, extra & ~conflict)
    for name, column in rows.values.items():
        column[twins] = agreed[name]
    return rows[~extra], step[~extra]


def _means(rows: Rows, step: Ints, losses: Losses) -> Rows:
    _, first, hour = np.unique(rows.key, return_index=True, return_inverse=True)
    means = {}
    for name, column in rows.values.items():
        weight = step * ~np.isnan(column)
        covered = np.bincount(hour, weight)
        complete = np.where(covered >= COMPLETE_SECONDS, covered, np.nan)
        column = np.nan_to_num(column)
        if name == "wind_direction_deg":
            east, north = (np.bincount(hour, weight * part(np.radians(column))) for part in (np.sin, np.cos))
            mean = np.where(np.isnan(complete), np.nan, np.degrees(np.arctan2(east, north)).round(5) % 360)
        else:
            mean = np.bincount(hour, column * (HOUR if name == "precipitation_mm" else weight)) / complete
        means[name] = mean.round(5)
        if name == OZONE:
            losses.note(INCOMPLETE, rows, np.isnan(mean)[hour])
    return replace(rows[first], values=means)
