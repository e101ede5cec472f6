"""What quality control reads: much ozone, and the state of the few readings that it has a word on."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.names import listed
from ozoneops.archive.readings import FUTURE

_ROW = np.dtype([("cell", np.int64), ("ozone", np.float32), ("flagged", np.bool_)])


def read_ozone(
    archive: Archive, station_ids: Sequence[int], hours: range
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """[station, hour]: the ozone, but none from the future, and whether it has a flag."""
    cursor = archive.connection.execute(
        """SELECT s.key * :count + hour - :first, o3_ugm3, flag NOT NULL
        FROM json_each(:ids) s CROSS JOIN readings ON station_id = s.value
        WHERE hour >= :first AND hour < :first + :count AND o3_ugm3 NOT NULL AND flag IS NOT :future""",
        {"ids": listed(station_ids), "first": hours.start, "count": len(hours), "future": FUTURE},
    )
    with np.errstate(over="ignore"):  # what float32 cannot hold is impossible anyway
        rows = np.fromiter(cursor, _ROW)
    shape = len(station_ids), len(hours)
    ozone, flagged = np.full(shape, np.nan, np.float32), np.zeros(shape, bool)
    ozone.flat[rows["cell"]], flagged.flat[rows["cell"]] = rows["ozone"], rows["flagged"]
    return ozone, flagged


def read_flags(archive: Archive, keys: NDArray[np.int64]) -> NDArray:
    """Of these stored readings, in this order: `available_at`, and the `flag` or ""."""
    cursor = archive.connection.execute(
        """SELECT available_at, coalesce(flag, '') FROM json_each(?) k
        CROSS JOIN readings ON station_id = k.value >> 32 AND hour = (k.value & 0xFFFFFFFF) - 0x80000000
        ORDER BY k.key""",
        [listed(keys)],
    )
    return np.array(cursor.fetchall(), [("available_at", np.int64), ("flag", object)])
