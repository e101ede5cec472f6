"""Weather and CAMS forecasts, each run as it arrived."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, listed, numbers
from ozoneops.archive.packing import LARGEST, pack, unpack
from ozoneops.archive.stations import Site
from ozoneops.archive.tidy import positions_of, seconds_of, sites_of
from ozoneops.columns import AHEAD, CAMS, OZONE
from ozoneops.forecast.panel import Floats, Ints, Vintages
from ozoneops.times import HOUR, to_seconds

ROW_HOURS = 120  # the most hours in one stored row; a whole CAMS run fits
ALWAYS = 0  # the arrival of what counts as known in time for every issue
STATIONS_AT_ONCE = 64
_REVISIONS = 0  # among a frame's runs, the one that holds changes to undated values


@dataclass(frozen=True)
class RunValues:
    """The values of one quantity, a later one outranking an earlier one for the same station and hour."""

    position: Ints
    hour: Ints
    value: Floats
    available_at: Ints
    run_id: Ints

    def vintages(self, stations: int, hours: range, asked_from: int = 0) -> Vintages:
        cell = self.position * len(hours) + self.hour - hours.start
        return Vintages.collect(stations * len(hours), cell, self.value, self.available_at, asked_from)


def read_run_values(
    archive: Archive, sites: list[Site], hours: range, now: int, since: int = ALWAYS
) -> Iterator[tuple[str, RunValues]]:
    """What arrived from second `since` to `now`, for each quantity that has any value."""
    rows = archive.connection.execute(
        f"""SELECT quantity_id, run_at, available_at, run_id, station_id, first_hour, base, step_exponent,
            codes
        FROM run_values CROSS JOIN runs ON runs.id = run_id
        WHERE station_id {IN_LIST} AND first_hour > ? AND first_hour < ? AND first_hour + length(codes) > ?
            AND available_at BETWEEN ? AND ?""",
        [listed(site.id for site in sites), hours.start - ROW_HOURS, hours.stop, hours.start, since, now],
    ).fetchall()
    cells = np.array(rows, object).reshape(len(rows), 9)
    facts = cells[:, :-1].astype(np.int64)
    ranked = np.lexsort(facts.T[3::-1])
    for name, quantity_id in sorted(numbers(archive, "quantities").items()):
        mine = ranked[facts[ranked, 0] == quantity_id]
        if not len(mine):
            continue
        available_at, run_id, station_id, first_hour, base, exponent = facts[mine, 2:].T
        texts = cells[mine, -1].tolist()
        codes = unpack(texts, max(map(len, texts)))
        steps = np.arange(codes.shape[1])
        wanted = (steps >= (hours.start - first_hour)[:, None]) & (steps < (hours.stop - first_hour)[:, None])
        wanted &= ~np.isnan(codes)
        row, step = np.nonzero(wanted)
        value = (base[row] + codes[wanted] * (10.0**exponent)[row]).astype(np.float32)
        position = positions_of(sites, station_id)[row]
        yield name, RunValues(position, first_hour[row] + step, value, available_at[row], run_id[row])


def store_runs(archive: Archive, kind: str, frame: pd.DataFrame, origin: str, now: datetime) -> int:
    """Store a tidy "weather" or "cams" frame, and count the values that were news.

    A row without `available_at` counts as known in time for every issue, unless it changes a stored
    value: the change counts from `now`. The newest `run_at` wins, whatever the order of arrival.
    """
    if frame.empty:
        return 0
    sites, position = sites_of(archive, frame.station)
    hour, undated = seconds_of(frame.time) // HOUR, np.full(len(frame), ALWAYS)
    available_at = seconds_of(frame.available_at) if "available_at" in frame else undated
    run_at = seconds_of(frame.run_at) if "run_at" in frame else undated
    writer = _Writer(
        archive, kind, origin, np.where(run_at > 0, run_at, available_at), available_at, to_seconds(now)
    )
    quantities = _quantities(kind, frame)
    with archive.transaction():
        for first in range(0, len(sites), STATIONS_AT_ONCE):
            some = sites[first : first + STATIONS_AT_ONCE]
            chosen = np.flatnonzero((position >= first) & (position < first + len(some)))
            hours = range(int(hour[chosen].min()), int(hour[chosen].max()) + 1)
            stored = dict(read_run_values(archive, some, hours, 2**62, int(available_at[chosen].min())))
            for name, (values, belongs) in quantities.items():
                at = chosen[belongs[chosen]]
                news = RunValues(position[at] - first, hour[at], values[at], available_at[at], writer.run[at])
                if name in stored and len(at):
                    news = _without_repeats(news, stored[name], hours)
                writer.write(name, some, news)
    return writer.count


def _quantities(kind: str, frame: pd.DataFrame) -> dict[str, tuple[Floats, NDArray[np.bool_]]]:
    """For each quantity, a column and the rows in which it has a value."""
    if kind == "cams":
        which, models = pd.factorize(frame.model)
        ozone = frame[OZONE].to_numpy(np.float32)
        return {CAMS + model: (ozone, (which == at) & np.isfinite(ozone)) for at, model in enumerate(models)}
    names = frame.columns.difference(["station", "time", "available_at", "run_at"])
    columns = {AHEAD + name: frame[name].to_numpy(np.float32) for name in names}
    return {name: (values, np.isfinite(values)) for name, values in columns.items()}


def _without_repeats(news: RunValues, stored: RunValues, hours: range) -> RunValues:
    """Drop what is stored already, and move the changes to undated values into the run of revisions."""
    new_cell, old_cell = (each.position * len(hours) + each.hour - hours.start for each in (news, stored))
    undated = news.available_at == ALWAYS
    before = np.empty(len(undated), np.float32)
    before[undated] = _last_with(new_cell[undated], old_cell, stored.value)
    if not undated.all():
        new_key, old_key = (new_cell << 34) + news.available_at, (old_cell << 34) + stored.available_at
        before[~undated] = _last_with(new_key[~undated], old_key, stored.value)
    rounded_off = (
        max(0.051, 1e-4 * np.ptp(stored.value)) if len(old_cell) else 0
    )  # the most that packing loses
    differs = ~(np.abs(before - news.value) <= rounded_off)
    moved = replace(news, run_id=np.where(undated & ~np.isnan(before), _REVISIONS, news.run_id))
    return RunValues(*(column[differs] for column in vars(moved).values()))


def _last_with(wanted: Ints, keys: Ints, values: Floats) -> Floats:
    """The last value under each wanted key, or NaN."""
    last = ~pd.Index(keys).duplicated(keep="last")
    return np.append(values[last], np.nan)[pd.Index(keys[last]).get_indexer(wanted)]


class _Writer:
    """Until they are written, the runs of a frame go by their position in `times`."""

    def __init__(
        self, archive: Archive, kind: str, origin: str, run_at: Ints, available_at: Ints, now: int
    ) -> None:
        self.archive, self.kind, self.origin = archive, kind, origin
        (starts, run_times), (arrivals, arrival_times) = pd.factorize(run_at), pd.factorize(available_at)
        pair, pairs = pd.factorize(starts * len(arrival_times) + arrivals)
        times = np.column_stack(
            [run_times[pairs // len(arrival_times)], arrival_times[pairs % len(arrival_times)]]
        )
        self.run, self.times = pair + 1, np.vstack([[now, now], times])
        self.ids: dict[int, int] = {}
        self.count = 0

    def write(self, name: str, sites: list[Site], news: RunValues) -> None:
        if not len(news.hour):
            return
        self.count += len(news.hour)
        start = _least(news.run_id, news.hour)[news.run_id]
        block = (news.hour - np.where(news.available_at == ALWAYS, 0, start)) // ROW_HOURS
        block -= block.min()
        row, _ = pd.factorize((news.run_id * len(sites) + news.position) * (block.max() + 1) + block)
        first_hour = _least(row, news.hour)
        step = news.hour - first_hour[row]
        values = np.full((len(first_hour), step.max() + 1), np.nan)
        values[row, step] = news.value
        base = np.floor(np.nanmin(values, axis=1))
        # Tenths, unless the row spans more than they can count.
        exponent = np.ceil(np.log10(np.maximum((np.nanmax(values, axis=1) - base) / LARGEST, 0.1)))
        self.archive.connection.executemany(
            "INSERT INTO run_values VALUES (?, ?, ?, ?, ?, ?, ?)",
            zip(
                np.array([site.id for site in sites])[_least(row, news.position)].tolist(),
                first_hour.tolist(),
                repeat(numbers(self.archive, "quantities", [name])[name]),
                [self._id(run) for run in _least(row, news.run_id).tolist()],
                base.tolist(),
                exponent.tolist(),
                pack((values - base[:, None]) / 10.0 ** exponent[:, None]),
            ),
        )

    def _id(self, run: int) -> int:
        if run not in self.ids:
            sql = "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?) RETURNING id"
            self.ids[run] = self.archive.value(sql, [self.kind, self.origin, *self.times[run].tolist()])
        return self.ids[run]


def _least(group: Ints, values: Ints) -> Ints:
    least = np.full(group.max() + 1, values.max())
    np.minimum.at(least, group, values)
    return least
