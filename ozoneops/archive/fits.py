"""Fitted models and the calibration: arrays only, and only the newest of each."""

import io
import logging
import zipfile
from typing import TYPE_CHECKING, NamedTuple

from ozoneops import __version__
from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo

if TYPE_CHECKING:
    from ozoneops.forecast.members import State

CORE = "core"
CALIBRATION = "calibration"
PART_BYTES = 64_000_000  # SQLite holds at most a gigabyte in a cell

log = logging.getLogger(__name__)


class Fit(NamedTuple):
    id: int
    member: str
    fitted_at: int
    version: str


def newest_fit(archive: Archive, member: str) -> Fit | None:
    sql = "SELECT * FROM fits WHERE member = ? ORDER BY id DESC LIMIT 1"
    row = archive.connection.execute(sql, [member]).fetchone()
    return Fit(*row) if row else None


def add_fit(archive: Archive, member: str, fitted_at: int) -> int:
    sql = "INSERT INTO fits VALUES (NULL, ?, ?, ?) RETURNING id"
    return archive.value(sql, [member, fitted_at, __version__])


def write_state(archive: Archive, name: str, state: "State") -> None:
    import numpy as np

    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **state)
    content = file.getbuffer()
    with archive.transaction():
        archive.connection.execute("DELETE FROM states WHERE name = ?", [name])
        archive.connection.executemany(
            "INSERT INTO states VALUES (?, ?, ?)",
            ((name, at, content[at : at + PART_BYTES]) for at in range(0, len(content), PART_BYTES)),
        )


def read_state(archive: Archive, name: str) -> "State":
    """Empty if there is none or it cannot be loaded, which calls for a new fit and stops nothing."""
    import numpy as np

    parts = archive.connection.execute(
        "SELECT bytes FROM states WHERE name = ? ORDER BY part", [name]
    ).fetchall()
    if not parts:
        return {}
    try:
        return dict(np.load(io.BytesIO(b"".join(part for (part,) in parts))))
    except (ValueError, TypeError, OSError, EOFError, zipfile.BadZipFile) as error:
        log.warning("the stored state of %s cannot be loaded, and will be made anew: %s", name, error)
        return {}


def write_absences(archive: Archive, member: str, reasons: dict[str, str]) -> None:
    archive.connection.execute("DELETE FROM absences WHERE member = ?", [member])
    archive.connection.executemany(
        "INSERT INTO absences SELECT ?, id, ? FROM stations WHERE station = ?",
        ((member, reason, station) for station, reason in reasons.items()),
    )


def read_absences(archive: Archive) -> list[dict[str, str]]:
    """`station`, `member` and `reason` for each member that could not be fitted at an active station."""
    return archive.rows(
        """SELECT station, member, reason FROM absences JOIN stations ON id = station_id
        WHERE active ORDER BY station, member"""
    )


def request_refit(archive: Archive) -> None:
    """Have the next training job fit again, though the models are from today."""
    write_memo(archive, "refit requests", refit_requests(archive) + 1)


def refit_requests(archive: Archive) -> int:
    return read_memo(archive, "refit requests", 0)
