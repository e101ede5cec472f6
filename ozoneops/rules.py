"""Rules as data: a window, a threshold, and the probability at which to warn."""

from dataclasses import dataclass
from math import ceil


@dataclass(frozen=True)
class Rule:
    name: str
    hours: int
    threshold: float
    warn_at: float

    @property
    def limit_ugm3(self) -> float:
        """The lowest window mean that is an exceedance."""
        return self.threshold + 0.5

    @property
    def min_hours(self) -> int:
        return ceil(0.75 * self.hours)


RULES = {
    rule.name: rule
    for rule in (
        Rule("eu-information", hours=1, threshold=180, warn_at=0.3),
        Rule("eu-alert", hours=1, threshold=240, warn_at=0.3),
        Rule("eu-target", hours=8, threshold=120, warn_at=0.4),
    )
}
DEFAULT_RULES = ("eu-information", "eu-alert", "eu-target")
