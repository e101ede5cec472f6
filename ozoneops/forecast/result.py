"""What a batch of issues says, as the engine gives it and the archive keeps it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast.panel import Floats, Issues


@dataclass(frozen=True)
class Forecast:
    stations: list[str]
    issues: Issues
    # [issue, station, lead]: the issued forecast, p05, p95, each member and each CAMS model (NaN if absent)
    series: dict[str, Floats]
    # [issue, station], by rule
    probabilities: dict[str, Floats]
    # [issue, lead]: each member's share of the blend at a station that lacks none
    weights: dict[str, Floats]
    # [issue, station]: "fitted", or what stands in: "cams", "persistence" or "climatology"
    basis: NDArray[np.str_]
    # [issue, station]: False while intervals and probabilities come from the wide prior
    calibrated: NDArray[np.bool_]
    # [issue, station]: hours since the end of the newest sound reading, NaN if there is none
    observation_age_hours: Floats
    # [issue, station], for "observations", "weather" and "cams"
    lacked: dict[str, NDArray[np.bool_]]
