"""The names of the quantities, the same in files, tidy frames, the archive and the panel.

A tidy frame has `station` (text) and `time` (the start of the hour, tz-aware UTC), then:

- observations: any of `MEASURED`;
- weather: any numeric columns, usually from `WEATHER`;
- cams: `model` (such as "ensemble") and `o3_ugm3`.

Weather and cams may have `available_at`, and with it `run_at`, the start of the model run.
"""

OZONE = "o3_ugm3"
POLLUTANTS = (OZONE, "no2_ugm3", "no_ugm3")
WEATHER = (
    "temperature_c",
    "relative_humidity_pct",
    "wind_speed_ms",
    "wind_direction_deg",
    "radiation_wm2",
    "precipitation_mm",
    "pressure_hpa",
)
MEASURED = POLLUTANTS + WEATHER

# What is known ahead carries a prefix: "ahead_temperature_c", "cams-ensemble".
AHEAD = "ahead_"
CAMS = "cams-"
CAMS_ENSEMBLE = CAMS + "ensemble"

# The issued forecast, and the ends of its 90% interval.
ISSUED = "ozoneops"
P05 = "p05"
P95 = "p95"

UGM3_PER_PPB = 1.9958  # ozone at 293 K
