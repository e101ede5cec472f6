"""The panels that fitting and forecasting read: the same ones live and in a backtest."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ozoneops.archive import Archive
from ozoneops.archive.panels import read_panel
from ozoneops.archive.stations import Site
from ozoneops.config.forecast import Forecasting
from ozoneops.forecast import engine
from ozoneops.forecast.members import EXTRA_LOOKBACK_HOURS
from ozoneops.forecast.panel import Issues, Panel
from ozoneops.geography import compact_groups
from ozoneops.times import HOUR

GROUP_STATIONS = 32


@dataclass(frozen=True)
class Window:
    """A panel that is read when called, so that a large network never lies in memory whole."""

    archive_path: Path
    sites: list[Site]
    hours: range
    now: int
    asked_from: int = 0
    ahead_from: int | None = None
    panel: Panel | None = None

    @property
    def stations(self) -> list[str]:
        return [site.station for site in self.sites]

    def in_memory(self) -> Self:
        return replace(self, panel=self())

    def __call__(self) -> Panel:
        if self.panel:
            return self.panel
        with Archive(self.archive_path, readonly=True) as archive:
            return read_panel(
                archive,
                self.sites,
                self.hours,
                self.now,
                asked_from=self.asked_from,
                ahead_from=self.ahead_from,
            )


def training_window(archive: Archive, sites: list[Site], settings: Forecasting, now: int) -> Window:
    hours = range(now // HOUR - 24 * settings.window_days, now // HOUR + settings.horizon_hours)
    return Window(archive.path, sites, hours, now)


def training_groups(archive: Archive, sites: list[Site], settings: Forecasting, now: int) -> list[Window]:
    groups = compact_groups([s.latitude for s in sites], [s.longitude for s in sites], GROUP_STATIONS)
    return [training_window(archive, [sites[at] for at in group], settings, now) for group in groups]


def issue_window(archive: Archive, sites: list[Site], issues: Issues, horizon: int, extras: bool) -> Window:
    first, last = int(issues.known_at[0]), int(issues.known_at[-1])
    lookback = EXTRA_LOOKBACK_HOURS if extras else engine.LOOKBACK_HOURS
    ahead_from = None if extras else first // HOUR - engine.SHORT_LOOKBACK_HOURS
    hours = range(first // HOUR - lookback, last // HOUR + horizon)
    return Window(archive.path, sites, hours, last, asked_from=first, ahead_from=ahead_from)
