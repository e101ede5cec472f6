"""The two integer clocks of the archive and the arrays: hours and seconds since 1970, in UTC."""

from datetime import UTC, datetime

HOUR = 3600


def to_seconds(time: datetime) -> int:
    return int(time.timestamp())


def to_hour(time: datetime) -> int:
    """The hour that `time` lies in."""
    return to_seconds(time) // HOUR


def from_seconds(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def from_hour(hour: int) -> datetime:
    return from_seconds(hour * HOUR)
