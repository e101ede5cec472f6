"""The archive as a file: who can read it, and copies of it."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from ozoneops.archive import APPLICATION_ID, Archive
from ozoneops.errors import OzoneopsError

# An archive that descends from a backup has all these of its rows.
_LINEAGE = {"job_log": "id, job, started_at", "outbox": "id, header_id", "stations": "id"}


@contextmanager
def kept_readable(path: Path) -> Iterator[None]:
    """Create or migrate the archive, and keep it readable to those who cannot write its folder.

    They need its -wal and -shm files, which the last writer to close deletes, and a mere reader does not.
    """
    try:
        with Archive(path) as archive:
            # A backup put in place by hand has no log, and then every reader would hold up the writers.
            archive.connection.execute("PRAGMA journal_mode = WAL")
            archive.value("PRAGMA user_version")
            yield
    finally:
        with suppress(OzoneopsError, sqlite3.Error):
            Archive(path, readonly=True).close()


def checkpoint(archive: Archive) -> None:
    """Move the log into the file, as far as readers allow. While the daemon is open, closing does not."""
    archive.connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def write_copy(source: Path, target: Path) -> None:
    """One consistent state of an archive of any format, without holding up its writers."""
    with closing(_reading(source)) as connection:
        connection.execute("VACUUM INTO ?", [str(target.absolute())])


def damage_in(path: Path) -> str | None:
    """What `PRAGMA integrity_check` finds first, if anything."""
    try:
        with closing(_reading(path)) as connection:
            if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                return "it is not an ozoneops archive"
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def _reading(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)


def columns_by_table(archive: Archive) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for table, column in archive.connection.execute(
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    ):
        columns.setdefault(table, []).append(column)
    return columns


def rulings_since(restored: Archive, replaced: Path) -> list[tuple]:
    """The fields of each `Ruling` that only the replaced archive has, oldest first; none if it is damaged."""
    newest = restored.value("SELECT coalesce(max(id), 0) FROM rulings")
    with suppress(sqlite3.DatabaseError), closing(_reading(replaced)) as connection:
        return [
            row[1:] for row in connection.execute("SELECT * FROM rulings WHERE id > ? ORDER BY id", [newest])
        ]
    return []


def carry_over_alerts(restored: Archive, replaced: Path) -> bool:
    """Mail that has left cannot be restored away, so take its record from the archive that is replaced.

    False if that one cannot be read, or does not descend from the backup.
    """
    script = (files(__package__) / "schema" / "alerts.sql").read_text(encoding="utf-8")
    run = restored.connection.execute
    try:
        run("ATTACH ? AS replaced", [f"{replaced.absolute().as_uri()}?mode=ro"])
        with restored.transaction():
            for table, key in _LINEAGE.items():
                if restored.value(
                    f"SELECT {key} FROM main.{table} EXCEPT SELECT {key} FROM replaced.{table}"
                ):
                    return False
            for table in ["stations", *re.findall(r"CREATE TABLE (\w+)", script)]:
                run(f"DELETE FROM main.{table}")
                run(f"INSERT INTO main.{table} SELECT * FROM replaced.{table}")
    except sqlite3.DatabaseError:
        return False
    return True
