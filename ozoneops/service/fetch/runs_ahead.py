"""Weather and the CAMS ensemble from Open-Meteo, four times a day, each kept as it was fetched."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import Site, active_sites
from ozoneops.config import Config
from ozoneops.service.fetch.history_progress import note_fetched
from ozoneops.service.fetch.outcomes import Outcome
from ozoneops.sources.faults import Postponed, ProviderError
from ozoneops.sources.http import Access
from ozoneops.sources.open_meteo import STATIONS_A_REQUEST, OpenMeteo, cams_model
from ozoneops.times import from_hour, to_hour

ROUND_HOURS = 6
FIRST_ROUND_HOUR = 4  # so that one starts at 10:00 UTC, when the day's CAMS run is promised
SPARE_HOURS = 36  # of weather beyond the horizon, on which forecasts go on when the provider is down
HOURS_BEFORE = 3  # of weather, which some members read
CAMS_DELAY_HOURS = 10
CAMS_RUNS = {"ensemble": (24, 96), "global": (12, 120)}  # hours between runs, and the last lead
MOST_FAILURES = 2


class _Errand(NamedTuple):
    sites: list[Site]
    hours: range
    run_at: datetime


def fetch_open_meteo_weather(archive: Archive, config: Config, access: Access) -> Outcome:
    hour = to_hour(access.now)
    hours = range(hour - HOURS_BEFORE, hour + config.forecast.horizon_hours + SPARE_HOURS)
    due = _Round(archive, "weather", hour)
    return due.fetch(access, [_Errand(due.sites, hours, access.now)], OpenMeteo.weather, "open-meteo")


def fetch_open_meteo_cams(
    archive: Archive, config: Config, access: Access, ads_reach: Callable[[str, int], int] | None
) -> Outcome:
    """Only hours from now on, as Open-Meteo rewrites the past, and only those that ADS has not given."""
    hour = to_hour(access.now)
    due, errands = _Round(archive, "cams", hour), []
    for model, (every, last_lead) in CAMS_RUNS.items():
        run = (hour - CAMS_DELAY_HOURS) // every * every  # replies do not name their run
        reach = ads_reach(model, run) if ads_reach else 0
        if reach < min(hour + config.forecast.horizon_hours + 1, run + last_lead):
            sites = [site for site in due.sites if cams_model(site) == model]
            errands.append(_Errand(sites, range(max(hour, reach), run + last_lead), from_hour(run)))
    return due.fetch(access, errands, OpenMeteo.ozone, "open-meteo-cams")


def batches(sites: list[Site], size: int) -> Iterator[list[Site]]:
    return (sites[first : first + size] for first in range(0, len(sites), size))


class _Round:
    """The stations that have not been fetched in these six hours."""

    def __init__(self, archive: Archive, kind: str, hour: int) -> None:
        self.archive, self.kind, self.memo = archive, kind, f"open-meteo {kind} rounds"
        self.number = (hour - FIRST_ROUND_HOUR) // ROUND_HOURS
        self.last: dict[str, int] = read_memo(archive, self.memo, {})
        due = [site for site in active_sites(archive) if self.last.get(str(site.id)) != self.number]
        self.sites = sorted(due, key=lambda site: self.last.get(str(site.id), 0))

    def fetch(
        self,
        access: Access,
        errands: list[_Errand],
        read: Callable[[OpenMeteo, list[Site], range], pd.DataFrame],
        origin: str,
    ) -> Outcome:
        work = [e._replace(sites=some) for e in errands for some in batches(e.sites, STATIONS_A_REQUEST)]
        outcome, failures = Outcome("open-meteo", asked=bool(work)), 0
        for sites, hours, run_at in work:
            try:
                frame = read(OpenMeteo(access), sites, hours).assign(run_at=run_at, available_at=access.now)
            except ProviderError as error:
                outcome.fault, failures = str(error), failures + 1
                if failures == MOST_FAILURES or isinstance(error, Postponed):
                    break
                continue
            self.last |= {str(site.id): self.number for site in sites}
            with self.archive.transaction():
                outcome.counts["values"] += store_runs(self.archive, self.kind, frame, origin, access.now)
                ahead = range(max(hours.start, to_hour(access.now)), hours.stop)
                note_fetched(self.archive, self.kind, sites, ahead)
                write_memo(self.archive, self.memo, self.last)
        return outcome
