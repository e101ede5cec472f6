"""Measured hours, with every revision. A null never overwrites a value."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.names import IN_LIST, add_hours, listed
from ozoneops.columns import MEASURED, OZONE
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


def keys_of(station_ids: Ints | int, hours: Ints) -> Ints:
    """One number for each reading, which sorts as `KEY` does."""
    return station_ids * 2**32 + hours + 2**31


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys % 2**32 - 2**31


def readings_at(archive: Archive, keys: Ints) -> tuple[NDArray[np.bool_], dict[str, NDArray]]:
    """Which of the sorted `keys` are stored, and for each key `STATE` and `MEASURED`, blank if it is not."""
    station_ids, hours = split_keys(keys)
    span = range(int(hours.min()), int(hours.max()) + 1)
    rows = _rows(archive, "readings", listed(np.unique(station_ids)), span, MEASURED)
    blank = (0, 0, 0, None, False, *[None] * len(MEASURED))
    stored = _arrays([*rows, blank], MEASURED)
    stored_keys = keys_of(stored.pop("station_id"), stored.pop("hour"))
    at = np.searchsorted(stored_keys[:-1], keys)
    present = stored_keys[at] == keys
    at[~present] = -1
    return present, {name: values[at] for name, values in stored.items()}


def read_readings(
    archive: Archive, station_ids: Iterable[int], hours: range, columns: Sequence[str] = MEASURED
) -> pd.DataFrame:
    """`KEY`, `STATE` and `columns` of the newest revisions."""
    return _frame(_arrays(_rows(archive, "readings", listed(station_ids), hours, columns), columns))


def read_revisions(
    archive: Archive, station_ids: Iterable[int], hours: range, at: int, columns: Sequence[str] = MEASURED
) -> dict[str, NDArray]:
    """The same columns for every revision that had arrived by second `at`, each after those it replaced."""
    ids = listed(station_ids)
    with archive.snapshot():
        rows = _rows(archive, "earlier_readings", ids, hours, columns) + _rows(
            archive, "readings", ids, hours, columns
        )
    arrays = _arrays(rows, columns)
    arrived = arrays["available_at"] <= at
    return {name: values[arrived] for name, values in arrays.items()}


def readings_as_of(archive: Archive, station_ids: Iterable[int], hours: range, at: int) -> pd.DataFrame:
    """The revisions in force at second `at`, flagged ones included, with ozone as the only quantity."""
    return _frame(read_revisions(archive, station_ids, hours, at, [OZONE])).drop_duplicates(KEY, keep="last")


def _rows(archive: Archive, table: str, ids: str, hours: range, columns: Sequence[str]) -> list[tuple]:
    return archive.connection.execute(
        f"""SELECT {", ".join([*KEY, *STATE, *columns])} FROM {table}
        WHERE station_id {IN_LIST} AND hour >= ? AND hour < ?
        ORDER BY station_id, hour {", rowid" if table == "earlier_readings" else ""}""",
        [ids, hours.start, hours.stop],
    ).fetchall()


def _arrays(rows: list[tuple], columns: Sequence[str]) -> dict[str, NDArray]:
    kinds = [(name, "i8") for name in KEY] + list(zip(STATE, ["i8", "O", "?"], strict=True))
    table = np.array(rows, kinds + [(name, "f8") for name in columns])  # NULL becomes NaN
    return {name: table[name].copy() for name in [*KEY, *STATE, *columns]}


def _frame(arrays: dict[str, NDArray]) -> pd.DataFrame:
    return pd.DataFrame(arrays | {"flag": pd.Series(arrays["flag"], dtype=object)}, copy=False)


def measured_spans(archive: Archive) -> dict[int, range]:
    """From the first to the last hour with ozone, for each station that has any."""
    ozone = "FROM readings WHERE station_id = s.id AND o3_ugm3 NOT NULL AND flag IS NOT :flag"
    rows = archive.connection.execute(
        f"SELECT id, (SELECT min(hour) {ozone}), (SELECT max(hour) {ozone}) FROM stations s",
        {"flag": FUTURE},
    )
    return {station_id: range(first, last + 1) for station_id, first, last in rows if first is not None}


def write_readings(archive: Archive, rows: Mapping[str, NDArray], replacing: NDArray[np.bool_]) -> None:
    """Store whole revisions, and keep those that the rows marked `replacing` take the place of."""
    archive.connection.executemany(_SET_ASIDE, _tuples(rows[name][replacing] for name in KEY))
    archive.connection.executemany(  # SQLite stores NaN as NULL
        f"INSERT OR REPLACE INTO readings ({', '.join(rows)}) VALUES ({', '.join('?' * len(rows))})",
        _tuples(rows.values()),
    )
    add_hours(archive, np.unique(rows["hour"]))
    _note_changes(archive, rows["station_id"], rows["hour"])


def write_flags(archive: Archive, keys: Ints, flags: NDArray, available_at: Ints) -> None:
    """Give readings a flag, or none for "", from `available_at` on. They keep the old one for before."""
    station_ids, hours = split_keys(keys)
    archive.connection.executemany(
        f"{_SET_ASIDE} AND available_at < ?", _tuples([station_ids, hours, available_at])
    )
    archive.connection.executemany(
        """UPDATE readings SET flag = nullif(?, ''), available_at = max(available_at, ?)
        WHERE station_id = ? AND hour = ?""",
        _tuples([flags, available_at, station_ids, hours]),
    )
    _note_changes(archive, station_ids, hours)


def _note_changes(archive: Archive, station_ids: Ints, hours: Ints) -> None:
    days = split_keys(np.unique(keys_of(station_ids, hours // 24)))
    archive.connection.executemany("INSERT OR IGNORE INTO changed_days VALUES (?, ?)", _tuples(days))


def _tuples(columns: Iterable[NDArray]) -> Iterator[tuple]:
    return zip(*(column.tolist() for column in columns), strict=True)


def add_ruling(archive: Archive, ruling: Ruling) -> None:
    archive.db.table("rulings").insert(vars(ruling))


def read_rulings(archive: Archive, hours: range) -> list[Ruling]:
    """The rulings that touch `hours`, oldest first."""
    rows = archive.connection.execute(
        "SELECT * FROM rulings WHERE last_hour >= ? AND first_hour < ? ORDER BY id", [hours.start, hours.stop]
    )
    return [Ruling(*row[1:]) for row in rows]
