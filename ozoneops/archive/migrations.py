"""The steps from an empty file to today's format. Each is recorded by its name: never rename one."""

from importlib.resources import files

from sqlite_utils import Database, Migrations

from ozoneops.archive import APPLICATION_ID, FORMAT, Archive

migrations = Migrations("ozoneops")


@migrations()
def declare_tables(db: Database) -> None:
    _run_scripts(db, "schema")


def migrate(archive: Archive) -> None:
    db = archive.db
    db.execute("PRAGMA page_size = 8192")  # several rows of forecasts to a page; only a new file heeds it
    db.enable_wal()
    with archive.transaction():
        # Views hold no data, so they are made anew instead of migrated.
        for view in db.views:
            view.drop()
        migrations.apply(db)
        _run_scripts(db, "views")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _run_scripts(db: Database, folder: str) -> None:
    for script in sorted((files(__package__) / folder).iterdir(), key=lambda script: script.name):
        db.executescript(script.read_text(encoding="utf-8"))
