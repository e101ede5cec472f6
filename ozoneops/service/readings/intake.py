"""The one way that observations enter the archive: dated, merged with what is there, and reviewed."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.readings import FUTURE, KEY, measured_spans, read_readings, write_readings
from ozoneops.archive.tidy import seconds_of, sites_of
from ozoneops.columns import MEASURED, OZONE
from ozoneops.progress import Progress, silently
from ozoneops.service.readings.flagging import review_readings
from ozoneops.times import HOUR, to_seconds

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
    columns = [name for name in MEASURED if name in frame]
    values = frame[columns].astype("float64").replace([np.inf, -np.inf], np.nan)
    measured = values.notna().any(axis=1)
    if not measured.any():
        return Intake()
    sites, position = sites_of(archive, frame.station[measured])
    rows = values[measured].assign(
        station_id=np.array([site.id for site in sites])[position],
        hour=seconds_of(frame.time[measured]) // HOUR,
    )
    rows = rows.groupby(KEY, as_index=False).last()
    # Whole stations at a time, so that memory stays bounded.
    batch = np.searchsorted(rows.station_id, rows.station_id) // ROWS_AT_ONCE
    with archive.transaction():
        merger = _Merger(archive, to_seconds(now), round(delay_hours * HOUR), imported)
        written = []
        for _, part in rows.groupby(batch):
            written.append(merger.write(part))
            progress("Storing hours", part.index[-1] + 1, len(rows))
        changes = pd.concat(written)
        if changes.empty:
            return Intake()
        flagged = review_readings(archive, changes, now, progress) + merger.future
        if imported or (changes.hour < merger.now // HOUR - LIVE_HOURS)[changes.added].any():
            request_refit(archive)
    return Intake(int(changes.added.sum()), int((~changes.added).sum()), flagged)


class _Merger:
    def __init__(self, archive: Archive, now: int, delay: int, imported: bool) -> None:
        self.archive, self.now, self.delay, self.imported = archive, now, delay, imported
        self.followed = list(measured_spans(archive))
        self.future = 0

    def write(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Store the rows that are news, and give their `KEY`, whether each was `added`, and `first_ozone`."""
        hours = range(int(rows.hour.min()), int(rows.hour.max()) + 1)
        stored = rows[KEY].merge(
            read_readings(self.archive, rows.station_id.unique(), hours), how="left", on=KEY
        )
        stored.index = rows.index
        old = stored[list(MEASURED)].dropna(axis=1, how="all")
        given = rows.drop(columns=KEY)
        ended_at = (rows.hour + 1) * HOUR
        future = ended_at > self.now + CLOCK_SLACK_SECONDS
        old_news = ended_at <= self.now - LIVE_HOURS * HOUR
        live = ~old_news & (not self.imported)
        added = stored.available_at.isna()
        differs = given.notna() & (given != stored[given.columns])
        changed = differs.any(axis=1)
        # History may come one quantity at a time, and each was as available as the first.
        replaces = (differs & stored[given.columns].notna()).any(axis=1)
        fills = changed & ~added & ~replaces & old_news & (stored.flag != FUTURE)
        # The same value is news when it comes at last on time, or from the station after an import.
        changed |= ((stored.flag == FUTURE) & ~future) | (stored.imported.eq(True) & live)
        history = added & ~(live & rows.station_id.isin(self.followed))
        news = pd.concat([rows[KEY], given.combine_first(old)], axis=1).assign(
            available_at=np.select(
                [fills, history], [stored.available_at, np.minimum(ended_at + self.delay, self.now)], self.now
            ).astype(np.int64),
            flag=stored.flag.where(stored.flag != FUTURE).mask(future, FUTURE),
            imported=self.imported,
        )[changed]
        write_readings(self.archive, news, ~(added | fills)[changed])
        self.future += int((future & changed).sum())
        first_ozone = added | (fills & stored[OZONE].isna())
        return news[KEY].assign(added=(added | fills)[changed], first_ozone=first_ozone[changed])
