"""What the alerts job reads every few minutes, in as few and as plain queries as will do."""

from collections.abc import Iterable

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, listed
from ozoneops.columns import ISSUED

# station_id, hour, o3_ugm3, available_at, imported, flag
OzoneRow = tuple[int, int, float, int, int, str | None]


def ozone_as_of(archive: Archive, station_ids: Iterable[int], hours: range, at: int) -> list[OzoneRow]:
    """The revisions in force at second `at`, flagged ones included."""
    return archive.connection.execute(
        """WITH wanted AS NOT MATERIALIZED (SELECT * FROM readings
            WHERE station_id IN (SELECT value FROM json_each(:ids)) AND hour >= :start AND hour < :stop)
        SELECT station_id, hour, o3_ugm3, available_at, imported, flag FROM wanted
        WHERE available_at <= :at AND o3_ugm3 NOT NULL
        UNION ALL
        SELECT e.station_id, e.hour, e.o3_ugm3, e.available_at, e.imported, e.flag
        FROM wanted w CROSS JOIN earlier_readings e ON e.rowid = (SELECT max(rowid) FROM earlier_readings
            WHERE station_id = w.station_id AND hour = w.hour AND available_at <= :at)
        WHERE w.available_at > :at AND e.o3_ugm3 NOT NULL""",
        {"ids": listed(station_ids), "start": hours.start, "stop": hours.stop, "at": at},
    ).fetchall()


def read_chances(archive: Archive, hour: int, station_ids: Iterable[int]) -> list[tuple[str, int, float]]:
    """The rule, station and probability of each chance in an issue."""
    return archive.connection.execute(
        f"""SELECT rule, station_id, per_10000 / 10000.0 FROM probabilities
        JOIN rule_names n ON n.id = rule_id WHERE hour = ? AND station_id {IN_LIST}""",
        [hour, listed(station_ids)],
    ).fetchall()


def forecast_made_before(archive: Archive, station: str, hour: int, at: int) -> float | None:
    """The newest value issued for an hour by second `at`. No issue knows the hours that it forecasts."""
    return archive.value(
        """SELECT o3_ugm3 FROM forecasts
        WHERE station = ? AND model = ? AND valid_from = datetime(? * 3600, 'unixepoch')
            AND issued_at <= datetime(?, 'unixepoch') AND basis != 'persistence'
        ORDER BY lead_hours LIMIT 1""",
        [station, ISSUED, hour, at],
    )


def origins_of(archive: Archive, hour: int | None) -> list[str]:
    """Where an issue's weather and CAMS forecasts came from."""
    sql = "SELECT origin FROM issues JOIN runs ON id IN (cams_run_id, weather_run_id) WHERE hour = ?"
    return [row[0] for row in archive.connection.execute(sql, [hour])]
