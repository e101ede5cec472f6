"""Where an issue came from."""

from typing import Any

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, listed


def issue_record(archive: Archive, hour: int) -> dict[str, Any]:
    sql = """SELECT known_at, i.version, fitted_at FROM issues i LEFT JOIN fits ON fits.id = fit_id
        WHERE hour = ?"""
    return archive.rows(sql, [hour])[0]


def newest_run(archive: Archive, run_ids: list[int]) -> dict[str, Any]:
    sql = f"SELECT origin, run_at, available_at FROM runs WHERE id {IN_LIST} ORDER BY run_at DESC, id DESC"
    return archive.rows(f"{sql} LIMIT 1", [listed(run_ids)])[0]
