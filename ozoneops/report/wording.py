"""How times, chances and a forecast's shortcomings are put to people."""

from functools import lru_cache

from ozoneops.times import from_seconds, zone

STALE_READING_HOURS = 3
STAND_INS = {"cams": "CAMS", "persistence": "persistence", "climatology": "a typical day, not a forecast"}


@lru_cache(maxsize=20_000)
def local(seconds: int, timezone: str, form: str = "%a %H:%M %Z") -> str:
    return from_seconds(seconds).astimezone(zone(timezone)).strftime(form)


def chance(probability: float) -> str:
    """Never 0% or 100%, which no forecast can promise."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def duration(hours: float) -> str:
    count, unit = (int(hours // 24), "day") if hours >= 48 else (int(hours), "hour")
    return f"{count:,} {unit}{'s' * (count != 1)}"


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
