"""Cron lines, read as cron reads them, on UTC."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ozoneops.times import from_seconds, to_seconds

if TYPE_CHECKING:
    from apscheduler.triggers.base import BaseTrigger

WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat", "sun")


def trigger_for(cron: str) -> "BaseTrigger":
    from apscheduler.triggers.combining import OrTrigger
    from apscheduler.triggers.cron import CronTrigger

    try:
        minute, hour, day, month, weekday = cron.split()
        days = {"day": day, "day_of_week": _weekday_names(weekday)}
        # Where a line names both days of the month and weekdays, cron takes either, and APScheduler both.
        both = day.startswith("*") or weekday.startswith("*")
        choices = [days] if both else [{key: value} for key, value in days.items()]
        trigger = OrTrigger(
            [CronTrigger(minute=minute, hour=hour, month=month, timezone=UTC, **each) for each in choices]
        )
    except ValueError:
        raise ValueError(
            f'{cron!r} is not a cron line; write minute, hour, day, month and weekday, like "20 * * * *"'
        ) from None
    if trigger.get_next_fire_time(None, datetime.now(UTC)) is None:
        raise ValueError(f"{cron!r} never comes; name a day that exists")
    return trigger


def next_time(cron: str, after: int) -> int:
    """The first second after that one which the line names."""
    return to_seconds(trigger_for(cron).get_next_fire_time(None, from_seconds(after + 1)))


def _weekday_names(field: str) -> str:
    """Cron counts weekdays from Sunday and APScheduler from Monday, but they agree on the names."""
    chosen: set[str] = set()
    for part in field.lower().split(","):
        if not (form := re.fullmatch(r"(?:\*|([0-7]|[a-z]{3})(?:-([0-7]|[a-z]{3}))?)(?:/(\d))?", part)):
            raise ValueError(part)
        start, end, step = form.groups()
        first, last = (
            int(day) if day.isdigit() else WEEKDAYS.index(day) for day in (start or "0", end or start or "6")
        )
        chosen.update(WEEKDAYS[first : (7 if first and not last else last) + 1 : int(step or 1)])
    return ",".join(sorted(chosen))
