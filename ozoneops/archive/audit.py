"""Where an issue came from."""

from typing import Any

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, listed


def issue_record(archive: Archive, hour: int) -> dict[str, Any]:
    """Its `known_at`, `version` and `fitted_at`."""
    sql = """SELECT known_at, i.version, fitted_at FROM issues i LEFT JOIN fits ON fits.id = fit_id WHERE hour = ?"""
    return archive.rows(sql, [hour])[0]


def newest_run(archive: Archive, run_ids: list[int]) -> dict[str, Any]:
    """Its `origin`, `run_at` and `available_at`."""
    sql = f"SELECT origin, run_at, available_at FROM runs WHERE id {IN_LIST} ORDER BY run_at DESC, id DESC LIMIT 1"
    return archive.rows(sql, [listed(run_ids)])[0]
