"""Keeps the flags in the archive in step with quality control and the operator's rulings."""

from datetime import datetime

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops import geography
from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.flags import read_flags, read_ozone
from ozoneops.archive.readings import (
    KEY,
    Ruling,
    add_ruling,
    read_readings,
    read_rulings,
    write_flags,
)
from ozoneops.archive.stations import read_sites
from ozoneops.columns import OZONE
from ozoneops.progress import Progress, silently
from ozoneops.sources import quality
from ozoneops.times import HOUR, from_seconds, to_hour, to_seconds

OPERATOR = "operator"  # the flag of a reading that the operator excluded
CELLS_AT_ONCE = 3_000_000


def apply_ruling(archive: Archive, ruling: Ruling) -> int:
    """Exclude or restore a span, also for what is fetched later; count its stored readings."""
    with archive.transaction():
        add_ruling(archive, ruling)
        stored = read_readings(
            archive, [ruling.station_id], range(ruling.first_hour, ruling.last_hour + 1), [OZONE]
        )
        stored = stored.dropna(subset=OZONE)
        if len(stored):
            review_readings(archive, stored[KEY].assign(first_ozone=False), from_seconds(ruling.made_at))
            request_refit(archive)
    return len(stored)


def review_readings(
    archive: Archive, changes: pd.DataFrame, now: datetime, progress: Progress = silently
) -> int:
    """Judge again every reading that `changes` (`KEY`, `first_ozone`) bear on; count the newly flagged."""
    sites = read_sites(archive)
    latitude, longitude = [site.latitude for site in sites], [site.longitude for site in sites]
    near = geography.neighbours(latitude, longitude, quality.NEIGHBOURS, quality.NEIGHBOURS_WITHIN_KM)
    touched = np.isin([site.id for site in sites], changes.station_id.unique())
    affected = np.flatnonzero(touched | (touched[near] & (near >= 0)).any(axis=1))
    last = min(int(changes.hour.max()) + quality.CONTEXT_HOURS, to_hour(now))
    hours = range(int(changes.hour.min()) - quality.CONTEXT_HOURS, last + 1)
    if not hours:
        return 0
    most = max(4, CELLS_AT_ONCE // len(hours))
    added = changes.loc[changes.first_ozone, KEY]
    flagged = done = 0
    for group in geography.compact_groups(np.take(latitude, affected), np.take(longitude, affected), most):
        judged = affected[group]
        loaded = np.union1d(judged, near[judged][near[judged] >= 0])
        local = np.where(np.isin(near[loaded], loaded), np.searchsorted(loaded, near[loaded]), -1)
        rows = _verdicts(archive, [sites[at].id for at in loaded], local, np.isin(loaded, judged), hours)
        if rows is not None:
            flagged += _write_verdicts(archive, rows, added, to_seconds(now))
        done += len(group)
        progress("Checking stations", done, len(affected))
    return flagged


def _verdicts(
    archive: Archive, ids: list[int], near: NDArray[np.int64], judged: NDArray[np.bool_], hours: range
) -> pd.DataFrame | None:
    """The `judged` stations' readings on which quality control, the operator or the archive has a flag."""
    context = range(hours.start - quality.CONTEXT_HOURS, hours.stop + quality.CONTEXT_HOURS)
    ozone, flagged = read_ozone(archive, ids, context)
    verdicts = quality.review(ozone, near)
    flags = np.array([flag or "" for flag in (*quality.FLAGS, OPERATOR)], object)
    at_once, final = verdicts.at_once, verdicts.final
    for ruling in read_rulings(archive, hours):
        if ruling.station_id in ids:
            span = slice(max(0, ruling.first_hour - context.start), ruling.last_hour + 1 - context.start)
            ruled = ids.index(ruling.station_id), span
            at_once[ruled] = final[ruled] = len(flags) - 1 if ruling.excluded else 0
    wanted = ((at_once > 0) | (final > 0) | flagged) & ~np.isnan(ozone) & judged[:, None]
    wanted[:, : quality.CONTEXT_HOURS] = wanted[:, -quality.CONTEXT_HOURS :] = False
    if not wanted.any():
        return None
    station, hour = np.nonzero(wanted)
    return read_flags(archive, np.take(ids, station), hour + context.start).assign(
        at_once=flags[at_once[wanted]],
        final=flags[final[wanted]],
        settled_after=verdicts.settled_after_hours[wanted].astype(np.int64) * HOUR,
    )


def _write_verdicts(archive: Archive, rows: pd.DataFrame, added: pd.DataFrame, now: int) -> int:
    """Loaded history gets its flags from when they could have been known; the rest from now."""
    fresh = np.isin(rows.station_id * 2**32 + rows.hour, added.station_id * 2**32 + added.hour)
    held = rows.at_once.where(fresh, rows.flag)
    settled_at = np.where(fresh, np.minimum(rows.available_at + rows.settled_after, now), now)
    for change in (
        rows.assign(flag=held)[held != rows.flag],
        rows.assign(flag=rows.final, available_at=settled_at)[rows.final != held],
    ):
        write_flags(archive, change.assign(flag=change.flag.where(change.flag != "")))
    return int(((rows.final != "") & (rows.flag == "")).sum())
