"""How each job and source fared when it was last tried."""

from datetime import datetime

from ozoneops.archive import Archive
from ozoneops.times import to_seconds


def record_attempt(archive: Archive, kind: str, name: str, now: datetime, error: str | None = None) -> None:
    archive.db.execute(
        """INSERT INTO health VALUES (:kind, :name, :now, iif(:failed, NULL, :now), iif(:failed, :now, NULL),
            :failed, :error)
        ON CONFLICT DO UPDATE SET attempted_at = :now, message = :error,
            succeeded_at = iif(:failed, succeeded_at, :now),
            failing_since = iif(:failed, coalesce(failing_since, :now), NULL),
            failures = iif(:failed, failures + 1, 0)""",
        {"kind": kind, "name": name, "now": to_seconds(now), "failed": error is not None, "error": error},
    )
