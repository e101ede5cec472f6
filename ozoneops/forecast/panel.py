"""The panel: every input over station and hour, and what of it was known at any earlier moment."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from ozoneops.times import HOUR

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Issues:
    """Issues in rising order, each given by the second at which it is made."""

    known_at: Ints

    @classmethod
    def on_the_hour(cls, hours: ArrayLike) -> Self:
        return cls(np.asarray(hours, np.int64) * HOUR)

    @property
    def hours(self) -> Ints:
        """The hour of each issue's lead 1."""
        return self.known_at // HOUR

    def __len__(self) -> int:
        return len(self.known_at)

    def __getitem__(self, which: slice | NDArray) -> Self:
        return replace(self, known_at=self.known_at[which])


@dataclass(frozen=True)
class Vintages:
    """Every value that the cells of one input have had, each with the second that it arrived.

    The first `cells` entries are the cells' newest values. `earlier` leads from an entry to the one
    that it replaced. The last entry is "nothing, since ever", and ends every chain.
    """

    cells: int
    value: Floats
    since: Ints
    earlier: NDArray[np.int32]

    @classmethod
    def collect(cls, cells: int, cell: Ints, value: Floats, since: Ints, asked_from: int = 0) -> Self:
        """Chain up records, of which a later one outranks an earlier one in the same cell.

        What had been replaced by the second `asked_from` is left out, as nobody will ask for it.
        """
        top = np.full(cells, -1)
        np.maximum.at(top, cell, np.arange(len(cell)))
        value, since = np.append(value, np.nan).astype(np.float32), np.append(since, 0)
        below = np.flatnonzero((since[top] > asked_from)[cell])
        below = below[top[cell[below]] != below]
        below = below[np.argsort(cell[below], kind="stable")]
        entry = cells + np.arange(len(below))
        continues = cell[below][1:] == cell[below][:-1]
        earlier = np.full(cells + len(below) + 1, -1, np.int32)
        earlier[entry[1:][continues]] = entry[:-1][continues]
        np.maximum.at(earlier, cell[below], entry.astype(np.int32))
        records = np.concatenate([top, below, [-1]])
        return cls(cells, value[records], since[records], earlier)

    def entries(self, cell: Ints, at: ArrayLike) -> Ints:
        """The entry in force at second `at` for each cell; cell -1 is one outside the panel."""
        late = self.since[cell] > np.asarray(at)
        if not late.any():
            return np.broadcast_to(cell, late.shape)
        found = np.broadcast_to(cell, late.shape).flatten()
        looking, moment = np.flatnonzero(late), np.broadcast_to(at, late.shape)[late]
        while len(looking):
            found[looking] = self.earlier[found[looking]]
            still = self.since[found[looking]] > moment
            looking, moment = looking[still], moment[still]
        return found.reshape(late.shape)


@dataclass(frozen=True)
class Panel:
    """The inputs that had arrived by the second `now`, named as in `ozoneops.columns`.

    Fitting may read `data` and `latest`. Whatever stands for an issue, in training or in a forecast,
    goes through `window` or `known`, which give only what had arrived by then.
    An input that is absent, and ozone that is flagged, read as NaN.
    """

    sites: xr.Dataset  # over `station`: latitude, longitude, timezone, utc_offset_hours (standard time)
    hours: range
    now: int
    inputs: dict[str, Vintages]

    @cached_property
    def stations(self) -> list[str]:
        return self.sites.station.values.tolist()

    @cached_property
    def data(self) -> xr.Dataset:
        """The newest values over `station` and `hour`."""
        every = np.arange(len(self.stations))[:, None], np.asarray(self.hours)
        variables = {name: (("station", "hour"), self.known(name, *every, self.now)) for name in self.inputs}
        return xr.Dataset(variables, self.sites.coords).assign_coords(hour=np.asarray(self.hours))

    def names(self, prefix: str) -> list[str]:
        return sorted(name for name in self.inputs if name.startswith(prefix))

    def latest(self, name: str) -> Floats:
        """[station, hour], as known at `now`."""
        if name not in self.inputs:
            return np.full((len(self.stations), len(self.hours)), np.nan, np.float32)
        return self.data[name].to_numpy().copy()

    def window(self, name: str, issues: Issues, start: int, stop: int) -> Floats:
        """[issue, station, offset] for offsets `start` to `stop - 1`. Offset 0 is lead 1."""
        hours = issues.hours[:, None, None] + np.arange(start, stop)
        return self.known(name, np.arange(len(self.stations))[:, None], hours, issues.known_at[:, None, None])

    def known(self, name: str, station: ArrayLike, hour: ArrayLike, at: ArrayLike) -> Floats:
        """The values known at second `at`. The arguments broadcast; `station` is a position."""
        if name not in self.inputs:
            return np.full(np.broadcast(station, hour, at).shape, np.nan, np.float32)
        vintages = self.inputs[name]
        return vintages.value[vintages.entries(self._cells(station, hour), np.minimum(at, self.now))]

    def _cells(self, station: ArrayLike, hour: ArrayLike) -> Ints:
        column = np.asarray(hour) - self.hours.start
        cells = np.asarray(station) * len(self.hours) + column
        inside = (column >= 0) & (column < len(self.hours))
        return cells if inside.all() else np.where(inside, cells, -1)
