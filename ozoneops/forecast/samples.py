"""Features as dense arrays with one row for each issue and station, which is what members take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.arrays import mean, or_else
from ozoneops.forecast.features import Features
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel

# Issues × stations × leads in a batch: enough for numpy to run at speed, few enough for the caches.
_CASES_AT_ONCE = 20_000


def batches(issues: Issues, panel: Panel, horizon: int) -> list[slice]:
    size = max(1, _CASES_AT_ONCE // (horizon * max(1, len(panel.stations))))
    return [slice(start, start + size) for start in range(0, len(issues), size)]


@dataclass(frozen=True)
class Samples:
    now_names: list[str]
    ahead_names: list[str]
    now: Floats  # [row, feature]
    ahead: Floats  # [row, lead, feature]
    station: Ints  # [row]: its place in the description of the sites, or -1
    late: NDArray[np.bool_]  # [row]: whether the hour that has just ended is missing
    # [row, lead]: the forecast to improve on, and whether the weather and CAMS are there
    reference: Floats
    has_weather: NDArray[np.bool_]
    has_cams: NDArray[np.bool_]

    _ARRAYS = ("now", "ahead", "station", "late", "reference", "has_weather", "has_cams")

    @classmethod
    def of(cls, features: Features, station: Ints) -> Self:
        shape = features.ahead["reference"].shape

        def table(columns: dict[str, Floats], shape: tuple[int, ...]) -> Floats:
            stacked = np.empty((len(columns), *shape), np.float32)
            for target, values in zip(stacked, columns.values(), strict=True):
                target[...] = values
            return np.moveaxis(stacked, 0, -1).reshape(-1, *shape[2:], len(columns)).copy()

        def has(source: str) -> NDArray[np.bool_]:
            return (features.ahead.get(f"{source}_missing", np.ones(shape)) < 0.5).reshape(-1, shape[2])

        return cls(
            list(features.now),
            list(features.ahead),
            table(features.now, shape[:2]),
            table(features.ahead, shape),
            np.tile(station, shape[0]),
            features.now["age"].ravel() > 0,
            features.ahead["reference"].reshape(-1, shape[2]),
            has("weather"),
            has("cams"),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in cls._ARRAYS}
        return cls(parts[0].now_names, parts[0].ahead_names, **arrays)

    def __len__(self) -> int:
        return len(self.station)

    def __getitem__(self, rows: slice | NDArray) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in self._ARRAYS})

    def centres(self) -> State:
        some = self[:: len(self) // 4000 + 1]
        return {
            "names": np.array(self.now_names + self.ahead_names),
            "now": or_else(mean(some.now, 0), 0),
            "ahead": or_else(mean(some.ahead.reshape(-1, len(self.ahead_names)), 0), 0),
        }

    def centre(self, centres: State) -> None:
        """Subtract each feature's mean in place, and let a gap stand at that mean."""
        if centres["names"].tolist() != self.now_names + self.ahead_names:
            raise ValueError("the model was fitted on other features")
        for values, centre in ((self.now, centres["now"]), (self.ahead, centres["ahead"])):
            values -= centre
            np.copyto(values, 0, where=np.isnan(values))
