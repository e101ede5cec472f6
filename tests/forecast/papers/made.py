"""Made-up stations whose ozone follows the weather."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from ozoneops.columns import AHEAD
from ozoneops.forecast.panel import Panel, Vintages
from ozoneops.times import HOUR, to_hour
from tests.support import utc

START = to_hour(utc("2024-06-01"))


def made_inputs(days, stations=2, seed=0):
    """By name, [station, hour]."""
    rng = np.random.default_rng(seed)

    def drift():
        return lfilter([0.3], [1, -0.95], rng.normal(size=(stations, days * 24)))

    sun = -np.cos((np.arange(days * 24) - 2) * np.pi / 12)
    temperature, humidity = 18 + 5 * sun + 3 * drift(), (65 - 15 * sun + 8 * drift()).clip(10, 100)
    wind = (2 + 1.5 * drift()).clip(0)
    ozone = 70 + 2 * temperature - 0.6 * humidity + 0.2 * (temperature - 18).clip(0) ** 2 + 4 * drift()
    return {
        "o3_ugm3": ozone.clip(0),
        "no2_ugm3": (20 - 5 * sun + 5 * drift()).clip(0),
        "no_ugm3": (3 + 4 * drift()).clip(0),
        AHEAD + "temperature_c": temperature,
        AHEAD + "relative_humidity_pct": humidity,
        AHEAD + "wind_speed_ms": wind,
    }


def made_panel(inputs, names="ab", *, day=None, late=0, start=START, latitude=52.0):
    """As known at the start of `day`. Measurements arrive `late` hours after their hour's end."""
    stations, length = inputs["o3_ugm3"].shape
    hours = range(start, start + length)
    arrival = np.tile((np.asarray(hours) + 1 + late) * HOUR, stations)
    cells = np.arange(stations * length)
    vintages = {
        name: Vintages.collect(
            len(cells), cells, values.ravel(), arrival * (not name.startswith((AHEAD, "cams")))
        )
        for name, values in inputs.items()
    }
    facts = {"latitude": latitude, "longitude": 0.0, "timezone": "UTC", "utc_offset_hours": 0.0}
    coordinates = {name: ("station", [value] * stations) for name, value in facts.items()}
    sites = xr.Dataset(coords={"station": np.array(list(names)[:stations], object), **coordinates})
    return Panel(sites, hours, (hours.stop + late if day is None else start + 24 * day) * HOUR, vintages)
