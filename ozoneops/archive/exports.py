"""The archive's inputs as tidy frames, a station at a time."""

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.names import numbers
from ozoneops.archive.readings import FUTURE, read_readings
from ozoneops.archive.runs import read_run_values
from ozoneops.archive.stations import Site
from ozoneops.columns import AHEAD, CAMS, MEASURED, OZONE
from ozoneops.times import HOUR

REWRITTEN_PAST = "open-meteo-past"  # the origin of runs that may train a model, but were never a forecast
_ALL_ARRIVED = 2**62
_RUN = ["hour", "available_at", "run_at"]


def weather_columns(archive: Archive) -> list[str]:
    return sorted(
        name.removeprefix(AHEAD) for name in numbers(archive, "quantities") if name.startswith(AHEAD)
    )


def sound_observations(archive: Archive, site: Site, hours: range) -> pd.DataFrame:
    """The newest revisions, without the ozone that is flagged."""
    rows = read_readings(archive, [site.id], hours)
    rows = rows[rows.flag != FUTURE].assign(**{OZONE: lambda rows: rows[OZONE].where(rows.flag.isna())})
    return _tidy(site, rows.dropna(subset=MEASURED, how="all")[["hour", *MEASURED, "available_at"]])


def forecast_runs(archive: Archive, site: Site, hours: range) -> dict[str, pd.DataFrame]:
    """The tidy "weather" and "cams" that the station has, with every run that really was a forecast."""
    runs = archive.connection.execute("SELECT id, run_at FROM runs WHERE origin != ?", [REWRITTEN_PAST])
    run_at = pd.Series(dict(runs.fetchall()), dtype="int64")
    weather, cams = {}, {}
    for name, values in read_run_values(archive, [site], hours, _ALL_ARRIVED):
        rows = pd.DataFrame(vars(values))[np.isin(values.run_id, run_at.index)]
        rows = rows.assign(run_at=rows.run_id.map(run_at)).drop_duplicates(_RUN, keep="last")
        if not rows.empty:
            series = rows.set_index(_RUN).value.astype(float).round(2)
            if name.startswith(CAMS):
                cams[name.removeprefix(CAMS)] = series
            else:
                weather[name.removeprefix(AHEAD)] = series
    tables = {}
    if weather:
        tables["weather"] = _tidy(site, pd.concat(weather, axis=1).sort_index().reset_index())
    if cams:
        tables["cams"] = _tidy(site, pd.concat(cams, names=["model"]).rename(OZONE).reset_index())
    return tables


def _tidy(site: Site, rows: pd.DataFrame) -> pd.DataFrame:
    """Seconds become times, and 0, for "in time for every issue", none."""
    rows = rows.assign(time=rows.hour * HOUR, station=site.station).drop(columns="hour")
    for name in rows.columns.intersection(["time", "available_at", "run_at"]):
        rows[name] = pd.to_datetime(rows[name].where(rows[name] > 0), unit="s", utc=True)
    return rows
