"""How a provider and its stations fared in one run of a job."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from ozoneops.archive import Archive
from ozoneops.archive.health import record_attempt
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.stations import Site

MOST_LOGGED = 10

log = logging.getLogger(__name__)


@dataclass
class Outcome:
    provider: str
    counts: Counter[str] = field(default_factory=Counter)
    fault: str | None = None
    stations: dict[Site, str | None] = field(default_factory=dict)  # those tried, each with its own fault
    asked: bool = True  # false if nothing was due
    fails_the_job: bool = True


def record_outcome(archive: Archive, job: str, outcome: Outcome, now: datetime) -> None:
    failed = {site: fault for site, fault in outcome.stations.items() if fault}
    for site, fault in list(failed.items())[:MOST_LOGGED]:
        log.warning("station %s: %s", site.station, fault)
    outcome.counts["stations_failed"] = len(failed)
    # A provider may serve several jobs, and is well only when it serves them all.
    memo = f"faults of {outcome.provider}"
    with archive.transaction():
        before = read_memo(archive, memo, {})
        faults = {name: fault for name, fault in (before | {job: outcome.fault}).items() if fault}
        if faults != before:
            write_memo(archive, memo, faults or None)
        if outcome.asked or faults != before:
            message = "; ".join(dict.fromkeys(faults.values())) or None
            record_attempt(archive, "source", outcome.provider, now, message)
        for site, own_fault in outcome.stations.items():
            record_attempt(archive, "station", str(site.id), now, own_fault)


def forget_faults(archive: Archive, job: str, providers: set[str]) -> None:
    """For providers that the job no longer uses, so that its last fault does not stand for ever."""
    for provider in providers:
        faults = read_memo(archive, f"faults of {provider}", {})
        if faults.pop(job, None):
            write_memo(archive, f"faults of {provider}", faults or None)
