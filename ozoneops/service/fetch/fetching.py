"""The jobs that fetch observations, weather and CAMS. A source that fails costs the others nothing."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

from ozoneops.archive import Archive
from ozoneops.archive.stations import Site, active_sites
from ozoneops.config import Config
from ozoneops.errors import OzoneopsError
from ozoneops.service.fetch.allowance import FETCH_SECONDS, record_overruns
from ozoneops.service.fetch.folders import fetch_folder_observations, fetch_folder_runs
from ozoneops.service.fetch.outcomes import Outcome, forget_faults, record_outcome
from ozoneops.service.fetch.polling import poll_network
from ozoneops.service.fetch.runs_ahead import fetch_open_meteo_cams, fetch_open_meteo_weather
from ozoneops.sources.faults import Postponed, ProviderError
from ozoneops.sources.http import Access
from ozoneops.sources.ledger import Ledger
from ozoneops.sources.threads import started

ADS_SECONDS = 60

Result = TypeVar("Result")
log = logging.getLogger(__name__)


def fetch_observations(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    by_kind: dict[str, list[Site]] = defaultdict(list)
    for site in active_sites(archive):
        by_kind[site.source.partition(":")[0]].append(site)
    in_folders = by_kind.pop("folder", [])
    access = _access(archive, config, now, FETCH_SECONDS)
    polls = [beside(archive, partial(poll_network, access, name, sites)) for name, sites in by_kind.items()]
    outcomes = [fetch_folder_observations(archive, in_folders, now)] if in_folders else []
    record_overruns(archive, config, now)
    return _finish(archive, "observations", now, [*outcomes, *(poll() for poll in polls)])


def fetch_weather(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    source, outcomes = config.weather.source, []
    if source.kind == "folder":
        outcomes.append(fetch_folder_runs(archive, "weather", source.target, now))
    elif source.kind == "open-meteo":
        outcomes.append(
            fetch_open_meteo_weather(archive, config, _access(archive, config, now, FETCH_SECONDS))
        )
    return _finish(archive, "weather", now, outcomes)


def fetch_cams(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    source, outcomes = config.cams.source, []
    if source.kind == "folder":
        outcomes.append(fetch_folder_runs(archive, "cams", source.target, now))
    elif source.kind != "none":
        reach = None
        if source.kind == "ads":
            outcome, reach = _fetch_ads(archive, _access(archive, config, now, ADS_SECONDS))
            outcomes.append(outcome)
        access = _access(archive, config, now, FETCH_SECONDS)
        outcomes.append(fetch_open_meteo_cams(archive, config, access, reach))
    return _finish(archive, "cams", now, outcomes)


def beside(archive: Archive, work: Callable[[Archive], Result]) -> Callable[[], Result]:
    """Start work in a thread with its own connection, and give the function that waits for its result."""

    def connected() -> Result:
        with Archive(archive.path) as own:
            return work(own)

    return started(connected).result


def _access(archive: Archive, config: Config, now: datetime, seconds: float) -> Access:
    return Access(config, Ledger(archive.path), now, time.monotonic() + seconds)


def _fetch_ads(archive: Archive, access: Access) -> tuple[Outcome, Callable[[str, int], int]]:
    from ozoneops.service.fetch.ads_queue import Queue
    from ozoneops.sources.ads.client import NoToken

    queue = Queue(archive, access, active_sites(archive))
    outcome = Outcome("ads", queue.counts)
    try:
        queue.advance()
    except NoToken as error:
        log.warning("the ensemble alone comes from Open-Meteo, because %s", error)
        outcome.fault, outcome.fails_the_job = str(error), False
    except ProviderError as error:
        if not (isinstance(error, Postponed) and queue.counts):  # else a large download used up the time
            outcome.fault = str(error)
    outcome.fault = outcome.fault or "; ".join(queue.faults()) or None
    return outcome, queue.reach


def _finish(archive: Archive, job: str, now: datetime, outcomes: list[Outcome]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    faults = []
    forget_faults(archive, job, {"folder", "open-meteo"} - {outcome.provider for outcome in outcomes})
    for outcome in outcomes:
        record_outcome(archive, job, outcome, now)
        counts += outcome.counts
        if outcome.fault and outcome.fails_the_job:
            faults.append(f"{outcome.provider}: {outcome.fault}")
    if faults:
        raise OzoneopsError("; ".join(faults))
    return dict(counts)
