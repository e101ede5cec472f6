"""GIOŚ, the EEA and OpenAQ."""

import io
import math
import zipfile
import zlib
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tests.standins.server import Reply
from tests.standins.world import HOUR, or_null

GASES = ("O3", "NO2", "NO")
UTC_PLUS_1 = "Etc/GMT-1"


def _sensors(place):
    return {10 * place.number + GASES.index(gas): gas for gas in place.gases}


class Gios:
    def __init__(self, world):
        self.world = world

    def __call__(self, request):
        if request.headers["Accept"] == "application/json":
            return Reply(status=406)
        key, rows = self.rows(request)
        page, size = int(request.query.get("page", 0)), min(500, int(request.query.get("size", 20)))
        links = {"next": "always there"}
        return Reply(
            {key: rows[page * size :][:size], "totalPages": math.ceil(len(rows) / size), "links": links}
        )

    def rows(self, request):
        if request.path == "station/findAll":
            keys = ("Identyfikator stacji", "Kod stacji", "Nazwa stacji", "WGS84 φ N", "WGS84 λ E")
            rows = [(p.number, p.gios, p.name, str(p.latitude), str(p.longitude)) for p in self.world.places]
            return "Lista stacji pomiarowych", [dict(zip(keys, row, strict=True)) for row in rows if row[1]]
        number = int(request.path.rpartition("/")[2])
        if request.path.startswith("station/sensors"):
            sensors = _sensors(self.world.place(number)).items()
            rows = [{"Identyfikator stanowiska": sensor, "Wskaźnik - kod": gas} for sensor, gas in sensors]
            return "Lista stanowisk pomiarowych dla podanej stacji", rows
        if request.path.startswith("data/getData"):
            return "Lista danych pomiarowych", self.readings(number, self.world.hours(3), "Europe/Warsaw")[
                ::-1
            ]
        first, last = (pd.Timestamp(request.query[end], tz=UTC_PLUS_1) for end in ("dateFrom", "dateTo"))
        hours = self.world.hours()
        rows = self.readings(number, hours[(hours + HOUR >= first) & (hours + HOUR <= last)], UTC_PLUS_1)
        return "Lista archiwalnych wyników pomiarów", rows if request.query.get("sort") == "Data" else rows[
            ::-1
        ]

    def readings(self, sensor, hours, clock):
        place, gas = self.world.place(sensor // 10), GASES[sensor % 10]
        stamps = (hours + HOUR).tz_convert(clock).strftime("%Y-%m-%d %H:%M:%S")
        return [
            {"Kod stanowiska": f"{place.gios}-{gas}-1g", "Data": stamp, "Wartość": or_null(value)}
            for stamp, value in zip(stamps, self.world.measured(place, gas, hours), strict=True)
        ]


class Eea:
    def __init__(self, world, files_url):
        self.world, self.files_url = world, files_url
        self.verified = {}  # place number -> ozone by hour, in dataset 2

    def station_list(self, request):
        rows = [
            {
                "Air Pollutant": gas,
                "Sampling Point Id": f"SPO.{sensor} x",
                "Air Quality Station EoI Code": place.eea,
                "Air Quality Station Name": place.name,
                "Latitude": place.latitude,
                "Longitude": place.longitude,
                "Air Quality Station Area": "rural",
                "Air Quality Station Type": "background",
                "Operational Activity End": ended,
            }
            for place in self.world.places
            for sensor, gas in _sensors(place).items()
            for ended in ("31/12/2016 23:59:59", "")
            if place.eea
        ]
        table = pd.DataFrame(rows).to_csv(index=False) + "O3" + ",malformed" * 12 + "\n"
        return Reply(zipped({"DataExtract.csv": table}), headers={"Content-Type": "text/html"})

    def __call__(self, request):
        if request.method == "POST":
            return self.file_list(request.body)
        dataset, _, name = request.path.split("/")
        sensor = int(name.removeprefix("SPO.").removesuffix(" x.parquet"))
        place = self.world.place(sensor // 10)
        if dataset == "2":
            readings = self.verified[place.number]
        else:
            readings = self.world.measured(place, GASES[sensor % 10], self.world.hours())
            # The rest of the day is listed already, as invalid.
            readings = readings.reindex(pd.date_range(readings.index[0], periods=len(readings) + 6, freq="h"))
        clock = {("IT", "1"): "Europe/Rome", ("IE", "2"): "UTC"}.get((place.eea[:2], dataset), UTC_PLUS_1)
        file = _parquet(readings, clock)
        tag = f'"{zlib.crc32(file)}"'
        return (
            Reply(status=304)
            if request.headers["If-None-Match"] == tag
            else Reply(file, headers={"ETag": tag})
        )

    def file_list(self, body):
        (country,), (pollutant,), dataset = body["countries"], body["pollutants"], body["dataset"]
        wanted = {"7": "O3", "8": "NO2", "38": "NO"}[pollutant.rpartition("/")[2]]
        urls = [
            f"{self.files_url}/eea/{dataset}/{country}/SPO.{sensor} x.parquet"
            for place in self.world.places
            for sensor, gas in _sensors(place).items()
            if place.eea[:2] == country and gas == wanted
            if dataset == 1 or (gas == "O3" and place.number in self.verified)
        ]
        return Reply("\r\n".join(["ParquetFileUrl", *urls, ""]).encode("utf-8-sig"))


def _parquet(readings, clock):
    starts = readings.index.tz_convert(clock).tz_localize(None)
    values = [Decimal(f"{value:.1f}") for value in readings.fillna(-9900)]
    columns = {
        "Start": starts,
        "End": starts + HOUR,
        "Value": pa.array(values, pa.decimal128(38, 18)),
        "Unit": ["ug.m-3"] * len(starts),
        "AggType": ["hour"] * len(starts),
        "Validity": readings.notna().map({True: 1, False: -99}).to_numpy(),
    }
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, use_deprecated_int96_timestamps=True, store_schema=False)
    return file.getvalue()


class OpenAq:
    KEY = "openaq-key-5f2a"

    def __init__(self, world):
        self.world = world
        self.unit = "µg/m³"

    def __call__(self, request):
        if request.headers["X-API-Key"] != self.KEY:
            return Reply({"message": "Unauthorized"}, 401)
        rows = self.rows(request.path.split("/"), request.query)
        page, limit = int(request.query.get("page", 1)), int(request.query.get("limit", 100))
        return Reply({"meta": {"found": f">{limit}"}, "results": rows[(page - 1) * limit :][:limit]})

    def rows(self, path, query):
        if path[0] == "sensors":
            return self.hours(int(path[1]), query)
        places = [self.world.place(int(path[1]))] if path[1:] else self.world.places
        if "coordinates" in query:
            point = tuple(map(float, query["coordinates"].split(",")))
            places = [place for place in places if math.dist(point, (place.latitude, place.longitude)) < 0.22]
        return [self.location(place) for place in places]

    def location(self, place):
        return {
            "id": place.number,
            "name": place.name,
            "timezone": "Europe/Warsaw" if place.eea else "America/Lima",
            "country": {"code": place.eea[:2] or "PE"},
            "provider": {"name": "The Ministry"},
            "licenses": None,
            "coordinates": {"latitude": place.latitude, "longitude": place.longitude},
            "sensors": [
                {"id": key, "parameter": {"name": gas.lower()}} for key, gas in _sensors(place).items()
            ],
            "datetimeLast": {"utc": self.world.now.isoformat()},
        }

    def hours(self, sensor, query):
        hours, gas = self.world.hours(), GASES[sensor % 10]
        hours = hours[(hours + HOUR > query["datetime_from"]) & (hours + HOUR <= query["datetime_to"])]
        readings = self.world.measured(self.world.place(sensor // 10), gas, hours).dropna()
        per_ppm = {"O3": 1995.8, "NO2": 1913.0, "NO": 1247.7}[gas]
        starts = readings.index.strftime("%Y-%m-%dT%H:%M:%SZ")
        return [
            {
                "value": value / per_ppm if self.unit == "ppm" else value,
                "parameter": {"name": gas.lower(), "units": self.unit},
                "period": {"datetimeFrom": {"utc": start}},
                "coverage": {"percentComplete": 100.0},
                "flagInfo": {"hasFlags": False},
            }
            for start, value in zip(starts, readings, strict=True)
        ]


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return file.getvalue()
