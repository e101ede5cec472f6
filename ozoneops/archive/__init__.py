"""The SQLite archive. This package is the only code that knows SQL."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ozoneops.errors import OzoneopsError, UsageError

if TYPE_CHECKING:
    from sqlite_utils import Database

FORMAT = 1  # the number of migrations, kept in `PRAGMA user_version`
APPLICATION_ID = 0x4F336F70  # "O3op"
LOCK_WAIT_SECONDS = 240  # outlasts the largest import

Parameters = Sequence[Any] | Mapping[str, Any]


class Archive:
    """One connection. Opened for writing, the file is created or migrated as needed."""

    def __init__(self, path: Path, *, readonly: bool = False) -> None:
        self.path = path
        if not readonly:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise UsageError(f"{path}: there is no archive yet; `ozoneops run --once` makes it")
        self._leaves_log = False
        had_log = Path(f"{path}-wal").exists()
        address = f"{path.absolute().as_uri()}?mode={'ro' if readonly else 'rwc'}"
        self.connection = sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS)
        try:
            self._prepare(readonly)
        except BaseException as error:
            self.close()
            if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise UsageError(f"{path}: this file is not an ozoneops archive") from None
            raise
        self._leaves_log = had_log and not readonly

    def _prepare(self, readonly: bool) -> None:
        with self.snapshot():
            found = self.value("PRAGMA user_version")
            ours = self.value("PRAGMA application_id") == APPLICATION_ID
            if not ours and self.value("SELECT count(*) FROM sqlite_master"):
                raise UsageError(f"{self.path}: this database is not an ozoneops archive")
        if found > FORMAT:
            raise UsageError(
                f"{self.path}: written by a newer ozoneops (format {found}, and this one knows {FORMAT}); "
                "upgrade ozoneops, or restore a backup"
            )
        if found < FORMAT:
            if readonly:
                raise OzoneopsError(f"{self.path}: the archive is out of date; `ozoneops run` migrates it")
            from ozoneops.archive.migrations import migrate

            migrate(self)
        # Without a limit, the log keeps the size that a long reader once forced on it.
        self.connection.execute("PRAGMA journal_size_limit = 67108864")

    @cached_property
    def db(self) -> "Database":
        """The same connection through sqlite-utils, which imports pandas: light commands do without it."""
        from sqlite_utils import Database

        return Database(self.connection, execute_plugins=False)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. It takes the write lock first, so that reading and then writing waits its turn."""
        if self.connection.in_transaction:
            with self.db.atomic():
                yield
        else:
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that see one state of the archive, and hold up no writer."""
        if self.connection.in_transaction:
            yield
        else:
            self.connection.execute("BEGIN")
            with self.connection:
                yield

    def rows(self, sql: str, parameters: Parameters = ()) -> list[dict[str, Any]]:
        cursor = self.connection.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.connection.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def trade_safety_for_speed(self) -> None:
        """Stop waiting for the disk. Only for an archive that can be made again, such as a backtest's."""
        self.connection.execute("PRAGMA synchronous = OFF")

    def close(self) -> None:
        self.connection.close()
        # The last writer deletes the -wal and -shm files, without which a user who may not write the
        # folder cannot read. A reader makes them again, and leaves them.
        if self._leaves_log:
            with suppress(OzoneopsError, sqlite3.Error):
                Archive(self.path, readonly=True).close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
