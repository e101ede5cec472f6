"""The history job: the next piece of the past, newest first, with what the rate limits have to spare."""

import heapq
import logging
import math
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import partial

from ozoneops.archive import Archive
from ozoneops.archive.fetched import forget_fetched
from ozoneops.archive.health import last_issue_at
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.archive.stations import Site
from ozoneops.columns import POLLUTANTS
from ozoneops.config import Config
from ozoneops.config.sources import NETWORKS
from ozoneops.service.daemon.locks import daemon_is_running
from ozoneops.service.fetch.fetching import beside
from ozoneops.service.fetch.history_loaders import RunLoader, StationLoader
from ozoneops.service.fetch.history_progress import Want, fault_memo, wants
from ozoneops.sources.faults import Postponed, ProviderError
from ozoneops.sources.http import Access
from ozoneops.sources.ledger import DAY, Ledger
from ozoneops.sources.networks import client_class
from ozoneops.times import HOUR, to_hour, to_seconds

BACKGROUND_SECONDS = 240
HURRIED_SECONDS = 45
RETRY_SECONDS = HOUR
MOST_FAILURES = 3

log = logging.getLogger(__name__)


def load_history(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    _expire(archive, config, now)
    lanes = wants(archive, config, to_hour(now))
    if not lanes:
        return {}
    write_memo(archive, "history hour", to_hour(now))
    # It waits for a rate limit only beside a daemon that is issuing: else a forecast waits for this job.
    issued_at = last_issue_at(archive, to_seconds(now)) or 0
    background = daemon_is_running(config.data_dir) and to_seconds(now) - issued_at <= 2 * HOUR
    seconds, patience = (BACKGROUND_SECONDS, math.inf) if background else (HURRIED_SECONDS, 3)
    access = Access(config, Ledger(archive.path), now, time.monotonic() + seconds, patience, for_history=True)
    running = [
        beside(archive, partial(_load_lane, config, access, lane, wanted))
        for lane, wanted in lanes.items()
        if any(want.missing for want in wanted)
    ]
    return dict(sum((result() for result in running), Counter()))


def _expire(archive: Archive, config: Config, now: datetime) -> None:
    """Want a network's past again if it revises old values."""
    for name in {station.source.kind for station in config.stations} & set(NETWORKS):
        if days := client_class(name).reload_days:
            memo = f"{name} history loaded at"
            if not 0 <= to_seconds(now) - (loaded_at := read_memo(archive, memo, 0)) < days * DAY:
                with archive.transaction():
                    if loaded_at:
                        forget_fetched(archive, f"{name}:")
                    write_memo(archive, memo, to_seconds(now))


def _load_lane(
    config: Config, access: Access, lane: str, wanted: list[Want], archive: Archive
) -> Counter[str]:
    """A piece that fails is left for an hour, and shown in `status`; the job itself has not failed."""
    now, counts = to_seconds(access.now), Counter[str]()
    kept = read_memo(archive, fault_memo(lane), {})
    faults = {key: fault for key, fault in kept.items() if 0 <= now - fault["at"] < RETRY_SECONDS}
    loader = (
        StationLoader(archive, access, lane) if lane in NETWORKS else RunLoader(archive, config, access, lane)
    )
    waiting = _Waiting([want for want in wanted if _key(want) not in faults], loader.batch_key)
    while waiting and counts["failed"] < MOST_FAILURES:
        batch, hours = waiting.take(loader.step_hours, loader.batch_size)
        try:
            values, hours = loader.load(batch, hours)
            counts["values"] += values
        except Postponed:
            break
        except ProviderError as error:
            message = f"{batch[0].site.station}: {error}"
            log.warning("history of %s: %s", lane, message)
            counts["failed"] += 1
            faults |= {_key(want): {"at": now, "message": message} for want in batch}
        else:
            waiting.put_back(batch, hours)
    write_memo(archive, fault_memo(lane), faults or None)
    return counts


def _key(want: Want) -> str:
    return f"{want.site.id} {want.quantity}"


class _Waiting:
    """Ozone before the other pollutants, then the newest gap; stations with the same gap go together."""

    def __init__(self, wanted: list[Want], batch_key: Callable[[Site], str]) -> None:
        self.batch_key = batch_key
        self.heap = [self._entry(want) for want in wanted if want.missing]
        heapq.heapify(self.heap)

    def __bool__(self) -> bool:
        return bool(self.heap)

    def _entry(self, want: Want) -> tuple[tuple[bool, int, int, str], int, str, Want]:
        gap = want.missing[0]
        turn = (want.quantity in POLLUTANTS[1:], -gap.stop, gap.start, self.batch_key(want.site))
        return turn, want.site.id, want.quantity, want

    def take(self, most_hours: int, most_stations: int) -> tuple[list[Want], range]:
        turn, batch = self.heap[0][0], list[Want]()
        while self.heap and self.heap[0][0] == turn and len(batch) < most_stations:
            batch.append(heapq.heappop(self.heap)[-1])
        return batch, batch[0].missing[0][-most_hours:]

    def put_back(self, batch: list[Want], done: range) -> None:
        for want in batch:
            rest = (range(gap.start, min(gap.stop, done.start)) for gap in want.missing)
            if missing := [gap for gap in rest if gap]:
                heapq.heappush(self.heap, self._entry(want._replace(missing=missing)))
