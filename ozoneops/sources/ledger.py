"""What clients remember between runs and share between processes: requests made, and things looked up."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ozoneops.archive import Archive
from ozoneops.archive.fetched import add_call, recent_calls
from ozoneops.archive.memos import read_memo, write_memo
from ozoneops.sources.faults import Postponed

MINUTE = 60
DAY = 86_400
LONGEST_PAUSE = 3600
SLACK_SECONDS = 2  # a request reaches the provider a little after it is counted here


class Meter(NamedTuple):
    """One of a provider's rate limits. The first word of its name is its key under `[limits]`."""

    name: str
    limits: dict[int, float]  # the most requests, by the length of the window in seconds
    history_share: float = 0.5  # of a limit shorter than a day; history leaves the rest to live data
    live_a_day: float = 0  # what history leaves of a daily limit


class Ledger:
    """Opens the archive for each use, so that any thread may use it."""

    def __init__(self, archive_path: Path) -> None:
        self.path = archive_path

    def recall(self, name: str) -> Any:
        with Archive(self.path) as archive:
            return read_memo(archive, name)

    def remember(self, name: str, value: Any) -> None:
        with Archive(self.path) as archive:
            write_memo(archive, name, value)

    def take(self, meter: Meter, weight: float, for_history: bool = False) -> float:
        """Count a request and give 0, or give the seconds until there is room for it."""
        counters = _counters(meter, for_history)
        with Archive(self.path) as archive, archive.transaction() if counters else archive.snapshot():
            now = time.time()
            paused = read_memo(archive, f"pause {meter.name}", 0) - now
            waits = [0, paused if paused <= LONGEST_PAUSE else 0]
            for name, limits in counters.items():
                calls = recent_calls(archive, name, now - max(limits) - SLACK_SECONDS, now + MINUTE)
                waits += [_wait(calls, now, span, most - weight) for span, most in limits.items()]
            if not max(waits):
                for name in counters:
                    add_call(archive, name, now, weight)
        return max(waits)

    def pause(self, meter: Meter, seconds: float) -> None:
        self.remember(f"pause {meter.name}", time.time() + min(seconds, LONGEST_PAUSE))

    @contextmanager
    def alone(self, name: str, deadline: float) -> Iterator[None]:
        """For a provider that takes one request at a time, from all processes together."""
        lock = os.open(self.path.with_name(f".{name}.lock"), os.O_RDONLY | os.O_CREAT, 0o644)
        try:
            while not _locked(lock):
                if time.monotonic() > deadline:
                    raise Postponed("another job's request took all the time there was")
                time.sleep(0.1)
            yield
        finally:
            os.close(lock)


def _counters(meter: Meter, for_history: bool) -> dict[str, dict[int, float]]:
    share = meter.history_share if for_history else 1
    limits = {span: most * (share if span < DAY else 1) for span, most in meter.limits.items()}
    counters = {meter.name: limits} if limits else {}
    if for_history and DAY in limits:
        counters[f"{meter.name} history"] = {DAY: limits[DAY] - meter.live_a_day}
    return counters


def _wait(calls: list[tuple[float, float]], now: float, span: int, room: float) -> float:
    if room < 0:
        return span
    for made_at, weight in calls:
        room -= weight
        if room < 0:
            return made_at + span + SLACK_SECONDS - now
    return 0


def _locked(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
