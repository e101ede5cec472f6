"""Cases in groups, such as by lead or by month, and sums over each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ozoneops.verify.pairs import Places

BY = ("station", "lead", "season", "month", "hour")
SEASONS = ("DJF", "MAM", "JJA", "SON")  # by their months, which holds in both hemispheres


def month_of(hour: NDArray | int) -> NDArray:
    """Months since 1970."""
    return np.asarray(hour).astype("datetime64[h]").astype("datetime64[M]").astype(np.int64)


@dataclass(frozen=True)
class Groups:
    by: str | None
    labels: list[Any]
    position: Callable[[Places], NDArray]

    def __len__(self) -> int:
        return len(self.labels)

    def head(self, group: int) -> dict[str, Any]:
        """The first column of the group's rows, if there is any grouping."""
        return {self.by: self.labels[group]} if self.by else {}


def groups_by(by: str | None, stations: list[str], hours: range, leads: range) -> Groups:
    first, last = int(month_of(hours.start)), int(month_of(hours.stop - 1))
    months = np.arange(first, last + 1).astype("datetime64[M]").astype(str).tolist()
    choices: dict[str | None, tuple[list[Any], Callable[[Places], NDArray]]] = {
        None: ([None], lambda places: np.array(0)),
        "station": (stations, lambda places: places.station),
        "lead": (list(leads), lambda places: places.lead - leads.start),
        "season": (list(SEASONS), lambda places: (month_of(places.hour) + 1) // 3 % 4),
        "month": (months, lambda places: month_of(places.hour) - first),
        "hour": (list(range(24)), lambda places: places.local_hour % 24),
    }
    return Groups(by, *choices[by])


class Bins:
    """The `wanted` cells of an array, sorted by their key, so that many terms can be summed for each key."""

    def __init__(self, key: NDArray, wanted: NDArray) -> None:
        self.shape = wanted.shape
        keys = np.broadcast_to(key, self.shape)[wanted]
        order = np.argsort(keys, kind="stable")
        self.cells, self.key_of_cell = np.flatnonzero(wanted)[order], keys[order]
        self.starts = np.flatnonzero(np.diff(self.key_of_cell, prepend=-1))
        self.keys = self.key_of_cell[self.starts]

    def take(self, values: NDArray) -> NDArray:
        return np.broadcast_to(values, self.shape).take(self.cells).astype(np.float64, copy=False)

    def add(self, terms: NDArray) -> NDArray:
        """[key, ...] from [cell taken, ...]."""
        return np.add.reduceat(terms, self.starts, dtype=np.float64)
