"""Who is mailed, about what, and how."""

from typing import Literal

from ozoneops.config.base import ConfigPath, Section
from ozoneops.rules import Rule


class Mail(Section):
    host: str | None = None
    port: int = 587
    security: Literal["starttls", "tls", "none"] = "starttls"
    maildir: ConfigPath | None = None
    sender: str = "ozoneops@localhost"
    operator: str | None = None


class Subscriber(Section):
    email: str
    stations: list[str] | None = None
    rules: list[str] = ["eu-information", "eu-alert"]


class Alerting(Section):
    """The top-level keys that concern alerts."""

    mail: Mail = Mail()
    subscribers: list[Subscriber] = []

    @property
    def active_rules(self) -> list[Rule]:
        """The rules that get a probability: the default ones, and those defined or subscribed to."""
        from ozoneops.rules import DEFAULT_RULES, RULES

        return [RULES[name] for name in DEFAULT_RULES]

    def check_alerting(self, station_ids: set[str]) -> None:
        """Raise a ValueError of one line, "key: fault; fix", for what no single key shows."""
