"""Sources that are tidy folders. A folder is read whole each time, and the days that changed are stored."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import Site, active_sites
from ozoneops.archive.tidy import seconds_of
from ozoneops.errors import OzoneopsError
from ozoneops.service.fetch.outcomes import Outcome
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.folder import read_cams, read_observations, read_weather
from ozoneops.times import HOUR, to_hour

HISTORY_DAYS = 7  # new values for days further back than this call for a refit


def fetch_folder_observations(archive: Archive, sites: list[Site], now: datetime) -> Outcome:
    by_folder: dict[str, list[Site]] = defaultdict(list)
    for site in sites:
        by_folder[site.source.removeprefix("folder:")].append(site)
    outcome, faults = Outcome("folder"), []
    for folder, fed in by_folder.items():
        try:
            frame = read_observations(Path(folder))
        except (OzoneopsError, OSError) as error:
            faults.append(str(error))
            continue
        present = set(frame.station.unique())
        for site in fed:
            absent = f"{folder} has no observations of {site.station!r}; the id must be the same there"
            outcome.stations[site] = None if site.station in present else absent
        store = partial(_store_observations, archive, now)
        outcome.counts += _store_changes(archive, f"observations {folder}", frame, fed, store, to_hour(now))
    outcome.fault = "; ".join(faults) or None
    return outcome


def fetch_folder_runs(archive: Archive, kind: str, folder: str, now: datetime) -> Outcome:
    try:
        Path(folder).stat()  # the file is optional, but its folder is not
        frame = (read_weather if kind == "weather" else read_cams)(Path(folder))
    except (OzoneopsError, OSError) as error:
        return Outcome("folder", fault=str(error))
    store = partial(_store_runs, archive, kind, now)
    return Outcome("folder", _store_changes(archive, f"{kind} {folder}", frame, active_sites(archive), store))


def _store_observations(archive: Archive, now: datetime, frame: pd.DataFrame) -> Counter[str]:
    return Counter(vars(store_observations(archive, frame, now)))


def _store_runs(archive: Archive, kind: str, now: datetime, frame: pd.DataFrame) -> Counter[str]:
    values = store_runs(archive, kind, frame, "folder", now)
    if values and frame.time.min() < now - pd.Timedelta(days=HISTORY_DAYS):
        request_refit(archive)
    return Counter(values=values)


def _store_changes(
    archive: Archive,
    name: str,
    frame: pd.DataFrame,
    sites: list[Site],
    store: Callable[[pd.DataFrame], Counter[str]],
    unfinished_hour: int | None = None,
) -> Counter[str]:
    """Store the days whose digest has changed. One with a reading from the future is offered every time."""
    frame = frame[frame.station.isin([site.station for site in sites])]
    if frame.empty:
        return Counter()
    hour = seconds_of(frame.time) // HOUR
    day_of_row, days = pd.factorize(hour // 24)
    sums = np.zeros(len(days), np.uint64)
    np.add.at(sums, day_of_row, pd.util.hash_pandas_object(frame, index=False).to_numpy())
    digests: dict[str, int | None] = dict(zip(map(str, days), sums.tolist(), strict=True))
    if unfinished_hour is not None:
        digests |= dict.fromkeys(map(str, np.unique(hour[hour >= unfinished_hour] // 24)))
    state = {"for": [list(frame.columns), sorted(site.id for site in sites)], "days": digests}
    before = read_memo(archive, f"digests of {name}", {})
    known = before["days"] if before.get("for") == state["for"] else {}
    changed = np.array([digest is None or known.get(day) != digest for day, digest in digests.items()])
    if not changed.any():
        return Counter()
    with archive.transaction():
        counts = store(frame[changed[day_of_row]])
        if state != before:
            write_memo(archive, f"digests of {name}", state)
    return counts
