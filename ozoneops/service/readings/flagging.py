"""Keeps the flags in the archive in step with quality control and the operator's rulings."""

from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops import geography
from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.flags import read_flags, read_ozone
from ozoneops.archive.readings import (
    Ruling,
    add_ruling,
    keys_of,
    read_readings,
    read_rulings,
    split_keys,
    write_flags,
)
from ozoneops.archive.stations import read_sites
from ozoneops.columns import OZONE
from ozoneops.forecast.panel import Ints
from ozoneops.progress import Progress, silently
from ozoneops.sources import quality
from ozoneops.times import HOUR, from_seconds, to_hour, to_seconds

OPERATOR = "operator"  # the flag of a reading that the operator excluded
CELLS_AT_ONCE = 3_000_000


class _Verdicts(NamedTuple):
    keys: Ints
    at_once: NDArray  # a flag, or ""
    final: NDArray
    settled_after: Ints  # seconds


def apply_ruling(archive: Archive, ruling: Ruling) -> int:
    """Exclude or restore a span, also for what is fetched later; count its stored readings."""
    with archive.transaction():
        add_ruling(archive, ruling)
        stored = read_readings(
            archive, [ruling.station_id], range(ruling.first_hour, ruling.last_hour + 1), [OZONE]
        )
        stored = stored.dropna(subset=OZONE)
        if len(stored):
            keys = keys_of(ruling.station_id, stored.hour.to_numpy())
            review_readings(archive, keys, keys[:0], from_seconds(ruling.made_at))
            request_refit(archive)
    return len(stored)


def review_readings(
    archive: Archive, changed: Ints, first_ozone: Ints, now: datetime, progress: Progress = silently
) -> int:
    """Judge again every reading that those with the keys `changed` bear on; count the newly flagged."""
    station_ids, changed_hours = split_keys(changed)
    sites = read_sites(archive)
    latitude, longitude = [site.latitude for site in sites], [site.longitude for site in sites]
    near = geography.neighbours(latitude, longitude, quality.NEIGHBOURS, quality.NEIGHBOURS_WITHIN_KM)
    touched = np.isin([site.id for site in sites], station_ids)
    affected = np.flatnonzero(touched | (touched[near] & (near >= 0)).any(axis=1))
    last = min(int(changed_hours.max()) + quality.CONTEXT_HOURS, to_hour(now))
    hours = range(int(changed_hours.min()) - quality.CONTEXT_HOURS, last + 1)
    if not hours:
        return 0
    most = max(4, CELLS_AT_ONCE // len(hours))
    flagged = done = 0
    for group in geography.compact_groups(np.take(latitude, affected), np.take(longitude, affected), most):
        judged = affected[group]
        loaded = np.union1d(judged, near[judged][near[judged] >= 0])
        local = np.where(np.isin(near[loaded], loaded), np.searchsorted(loaded, near[loaded]), -1)
        rows = _verdicts(archive, [sites[at].id for at in loaded], local, np.isin(loaded, judged), hours)
        if rows is not None:
            flagged += _write_verdicts(archive, rows, first_ozone, to_seconds(now))
        done += len(group)
        progress("Checking stations", done, len(affected))
    return flagged


def _verdicts(
    archive: Archive, ids: list[int], near: Ints, judged: NDArray[np.bool_], hours: range
) -> _Verdicts | None:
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
    return _Verdicts(
        keys_of(np.take(ids, station), hour + context.start),
        flags[at_once[wanted]],
        flags[final[wanted]],
        verdicts.settled_after_hours[wanted].astype(np.int64) * HOUR,
    )


def _write_verdicts(archive: Archive, rows: _Verdicts, first_ozone: Ints, now: int) -> int:
    """Loaded history gets its flags from when they could have been known; the rest from now."""
    stored, fresh = read_flags(archive, rows.keys), np.isin(rows.keys, first_ozone)
    held = np.where(fresh, rows.at_once, stored["flag"])
    settled_at = np.where(fresh, np.minimum(stored["available_at"] + rows.settled_after, now), now)
    for old, new, since in ((stored["flag"], held, stored["available_at"]), (held, rows.final, settled_at)):
        differs = old != new
        write_flags(archive, rows.keys[differs], new[differs], since[differs])
    return int(((rows.final != "") & (stored["flag"] == "")).sum())
