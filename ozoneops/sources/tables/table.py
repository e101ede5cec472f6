"""Reads one sheet into tidy observations, with an account of what was made of it."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ozoneops.columns import MEASURED, OZONE
from ozoneops.errors import OzoneopsError, UsageError
from ozoneops.sources.tables import hours
from ozoneops.sources.tables.clocks import Clock, read_clock
from ozoneops.sources.tables.grid import NothingToReadError, find_grid
from ozoneops.sources.tables.layout import Layout, Measure, find_layout
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.portals import TIDY
from ozoneops.sources.tables.sheet import CellError, Floats, Ints, Sheet, some
from ozoneops.sources.tables.sites import Place, place_of_column, station_name, stations_of_rows
from ozoneops.sources.tables.time_columns import check_unstamped, time_texts
from ozoneops.sources.tables.values import ValueReader

MOST_CONFLICTS, FEW_CONFLICTS = 0.1, 4  # as a share of the ozone values, and as a count


@dataclass
class Table:
    origin: str
    layout: str
    clock: str
    timezone: str | None  # None if each time carries its own
    frame: pd.DataFrame = field(init=False)  # tidy observations; the station is "" if the table names none
    places: dict[str, Place] = field(default_factory=dict)
    units: list[str] = field(default_factory=list)  # of the ozone
    skipped: dict[str, int] = field(default_factory=dict)  # ozone cells, by reason
    warnings: list[str] = field(default_factory=list)

    @property
    def has_ozone(self) -> bool:
        return not np.isnan(self.frame[OZONE].to_numpy()).all()


def read_table(sheet: Sheet, options: Options) -> Table:
    grid = find_grid(sheet)
    try:
        layout = find_layout(grid, options)
        values = ValueReader(layout, options)
        clock = _clock_or_question(layout, values, options)
        return _Reading(layout, values, clock, options).table()
    except CellError as error:
        raise OzoneopsError(f"{grid.at(error.position)}: {error}") from None


def frame_of(names: list[str], station: Ints, seconds: Ints, columns: dict[str, Floats]) -> pd.DataFrame:
    times = pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz="UTC")
    stations = pd.array(names, dtype="str").take(station)
    return pd.DataFrame({"station": stations, "time": times, **columns}, copy=False)


def no_rows() -> pd.DataFrame:
    return frame_of([], np.zeros(0, np.int64), np.zeros(0, np.int64), {})


def _clock_or_question(layout: Layout, values: ValueReader, options: Options) -> Clock:
    grid = layout.grid
    if not layout.measures:
        raise _no_ozone(layout)
    clock = read_clock(layout, options)
    if not all(map(values.has_unit, layout.ozone)):
        layout.needs.append("--unit ugm3|ppb|ppm")
    unnamed = not layout.station_columns and not all(measure.station for measure in layout.measures)
    if unnamed and not options.stations:
        layout.needs.append("--station ID, or --station-column NAME")
    if layout.needs and not layout.ozone:
        raise _no_ozone(layout)
    if layout.needs:
        needs = "".join(f"\n  {need}" for need in layout.needs)
        raise UsageError(
            f"{grid.sheet.origin}: cannot be read without guessing. {grid.listing} It needs:{needs}"
        )
    if clock is None:
        columns = some([grid.names[at] for at in layout.times.columns])
        example = time_texts(grid, layout.times.columns).slice(len(grid.below), 1).to_pylist()
        raise OzoneopsError(f"{grid.sheet.origin}: {columns} holds no time that can be read: {some(example)}")
    return clock


def _no_ozone(layout: Layout) -> NothingToReadError:
    grid = layout.grid
    if holds := list(dict.fromkeys(filter(None, layout.holds))):
        return NothingToReadError(f"{grid.sheet.origin}: has no ozone; it holds {some(holds)}")
    if layout.portal.heading:
        return NothingToReadError(f"{grid.sheet.origin}: no column is headed as hourly ozone")
    return NothingToReadError(
        f"{grid.sheet.origin}: has no column of hourly ozone. {grid.listing} If one is, give "
        "--ozone-column NAME (once for each station), with --timezone, --stamp, --unit and --station "
        "for what the table does not say"
    )


class _Reading:
    def __init__(self, layout: Layout, values: ValueReader, clock: Clock, options: Options) -> None:
        self.layout, self.grid, self.values, self.clock = layout, layout.grid, values, clock
        self.options, self.losses = options, hours.Losses()
        timezone = None if clock.in_stamps else clock.timezone
        self.result = Table(self.grid.sheet.origin, layout.portal.name, str(clock), timezone)
        self.station: Ints | None = None
        if layout.station_columns:
            found = stations_of_rows(self.grid, layout.station_columns, layout.portal is TIDY)
            self.station, self.names, self.result.places = found
            if "" in self.names and (blank := (self.station == self.names.index("")) & clock.stamped).any():
                raise CellError(blank.argmax(), "has no station; fill it in on every row")
        else:
            columns = {station_name(each.station): each.column for each in reversed(layout.measures)}
            self.names = list(reversed(columns))
            self.result.places = {name: place_of_column(self.grid, at) for name, at in columns.items()}

    def table(self) -> Table:
        self.grid.check_widths(self.clock.stamped)
        columns = {measure.column for measure in self.layout.ozone}
        untimed = check_unstamped(self.grid, self.layout.times.columns, columns, self.clock.stamped)
        self.losses.counts["without a time"] = untimed
        clock, result = self.clock, self.result
        parts = [
            hours.to_hours(rows, clock.timezone, clock.stamp, self.losses, revise=self.options.live)
            for rows in self._stacks()
        ]
        frames = [frame_of(self.names, rows.station, rows.seconds, rows.values) for rows in parts]
        result.frame = _with_values(frames[0]) if len(frames) == 1 else merged(frames)
        if not result.has_ozone:
            why = ", ".join(f"{count:,} {reason}" for reason, count in (+self.losses.counts).items())
            no_values = f"{result.origin}: has no usable ozone value ({why})"
            result.warnings.append(no_values if self.layout.ozone else str(_no_ozone(self.layout)))
        self._account(sum(len(rows.row) for rows in parts))
        return result

    def _stacks(self) -> list[hours.Rows]:
        """Columns that share their rows side by side, and stations with the same quantities end to end."""
        groups: dict[tuple[str, int], list[Measure]] = defaultdict(list)
        for measure in self.layout.measures:
            groups[station_name(measure.station), id(measure.rows)].append(measure)
        stacks: dict[tuple[str, ...], list[hours.Rows]] = defaultdict(list)
        for (name, _), measures in groups.items():
            own = measures[0].rows
            row = np.flatnonzero(self.clock.stamped if own is None else self.clock.stamped & own)
            columns = {each.quantity: self._numbers(each, row) for each in measures}
            values = {quantity: column for quantity, column in columns.items() if column is not None}
            station = np.full(len(row), self.names.index(name)) if self.station is None else self.station[row]
            if values and len(row):
                stacks[tuple(values)].append(hours.Rows(row, station, self.clock.seconds[row], values))
        return [_end_to_end(stack) for stack in stacks.values()]

    def _numbers(self, measure: Measure, row: Ints) -> Floats | None:
        try:
            values = self.values.read(measure, row)
        except CellError as error:
            name = self.grid.names[measure.column]
            if measure.quantity == OZONE or name in self.options.other_columns:
                raise CellError(row[error.position], f"in {name!r}, {error}") from None
            self.result.warnings.append(
                f"{self.grid.at(row[error.position])}: the column {name!r} is left out, as {error}"
            )
            return None
        if measure.quantity == OZONE:
            self.result.units = list(dict.fromkeys([*self.result.units, *values.units]))
            self.losses.counts["without a value"] += int(np.isnan(values.numbers).sum()) - values.invalid
            self.losses.counts["marked invalid"] += values.invalid
        return values.numbers

    def _account(self, kept: int) -> None:
        result, losses = self.result, self.losses
        result.skipped = dict(+losses.counts)
        conflicts = losses.counts[hours.CONFLICTING]
        if conflicts > max(FEW_CONFLICTS, MOST_CONFLICTS * kept):
            raise CellError(
                losses.first_rows[hours.CONFLICTING],
                f"this time comes again with another value, as do {conflicts - 1:,} more rows; if the table "
                "holds several stations or analysers, tell them apart with --station-column NAME",
            )
        for reason in (hours.CONFLICTING, hours.UNPLACED):
            if losses.counts[reason]:
                result.warnings.append(
                    f"{self.grid.at(losses.first_rows[reason])}: left out, as {reason} "
                    f"({losses.counts[reason]:,} in all); near a clock change, check the time zone"
                )
        if statuses := sorted(self.values.unknown_statuses):
            result.warnings.append(
                f"{result.origin}: values with the status {some(statuses, 8)} were kept; "
                "name any that means a fault with --invalid"
            )
        if losses.off_the_hour:
            result.warnings.append(
                f"{result.origin}: its hours do not start on the hours of UTC; "
                "each went to the one that it overlaps most, and on a tie to the earlier"
            )
        if losses.finest_step < hours.HOUR:
            result.clock = result.clock.replace("hour", f"{losses.finest_step / 60:g} minutes") + ", averaged"
        if self.layout.portal.caution and not self.options.timezone:
            result.warnings.append(f"{result.origin}: {self.layout.portal.caution}")
        if (kelvin := self.layout.portal.likely_kelvin) and not self.options.reference_temperature:
            result.warnings.append(
                f"{result.origin}: its µg/m³ were taken as they stand, but probably refer to {kelvin} K; "
                f"--reference-temperature {kelvin} converts them"
            )


def _end_to_end(stack: list[hours.Rows]) -> hours.Rows:
    if len(stack) == 1:
        return stack[0]
    row, station, seconds = (
        np.concatenate([getattr(rows, name) for rows in stack]) for name in ("row", "station", "seconds")
    )
    values = {name: np.concatenate([rows.values[name] for rows in stack]) for name in stack[0].values}
    return hours.Rows(row, station, seconds, values)


def merged(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One row for each station and hour that has any value. Of two values, the later frame's stands."""
    frame = pd.concat(frames, ignore_index=True) if frames else no_rows()
    if frame.duplicated(["station", "time"]).any():
        frame = frame.groupby(["station", "time"], as_index=False, sort=False).last()
    return _with_values(frame)


def _with_values(frame: pd.DataFrame) -> pd.DataFrame:
    """Always with an ozone column, and the others in their usual order."""
    columns = ["station", "time", *(name for name in MEASURED if name in frame or name == OZONE)]
    frame = frame if list(frame) == columns else frame.reindex(columns=columns)
    measured = np.logical_or.reduce([~np.isnan(frame[name].to_numpy()) for name in columns[2:]])
    return frame if measured.all() else frame[measured].reset_index(drop=True)
