"""The one way that observations enter the archive: dated, merged with what is there, and reviewed."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.readings import FUTURE, keys_of, measured_spans, readings_at, split_keys, write_readings
from ozoneops.archive.tidy import seconds_of, sites_of
from ozoneops.columns import MEASURED, OZONE
from ozoneops.forecast.panel import Ints
from ozoneops.progress import Progress, silently
from ozoneops.service.readings.flagging import review_readings
from ozoneops.times import HOUR, to_hour, to_seconds

LIVE_HOURS = 72  # a new reading older than this is history, and dated as such
CLOCK_SLACK_SECONDS = 300
ROWS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Intake:
    added: int = 0
    revised: int = 0
    flagged: int = 0


def store_observations(
    archive: Archive,
    frame: pd.DataFrame,
    now: datetime,
    *,
    delay_hours: float = 0,
    imported: bool = False,
    progress: Progress = silently,
) -> Intake:
    """Store a tidy frame, all or nothing. Storing it again changes nothing.

    Revisions and a station's newest hours count as available from `now`, and history from the end of
    its hour plus `delay_hours`, the source's usual delay.
    """
    keys, values = _by_key(archive, frame)
    if not len(keys):
        return Intake()
    # Whole stations at a time, so that memory stays bounded.
    station_ids, _ = split_keys(keys)
    starts = np.unique(np.searchsorted(station_ids, station_ids[::ROWS_AT_ONCE]))
    with archive.transaction():
        merger = _Merger(archive, to_seconds(now), round(delay_hours * HOUR), imported)
        written = []
        for start, stop in pairwise([*starts, len(keys)]):
            part = {name: column[start:stop] for name, column in values.items()}
            written.append(merger.write(keys[start:stop], part))
            progress("Storing hours", stop, len(keys))
        changed, added, first_ozone = map(np.concatenate, zip(*written, strict=True))
        if not len(changed):
            return Intake()
        flagged = review_readings(archive, changed, changed[first_ozone], now, progress) + merger.future
        _, new_hours = split_keys(changed[added])
        if imported or (new_hours < to_hour(now) - LIVE_HOURS).any():
            request_refit(archive)
    return Intake(int(added.sum()), int((~added).sum()), flagged)


def _by_key(archive: Archive, frame: pd.DataFrame) -> tuple[Ints, dict[str, NDArray]]:
    """The keys of the hours with any value, in order, and the last value of each quantity for them."""
    given = {name: frame[name].to_numpy("float64", na_value=np.nan) for name in MEASURED if name in frame}
    finite = {name: np.isfinite(column) for name, column in given.items()}
    measured = np.any([np.zeros(len(frame), bool), *finite.values()], axis=0)
    if not measured.any():
        return np.zeros(0, np.int64), {}
    sites, position = sites_of(archive, frame.station[measured])
    station_ids = np.array([site.id for site in sites])[position]
    keys, row = np.unique(keys_of(station_ids, seconds_of(frame.time)[measured] // HOUR), return_inverse=True)
    values = {name: np.full(len(keys), np.nan) for name in given}
    for name, column in given.items():
        values[name][row[finite[name][measured]]] = column[finite[name]]
    return keys, values


class _Merger:
    def __init__(self, archive: Archive, now: int, delay: int, imported: bool) -> None:
        self.archive, self.now, self.delay, self.imported = archive, now, delay, imported
        self.followed = list(measured_spans(archive))
        self.future = 0

    def write(self, keys: Ints, given: dict[str, NDArray]) -> tuple[Ints, NDArray, NDArray]:
        """Store the rows that are news. Give their keys, and mark the added ones and the first ozone."""
        station_ids, hours = split_keys(keys)
        present, stored = readings_at(self.archive, keys)
        ended_at = (hours + 1) * HOUR
        future, was_future = ended_at > self.now + CLOCK_SLACK_SECONDS, stored["flag"] == FUTURE
        old_news = ended_at <= self.now - LIVE_HOURS * HOUR
        live = ~old_news & (not self.imported)
        old, new = (np.array([values[name] for name in given]) for values in (stored, given))
        differs = ~np.isnan(new) & (new != old)
        changed = differs.any(axis=0)
        # History may come one quantity at a time, and each was as available as the first.
        fills = changed & present & ~(differs & ~np.isnan(old)).any(axis=0) & old_news & ~was_future
        # The same value is news when it comes at last on time, or from the station after an import.
        changed |= (was_future & ~future) | (stored["imported"] & live)
        history = ~present & ~(live & np.isin(station_ids, self.followed))
        available_at = np.where(history, np.minimum(ended_at + self.delay, self.now), self.now)
        news = {
            "station_id": station_ids,
            "hour": hours,
            "available_at": np.where(fills, stored["available_at"], available_at),
            "flag": np.where(future, FUTURE, np.where(was_future, np.array(None), stored["flag"])),
            "imported": (fills & stored["imported"]) | self.imported,
            **{name: stored[name] for name in MEASURED if not np.isnan(stored[name]).all()},
            **dict(zip(given, np.where(differs, new, old), strict=True)),
        }
        added = ~present | fills
        write_readings(
            self.archive, {name: column[changed] for name, column in news.items()}, ~added[changed]
        )
        self.future += int((future & changed).sum())
        return keys[changed], added[changed], (added & np.isnan(stored[OZONE]))[changed]
