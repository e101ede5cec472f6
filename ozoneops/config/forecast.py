"""What is forecast, and from how much history."""

from typing import Literal

from pydantic import Field

from ozoneops.config.base import Section

# The papers' members are fitted by default only where that takes minutes, not hours.
MOST_STATIONS_FOR_PAPERS = 20


class Forecasting(Section):
    window_days: int = Field(730, ge=7, le=3660)
    horizon_hours: int = Field(24, ge=24, le=96)
    members: Literal["auto", "core", "all"] = "auto"
    chronos: bool = False
