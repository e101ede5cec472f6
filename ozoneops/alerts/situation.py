"""What is known at one moment, and what that means for each audience."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops.alerts.evidence import Evidence
from ozoneops.alerts.model import Order, Reading, Situation
from ozoneops.archive import Archive
from ozoneops.archive.alert_inputs import read_chances
from ozoneops.archive.forecasts import newest_issue, read_forecast
from ozoneops.archive.stations import Site
from ozoneops.columns import ISSUED
from ozoneops.config.alerts import Caution, DailySpan
from ozoneops.forecast.result import Forecast
from ozoneops.rules import RULES, Rule
from ozoneops.times import HOUR, from_seconds, to_seconds, zone

NEWS_HOURS = 30  # an exceedance first learned of later than this is history
STALE_AFTER_HOURS = 3
WARNING_HOURS = 24  # the leads that a probability is about
RELEASE = 0.5  # the share of its level that a probability must fall below before an episode can end
DAYTIME = DailySpan(7 * 60, 15 * 60)  # for mail that can wait; the daily update is due at its start
ALWAYS_URGENT = RULES["eu-alert"].limit_ugm3


class Audience(NamedTuple):
    """Subscribers who made the same choices, and so get the same mail."""

    stations: frozenset[int]
    rules: tuple[Rule, ...]  # lowest first
    timezone: str
    caution: Caution = "normal"
    quiet_hours: DailySpan | None = None

    def warn_at(self, rule: Rule) -> float:
        levels = {"high": rule.warn_at / 2, "normal": rule.warn_at, "low": (1 + rule.warn_at) / 2}
        return round(levels.get(self.caution, inf), 4)


def last_struck(minute_of_day: int, timezone: str, now: int) -> int:
    """The latest second, up to `now`, at which local clocks showed that minute."""
    local = from_seconds(now).astimezone(zone(timezone))
    today = local.replace(hour=minute_of_day // 60, minute=minute_of_day % 60, second=0, fold=0)
    return to_seconds(today if to_seconds(today) <= now else today - timedelta(days=1))


def _minute(local: datetime) -> int:
    return local.hour * 60 + local.minute


class Knowledge:
    """The readings, the current issue and the operator's orders, over all stations."""

    def __init__(
        self,
        archive: Archive,
        evidence: Evidence,
        rules: dict[str, Rule],
        orders: Sequence[Order] = (),
        cited: Iterable[Reading] = (),
    ) -> None:
        self.archive, self.evidence, self.rules, self.now = archive, evidence, rules, evidence.now
        self.sites: Sequence[Site] = evidence.sites
        self.ids = np.fromiter(evidence.position, np.int64)
        self.orders = _in_force([order for order in orders if order.rule in rules], self.now)
        self.withdrawn = evidence.withdrawn(cited)
        newest = newest_issue(archive, self.now)
        self.issue_hour = newest if newest is not None and newest >= self.hour - STALE_AFTER_HOURS else None
        self.chances = {rule.name: np.full(len(self.sites), np.nan) for rule in evidence.rules}
        if self.issue_hour is not None:
            for name, station_id, chance in read_chances(archive, self.issue_hour, evidence.position):
                if name in self.chances:
                    self.chances[name][evidence.position[station_id]] = chance
        self._newest = {rule: evidence.newest_hours(rule) for rule in evidence.rules}
        self._above = {rule: evidence.is_above(rule) for rule in evidence.rules}
        self._standing = {rule: self._standing_chances(rule) for rule in evidence.rules}

    @property
    def hour(self) -> int:
        return self.now // HOUR

    @cached_property
    def forecast(self) -> Forecast | None:
        if self.issue_hour is None:
            return None
        return read_forecast(self.archive, list(self.sites), range(self.issue_hour, self.issue_hour + 1))

    def ahead(self, series: str = ISSUED) -> NDArray[np.float32]:
        """[station, hour] from this hour to the last that the probabilities are about."""
        if self.forecast is None or self.issue_hour is None or series not in self.forecast.series:
            return np.full((len(self.sites), 1), np.nan, np.float32)
        return self.forecast.series[series][0, :, self.hour - self.issue_hour : WARNING_HOURS]

    def positions(self, stations: Iterable[int]) -> NDArray[np.int64]:
        return np.sort(np.fromiter(map(self.evidence.position.__getitem__, stations), np.int64))

    def _standing_chances(self, rule: Rule) -> NDArray[np.float64]:
        """The chances to act on: infinite where the operator warns, and 0 where they are not believed."""
        issued = self.chances[rule.name]
        chances = issued.copy()
        for station_id in self.evidence.suspects:
            if not (issued[self.evidence.neighbours_of(station_id)] >= RELEASE * rule.warn_at).any():
                chances[self.evidence.position[station_id]] = 0
        for order in self.orders:
            if order.ends_at <= self.now or rule.limit_ugm3 > self.rules[order.rule].limit_ugm3:
                continue
            if order.action == "issue":
                chances[np.isin(self.ids, list(order.stations))] = inf
            else:  # where a measurement has proved the cancellation wrong, the forecast counts again
                standing = order.stations - self.evidence.exceeded_after(rule, order.made_at)
                chances[np.isin(self.ids, list(standing))] = 0
        return chances

    def believed(self, rule: Rule) -> NDArray[np.bool_]:
        """The stations whose forecast is there, and neither doubted nor overruled."""
        return self._standing[rule] >= self.chances[rule.name]

    def situation(self, audience: Audience) -> Situation:
        at = self.positions(audience.stations)
        ids, likely = self.ids[at], {}
        unsettled = doubted = bool(self.evidence.suspects & audience.stations)
        forecast_missing = np.zeros(len(at), bool)
        for rule in audience.rules:
            chances, level = self._standing[rule][at], audience.warn_at(rule)
            if (reached := chances >= level).any():
                likely[rule] = frozenset(ids[reached].tolist())
            unsettled |= bool((chances >= RELEASE * min(level, rule.warn_at)).any())
            forecast_missing |= np.isnan(chances)
        newest = np.min([self._newest[rule][at] for rule in audience.rules], axis=0)
        blind = forecast_missing | (newest < self.evidence.oldest_current_hours[at])
        unsettled |= any((self._above[rule][at] & ~blind).any() for rule in audience.rules)
        spells = self.evidence.spells
        lowest = audience.rules[0].limit_ugm3
        return Situation(
            now=self.now,
            rules=audience.rules,
            stations=audience.stations,
            likely=likely,
            peak_hour=self._peak_hour(frozenset().union(*likely.values())),
            unsettled=unsettled,
            doubted=doubted,
            spells=tuple(
                spell
                for station in sorted(spells.keys() & audience.stations)
                for spell in spells[station]
                if spell.rule in audience.rules
            ),
            seen_through=dict(zip(ids.tolist(), newest.tolist(), strict=True)),
            blind=frozenset(ids[blind].tolist()),
            withdrawn=self.withdrawn,
            orders=tuple(
                order
                for order in self.orders
                if order.stations & audience.stations and self.rules[order.rule].limit_ugm3 >= lowest
            ),
            morning_at=last_struck(DAYTIME.start, audience.timezone, self.now),
            **self._clock(audience),
        )

    def _peak_hour(self, stations: frozenset[int]) -> int:
        if not stations:
            return 0
        return self.hour + int(np.nan_to_num(self.ahead()[self.positions(stations)]).argmax(axis=1).max())

    def _clock(self, audience: Audience) -> dict:
        minute = _minute(from_seconds(self.now).astimezone(zone(audience.timezone)))
        quiet, news_from_hour = audience.quiet_hours, self.hour - NEWS_HOURS - 1
        if quiet is None:
            return {"quiet_below": 0, "daytime": DAYTIME.holds(minute), "news_from_hour": news_from_hour}
        highest = audience.rules[-1].limit_ugm3 if len(audience.rules) > 1 else inf
        just_ended = quiet.holds(minute - 60) and not quiet.holds(minute)
        return {
            "quiet_below": min(highest, ALWAYS_URGENT) if quiet.holds(minute) else 0,
            "daytime": True,
            # What was news when the quiet hours began is still mailed when they end.
            "news_from_hour": news_from_hour - just_ended * (quiet.length // 60 + 1),
        }


def _in_force(orders: Sequence[Order], now: int) -> list[Order]:
    """Every cancellation, and what is left of each issued warning that has not run out."""
    kept: list[Order] = []
    for order in orders:
        if order.action == "cancel":
            kept = [
                each._replace(stations=each.stations - order.stations) if each.action == "issue" else each
                for each in kept
            ]
        if order.action == "cancel" or order.ends_at > now:
            kept.append(order)
    return kept
