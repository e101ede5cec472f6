"""Which inputs a fit uses, and how they are brought to a common scale."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from ozoneops.columns import AHEAD, CAMS, MEASURED, OZONE
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel

# A week in a window does not show how much these vary, so their scales are given.
_SCALES = {
    "no2_ugm3": 20,
    "no_ugm3": 20,
    "temperature_c": 7,
    "relative_humidity_pct": 18,
    "radiation_wm2": 220,
    "pressure_hpa": 10,
}
_LEAST_OZONE_SCALE = 25.0
# An input joins once it covers half of the hours that have ozone, or this many.
_ENOUGH_HOURS = 60 * 24
_MOST_WEATHER_COLUMNS = 12


def _is_current(panel: Panel, name: str) -> bool:
    return bool(np.isfinite(panel.window(name, Issues(np.array([panel.now])), -72, 24)).any())


@dataclass(frozen=True)
class Inputs:
    names: list[str]  # besides ozone and CAMS
    centres: list[float]
    scales: list[float]
    ozone_scale: float
    cams: bool
    days: float  # of history, which says more about the worth of a sample than its size does

    @classmethod
    def choose(cls, panels: Sequence[Panel]) -> Self:
        """Those with enough history to learn from."""
        has_ozone = [np.isfinite(panel.latest(OZONE)) for panel in panels]
        hours = max(int(there.any(0).sum()) for there in has_ozone)

        def covered(name: str) -> bool:
            both = (
                there & np.isfinite(panel.latest(name))
                for panel, there in zip(panels, has_ozone, strict=True)
            )
            return max(there.any(0).sum() for there in both) >= min(hours / 2, _ENOUGH_HOURS)

        def centre_and_scale(name: str) -> tuple[float, float]:
            values = np.concatenate([panel.latest(name).ravel() for panel in panels])
            low, middle, high = np.percentile(values[np.isfinite(values)], [2, 50, 98]).tolist()
            return middle, _SCALES.get(name.removeprefix(AHEAD), (high - low) / 4 or 1)

        ahead = sorted({name for panel in panels for name in panel.names(AHEAD)})
        # A column that the provider no longer sends, while it does send others, would be missed for good.
        ahead = [name for name in ahead if any(_is_current(panel, name) for panel in panels)] or ahead
        ahead.sort(key=lambda name: name.removeprefix(AHEAD) not in MEASURED)
        names = [name for name in MEASURED if name != OZONE and covered(name)]
        names += list(filter(covered, ahead))[:_MOST_WEATHER_COLUMNS]
        sizes = [centre_and_scale(name) for name in names]
        return cls(
            names,
            [centre for centre, _ in sizes],
            [scale for _, scale in sizes],
            max(centre_and_scale(OZONE)[1], _LEAST_OZONE_SCALE),
            cams=any(map(covered, {name for panel in panels for name in panel.names(CAMS)})),
            days=hours / 24,
        )

    @classmethod
    def load(cls, state: State) -> Self:
        return cls(**{key: value.tolist() for key, value in state.items()})

    def dump(self) -> State:
        return {key: np.array(value) for key, value in asdict(self).items()}

    def scaled(self, columns: dict[str, Floats]) -> dict[str, Floats]:
        """Near 1 in size and under their plain names, with the wind as a vector."""
        plain = {name.removeprefix(AHEAD): values for name, values in columns.items()}
        scaled = {
            name.removeprefix(AHEAD): ((columns[name] - centre) / scale).clip(-5, 5)
            for name, centre, scale in zip(self.names, self.centres, self.scales, strict=True)
            if name in columns
        }
        strength = np.float32(1)
        if "wind_speed_ms" in plain:
            speed = plain["wind_speed_ms"].clip(0, 40)
            scaled["wind_speed_ms"], strength = 2 * np.log1p(speed) - 2.5, np.sqrt(speed / 2)
        if scaled.pop("wind_direction_deg", None) is not None:
            angle = np.radians(plain["wind_direction_deg"])
            scaled |= {"from_east": strength * np.sin(angle), "from_north": strength * np.cos(angle)}
        if "precipitation_mm" in plain:
            scaled["precipitation_mm"] = np.sqrt(plain["precipitation_mm"].clip(0, 4))
        if AHEAD + "temperature_c" in columns:
            # Ozone hardly follows the temperature until it is warm, and then steeply.
            scaled["heat"] = (plain["temperature_c"] - 20).clip(0, 20) / 5
        return scaled
