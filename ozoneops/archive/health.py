"""How each job and source fared, and how old the data is. The daemon uses this, so it stays light."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from datetime import datetime
from typing import Literal, NamedTuple

from ozoneops.archive import Archive
from ozoneops.times import to_seconds

_ATTEMPT = """INSERT INTO health
    VALUES (:kind, :name, :now, iif(:error IS NULL, :now, NULL), iif(:error IS NULL, NULL, :now),
        :error NOT NULL, :error)
    ON CONFLICT DO UPDATE SET attempted_at = :now, message = :error,
        succeeded_at = iif(:error IS NULL, :now, succeeded_at),
        failing_since = iif(:error IS NULL, NULL, coalesce(failing_since, :now)),
        failures = iif(:error IS NULL, 0, failures + 1)"""


class Attempts(NamedTuple):
    attempted_at: int | None = None
    succeeded_at: int | None = None
    failing_since: int | None = None
    failures: int = 0
    message: str | None = None


class JobRun(NamedTuple):
    job: str
    started: datetime
    seconds: float
    outcome: Literal["done", "failed", "timed out", "killed", "stopped"]
    counts: Mapping[str, int] = {}
    message: str | None = None


def record_attempt(archive: Archive, kind: str, name: str, now: datetime, error: str | None = None) -> None:
    facts = {"kind": kind, "name": name, "now": to_seconds(now), "error": error}
    with nullcontext() if archive.connection.in_transaction else archive.transaction():
        archive.connection.execute(_ATTEMPT, facts)


def record_run(archive: Archive, run: JobRun) -> None:
    counts = json.dumps({name: count for name, count in run.counts.items() if count})
    with archive.transaction():
        archive.connection.execute(
            "INSERT INTO job_log VALUES (NULL, ?, ?, ?, ?, nullif(?, '{}'), ?)",
            [run.job, to_seconds(run.started), round(1000 * run.seconds), run.outcome, counts, run.message],
        )
        if run.outcome != "stopped":  # with the service, which is neither success nor failure
            record_attempt(archive, "job", run.job, run.started, run.message)


def read_attempts(archive: Archive, kind: str) -> dict[str, Attempts]:
    rows = archive.connection.execute("SELECT * FROM health WHERE kind = ? ORDER BY name", [kind])
    return {name: Attempts(*rest) for _, name, *rest in rows}


def newest_sound_hours(archive: Archive, before_hour: int) -> dict[int, int | None]:
    """For each active station, its newest hour with ozone that is not flagged."""
    rows = archive.connection.execute(
        """SELECT id, (SELECT hour FROM readings WHERE station_id = s.id AND hour < ?
                AND o3_ugm3 NOT NULL AND flag IS NULL ORDER BY hour DESC LIMIT 1)
        FROM stations s WHERE active""",
        [before_hour],
    )
    return dict(rows.fetchall())


def last_issue_at(archive: Archive, now: int) -> int | None:
    return archive.value(
        "SELECT known_at FROM issues WHERE hour <= ? / 3600 ORDER BY hour DESC LIMIT 1", [now]
    )


def newest_run_at(archive: Archive, kind: str, now: int) -> int | None:
    """When the newest "weather" or "cams" run was made, if runs are dated."""
    sql = "SELECT nullif(max(run_at), 0) FROM runs WHERE kind = ? AND run_at <= ?"
    return archive.value(sql, [kind, now])
