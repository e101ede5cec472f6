"""The newest issue as plain rows, for commands that must start without NumPy."""

from typing import Any

from ozoneops.archive import Archive
from ozoneops.columns import CAMS_ENSEMBLE, ISSUED


def newest_outlooks(archive: Archive, stations: list[str] | None = None) -> list[dict[str, Any]]:
    """For each station in the newest issue: its row of `forecast_issues`, its `hours` and its `chances`.

    An hour is (valid_from, o3_ugm3, p05, p95, the CAMS ensemble); a chance is (rule, probability, warned).
    """
    read = archive.connection.execute
    with archive.snapshot():
        newest = archive.value("SELECT time FROM hours WHERE hour = (SELECT max(hour) FROM issues)")
        chosen = "issued_at = ?" + (f" AND station IN ({', '.join('?' * len(stations))})" if stations else "")
        choice = [newest, *(stations or ())]
        outlooks: dict[str, dict] = {
            row["station"]: row | {"hours": [], "chances": []}
            for row in archive.rows(f"SELECT * FROM forecast_issues WHERE {chosen}", choice)
        }
        of_model = f"FROM forecasts WHERE model = ? AND {chosen}"
        cams = {
            (station, time): ozone
            for station, time, ozone in read(
                f"SELECT station, valid_from, o3_ugm3 {of_model}", [CAMS_ENSEMBLE, *choice]
            )
        }
        for station, *hour in read(
            f"SELECT station, valid_from, o3_ugm3, p05, p95 {of_model}", [ISSUED, *choice]
        ):
            outlooks[station]["hours"].append((*hour, cams.get((station, hour[0]))))
        for station, *chance in read(
            f"SELECT station, rule, probability, warned FROM exceedance_forecasts WHERE {chosen}", choice
        ):
            outlooks[station]["chances"].append(tuple(chance))
    for outlook in outlooks.values():
        outlook["hours"].sort()
    return list(outlooks.values())


def origins(archive: Archive) -> list[str]:
    """Where the newest weather and CAMS forecasts came from."""
    sql = """SELECT origin FROM runs, (SELECT * FROM issues ORDER BY hour DESC LIMIT 1)
        WHERE id IN (cams_run_id, weather_run_id)"""
    return [row["origin"] for row in archive.rows(sql)]
