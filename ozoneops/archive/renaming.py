"""Gives a station another id."""

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.stations import Site
from ozoneops.archive.upkeep import columns_by_table


def set_station_id(archive: Archive, site: Site, new: str) -> None:
    with archive.transaction():
        archive.connection.execute("UPDATE stations SET station = ? WHERE id = ?", [new, site.id])
        request_refit(archive)  # fitted models know their stations by id


def absorb(archive: Archive, site: Site, double: Site, leftovers_id: str) -> None:
    """Move to `site` what was stored under its `double`. Rows that both have stay with the double."""
    numbers = {"site": site.id, "double": double.id, "leftovers": leftovers_id}
    with archive.transaction():
        run = archive.connection.execute
        run(
            """INSERT OR IGNORE INTO changed_days
            SELECT :site, hour / 24 FROM readings WHERE station_id = :double""",
            numbers,
        )
        for table, columns in columns_by_table(archive).items():
            if "station_id" in columns and table not in ("earlier_readings", "fetched_spans"):
                run(f"UPDATE OR IGNORE {table} SET station_id = :site WHERE station_id = :double", numbers)
        run(
            """UPDATE earlier_readings SET station_id = :site WHERE station_id = :double
            AND hour NOT IN (SELECT hour FROM readings WHERE station_id = :double)""",
            numbers,
        )
        run("UPDATE stations SET station = :leftovers, active = 0 WHERE id = :double", numbers)
