"""The small tables that give numbers to hours and to names."""

import json
from collections.abc import Iterable

from ozoneops.archive import Archive

IN_LIST = "IN (SELECT value FROM json_each(?))"  # bind `listed(...)`


def listed(values: Iterable[int]) -> str:
    return json.dumps([int(value) for value in values])


def add_hours(archive: Archive, hours: Iterable[int]) -> None:
    archive.db.execute(
        "INSERT OR IGNORE INTO hours SELECT value, datetime(value * 3600, 'unixepoch') FROM json_each(?)",
        [listed(hours)],
    )


def numbers(archive: Archive, table: str, adding: Iterable[str] = ()) -> dict[str, int]:
    """The number of each name in `models`, `quantities` or `rule_names`."""
    known = {name: number for number, name in archive.connection.execute(f"SELECT * FROM {table}")}
    for name in adding:
        if name not in known:
            known[name] = archive.value(f"INSERT INTO {table} VALUES (NULL, ?) RETURNING rowid", [name])
    return known
