"""How times, chances and a forecast's shortcomings are put to people."""

from datetime import datetime, timedelta
from functools import lru_cache

from ozoneops.times import fixed_zone_name, from_seconds, zone

STALE_READING_HOURS = 3
STAND_INS = {"cams": "CAMS", "persistence": "persistence", "climatology": "a typical day, not a forecast"}


def local_time(seconds: int, timezone: str) -> datetime:
    """A zone without an abbreviation is named like UTC-5, since a bare "-05" reads as part of a span."""
    time = from_seconds(seconds).astimezone(zone(timezone))
    if time.strftime("%Z")[0] not in "+-":
        return time
    return time.astimezone(zone(fixed_zone_name((time.utcoffset() or timedelta()) / timedelta(hours=1))))


@lru_cache(maxsize=20_000)
def local(seconds: int, timezone: str, form: str = "%a %H:%M %Z") -> str:
    return local_time(seconds, timezone).strftime(form)


def chance(probability: float) -> str:
    """Never 0% or 100%, which no forecast can promise."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def counted(count: int, unit: str) -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def duration(hours: float) -> str:
    return counted(int(hours // 24), "day") if hours >= 48 else counted(int(hours), "hour")


def caveats(basis: str, calibrated: bool, lacked: list[str], reading_age_hours: float | None) -> list[str]:
    found = []
    if basis != "fitted":
        found.append(f"no model yet: this is {STAND_INS[basis]}")
    if not calibrated:
        found.append("not calibrated yet: the range and chances are rough")
    if lacked:
        found.append(f"made without {' or '.join(lacked).replace('cams', 'CAMS')}")
    if reading_age_hours and reading_age_hours > STALE_READING_HOURS:
        found.append(f"the newest reading was {duration(reading_age_hours)} old")
    return found
