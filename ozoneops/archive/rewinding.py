"""Takes back what was dated while the clock ran ahead."""

from typing import NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.fits import request_refit
from ozoneops.archive.upkeep import columns_by_table
from ozoneops.times import HOUR

# Each row of these belongs to the issue of its `hour`.
OF_AN_ISSUE = ("probabilities", "issue_weights", "station_forecasts", "alert_checks", "issues")
RIGHTLY_IN_THE_FUTURE = ("ends_at", "expires_at")


class RunsAround(NamedTuple):
    """When jobs were started: last before some second, and first and last after it."""

    before: int | None
    first_after: int | None
    last_after: int | None


def runs_around(archive: Archive, at: int) -> RunsAround:
    row = archive.connection.execute(
        """SELECT (SELECT max(started_at) FROM job_log WHERE started_at <= :at AND outcome = 'done'),
            (SELECT min(started_at) FROM job_log WHERE started_at > :at),
            (SELECT max(started_at) FROM job_log WHERE started_at > :at)""",
        {"at": at},
    )
    return RunsAround(*row.fetchone())


def rewind(archive: Archive, now: int) -> int:
    """Withdraw the issues for hours that have not come, and date all else `now`. Gives their number."""
    times = {"now": now, "hour": now // HOUR}
    with archive.transaction():
        columns, run = columns_by_table(archive), archive.connection.execute

        def withdraw(table: str, condition: str) -> int:
            content = ", ".join(f"'{column}', {column}" for column in columns[table])
            run(
                f"INSERT INTO withdrawn_rows SELECT :now, '{table}', json_object({content}) "
                f"FROM {table} WHERE {condition}",
                times,
            )
            return run(f"DELETE FROM {table} WHERE {condition}", times).rowcount

        withdrawn = {table: withdraw(table, "hour > :hour") for table in OF_AN_ISSUE}
        # A folder may rightly hold runs that it dates in the future itself.
        run(
            """UPDATE runs SET available_at = :now, run_at = min(run_at, :now) WHERE available_at > :now
            AND (origin != 'folder' OR available_at IN (SELECT started_at FROM job_log))""",
            times,
        )
        withdraw("job_log", "started_at > :now")
        run(
            "REPLACE INTO changed_days SELECT station_id, hour / 24 FROM readings WHERE hour >= :hour",
            times,
        )
        run("DELETE FROM fetched_spans WHERE first_hour >= :hour", times)
        run("UPDATE fetched_spans SET stop_hour = :hour WHERE stop_hour > :hour", times)
        for table in ("readings", "earlier_readings"):
            run(f"UPDATE {table} SET flag = 'future' WHERE hour >= :hour", times)
        for table in columns.keys() - {"runs"}:
            for column in columns[table]:
                if column.endswith(("_at", "_since")) and column not in RIGHTLY_IN_THE_FUTURE:
                    run(f"UPDATE {table} SET {column} = :now WHERE {column} > :now", times)
        request_refit(archive)
    return withdrawn["issues"]
