"""Measured hours, with every revision. A null never overwrites a value."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, add_hours, listed
from ozoneops.columns import MEASURED
from ozoneops.forecast.panel import Ints

KEY = ["station_id", "hour"]
STATE = ["available_at", "flag", "imported"]
FUTURE = "future"  # the flag of a reading that was delivered before its hour had ended

_SET_ASIDE = "INSERT INTO earlier_readings SELECT * FROM readings WHERE station_id = ? AND hour = ?"


@dataclass(frozen=True)
class Ruling:
    station_id: int
    first_hour: int
    last_hour: int
    excluded: bool
    reason: str
    made_at: int


def read_readings(
    archive: Archive,
    station_ids: Iterable[int],
    hours: range,
    columns: Sequence[str] = MEASURED,
    table: str = "readings",
) -> pd.DataFrame:
    """`KEY`, `STATE` and `columns` of the newest revisions, or of the table "earlier_readings"."""
    names = [*KEY, *STATE, *columns]
    rows = archive.connection.execute(
        f"SELECT {', '.join(names)} FROM {table} WHERE station_id {IN_LIST} AND hour >= ? AND hour < ?"
        + (" ORDER BY rowid" if table == "earlier_readings" else ""),
        [listed(station_ids), hours.start, hours.stop],
    ).fetchall()
    cells = np.array(rows, object).reshape(len(rows), len(names))
    kinds = dict.fromkeys(names, "float64") | dict.fromkeys([*KEY, "available_at"], "int64")
    kinds |= {"flag": "object", "imported": "bool"}
    return pd.DataFrame(
        {
            name: pd.Series(cells[:, at].astype(kinds[name]), dtype=kinds[name])
            for at, name in enumerate(names)
        }
    )


def readings_as_of(archive: Archive, station_ids: Iterable[int], hours: range, at: int) -> pd.DataFrame:
    """The revisions in force at second `at`, flagged ones included, with ozone as the only quantity."""
    ids = list(station_ids)
    with archive.snapshot():
        tables = [
            read_readings(archive, ids, hours, MEASURED[:1], t) for t in ("earlier_readings", "readings")
        ]
    both = pd.concat(tables, ignore_index=True)
    return both[both.available_at <= at].drop_duplicates(KEY, keep="last")


def measured_spans(archive: Archive) -> dict[int, range]:
    """From the first to the last hour with ozone, for each station that has any."""
    ozone = "FROM readings WHERE station_id = s.id AND o3_ugm3 NOT NULL AND flag IS NOT :flag"
    rows = archive.connection.execute(
        f"SELECT id, (SELECT min(hour) {ozone}), (SELECT max(hour) {ozone}) FROM stations s",
        {"flag": FUTURE},
    )
    return {station_id: range(first, last + 1) for station_id, first, last in rows if first is not None}


def write_readings(archive: Archive, rows: pd.DataFrame, replacing: pd.Series) -> None:
    """Store whole revisions, and keep those that the rows marked `replacing` take the place of."""
    marks = ", ".join("?" * rows.shape[1])
    archive.connection.executemany(_SET_ASIDE, rows.loc[replacing, KEY].to_numpy().tolist())
    archive.connection.executemany(  # SQLite stores NaN as NULL
        f"INSERT OR REPLACE INTO readings ({', '.join(rows.columns)}) VALUES ({marks})",
        zip(*(rows[name].tolist() for name in rows.columns), strict=True),
    )
    add_hours(archive, rows.hour.unique())
    _note_changes(archive, rows.station_id.to_numpy(), rows.hour.to_numpy())


def write_flags(archive: Archive, rows: pd.DataFrame) -> None:
    """Give readings a `flag` from `available_at` on; they keep the old one for the time before."""
    archive.connection.executemany(
        f"{_SET_ASIDE} AND available_at < ?", rows[[*KEY, "available_at"]].to_numpy().tolist()
    )
    archive.connection.executemany(
        "UPDATE readings SET flag = ?, available_at = max(available_at, ?) WHERE station_id = ? AND hour = ?",
        zip(*(rows[name].tolist() for name in ["flag", "available_at", *KEY]), strict=True),
    )
    _note_changes(archive, rows.station_id.to_numpy(), rows.hour.to_numpy())


def _note_changes(archive: Archive, station_ids: Ints, hours: Ints) -> None:
    days = pd.DataFrame({"station_id": station_ids, "day": hours // 24}).drop_duplicates()
    archive.connection.executemany(
        "INSERT OR IGNORE INTO changed_days VALUES (?, ?)", days.to_numpy().tolist()
    )


def add_ruling(archive: Archive, ruling: Ruling) -> None:
    archive.db.table("rulings").insert(vars(ruling))


def read_rulings(archive: Archive, hours: range) -> list[Ruling]:
    """The rulings that touch `hours`, oldest first."""
    rows = archive.connection.execute(
        "SELECT * FROM rulings WHERE last_hour >= ? AND first_hour < ? ORDER BY id", [hours.start, hours.stop]
    )
    return [Ruling(*row[1:]) for row in rows]
