"""The as-of read: a panel of what had arrived."""

import numpy as np
import xarray as xr

from ozoneops.archive import Archive
from ozoneops.archive.readings import FUTURE, read_revisions
from ozoneops.archive.runs import read_run_values
from ozoneops.archive.stations import Site
from ozoneops.archive.tidy import positions_of
from ozoneops.columns import MEASURED, OZONE
from ozoneops.forecast.panel import Panel, Vintages


def read_panel(
    archive: Archive,
    sites: list[Site],
    hours: range,
    now: int,
    *,
    asked_from: int = 0,
    ahead_from: int | None = None,
) -> Panel:
    """The inputs for `hours` that had arrived by the second `now`.

    Two promises make it cheaper: that nobody asks what was known before the second `asked_from`,
    and that nobody asks for weather and CAMS forecasts for hours before `ahead_from`.
    """
    with archive.snapshot():
        readings = read_revisions(archive, [site.id for site in sites], hours, now)
        ahead = read_run_values(archive, sites, range(ahead_from or hours.start, hours.stop), now)
        inputs = {name: values.vintages(len(sites), hours, asked_from) for name, values in ahead}
    kept = readings["flag"] != FUTURE
    readings[OZONE][readings["flag"].astype(bool)] = np.nan
    cell = (positions_of(sites, readings["station_id"]) * len(hours) + readings["hour"] - hours.start)[kept]
    for name in MEASURED:
        value = readings[name][kept].astype(np.float32)
        if not np.isnan(value).all():
            since = readings["available_at"][kept]
            inputs[name] = Vintages.collect(len(sites) * len(hours), cell, value, since, asked_from)
    return Panel(_coordinates(sites), hours, now, inputs)


def _coordinates(sites: list[Site]) -> xr.Dataset:
    facts = {
        "latitude": [site.latitude for site in sites],
        "longitude": [site.longitude for site in sites],
        "timezone": [site.timezone for site in sites],
        "utc_offset_hours": [site.utc_offset_hours for site in sites],
    }
    coordinates = {name: ("station", values) for name, values in facts.items()}
    return xr.Dataset(coords={"station": np.array([site.station for site in sites], object), **coordinates})
