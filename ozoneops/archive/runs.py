"""Weather and CAMS forecasts, each run as it arrived."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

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
    archive: Archive, sites: list[Site], hours: range, now: int
) -> Iterator[tuple[str, RunValues]]:
    """What had arrived by second `now`, for each quantity that has any value."""
    rows = archive.connection.execute(
        f"""SELECT quantity_id, run_at, available_at, run_id, station_id, first_hour, base, step_exponent,
            codes
        FROM run_values CROSS JOIN runs ON runs.id = run_id
        WHERE station_id {IN_LIST} AND first_hour > ? AND first_hour < ? AND first_hour + length(codes) > ?
            AND available_at <= ?""",
        [listed(site.id for site in sites), hours.start - ROW_HOURS, hours.stop, hours.start, now],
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
    rows = pd.DataFrame({"position": position, "hour": seconds_of(frame.time) // HOUR})
    rows["available_at"] = seconds_of(frame.available_at) if "available_at" in frame else ALWAYS
    run_at = seconds_of(frame.run_at) if "run_at" in frame else np.zeros(len(frame), np.int64)
    rows["run_at"] = np.where(run_at > 0, run_at, rows.available_at)
    quantities = _quantities(kind, frame)
    writer = _Writer(archive, kind, origin)
    with archive.transaction():
        for first in range(0, len(sites), STATIONS_AT_ONCE):
            some = sites[first : first + STATIONS_AT_ONCE]
            chosen = np.flatnonzero((position >= first) & (position < first + len(some)))
            part = rows.iloc[chosen].assign(position=position[chosen] - first)
            hours = range(int(part.hour.min()), int(part.hour.max()) + 1)
            stored = dict(read_run_values(archive, some, hours, np.iinfo(np.int64).max))
            for name, values in quantities.items():
                news = part.assign(value=values[chosen])[np.isfinite(values[chosen])]
                if name in stored:
                    news = _without_repeats(news, stored[name], to_seconds(now))
                writer.write(name, some, news)
    return writer.count


def _quantities(kind: str, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    if kind == "cams":
        which, models = pd.factorize(frame.model)
        ozone = frame[OZONE].to_numpy(np.float32)
        return {CAMS + model: np.where(which == at, ozone, np.nan) for at, model in enumerate(models)}
    columns = frame.columns.difference(["station", "time", "available_at", "run_at"])
    return {AHEAD + name: frame[name].to_numpy(np.float32) for name in columns}


def _without_repeats(news: pd.DataFrame, stored: RunValues, now: int) -> pd.DataFrame:
    """Drop what is stored already, and date the changes to undated values."""
    old = pd.DataFrame(vars(stored)).rename(columns={"value": "stored"})
    undated = (news.available_at == ALWAYS).to_numpy()

    def stored_under(key: list[str]) -> np.ndarray:
        newest = old.drop_duplicates(key, keep="last")[[*key, "stored"]]
        return news[key].merge(newest, how="left", on=key).stored.to_numpy()

    before = np.where(
        undated, stored_under(["position", "hour"]), stored_under(["position", "hour", "available_at"])
    )
    rounded_off = max(0.051, 1e-4 * np.ptp(stored.value)) if len(old) else 0  # the most that packing loses
    same = np.abs(before - news.value) <= rounded_off
    revised = undated & ~np.isnan(before)
    dated = news.assign(available_at=np.where(revised, now, news.available_at))
    return dated.assign(run_at=np.where(revised, now, news.run_at))[~same]


class _Writer:
    def __init__(self, archive: Archive, kind: str, origin: str) -> None:
        self.archive, self.kind, self.origin = archive, kind, origin
        self.run_ids: dict[tuple[int, int], int] = {}
        self.count = 0

    def write(self, name: str, sites: list[Site], news: pd.DataFrame) -> None:
        if news.empty:
            return
        self.count += len(news)
        run = ["run_at", "available_at"]
        start = np.where(news.available_at == ALWAYS, 0, news.groupby(run).hour.transform("min"))
        grouped = news.assign(block=(news.hour - start) // ROW_HOURS).groupby([*run, "position", "block"])
        heads, row = grouped.hour.min().reset_index(), grouped.ngroup().to_numpy()
        step = news.hour.to_numpy() - heads.hour.to_numpy()[row]
        values = np.full((len(heads), step.max() + 1), np.nan)
        values[row, step] = news.value
        base = np.floor(np.nanmin(values, axis=1))
        # Tenths, unless the row spans more than they can count.
        exponent = np.ceil(np.log10(np.maximum((np.nanmax(values, axis=1) - base) / LARGEST, 0.1)))
        quantity_id = numbers(self.archive, "quantities", [name])[name]
        self.archive.connection.executemany(
            "INSERT INTO run_values VALUES (?, ?, ?, ?, ?, ?, ?)",
            zip(
                np.array([site.id for site in sites])[heads.position].tolist(),
                heads.hour.tolist(),
                [quantity_id] * len(heads),
                [self._run_id(*times) for times in heads[run].to_numpy().tolist()],
                base.tolist(),
                exponent.tolist(),
                pack((values - base[:, None]) / 10.0 ** exponent[:, None]),
                strict=True,
            ),
        )

    def _run_id(self, run_at: int, available_at: int) -> int:
        if (run_at, available_at) not in self.run_ids:
            self.run_ids[run_at, available_at] = self.archive.value(
                "INSERT INTO runs VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                [self.kind, self.origin, run_at, available_at],
            )
        return self.run_ids[run_at, available_at]
