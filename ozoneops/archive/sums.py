"""The error sums that the score job keeps, and the days that it has yet to do."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.names import IN_LIST, listed, numbers
from ozoneops.times import from_hour
from ozoneops.verify.sums import SUMS, N

LEADS = range(1, 25)  # those that the sums cover, whatever the horizon
_NEWEST_SCORED = "newest issue scored"
_SOME = f"station_id {IN_LIST} AND day >= ? AND day < ?"
# Also the days measured before their forecasts were written, as all of a backtest's are.
_DUE = """SELECT station_id, day FROM changed_days
        WHERE day BETWEEN (SELECT min(hour) FROM issues) / 24 AND ((SELECT max(hour) FROM issues) + 23) / 24
    UNION SELECT station_id, hour / 24 FROM stations CROSS JOIN readings ON station_id = id
        WHERE hour >= (SELECT min(hour) FROM issues WHERE hour > ?)
            AND hour < (SELECT max(hour) FROM issues) + 24"""


def models_by_slot(archive: Archive) -> list[str]:
    slots = numbers(archive, "models")
    return sorted(slots, key=slots.__getitem__)


def days_due(archive: Archive) -> NDArray:
    """[row, (station_id, day)] whose sums are missing or out of date."""
    rows = archive.connection.execute(_DUE, [read_memo(archive, _NEWEST_SCORED, -1)]).fetchall()
    return np.array(rows, np.int64).reshape(-1, 2)


def queue_days_due(archive: Archive) -> NDArray:
    """Leave in `changed_days` just the days that are due, and give them."""
    with archive.transaction():
        due = days_due(archive)
        archive.connection.execute("DELETE FROM changed_days")
        archive.connection.executemany("INSERT INTO changed_days VALUES (?, ?)", due.tolist())
        write_memo(archive, _NEWEST_SCORED, archive.value("SELECT max(hour) FROM issues"))
    return due


def read_daily_sums(
    archive: Archive, station_ids: Iterable[int], days: range, slots: int
) -> tuple[NDArray, NDArray, NDArray]:
    """Each row's station id, its day, and [row, slot, sum]."""
    rows = archive.connection.execute(
        f"SELECT * FROM daily_sums WHERE {_SOME}", [listed(station_ids), days.start, days.stop]
    ).fetchall()
    ids, which, blobs = zip(*rows, strict=True) if rows else ((), (), ())
    # A row is shorter if it was written before the newer models came.
    whole = b"".join(blob.ljust(4 * slots * len(SUMS), b"\0") for blob in blobs)
    sums = np.frombuffer(whole, "<f4").reshape(len(rows), slots, len(SUMS))
    return np.array(ids, np.int64), np.array(which, np.int64), sums


def write_daily_sums(archive: Archive, station_ids: Sequence[int], days: range, sums: NDArray) -> None:
    """Replace the sums [station, day, slot, sum] of some days of one month, and add up that month again."""
    chosen = [listed(station_ids), days.start, days.stop]
    for table in ("changed_days", "daily_sums"):
        archive.connection.execute(f"DELETE FROM {table} WHERE {_SOME}", chosen)
    archive.connection.executemany(
        "INSERT INTO daily_sums VALUES (?, ?, ?)",
        (
            (station_ids[station], days[day], sums[station, day].astype("<f4").tobytes())
            for station, day in np.argwhere(sums[:, :, 0, N])
        ),
    )
    _add_up_month(archive, station_ids, np.datetime64(days.start, "D").astype("datetime64[M]"), sums.shape[2])


def _add_up_month(archive: Archive, station_ids: Sequence[int], month: np.datetime64, slots: int) -> None:
    days = range(*np.array([month, month + 1], "datetime64[D]").astype(int))
    ids, _, daily = read_daily_sums(archive, station_ids, days, slots)
    present, station = np.unique(ids, return_inverse=True)
    totals = np.zeros((len(present), slots, len(SUMS)))
    np.add.at(totals, station, daily.astype(np.float64))
    date = from_hour(24 * days.start)
    archive.connection.execute(
        f"DELETE FROM monthly_sums WHERE year = ? AND station_id {IN_LIST} AND month = ?",
        [date.year, listed(station_ids), date.month],
    )
    archive.connection.executemany(
        f"INSERT INTO monthly_sums VALUES (?, ?, ?, ?{', ?' * len(SUMS)})",
        (
            (date.year, int(present[at]), slot, date.month, *totals[at, slot].tolist())
            for at, slot in np.argwhere(totals[..., N]).tolist()
        ),
    )
