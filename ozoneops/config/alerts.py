"""Who is mailed about what: rules, subscribers and the public feed."""

import re
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from ozoneops.config.base import Section, ZoneName
from ozoneops.config.mail import Address, Mail, WebAddress
from ozoneops.rules import DEFAULT_RULES, RULES, USUAL_WARN_AT, Rounding, Rule, Severity, Unit

MAILED_RULES = ["eu-information", "eu-alert"]
Caution = Literal["high", "normal", "low", "measured-only"]


def _minute_of_day(value: Any) -> int:
    """From 7, "07:30" or a TOML time."""
    found = re.fullmatch(r"([01]?\d|2[0-4])(?::([0-5]\d)(?::00)?)?", str(value).strip())
    if not found:
        raise ValueError(f'{value!r} is not a time of day; write it like "07:00"')
    return int(found[1]) % 24 * 60 + int(found[2] or 0)


class DailySpan(NamedTuple):
    """Minutes after local midnight; it may run through midnight."""

    start: int
    length: int

    def holds(self, minute: int) -> bool:
        return (minute - self.start) % 1440 < self.length


def _daily_span(value: Any) -> DailySpan:
    ends = value if isinstance(value, list) else re.split("[-–]", str(value))
    minutes = [_minute_of_day(end) for end in ends]
    if len(minutes) != 2 or minutes[0] == minutes[1]:
        raise ValueError(f'{value!r} is not a part of the day; write it like "22:00-07:00"')
    return DailySpan(minutes[0], (minutes[1] - minutes[0]) % 1440)


class RuleKeys(Section):
    """A new rule, or what to change in a shipped one."""

    hours: int | None = Field(default=None, ge=1, le=24)
    threshold: float | None = Field(default=None, gt=0, le=1000)
    warn_at: float | None = Field(default=None, gt=0, le=1)
    title: str | None = Field(default=None, pattern=r"^[^\x00-\x1f]+$")
    severity: Severity | None = None
    unit: Unit | None = None
    kelvin: float | None = Field(default=None, ge=270, le=300)
    rounding: Rounding | None = None
    completeness: float | None = Field(default=None, gt=0, le=1)
    day_starts_at: int | None = Field(default=None, ge=0, le=23)


class Subscriber(Section):
    email: Address
    stations: list[str] | None = None
    rules: list[str] = MAILED_RULES
    caution: Caution = "normal"
    quiet_hours: Annotated[DailySpan, BeforeValidator(_daily_span)] | None = None
    outlook_at: Annotated[int, BeforeValidator(_minute_of_day)] | None = None
    timezone: ZoneName | None = None


class Cap(Section):
    enabled: bool = True
    rules: list[str] = MAILED_RULES
    radius_km: float = Field(default=20, gt=0, le=500)
    language: str = Field(default="en-GB", pattern=r"^[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*$")
    url: WebAddress | None = None


class Alerting(Section):
    """The top-level keys that concern alerts."""

    mail: Mail = Field(default_factory=Mail)
    rules: dict[str, RuleKeys] = Field(default_factory=dict)
    subscribers: list[Subscriber] = Field(default_factory=list)
    cap: Cap = Field(default_factory=Cap)

    @property
    def known_rules(self) -> dict[str, Rule]:
        """The shipped rules as changed here, and those defined here."""
        known = dict(RULES)
        for name, keys in self.rules.items():
            base = RULES.get(name) or Rule(name, hours=1, threshold=0, warn_at=USUAL_WARN_AT, title=name)
            known[name] = replace(base, **keys.model_dump(exclude_none=True))
        return known

    @property
    def active_rules(self) -> list[Rule]:
        """The rules that get a probability: the default ones, and those defined or subscribed to."""
        subscribed = (name for subscriber in self.subscribers for name in subscriber.rules)
        known = self.known_rules
        return [
            known[name] for name in dict.fromkeys([*DEFAULT_RULES, *self.rules, *self.cap.rules, *subscribed])
        ]

    def check_alerting(self, station_ids: set[str]) -> None:
        """Raise a ValueError of one line, "key: fault; fix", for what no single key shows."""
        for name, keys in self.rules.items():
            _check_rule(name, keys)
        known = self.known_rules
        check_choice("cap.rules", self.cap.rules, known, "rule")
        seen = set()
        for number, subscriber in enumerate(self.subscribers, 1):
            key = f"subscribers[{number}]"
            check_choice(f"{key}.rules", subscriber.rules, known, "rule")
            if subscriber.stations is not None:
                check_choice(f"{key}.stations", subscriber.stations, station_ids, "station")
            if subscriber.email.lower() in seen:
                raise ValueError(f"{key}.email: {subscriber.email} is listed twice; merge the two entries")
            seen.add(subscriber.email.lower())
        if (self.subscribers or self.mail.operator) and not (self.mail.host or self.mail.maildir):
            who = "there are subscribers" if self.subscribers else "there is an operator"
            raise ValueError(f"mail.host: {who} but nowhere to send mail; set host or maildir in [mail]")


def _check_rule(name: str, keys: RuleKeys) -> None:
    if not re.fullmatch(r"[\w.-]+", name):
        raise ValueError(f"rules: {name!r} cannot name a rule; use letters, digits and hyphens")
    for needed in ("threshold", "hours"):
        if name not in RULES and getattr(keys, needed) is None:
            shipped = ", ".join(RULES)
            raise ValueError(f"rules.{name}.{needed}: missing; add it, or name a shipped rule ({shipped})")


def check_choice(key: str, chosen: list[str], known: Collection[str], what: str) -> None:
    if not chosen:
        raise ValueError(f"{key}: empty; name a {what}, or remove the key to get the default")
    for name in chosen:
        if name not in known:
            close = get_close_matches(name.lower(), known, 1)
            some = ", ".join(sorted(known)[:10]) + (", ..." if len(known) > 10 else "")
            fix = f"did you mean {close[0]}?" if close else f"remove it, or use one of {some}"
            raise ValueError(f"{key}: there is no {what} {name!r}; {fix}")
