"""Rules as data: a window, a threshold, and the probability at which to warn."""

from dataclasses import dataclass
from math import ceil
from typing import Literal

from ozoneops.columns import UGM3_PER_PPB

ARCHIVE_KELVIN = 293.0
# Below a half, since a missed episode costs more than a false warning; lower still for the graver rules.
USUAL_WARN_AT = 0.35

Unit = Literal["ugm3", "ppb"]
Rounding = Literal["half-up", "truncate"]
Severity = Literal["Minor", "Moderate", "Severe", "Extreme"]  # as in CAP


@dataclass(frozen=True)
class Rule:
    """Exceeded when a mean over `hours`, rounded to a whole `unit`, is above `threshold`."""

    name: str
    hours: int
    threshold: float
    warn_at: float
    title: str = ""
    severity: Severity = "Minor"
    unit: Unit = "ugm3"
    kelvin: float = ARCHIVE_KELVIN  # the reference temperature of a threshold in µg/m³
    rounding: Rounding = "half-up"  # "truncate" cuts each hour too, before the mean is taken
    completeness: float = 0.75  # the share of a window's hours, and of a day's windows, that must be there
    day_starts_at: int | None = None  # set, a day has only the windows that start from this hour to 23:00

    @property
    def ugm3_per_unit(self) -> float:
        return UGM3_PER_PPB if self.unit == "ppb" else self.kelvin / ARCHIVE_KELVIN

    @property
    def limit_ugm3(self) -> float:
        """The lowest window mean that is an exceedance. Of two rules, the higher has the higher limit."""
        return (int(self.threshold) + (0.5 if self.rounding == "half-up" else 1)) * self.ugm3_per_unit

    @property
    def min_hours(self) -> int:
        return ceil(self.completeness * self.hours)


RULES = {
    rule.name: rule
    for rule in (
        Rule("eu-information", 1, 180, warn_at=0.25, title="EU information threshold", severity="Moderate"),
        Rule("eu-alert", 1, 240, warn_at=0.2, title="EU alert threshold", severity="Severe"),
        Rule("eu-target", 8, 120, warn_at=USUAL_WARN_AT, title="EU target value"),
        Rule("who", 8, 100, warn_at=USUAL_WARN_AT, title="WHO guideline"),
        Rule("peru", 8, 100, warn_at=USUAL_WARN_AT, title="Peruvian standard"),
        Rule(
            "us-naaqs",
            hours=8,
            threshold=70,
            warn_at=USUAL_WARN_AT,
            title="US standard",
            severity="Moderate",
            unit="ppb",
            rounding="truncate",
            day_starts_at=7,
        ),
    )
}
DEFAULT_RULES = ("eu-information", "eu-alert", "eu-target")

# The US AQI for an 8-hour mean: the lowest and highest ppb of each band, and the index at both.
_US_AQI = ((0, 54, 0, 50), (55, 70, 51, 100), (71, 85, 101, 150), (86, 105, 151, 200), (106, 200, 201, 300))


def us_aqi(ppb: int) -> int | None:
    """The index of an 8-hour mean, which is not defined above 200 ppb."""
    for low, high, first, last in _US_AQI:
        if low <= ppb <= high:
            return int(first + (last - first) * (ppb - low) / (high - low) + 0.5)
    return None
