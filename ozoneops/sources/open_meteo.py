"""Open-Meteo: weather forecasts, and the CAMS ensemble without a token."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.archive.stations import Site
from ozoneops.columns import OZONE
from ozoneops.config.sources import URLS
from ozoneops.sources.faults import ProviderError, known_shape, listed
from ozoneops.sources.hourly import hours_of, means_of_instants, tidy, times_of
from ozoneops.sources.http import Access, Session, checked
from ozoneops.sources.keys import read_key
from ozoneops.sources.ledger import DAY, MINUTE, Meter
from ozoneops.sources.places import in_europe
from ozoneops.times import HOUR, from_hour

FREE = Meter("open_meteo", {MINUTE: 600, HOUR: 5000, DAY: 10_000})
LIVE_MARGIN = 1.1  # for retries
STATIONS_A_REQUEST = 50
BLOCK_HOURS = 12  # past forecasts are dated in blocks, which keeps them few
RUN_DELAY_HOURS = 8  # the longest that a global weather run takes to appear

# Each variable's column here, and the unit that it must come in.
VARIABLES = {
    "temperature_2m": ("temperature_c", "°C"),
    "relative_humidity_2m": ("relative_humidity_pct", "%"),
    "wind_speed_10m": ("wind_speed_ms", "m/s"),
    "wind_direction_10m": ("wind_direction_deg", "°"),
    "shortwave_radiation": ("radiation_wm2", "W/m²"),
    "precipitation": ("precipitation_mm", "mm"),
    "surface_pressure": ("pressure_hpa", "hPa"),
    "cloud_cover": ("cloud_cover_pct", "%"),
    "boundary_layer_height": ("boundary_layer_m", "m"),
}
KEPT_FROM_PAST_RUNS = [name for name in VARIABLES if name != "boundary_layer_height"]
_OF_THE_HOUR_BEFORE = ("shortwave_radiation", "precipitation")
_OZONE_UNIT = "μg/m³"


def meter_for(key: str | None, live_calls_a_day: float = 0) -> Meter:
    return FREE._replace(limits={}) if key else FREE._replace(live_a_day=LIVE_MARGIN * live_calls_a_day)


def weight_of(variables: int, hours: int) -> float:
    """How many calls one station counts for. The days asked for reach past both ends of the hours."""
    return max(1, variables / 10 * max(1, (hours / 24 + 2) / 14))


def days_back(horizon_hours: int) -> range:
    """The ages of past runs, in days, that together were known in time for every lead."""
    return range(1, math.ceil((horizon_hours + RUN_DELAY_HOURS + BLOCK_HOURS) / 24) + 1)


def cams_model(site: Site) -> str:
    return "ensemble" if in_europe(site.latitude, site.longitude) else "global"


class OpenMeteo:
    """Each method makes one request and gives a tidy frame."""

    def __init__(self, access: Access, live_calls_a_day: float = 0) -> None:
        self.access = access
        self.key = read_key("open_meteo_key", access.config.weather.key_file)
        self.http = Session(access, access.url("open_meteo"), meter_for(self.key, live_calls_a_day))

    def weather(self, sites: Sequence[Site], hours: range) -> pd.DataFrame:
        units = {name: unit for name, (_, unit) in VARIABLES.items()}
        values = self._hourly("open_meteo", "forecast", sites, hours, units, wind_speed_unit="ms")
        columns = {VARIABLES[name][0]: _hourly_means(name, values[name]) for name in VARIABLES}
        return tidy([site.station for site in sites], hours.start, columns)

    def past_weather(self, sites: Sequence[Site], hours: range, ages: range) -> pd.DataFrame:
        """What runs of one or more days before had said, dated when it had surely appeared."""
        keys = {(name, age): f"{name}_previous_day{age}" for name in KEPT_FROM_PAST_RUNS for age in ages}
        units = {key: VARIABLES[name][1] for (name, _), key in keys.items()}
        values = self._hourly(
            "open_meteo_previous_runs", "forecast", sites, hours, units, wind_speed_unit="ms"
        )
        frames = []
        for age in ages:
            columns = {VARIABLES[n][0]: _hourly_means(n, values[keys[n, age]]) for n in KEPT_FROM_PAST_RUNS}
            frame = tidy([site.station for site in sites], hours.start, columns)
            newest_run = (hours_of(frame.time) // BLOCK_HOURS + 1) * BLOCK_HOURS - 24 * age
            frames.append(
                frame.assign(run_at=times_of(newest_run), available_at=times_of(newest_run + RUN_DELAY_HOURS))
            )
        return pd.concat(frames, ignore_index=True)

    def ozone(self, sites: Sequence[Site], hours: range) -> pd.DataFrame:
        """For stations that share a `cams_model`."""
        model = cams_model(sites[0])
        # The nearest cell, as from ADS, and not the nearest on land.
        query = {
            "domains": "cams_europe" if model == "ensemble" else "cams_global",
            "cell_selection": "nearest",
        }
        values = self._hourly(
            "open_meteo_air_quality", "air-quality", sites, hours, {"ozone": _OZONE_UNIT}, **query
        )
        stations = [site.station for site in sites]
        return tidy(stations, hours.start, {OZONE: means_of_instants(values["ozone"])}).assign(model=model)

    def _hourly(
        self,
        service: str,
        path: str,
        sites: Sequence[Site],
        hours: range,
        units: dict[str, str],
        **query: str,
    ) -> dict[str, NDArray]:
        """Each variable over [station, stamp], from the start of the first hour to the end of the last."""
        url = self.access.url(service)
        if self.key:
            query["apikey"] = self.key
            url = url.replace("://", "://customer-") if url == URLS[service] else url
        query |= {
            "latitude": ",".join(f"{site.latitude:.4f}" for site in sites),
            "longitude": ",".join(f"{site.longitude:.4f}" for site in sites),
            "hourly": ",".join(units),
            "timezone": "GMT",
            "start_date": f"{from_hour(hours.start):%Y-%m-%d}",
            "end_date": f"{from_hour(hours.stop):%Y-%m-%d}",
        }
        weight = len(sites) * weight_of(len(units), len(hours))
        reply = self.http.request("GET", f"{url}/{path}", params=query, weight=weight, alone=True)
        with known_shape("Open-Meteo's reply"):
            # A point outside the model has a bare nan, which is not JSON.
            body = json.loads(re.sub(rb":\s*nan\b", b":null", checked(reply).content))
            points = [body] if isinstance(body, dict) else listed(body)
            if len(points) != len(sites):
                raise ValueError(f"it has {len(points)} places for {len(sites)} stations")
            values = np.stack(
                [_values(point, range(hours.start, hours.stop + 1), units) for point in points], 1
            )
        if np.isnan(values).all() and not self.access.for_history:
            raise ProviderError(f"Open-Meteo has no values for {sites[0].station} for these hours")
        return dict(zip(units, values, strict=True))


def _values(point: dict[str, Any], stamps: range, units: dict[str, str]) -> NDArray:
    if point["latitude"] is None:
        return np.full((len(units), len(stamps)), np.nan)
    if point["utc_offset_seconds"] != 0:
        raise ValueError("its times are not in GMT")
    times = np.array(point["hourly"]["time"], "datetime64[h]").astype(np.int64)
    table = pd.DataFrame(np.array([point["hourly"][name] for name in units], float).T, times, list(units))
    for name, unit in units.items():
        # Replies spell micro with the Greek letter or with the micro sign.
        if (given := point["hourly_units"][name]).replace("µ", "μ") != unit and table[name].notna().any():
            raise ValueError(f"{name} is in {given}, not {unit}")
    return table.reindex(stamps).to_numpy().T


def _hourly_means(name: str, values: NDArray) -> NDArray:
    if name in _OF_THE_HOUR_BEFORE:
        return values[:, 1:]
    if name == "wind_direction_10m":
        return np.angle(means_of_instants(np.exp(1j * np.radians(values))), deg=True).round(1) % 360
    return means_of_instants(values)
