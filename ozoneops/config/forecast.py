"""What is forecast, from how much history, and by which members."""

from typing import Literal

from pydantic import Field

from ozoneops.config.base import Section

AUTO_STATIONS = 20  # up to here, "auto" includes the papers' members
MOST_STATIONS_FOR_EXTRAS = 200


class Forecasting(Section):
    window_days: int = Field(default=730, ge=7, le=3660)
    horizon_hours: int = Field(default=24, ge=24, le=96)
    members: Literal["auto", "core", "all"] = "auto"
    search_days: int = Field(default=365, ge=1)
    chronos: bool = False

    def with_papers(self, stations: int) -> bool:
        return self.members == "all" or (self.members == "auto" and stations <= AUTO_STATIONS)

    def check(self, stations: int) -> None:
        if stations > MOST_STATIONS_FOR_EXTRAS and (self.chronos or self.members == "all"):
            key, fix = ("chronos", "false") if self.chronos else ("members", '"auto"')
            raise ValueError(
                f"forecast.{key}: serves at most {MOST_STATIONS_FOR_EXTRAS} stations; set it to {fix}"
            )
