"""Open-Meteo's forecast, previous-runs and air-quality services."""

import numpy as np
import pandas as pd

from tests.standins.server import Reply
from tests.standins.world import HOUR, or_null, ozone

UNITS = {
    "temperature_2m": "°C",
    "relative_humidity_2m": "%",
    "wind_speed_10m": "km/h",
    "wind_direction_10m": "°",
    "shortwave_radiation": "W/m²",
    "precipitation": "mm",
    "surface_pressure": "hPa",
    "cloud_cover": "%",
    "boundary_layer_height": "m",
    "ozone": "μg/m³",
}


def instants(name, times):
    """The values at the stamps."""
    hour = times.hour.to_numpy(float)
    shapes = {
        "temperature_2m": ozone(times) / 4,
        "wind_direction_10m": np.where(hour % 2, 350, 20),
        "shortwave_radiation": 10 * hour,
        "ozone": ozone(times) + 12,
    }
    return shapes.get(name, 3 + hour / 8 + times.day % 3).round(1)


def weight(request):
    """How many calls a request counts for."""
    query = request.query
    days = (pd.Timestamp(query["end_date"]) - pd.Timestamp(query["start_date"])).days + 1
    each = max(1, len(query["hourly"].split(",")) / 10 * max(1, days / 14))
    return each * len(query["latitude"].split(","))


class OpenMeteo:
    def __init__(self, world):
        self.world = world
        self.null = set()  # variables that come back as all null

    def forecast(self, request):
        return self.reply(request.query, self.null)

    def previous_runs(self, request):
        return self.reply(request.query, {"boundary_layer_height"})

    air_quality = forecast

    def reply(self, query, null):
        if query.get("timezone") != "GMT":
            return Reply({"error": True, "reason": "the stand-in knows GMT only"}, 400)
        times = pd.date_range(query["start_date"], pd.Timestamp(query["end_date"]) + 23 * HOUR, freq="h")
        units = UNITS | ({"wind_speed_10m": "m/s"} if query.get("wind_speed_unit") == "ms" else {})
        names = {key: key.partition("_previous_day")[0] for key in query["hourly"].split(",")}
        hourly = {
            key: [or_null(value) for value in instants(name, times) * (np.nan if name in null else 1)]
            for key, name in names.items()
        }
        shared = {
            "utc_offset_seconds": 0,
            "hourly_units": {key: units[name] for key, name in names.items()},
            "hourly": {"time": times.strftime("%Y-%m-%dT%H:%M").tolist(), **hourly},
        }
        points = [{"latitude": float(latitude), **shared} for latitude in query["latitude"].split(",")]
        return Reply(points if len(points) > 1 else points[0])
