"""The EEA's download service, for all Europe: one Parquet file for each sampling point's whole series."""

from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import requests

from ozoneops.columns import OZONE
from ozoneops.sources.faults import ProviderError, known_shape
from ozoneops.sources.hourly import by_hour, on_clock
from ozoneops.sources.http import as_file, checked
from ozoneops.sources.ledger import Meter
from ozoneops.sources.networks import BY_FORMULA, Listed, Network
from ozoneops.sources.places import european_zone, in_europe, is_european
from ozoneops.sources.tables.portals import EEA_OTHER_ZONES, EEA_POLLUTANTS, EEA_ZONE
from ozoneops.sources.zips import open_zip
from ozoneops.times import zone

UP_TO_DATE, VERIFIED = 1, 2
MOST_ROWS = 1_000_000
LIST_SECONDS = 240
LIST_BYTES = 500_000_000

_VOCABULARY = "http://dd.eionet.europa.eu/vocabulary/aq/pollutant/"
_POLLUTANT_CODES = {quantity: code for code, quantity in EEA_POLLUTANTS.items()}
_STATION_COLUMNS = {
    "Air Pollutant": "pollutant",
    "Sampling Point Id": "point",
    "Air Quality Station EoI Code": "code",
    "Air Quality Station Name": "title",
    "Latitude": "latitude",
    "Longitude": "longitude",
    "Air Quality Station Area": "area",
    "Air Quality Station Type": "kind",
    "Operational Activity End": "ended",
}
_ISLANDS = ((27, 30, -19, -13), (36, 40, -32, -24))  # the Canaries and the Azores: south, north, west, east


class Sensor(NamedTuple):
    country: str
    quantity: str
    running: list[str]
    ended: list[str]


class Client(Network):
    meter = Meter("eea", {})
    delay_hours = 2
    recent_hours = 7 * 24
    step_hours = 3660 * 24
    reload_days = 30
    threads = 8

    def near(self, latitude: float, longitude: float) -> list[Listed]:
        on_islands = any(s < latitude < n and w < longitude < e for s, n, w, e in _ISLANDS)
        return self._listed("") if in_europe(latitude, longitude) or on_islands else []

    def in_country(self, country: str) -> list[Listed]:
        return self._listed(country) if is_european(country) else []

    def _listed(self, country: str) -> list[Listed]:
        stations = self.looked_up("stations", self._stations, self._list_days)
        places = {code: each["place"] for code, each in stations.items() if each["points"][OZONE][0]}
        return [
            Listed(code, timezone=european_zone(code[:2], place["latitude"], place["longitude"]), **place)
            for code, place in places.items()
            if code.startswith(country)
        ]

    def sensors(self, target: str) -> dict[str, Any]:
        station = self.looked_up_with(target, "stations", self._stations, self._list_days)
        if station is None:
            raise ProviderError(
                f"the EEA lists no ozone station with the code {target!r}; correct its source"
            )
        return {name: Sensor(target[:2], name, *points) for name, points in station["points"].items()}

    def recent(self, sensor: Sensor, hours: range) -> pd.Series:
        urls = self._urls(sensor, UP_TO_DATE, sensor.running)
        if not urls and sensor.quantity == OZONE:
            raise ProviderError("the EEA has no up-to-date ozone file for this station")
        found, receipts = [], {}
        for url in urls:
            memo = f"eea file {urlsplit(url).path}"
            reply = self.http.get(url, headers=self.access.ledger.recall(memo) if self.only_news else None)
            if reply.status_code != 304:
                found.append(_readings(checked(reply), self._clock(sensor, UP_TO_DATE), hours))
                receipts[memo] = _unless_unchanged(reply)
        self.receipts.update(receipts)
        return _first_of([readings.dropna() for readings in found])

    def past(self, sensor: Sensor, hours: range) -> pd.Series:
        return _first_of(
            [self._dataset(sensor, dataset, hours) for dataset in (VERIFIED, UP_TO_DATE)]
        ).dropna()

    def _dataset(self, sensor: Sensor, dataset: int, hours: range) -> pd.Series:
        urls, clock = self._urls(sensor, dataset, sensor.running + sensor.ended), self._clock(sensor, dataset)
        found = [_readings(checked(self.http.get(url)), clock, hours) for url in urls]
        return _first_of([readings.dropna() for readings in found] + found)

    @property
    def _list_days(self) -> int:
        """The list of stations is slow to come, so its renewal is left to the monthly reload of history."""
        return 28 if self.access.for_history else 90

    def _clock(self, sensor: Sensor, dataset: int) -> str:
        chosen, country = self.access.config.observations.eea_clocks, sensor.country
        usual = EEA_OTHER_ZONES.get((country, dataset), EEA_ZONE)
        return chosen.get(f"{country}.{dataset}") or chosen.get(country) or usual

    def _urls(self, sensor: Sensor, dataset: int, points: list[str]) -> list[str]:
        what = f"files {sensor.country} {sensor.quantity} {dataset}"
        urls = (self.looked_up_with(point, what, lambda: self._files(sensor, dataset)) for point in points)
        return [url for url in urls if url]

    def _files(self, sensor: Sensor, dataset: int) -> dict[str, str]:
        request = {
            "countries": [sensor.country],
            "cities": [],
            "pollutants": [f"{_VOCABULARY}{_POLLUTANT_CODES[sensor.quantity]}"],
            "dataset": dataset,
            "aggregationType": "hour",
            "source": "API",
        }
        reply = checked(self.http.post(f"{self.url}/ParquetFile/urls", json=request))
        with known_shape("the EEA's list of files"):
            lines = [line.strip() for line in reply.content.decode("utf-8-sig").splitlines() if line.strip()]
            if lines and lines[0] != "ParquetFileUrl":
                raise ValueError(f"it starts with {lines[0][:40]!r}")
            return {
                unquote(url.rpartition(f"/{sensor.country}/")[2]).removesuffix(".parquet"): url
                for url in lines[1:]
            }

    def _stations(self) -> dict[str, Any]:
        query = {"fqn": "Airquality_Dissem.b2g.measurements", "f": "csv"}
        url = self.access.url("eea_stations")
        reply = self.http.request("GET", url, params=query, seconds=LIST_SECONDS, most_bytes=LIST_BYTES)
        with (
            known_shape("the EEA's list of stations"),
            open_zip(as_file(reply)).open("DataExtract.csv") as file,
        ):
            # With `usecols`, a line with too many cells would be read askew instead of skipped.
            parts = pd.read_csv(
                file,
                dtype=str,
                na_filter=False,
                on_bad_lines="skip",
                encoding_errors="replace",
                chunksize=20_000,
            )
            wanted = (
                part.loc[part["Air Pollutant"].isin(BY_FORMULA), list(_STATION_COLUMNS)] for part in parts
            )
            return _by_station(pd.concat(wanted).rename(columns=_STATION_COLUMNS))


