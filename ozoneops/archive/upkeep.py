"""The archive as a file: who can read it, and copies of it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ozoneops.archive import Archive
from ozoneops.errors import OzoneopsError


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


def write_copy(archive: Archive, target: Path) -> None:
    """One consistent state of the archive, without holding up its writers."""
    archive.connection.execute("VACUUM INTO ?", [str(target)])


def damage_in(path: Path) -> str | None:
    """What `PRAGMA integrity_check` finds first, if anything."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())
