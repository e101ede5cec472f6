"""The clock of a table: what its stamps, its header, its portal and the user say, which must agree."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ozoneops.errors import UsageError
from ozoneops.sources.tables import vocabulary as known
from ozoneops.sources.tables.grid import NothingToReadError
from ozoneops.sources.tables.hours import DRIFT_SECONDS, utc_offsets
from ozoneops.sources.tables.layout import Layout
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.sheet import CellError, Floats, Ints, Mask, plain
from ozoneops.sources.tables.stamps import DAY, DateOrderError, Stamps, read_stamps
from ozoneops.sources.tables.time_columns import time_texts
from ozoneops.times import HOUR

_ZONE_IN_HEADER = re.compile(r"(?:utc|gmt)(?: ?([+-]) ?(1[0-4]|0?\d)(?::?([0-5]\d))?)?")
_ZONE_IN_DOUBT = re.compile(r"\d|bst|dst|summer|daylight")


@dataclass(frozen=True)
class Clock:
    seconds: Ints  # of each row, on the clock of `timezone`
    stamped: Mask  # the rows that have a time
    timezone: str
    stamp: str
    in_stamps: bool  # each stamp carries its own offset

    def __str__(self) -> str:
        zone = "zone given with each time" if self.in_stamps else self.timezone
        return f"{zone}, a time marks the {self.stamp} of its hour"


def read_clock(layout: Layout, options: Options) -> Clock | None:
    """None if it takes options that were not given, which are then added to `layout.needs`."""
    stamps = _stamps(layout, options)
    stamped = ~np.isnan(stamps.seconds)
    zoned = stamped & ~np.isnan(stamps.offsets)
    if zoned.any() and (bare := stamped & ~zoned).any():
        raise CellError(bare.argmax(), "this time has no zone, though others have; write them all alike")
    _check_no_spans(stamps, zoned)
    timezone = "UTC" if zoned.any() else _timezone(layout, options)
    stamp = _stamp(layout, options)
    if not timezone:
        layout.needs.append("--timezone ZONE (such as Europe/Warsaw with summer time, or UTC+1 without)")
    if not stamp:
        layout.needs.append("--stamp start|end (which end of its hour a time marks)")
    if not (timezone and stamp and stamped.any()) or layout.needs:
        return None
    seconds = np.nan_to_num(stamps.seconds).astype(np.int64)
    if stamp == "end":
        seconds[_wrapped_midnights(seconds)] += DAY
    if zoned.any():
        _check_offsets(layout, seconds[zoned], stamps.offsets[zoned], options.timezone)
        seconds -= np.nan_to_num(stamps.offsets).astype(np.int64)
    clock = Clock(seconds, stamped, timezone, stamp, bool(zoned.any()))
    _check_hourly(layout, options, stamps.seconds[stamped], clock)
    return clock


def _stamps(layout: Layout, options: Options) -> Stamps:
    if layout.times.columns:
        try:
            texts = time_texts(layout.grid, layout.times.columns)
            return read_stamps(texts, options.date_order, layout.portal.date_order)
        except DateOrderError as question:
            layout.needs.append(str(question))
    return Stamps(np.zeros(0), np.zeros(0))


def _check_no_spans(stamps: Stamps, zoned: Mask) -> None:
    """`01:00-02:00` also reads as one o'clock in the zone two hours west."""
    offsets = stamps.offsets[zoned]
    if len(offsets) and np.ptp(offsets) and (offsets == -(stamps.seconds[zoned] % DAY + HOUR)).all():
        raise CellError(zoned.argmax(), "this time is a span, like 01:00-02:00; keep only its start")


def _wrapped_midnights(seconds: Ints) -> Ints:
    """Spreadsheets show 24:00 as 00:00 of the same date, which only the rows on either side give away."""
    at = np.flatnonzero(seconds[1:] % DAY == 0) + 1
    since = seconds[at] + DAY - seconds[at - 1]
    at = at[(since > 0) & (since <= HOUR)]
    until = np.append(seconds, seconds[-1] + DAY + HOUR)[at + 1] - seconds[at] - DAY
    between = (until > 0) & (until <= HOUR)
    # Then the one that ends a station's rows is wrapped as well.
    return at if 2 * between.sum() >= len(at) else at[between]


def _header(layout: Layout) -> str:
    grid = layout.grid
    cells = [row[at] for at in layout.times.columns for row in (grid.names, *grid.below)]
    return "" if layout.portal.station_heads_times else plain(" ".join(cells))


def _timezone(layout: Layout, options: Options) -> str | None:
    found = _ZONE_IN_HEADER.search(header := _header(layout))
    if not found or _ZONE_IN_DOUBT.search(header.replace(found[0], "")):
        return options.timezone or layout.portal.timezone
    stated = f"UTC{found[1]}{found[2]}:{found[3] or '00'}" if found[1] else "UTC"
    seasons = np.array([20103, 20284]) * DAY  # January and July
    _check_offsets(layout, seasons, utc_offsets(seasons, stated)[0], options.timezone)
    return stated


def _check_offsets(layout: Layout, seconds: Ints, offsets: Floats, given: str | None) -> None:
    if given and not np.equal(utc_offsets(seconds, given), offsets).any(axis=0).all():
        raise UsageError(
            f"{layout.grid.sheet.origin}: its times name their own zone, which is not --timezone {given}; "
            "leave the option out"
        )


def _stamp(layout: Layout, options: Options) -> str | None:
    header = " ".join(re.findall(r"[a-z]+", _header(layout)))
    stated = [stamp for stamp, name in (("start", known.START), ("end", known.END)) if name.search(header)]
    if len(stated) != 1:
        return options.stamp or layout.portal.stamp
    if options.stamp not in (None, *stated):
        raise UsageError(
            f"{layout.grid.sheet.origin}: its header says which times are the {stated[0]} of the hour, "
            f"against --stamp {options.stamp}; leave the option out"
        )
    return stated[0]


def _check_hourly(layout: Layout, options: Options, seconds: Floats, clock: Clock) -> None:
    """Means of a day or of eight hours must not pass for hours."""
    grid = layout.grid
    if layout.times.end_columns:
        ends = read_stamps(
            time_texts(grid, layout.times.end_columns), options.date_order, layout.portal.date_order
        )
        lengths = ends.seconds[clock.stamped] - seconds
        # A clock change can stretch an hour to two.
        too_long = lengths > (2 if np.nanmedian(np.append(lengths, 0)) <= HOUR + DRIFT_SECONDS else 1) * HOUR
        if too_long.any():
            row = np.flatnonzero(clock.stamped)[too_long.argmax()]
            raise CellError(row, "this value covers more than an hour; download hourly values")
    elif not (seconds % DAY).any() and np.ptp(seconds) and not clock.in_stamps:
        raise NothingToReadError(
            f"{grid.sheet.origin}: has one value a day, and hourly or finer ones are needed"
        )
    elif clock.stamp == "start" and not clock.in_stamps:
        day_ends = pc.match_substring_regex(time_texts(grid, layout.times.columns), r"[ T]24(:00|$)")
        if pc.any(day_ends).as_py():
            raise CellError(
                pc.index(day_ends, True).as_py(), "hour 24 can only be the end of an hour; give --stamp end"
            )