def _by_station(table: pd.DataFrame) -> dict[str, Any]:
    table = table.assign(**{name: pd.to_numeric(table[name], "coerce") for name in ("latitude", "longitude")})
    table = table[table.latitude.between(-90, 90) & table.longitude.between(-180, 180)]
    table = table[table.code.isin(table.code[table.pollutant == "O3"])]
    if table.empty:
        raise ValueError("it has no ozone station")
    stations: dict[str, Any] = {}
    # A point has a row for each analyser that it ever had, and runs if any of them does.
    for row in table.sort_values(["ended", "point"]).drop_duplicates(["code", "point"]).itertuples():
        place = {"name": row.title or row.code, "latitude": row.latitude, "longitude": row.longitude}
        place["note"] = f"{row.area} {row.kind}"
        station = stations.setdefault(row.code, {"place": place, "points": {}})
        station["points"].setdefault(BY_FORMULA[row.pollutant], [[], []])[bool(row.ended)].append(row.point)
    return stations


def _readings(reply: requests.Response, clock: str, hours: range) -> pd.Series:
    """With NaN for an hour that is listed as invalid, so that a verified file overrules the other."""
    with known_shape("the EEA's file"):
        try:
            file = pq.ParquetFile(pa.BufferReader(reply.content))
            if file.metadata.num_rows > MOST_ROWS:
                raise ValueError(f"it has more than {MOST_ROWS:,} rows")
            table = file.read(["Start", "Value", "Unit", "AggType", "Validity"], use_threads=False)
            table = table.filter(table["Start"].to_numpy() >= np.datetime64(hours.start - 24, "h"))
            values = table["Value"].cast(pa.float64()).to_numpy().round(6)
            rows = table.drop_columns("Value").to_pandas().assign(value=values)
        except pa.ArrowException as error:
            raise ValueError(error) from None
        rows = rows[rows.AggType == "hour"].sort_values("Start", kind="stable", ignore_index=True)
        starts, valid = on_clock(rows.Start, zone(clock)), rows.Validity >= 1
        if odd := set(rows.Unit[valid]) - {"ug.m-3", "ug/m3"}:
            raise ValueError(f"the unit is {odd.pop()!r}")
        readings = by_hour(starts, rows.value.where(valid))
        listed = by_hour(starts, [0] * len(rows)).index
        return readings.reindex(listed).loc[hours.start : hours.stop - 1]


def _first_of(found: list[pd.Series]) -> pd.Series:
    """Each hour from the first file that lists it."""
    if not found:
        return pd.Series(index=pd.Index([], "int64"), dtype=float)
    readings = pd.concat(found)
    return readings[~readings.index.duplicated()].sort_index()


def _unless_unchanged(reply: requests.Response) -> dict[str, str]:
    conditions = {"If-None-Match": "ETag", "If-Modified-Since": "Last-Modified"}
    return {name: reply.headers[header] for name, header in conditions.items() if header in reply.headers}
