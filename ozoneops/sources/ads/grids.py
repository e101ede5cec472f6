"""Ozone at stations from the NetCDF files of CAMS Europe and CAMS global."""

import re
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from ozoneops.archive.stations import Site
from ozoneops.columns import OZONE
from ozoneops.sources.faults import ProviderError, known_shape
from ozoneops.sources.hourly import means_of_instants, tidy
from ozoneops.sources.zips import open_zip
from ozoneops.times import from_seconds, to_hour

EUROPE_CELL_DEGREES = 0.1
GLOBAL_CELL_DEGREES = 0.4
LAST_LEAD = 120
AIR_UG_PER_M3 = 1.204e9  # at 20 °C, to which monitors refer their readings


def read_europe(zipped: IO[bytes], sites: Sequence[Site]) -> pd.DataFrame:
    """A tidy frame with `run_at`, for each model that has a file."""
    frames = []
    with known_shape("the zip from ADS"), _datasets(zipped) as datasets:
        for name, dataset in datasets:
            start = re.fullmatch(r"FORECAST time from (\d{8})", dataset.time.attrs["long_name"])
            model = re.fullmatch(r"([A-Z]+)_FORECAST(_[\d-]+)?\.nc", name)
            if not (start and model):
                raise ProviderError(f"{name} from ADS is not a forecast: {dataset.time.attrs['long_name']}")
            ozone = _ozone(name, dataset, "o3_conc", ("µg/m3", "μg/m3")).sel(level=0)
            instants = _at_sites(ozone, "time", sites, EUROPE_CELL_DEGREES)
            run = datetime.strptime(start[1], "%Y%m%d").replace(tzinfo=UTC)
            frame = _hourly(sites, run, dataset.time.to_numpy(), instants, step=1)
            frames.append(frame.assign(model="ensemble" if model[1] == "ENS" else model[1].lower()))
        return pd.concat(frames, ignore_index=True)


def read_global(zipped: IO[bytes], sites: Sequence[Site]) -> pd.DataFrame:
    frames = []
    with known_shape("the zip from ADS"), _datasets(zipped) as datasets:
        for name, dataset in datasets:
            ozone = _ozone(name, dataset, "go3", ("kg kg**-1",)).squeeze("forecast_reference_time")
            (level,) = set(ozone.dims) - {"forecast_period", "latitude", "longitude"}
            lowest = ozone.sel({level: ozone[level].max()})  # model levels count downwards, as pressure does
            instants = _at_sites(lowest, "forecast_period", sites, GLOBAL_CELL_DEGREES) * AIR_UG_PER_M3
            run = from_seconds(int(ozone.forecast_reference_time))
            frames.append(_hourly(sites, run, ozone.forecast_period.to_numpy(), instants, step=3))
        return pd.concat(frames, ignore_index=True).assign(model="global")


@contextmanager
def _datasets(zipped: IO[bytes]) -> Iterator[Iterator[tuple[str, xr.Dataset]]]:
    def each(scratch: Path) -> Generator[tuple[str, xr.Dataset], None, None]:
        for name in names:
            with packed.open(name) as source, scratch.open("wb") as target:
                shutil.copyfileobj(source, target)
            with xr.open_dataset(
                scratch, engine="netcdf4", decode_times=False, decode_timedelta=False
            ) as opened:
                yield Path(name).name, opened

    with open_zip(zipped) as packed, TemporaryDirectory() as folder:
        names = [name for name in packed.namelist() if name.endswith(".nc")]
        if not names:
            raise ProviderError("the zip from ADS holds no NetCDF file")
        with closing(each(Path(folder, "member.nc"))) as datasets:
            yield datasets


def _ozone(name: str, dataset: xr.Dataset, variable: str, units: tuple[str, ...]) -> xr.DataArray:
    if variable not in dataset:
        raise ProviderError(f"{name} from ADS holds no ozone")
    if (unit := dataset[variable].attrs["units"]) not in units:
        raise ProviderError(f"{name} from ADS gives ozone in {unit}, not {units[0]}")
    return dataset[variable]


def _at_sites(field: xr.DataArray, time: str, sites: Sequence[Site], cell_degrees: float) -> NDArray:
    """[station, time] from the cell that each station lies in, or NaN where the file has no such cell."""
    north = np.abs(np.subtract.outer([site.latitude for site in sites], field.latitude.to_numpy()))
    east = np.subtract.outer([site.longitude for site in sites], field.longitude.to_numpy())
    east = np.abs((east + 180) % 360 - 180)  # files count longitude from 0 to 360, or from -180
    values = field.transpose("latitude", "longitude", time).to_numpy()[north.argmin(1), east.argmin(1)]
    inside = np.maximum(north.min(1), east.min(1)) <= 0.51 * cell_degrees
    return np.where(inside[:, None], values, np.nan)


def _hourly(
    sites: Sequence[Site], run: datetime, leads: NDArray, instants: NDArray, step: int
) -> pd.DataFrame:
    if leads.min() < 0 or leads.max() > LAST_LEAD or (leads % 1).any():
        raise ProviderError(f"a file from ADS has the leads {leads.min():g} to {leads.max():g}: not one run")
    first = int(leads.min())
    regular = pd.DataFrame(instants, columns=leads.astype(int)).reindex(
        columns=range(first, int(leads.max()) + 1, step)
    )
    means = means_of_instants(regular.to_numpy(), step)
    frame = tidy([site.station for site in sites], to_hour(run) + first, {OZONE: means})
    return frame.assign(run_at=run)
