"""From the columns of a tidy frame to the archive's numbers."""

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.stations import Site, read_sites
from ozoneops.forecast.panel import Ints


def seconds_of(times: pd.Series) -> Ints:
    """Seconds since 1970; 0 where there is no time."""
    seconds = times.dt.tz_convert("UTC").dt.as_unit("s").to_numpy("datetime64[s]")
    return np.where(np.isnat(seconds), 0, seconds.astype(np.int64))


def sites_of(archive: Archive, stations: pd.Series) -> tuple[list[Site], Ints]:
    """The stations that a frame names, and each row's position among them."""
    position, names = pd.factorize(stations)
    return read_sites(archive, list(names)), position


def positions_of(sites: list[Site], station_ids: Ints) -> Ints:
    position = np.full(max((site.id for site in sites), default=0) + 1, -1)
    position[[site.id for site in sites]] = np.arange(len(sites))
    return position[station_ids]
