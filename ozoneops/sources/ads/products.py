"""What is asked of the store, and when it appears there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import IO, Any

import pandas as pd

from ozoneops.archive.stations import Site
from ozoneops.config.sources import Sourcing
from ozoneops.sources.ads import grids, mos
from ozoneops.sources.places import EAST, NORTH, SOUTH, WEST, in_europe
from ozoneops.times import HOUR, to_seconds

EUROPE_MODELS = (
    "ensemble",
    *("chimere", "dehm", "emep", "euradim", "gemaq", "lotos", "match", "minni", "mocage", "monarch", "silam"),
)
Request = dict[str, Any]


@dataclass(frozen=True)
class Product:
    """What one job fetches of a run. Times are hours after the run's start."""

    name: str
    dataset: str
    models: tuple[str, ...]
    hours: range  # the hourly means that it gives
    earliest: float
    promised: float
    serves: Callable[[Site], bool]
    request: Callable[[datetime, Sequence[Site], Sequence[str]], Request]
    read: Callable[[IO[bytes], Sequence[Site]], pd.DataFrame]
    every: int = 24

    def newest_run(self, now: datetime, after_hours: float) -> int:
        """The hour at which the newest run of that age started."""
        return int((to_seconds(now) / HOUR - after_hours) // self.every) * self.every


def _in_europe(site: Site) -> bool:
    return in_europe(site.latitude, site.longitude)


def _area(sites: Sequence[Site], margin: float, bounds: tuple[float, float, float, float]) -> list[float]:
    """North, west, south and east. Edges snap inward, so the margin is at least a cell."""
    latitudes, longitudes = [site.latitude for site in sites], [site.longitude for site in sites]
    north, west, south, east = bounds
    return [
        min(north, math.ceil(10 * (max(latitudes) + margin)) / 10),
        max(west, math.floor(10 * (min(longitudes) - margin)) / 10),
        max(south, math.floor(10 * (min(latitudes) - margin)) / 10),
        min(east, math.ceil(10 * (max(longitudes) + margin)) / 10),
    ]


def _grid_request(run: datetime, leads: range, area: list[float]) -> Request:
    return {
        "variable": ["ozone"],
        "type": ["forecast"],
        "date": [f"{run:%Y-%m-%d}/{run:%Y-%m-%d}"],
        "time": [f"{run:%H:%M}"],
        "leadtime_hour": [str(lead) for lead in leads],
        "area": area,
        "data_format": "netcdf_zip",
    }


def _europe_request(hours: range, run: datetime, sites: Sequence[Site], models: Sequence[str]) -> Request:
    # The mean of an hour takes the instants at both its ends.
    area = _area(sites, grids.EUROPE_CELL_DEGREES, (NORTH, WEST, SOUTH, EAST))
    return _grid_request(run, range(hours.start, hours.stop + 1), area) | {
        "model": list(models),
        "level": ["0"],
    }


def _global_request(run: datetime, sites: Sequence[Site], models: Sequence[str]) -> Request:
    area = _area(sites, grids.GLOBAL_CELL_DEGREES, (90, -180, -90, 180))
    return _grid_request(run, range(0, grids.LAST_LEAD + 1, 3), area) | {"model_level": ["137"]}


def _mos_request(run: datetime, sites: Sequence[Site], models: Sequence[str]) -> Request:
    return {
        "variable": ["ozone"],
        "country": sorted({name for site in sites if (name := mos.country_name(site))}),
        "type": ["mos_optimised"],
        "leadtime_hour": [f"{lead}-{lead + 23}" for lead in range(0, mos.LEADS, 24)],
        "year": [f"{run:%Y}"],
        "month": [f"{run:%m}"],
        "day": [f"{run:%d}"],
        "include_station_metadata": "yes",
    }


def _europe(name: str, hours: range, earliest: float, promised: float) -> Product:
    return Product(
        name,
        "cams-europe-air-quality-forecasts",
        EUROPE_MODELS,
        hours,
        earliest,
        promised,
        _in_europe,
        partial(_europe_request, hours),
        grids.read_europe,
    )


EARLY = _europe("CAMS Europe to 48 h", range(48), earliest=6.75, promised=8)
LATE = _europe("CAMS Europe to 96 h", range(48, 96), earliest=8.5, promised=10)
GLOBAL = Product(
    "CAMS global",
    "cams-global-atmospheric-composition-forecasts",
    ("global",),
    range(grids.LAST_LEAD),
    earliest=8,
    promised=10,
    serves=lambda site: not _in_europe(site),
    request=_global_request,
    read=grids.read_global,
    every=12,
)
MOS = Product(
    "CAMS MOS",
    "cams-europe-air-quality-forecasts-optimised-at-observation-sites",
    ("mos",),
    range(mos.LEADS - 1),
    earliest=7,
    promised=14,  # no time is published
    serves=lambda site: mos.country_name(site) is not None,
    request=_mos_request,
    read=mos.read_mos,
)


def products_for(config: Sourcing, sites: Sequence[Site]) -> dict[Product, list[Site]]:
    """The products that serve any of the stations, most urgent first, each with those stations."""
    products = [EARLY, GLOBAL, *([MOS] if config.cams.mos else []), LATE]
    served = {product: [site for site in sites if product.serves(site)] for product in products}
    return {product: some for product, some in served.items() if some}
