"""CAMS's own forecast for stations: the ensemble, corrected with their measurements."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
import pandas as pd

from ozoneops.archive.stations import Site
from ozoneops.columns import OZONE
from ozoneops.geography import distances_km
from ozoneops.sources.faults import ProviderError, known_shape
from ozoneops.sources.hourly import hours_of, means_of_instants, tidy
from ozoneops.sources.places import country_of_zone, in_europe
from ozoneops.sources.zips import open_zip
from ozoneops.times import to_hour

LEADS = 96
SAME_STATION_KM = 1.0

_NAMES = """AT austria BE belgium BG bulgaria CH switzerland CY cyprus CZ czech_republic DE germany DK denmark
    EE estonia ES spain FI finland FR france GB united_kingdom GR greece HR croatia HU hungary IE ireland
    IT italy LT lithuania LU luxembourg LV latvia MT malta NL netherlands NO norway PL poland PT portugal
    RO romania SE sweden SI slovenia SK slovakia"""
_COUNTRIES = dict(re.findall(r"([A-Z]{2}) (\w+)", _NAMES))


def country_name(site: Site) -> str | None:
    """As a request spells it; None where the product has no stations."""
    code = _eea_code(site)[:2] or country_of_zone(site.timezone) or ""
    return _COUNTRIES.get(code) if in_europe(site.latitude, site.longitude) else None


def read_mos(zipped: IO[bytes], sites: Sequence[Site]) -> pd.DataFrame:
    """A tidy frame with `run_at`, for those of the stations that the product has."""
    with known_shape("the zip of station forecasts from ADS"), open_zip(zipped) as packed:
        dates = {
            match[1] for name in packed.namelist() if (match := re.search(r"mos_.*_(\d{4}-\d\d-\d\d)", name))
        }
        if len(dates) != 1:
            raise ProviderError(f"the zip of station forecasts from ADS holds {len(dates)} runs, not one")
        run = pd.Timestamp(dates.pop(), tz="UTC")
        rows = _tables(packed, "mos_").query("species == 'O3'")
        if rows.empty:
            raise ProviderError("the zip of station forecasts from ADS holds no ozone")
        lead = hours_of(pd.to_datetime(rows["datetime"], utc=True, format="ISO8601")) - to_hour(run)
        if lead.min() < 0 or lead.max() > LEADS:
            raise ValueError("its times lie outside its run")
        ozone = rows.conc_mos_micrograms_per_m3.astype(float)
        instants = ozone.where(ozone > -900).groupby([rows.station_id, lead]).last().unstack()
        codes = _codes(sites, _tables(packed, "station_list"), instants.index, run)
    means = means_of_instants(instants.reindex(index=list(codes.values()), columns=range(LEADS)).to_numpy())
    return tidy(list(codes), to_hour(run), {OZONE: means}).assign(model="mos", run_at=run)


def _tables(packed: ZipFile, prefix: str) -> pd.DataFrame:
    names = [name for name in packed.namelist() if Path(name).name.startswith(prefix)]
    return pd.concat([pd.read_csv(packed.open(name), sep=";") for name in names], ignore_index=True)


def _codes(
    sites: Sequence[Site], places: pd.DataFrame, having: pd.Index, run: pd.Timestamp
) -> dict[str, str]:
    """Each station's code in the product: its EEA code, or else that of the station in its place."""
    ended = pd.to_datetime(places.date_end, utc=True, errors="coerce", format="ISO8601")
    places = places[places.id.isin(having) & ~(ended < run)].dropna(subset=["lat", "lon"])
    codes = {site.station: _eea_code(site) for site in sites}
    if len(places):
        km = distances_km([s.latitude for s in sites], [s.longitude for s in sites], places.lat, places.lon)
        nearest = np.where(km.min(1) <= SAME_STATION_KM, places.id.to_numpy()[km.argmin(1)], "")
        codes = {station: code or near for (station, code), near in zip(codes.items(), nearest, strict=True)}
    return {station: code for station, code in codes.items() if code in having}


def _eea_code(site: Site) -> str:
    return site.source.removeprefix("eea:") if site.source.startswith("eea:") else ""
