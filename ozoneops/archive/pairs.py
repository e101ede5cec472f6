"""Issued forecasts together with the measurements that judge them."""

import numpy as np
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import read_forecast
from ozoneops.archive.names import IN_LIST, listed
from ozoneops.archive.readings import FUTURE
from ozoneops.archive.stations import Site
from ozoneops.archive.tidy import positions_of
from ozoneops.verify.pairs import Pairs

_SOME = f"station_id {IN_LIST} AND hour >= ? AND hour < ?"


def read_measured(archive: Archive, sites: list[Site], hours: range, *, flagged: bool = False) -> NDArray:
    """Ozone [station, hour] as last revised: the sound readings, or the `flagged` ones too."""
    rows = archive.connection.execute(
        f"SELECT station_id, hour, o3_ugm3 FROM readings WHERE {_SOME} AND (flag IS NULL OR ? AND flag != ?)",
        [listed(site.id for site in sites), hours.start, hours.stop, flagged, FUTURE],
    )
    station_id, hour, ozone = np.array(rows.fetchall(), np.float64).reshape(-1, 3).T
    measured = np.full((len(sites), len(hours)), np.nan)
    measured[positions_of(sites, station_id.astype(int)), hour.astype(int) - hours.start] = ozone
    return measured


def read_warned(archive: Archive, sites: list[Site], issued: NDArray) -> dict[str, NDArray]:
    """[issue, station] for each rule that any of these issues warned of."""
    rows = archive.connection.execute(
        f"""SELECT hour, station_id, rule FROM probabilities JOIN rule_names ON id = rule_id
        WHERE hour {IN_LIST} AND station_id {IN_LIST} AND warned""",
        [listed(issued), listed(site.id for site in sites)],
    )
    hour, station_id, rule = np.array(rows.fetchall(), object).reshape(-1, 3).T
    rules, which = np.unique(rule, return_inverse=True)
    warned = np.zeros((len(rules), len(issued), len(sites)), bool)
    warned[which, np.searchsorted(issued, hour.astype(int)), positions_of(sites, station_id.astype(int))] = (
        True
    )
    return dict(zip(rules, warned, strict=True))


def whole_offsets(sites: list[Site]) -> NDArray:
    """Hours are whole in UTC, and each counts for the local hour in which it starts."""
    return np.floor([site.utc_offset_hours for site in sites]).astype(np.int64)


def read_pairs(
    archive: Archive,
    sites: list[Site],
    hours: range,
    issue_hours: range,
    measured_hours: range,
    *,
    first_position: int = 0,
    flagged: bool = False,
) -> Pairs:
    with archive.snapshot():
        forecast = read_forecast(archive, sites, issue_hours)
        return Pairs(
            hours=hours,
            stations=first_position + np.arange(len(sites)),
            utc_offsets=whole_offsets(sites),
            issued=forecast.issues.hours,
            series=forecast.series,
            probabilities=forecast.probabilities,
            warned=read_warned(archive, sites, forecast.issues.hours),
            measured=read_measured(archive, sites, measured_hours, flagged=flagged),
            measured_from=measured_hours.start,
        )
