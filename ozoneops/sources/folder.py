"""A tidy folder: stations, observations, and optionally weather and CAMS, each as .csv or .csv.gz."""

from pathlib import Path

import pandas as pd

from ozoneops.config.sources import Station
from ozoneops.errors import UsageError
from ozoneops.times import fixed_zone_name


def read_stations(folder: Path) -> list[Station]:
    table = _read(folder, "stations", required=True)
    if "timezone" not in table:
        table["timezone"] = table.utc_offset_hours.map(fixed_zone_name)
    table = table.assign(id=table.station, source=f"folder:{folder.absolute()}")
    return [Station(**row) for row in table[list(Station.model_fields)].to_dict("records")]


def read_observations(folder: Path) -> pd.DataFrame:
    return _read(folder, "observations", required=True)


def read_weather(folder: Path) -> pd.DataFrame:
    return _read(folder, "weather")


def read_cams(folder: Path) -> pd.DataFrame:
    return _read(folder, "cams")


def _read(folder: Path, name: str, required: bool = False) -> pd.DataFrame:
    for path in (folder / f"{name}.csv", folder / f"{name}.csv.gz"):
        if path.exists():
            table = pd.read_csv(path, converters={"station": str})
            for column in table.columns.intersection(["time", "available_at", "run_at"]):
                table[column] = pd.to_datetime(table[column], utc=True, format="ISO8601")
            return table
    if required:
        raise UsageError(f"{folder}: no {name}.csv or {name}.csv.gz")
    return pd.DataFrame({"station": pd.Series(dtype="str"), "time": pd.Series(dtype="datetime64[s, UTC]")})
