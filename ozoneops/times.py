"""The two integer clocks of the archive and the arrays (hours and seconds since 1970, in UTC), and zones."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

HOUR = 3600
FILE_TIME = "%Y-%m-%dT%H:%M:%SZ"


def to_seconds(time: datetime) -> int:
    return int(time.timestamp())


def to_hour(time: datetime) -> int:
    """The hour that `time` lies in."""
    return to_seconds(time) // HOUR


def from_seconds(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def from_hour(hour: int) -> datetime:
    return from_seconds(hour * HOUR)


@cache
def zone(name: str) -> tzinfo:
    """A named zone such as Europe/Warsaw, or a fixed offset such as UTC+1 or UTC+05:30."""
    if fixed := re.fullmatch(r"(?:UTC)?([+-])(0?\d|1[0-4])(?::([0-5]\d))?", name):
        sign, hours, minutes = fixed.groups("0")
        offset = timedelta(hours=int(sign + hours), minutes=int(sign + minutes))
        return timezone(offset, fixed_zone_name(offset / timedelta(hours=1)))
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone; write it like Europe/Warsaw or UTC+1") from None


def fixed_zone_name(offset_hours: float) -> str:
    hours, minutes = divmod(round(abs(offset_hours) * 60), 60)
    sign = "-" if offset_hours < 0 else "+"
    return f"UTC{sign}{hours}" + (f":{minutes:02}" if minutes else "") if offset_hours else "UTC"


@cache
def standard_offset_hours(name: str) -> float:
    """The zone's offset outside summer time, on which days are counted."""
    offsets = (datetime(2025, month, 15, tzinfo=zone(name)).utcoffset() for month in (1, 7))
    return min((offset or timedelta()) / timedelta(hours=1) for offset in offsets)
