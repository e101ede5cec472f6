"""The time of day, and whether to believe it."""

import time
from datetime import datetime

from ozoneops.times import from_seconds

JUMP_SECONDS = 300
HOLD_SECONDS = 900


def now() -> datetime:
    return from_seconds(int(time.time()))


def in_utc(seconds: int) -> str:
    return f"{from_seconds(seconds):%Y-%m-%d %H:%M} UTC"


def uptime() -> float:
    """Seconds on a clock that nobody sets. On Linux it also counts the time that the machine slept."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class ClockWatch:
    """Doubts a time of day that has jumped, until it jumps back or has held for a while."""

    def __init__(self) -> None:
        self._believed = self._seen = time.time() - uptime()
        self._seen_since = uptime()

    def doubted_jump(self) -> float:
        """By how many seconds the clock has jumped, or 0 if it may be believed."""
        offset = time.time() - uptime()
        if abs(offset - self._seen) > JUMP_SECONDS:
            self._seen_since = uptime()
        self._seen = offset
        if abs(offset - self._believed) <= JUMP_SECONDS or uptime() - self._seen_since >= HOLD_SECONDS:
            self._believed = offset
        return offset - self._believed
