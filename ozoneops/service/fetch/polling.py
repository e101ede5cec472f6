"""One round of a network's stations: ozone first, and the stations that have waited longest first."""

import logging
from typing import NamedTuple

import pandas as pd

from ozoneops.archive import Archive
from ozoneops.archive.fetched import read_fetched
from ozoneops.archive.health import read_attempts
from ozoneops.archive.memos import write_memo
from ozoneops.archive.stations import Site
from ozoneops.columns import OZONE, POLLUTANTS
from ozoneops.service.fetch.history_progress import note_fetched, stream_of
from ozoneops.service.fetch.outcomes import Outcome
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.faults import Postponed, ProviderError, Refused
from ozoneops.sources.hourly import times_of
from ozoneops.sources.http import Access
from ozoneops.sources.networks import Network, open_network
from ozoneops.sources.threads import work_through
from ozoneops.times import to_hour

FAILURES_OF_A_DEAD_NETWORK = 10

log = logging.getLogger(__name__)


class Series(NamedTuple):
    site: Site
    quantity: str


def poll_network(access: Access, name: str, sites: list[Site], archive: Archive) -> Outcome:
    network, hour = open_network(name, access), to_hour(access.now)
    network.only_news = True
    poll = _Poll(network, range(hour - network.recent_hours, hour))
    for quantities in ([OZONE], POLLUTANTS[1:]):
        waiting = [Series(site, quantity) for quantity in quantities for site in sites]
        work_through(_in_turn(archive, waiting, hour), poll.read, network.threads)
        sites = [site for site in sites if Series(site, OZONE) in poll.readings]
    outcome = Outcome(name)
    with archive.transaction():
        intake = store_observations(
            archive, as_frame(poll.readings), access.now, delay_hours=network.delay_hours
        )
        for site, quantity in poll.readings:
            note_fetched(archive, quantity, [site], poll.hours)
        for memo, receipt in network.receipts.items():
            write_memo(archive, memo, receipt)
    outcome.counts.update(vars(intake))
    _judge(poll, outcome)
    return outcome


def as_frame(readings: dict[Series, pd.Series]) -> pd.DataFrame:
    """A tidy frame, with a row for each station, hour and pollutant."""
    parts = {
        (series.site.station, series.quantity): values for series, values in readings.items() if len(values)
    }
    if not parts:
        return pd.DataFrame(columns=["station", "time"])
    frame = pd.concat(parts, names=["station", "quantity", "hour"]).unstack("quantity").reset_index()
    return frame.assign(time=times_of(frame.hour))


def _in_turn(archive: Archive, waiting: list[Series], hour: int) -> list[Series]:
    """Those that failed last time come last, so that they cannot use up the others' time."""
    fetched, tried = read_fetched(archive), read_attempts(archive, "station")

    def turn(series: Series) -> tuple[int, int]:
        last = tried.get(str(series.site.id))
        spans = fetched[stream_of(*series), series.site.id]
        return (last.attempted_at or 0) if last and last.failures else 0, spans[-1].stop if spans else hour

    return sorted(waiting, key=turn)


class _Poll:
    def __init__(self, network: Network, hours: range) -> None:
        self.network, self.hours = network, hours
        self.readings: dict[Series, pd.Series] = {}
        self.faults: dict[Series, ProviderError] = {}
        self.postponed: dict[Series, Postponed] = {}
        self.refused = False

    def read(self, series: Series) -> None:
        if self.refused or (not self.readings and len(self.faults) >= FAILURES_OF_A_DEAD_NETWORK):
            return
        try:
            sensor = self.network.sensor(series.site.source.partition(":")[2], series.quantity)
            self.readings[series] = self.network.recent(sensor, self.hours) if sensor else pd.Series()
        except Postponed as error:
            self.postponed[series] = error
        except ProviderError as error:
            self.faults[series] = error
            self.refused |= isinstance(error, Refused)


def _judge(poll: _Poll, outcome: Outcome) -> None:
    """The fault is the provider's if it served nobody, and else the station's."""
    outcome.stations = {series.site: None for series in poll.readings}
    for (site, quantity), error in poll.faults.items():
        outcome.stations[site] = str(error) if quantity == OZONE else f"{quantity}: {error}"
    if not poll.readings:
        (site, _), error = next(iter((poll.faults or poll.postponed).items()))
        outcome.fault = str(error) if poll.refused else f"{site.station}: {error}"
    elif late := [error for series, error in poll.postponed.items() if series.quantity == OZONE]:
        outcome.counts["stations_waiting"] = len(late)
        log.warning("%s: %d stations wait for the next run, as %s", outcome.provider, len(late), late[0])
