"""One station's hours, and which of them a study is about."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.columns import CAMS, OZONE
from ozoneops.forecast.arrays import or_else
from ozoneops.forecast.panel import Floats, Ints, Panel
from ozoneops.forecast.papers.seasons import SEASONS, season_names, season_of
from ozoneops.forecast.papers.view import View
from ozoneops.times import HOUR


@dataclass(frozen=True)
class Record:
    """Its arrays are over the panel's hours. Those outside the filters can still serve as lagged inputs."""

    panel: Panel  # of this station alone
    name: str
    span: range  # of hours
    seasons: Sequence[str] = SEASONS

    @property
    def station(self) -> str:
        return self.panel.stations[0]

    @property
    def title(self) -> str:
        return self.name if self.station in self.name else f"{self.name} ({self.station})"

    @cached_property
    def view(self) -> View:
        return replace(View.of_history(self.panel), station=np.array(0))

    @property
    def hour(self) -> Ints:
        return self.view.hour

    @cached_property
    def local_time(self) -> pd.DatetimeIndex:
        """In standard time."""
        return pd.to_datetime(self.view.local_hour, unit="h")

    @cached_property
    def season(self) -> NDArray[np.str_]:
        return np.array(season_names(self.panel.sites.latitude.item()))[season_of(self.view.local_hour)]

    @cached_property
    def ozone(self) -> Floats:
        """NaN outside the filters, and where flagged."""
        chosen = (
            (self.hour >= self.span.start) & (self.hour < self.span.stop) & np.isin(self.season, self.seasons)
        )
        return np.where(chosen, self.view.read(OZONE), np.nan)

    @cached_property
    def cams(self) -> dict[str, Floats]:
        """The models that cover any of the hours with ozone."""
        models = {name: self.day_ahead(name) for name in self.panel.names(CAMS)}
        return {name: values for name, values in models.items() if np.isfinite(values + self.ozone).any()}

    def day_ahead(self, name: str, back: int = 0) -> Floats:
        """A forecast as it stood at the day's 00:00 UTC. History loaded without its runs counts too."""
        at_midnight = replace(self.view, at=self.hour // 24 * 24 * HOUR)
        return or_else(at_midnight.read(name, back), self.view.read(name, back))

    def by_season(self) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """Each season that has ozone, from spring on, with its measured hours."""
        for season in (*SEASONS[1:], SEASONS[0]):
            if (hours := (self.season == season) & np.isfinite(self.ozone)).any():
                yield season, hours
