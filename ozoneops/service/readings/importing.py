"""Brings station history from files into the archive, all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.stations import sync_stations
from ozoneops.columns import OZONE
from ozoneops.config import Config
from ozoneops.config.sources import Station
from ozoneops.errors import OzoneopsError
from ozoneops.progress import Progress, silently
from ozoneops.service.readings.import_checks import disagreements, implausible, ozone_by_station
from ozoneops.service.readings.intake import Intake, store_observations
from ozoneops.service.readings.station_matching import ANOTHER_SITE_KM, km_apart, match_stations
from ozoneops.sources.tables.options import Options
from ozoneops.sources.tables.reader import read_file
from ozoneops.sources.tables.sheet import some
from ozoneops.sources.tables.sites import Place
from ozoneops.sources.tables.table import Table, merged
from ozoneops.spreadsheet import as_text
from ozoneops.times import standard_offset_hours

LINES_AT_ONCE = 200_000


@dataclass
class History:
    """What the files hold, under the ids that it is to be stored with."""

    tables: list[Table]
    ids: dict[str, str]  # by the name in the files
    frame: pd.DataFrame
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def ozone(self) -> dict[str, pd.Series]:
        return ozone_by_station(self.frame)


class _TrialOver(Exception):
    """Rolls a dry run back."""


def read_history(
    paths: Sequence[Path],
    options: Options,
    configured: Sequence[Station] | None,
    progress: Progress = silently,
) -> History:
    """Without `configured` stations, the files' own names stand."""
    tables: list[Table] = []
    warnings = []
    for done, path in enumerate(paths):
        progress("Reading files", done, len(paths))
        read, passed_over = read_file(path, options)
        tables += read
        warnings += [*passed_over, *(warning for table in read for warning in table.warnings)]
    progress("Reading files", len(paths), len(paths))
    if not any(table.has_ozone for table in tables):
        raise OzoneopsError("\n".join(warnings))
    places = {
        name: table.places.get(name, Place()) for table in tables for name in table.frame.station.unique()
    }
    ids = match_stations(places, options.stations, configured)
    if left := [name for name in places if name not in ids]:
        why = (
            "not asked for"
            if configured is None
            else "not asked for or not configured (see --station NAME=ID)"
        )
        warnings.append(f"{len(left):,} of {len(places):,} stations left out, as {why}: {some(left, 10)}")
    frame = pd.concat([_with_ids(table.frame, ids) for table in tables], ignore_index=True)
    if len(tables) > 1 or len(set(ids.values())) < len(ids):
        warnings += _contradictions(frame)
        frame = merged([frame])
    history = History(tables, ids, frame, warnings)
    if not history.ozone:
        raise OzoneopsError(f"the files have no ozone for {some(sorted(set(ids.values())))}")
    history.warnings += _doubts(history, places, {station.id: station for station in configured or ()})
    return history


def store_history(
    archive: Archive,
    config: Config,
    history: History,
    now: datetime,
    *,
    dry_run: bool = False,
    progress: Progress = silently,
) -> Intake:
    """Adds to the history's warnings where it disagrees with what was stored."""
    with suppress(_TrialOver), archive.transaction():
        sync_stations(archive, config.stations)
        history.warnings += disagreements(archive, history.ozone)
        intake = store_observations(archive, history.frame, now, imported=True, progress=progress)
        if dry_run:
            raise _TrialOver
    return intake


def csv_pieces(frame: pd.DataFrame) -> Iterator[str]:
    """The tidy layout, in order of station and time."""
    frame = frame.sort_values(["station", "time"])
    for first in range(0, len(frame), LINES_AT_ONCE):
        part = frame.iloc[first : first + LINES_AT_ONCE]
        times = np.datetime_as_string(part.time.to_numpy("datetime64[s]"), timezone="UTC")
        stations = part.station.map({name: as_text(name) for name in part.station.unique()})
        yield part.assign(station=stations, time=times).to_csv(index=False, header=not first)


def _with_ids(frame: pd.DataFrame, ids: dict[str, str]) -> pd.DataFrame:
    position, names = pd.factorize(frame.station)
    stations = pd.array([ids.get(name) for name in names], "str").take(position)
    return frame.assign(station=stations)[~stations.isna()]


def _contradictions(frame: pd.DataFrame) -> Iterator[str]:
    key = ["station", "time"]
    twice = frame.loc[frame.duplicated(key, keep=False), [*key, OZONE]].dropna().drop_duplicates()
    if count := twice.duplicated(key).sum():
        stations = some(list(twice.station[twice.duplicated(key)].unique()), 5)
        yield f"the tables differ on {count:,} hours of {stations}; the later table's values were taken"


def _doubts(history: History, places: dict[str, Place], configured: dict[str, Station]) -> Iterator[str]:
    solar_offsets: dict[str, float] = {}
    for table in history.tables:
        for name in table.frame.station.unique() if table.timezone else ():
            solar_offsets[history.ids.get(name, "")] = standard_offset_hours(table.timezone)
    for name, station in history.ids.items():
        place = places[name]
        if station in configured:
            solar_offsets[station] = configured[station].longitude / 15
            if (km := max(km_apart(place, [configured[station]]), default=0)) > ANOTHER_SITE_KM:
                yield f"{station!r}: the file's {name!r} lies {km:,.0f} km from it; check --station"
        elif place.position:
            solar_offsets[station] = place.position[1] / 15
    for station, ozone in history.ozone.items():
        yield from implausible(station, ozone, solar_offsets.get(station))
