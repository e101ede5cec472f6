"""The figures that a message gives, in local time, for the templates to put into words."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops import windows
from ozoneops.air_index import Band, band, whole
from ozoneops.alerts.episodes import MOST_CITED, RECENT_HOURS
from ozoneops.alerts.mime import one_line
from ozoneops.alerts.model import Episode, Notice, Order, Reading, Situation, Spell
from ozoneops.alerts.situation import Knowledge
from ozoneops.archive.runs import read_run_values
from ozoneops.archive.stations import read_sites
from ozoneops.columns import AHEAD, CAMS, CAMS_ENSEMBLE, P05, P95
from ozoneops.rules import RULES, Rule, us_aqi
from ozoneops.times import HOUR
from ozoneops.wording import STALE_READING_HOURS, local_time

MOST_FORECASTS = 6
NEAR_PEAK = 0.9  # the hours of a peak that stays under the limit
STEADY_UGM3 = 15
EIGHT_HOURS = RULES["eu-target"]


class Measured(NamedTuple):
    station: str
    rule: Rule
    value: int  # in the rule's unit
    at: datetime  # the start of the last hour of the window
    us_aqi: int | None


class Exceedance(NamedTuple):
    peak: Measured
    start: datetime
    end: datetime
    hours: int
    past: bool
    highest_1h: int
    highest_8h: int | None
    band: Band


class Span(NamedTuple):
    start: datetime
    end: datetime | None  # None if the forecast ends first


class Expected(NamedTuple):
    station_id: int
    station: str
    rule: Rule
    percent: int
    peak: int
    low: int
    high: int
    spans: tuple[Span, ...]  # above the limit or near the peak; 24 hours often hold two afternoons
    highest_8h: int | None
    cams: int | None
    cams_range: tuple[int, int] | None  # of the members
    calibrated: bool
    trend: str | None  # worsening, stable or improving
    band: Band


class Facts(NamedTuple):
    kind: str
    now: datetime
    rule: Rule
    stations: tuple[str, ...]  # those that the message is about, the worst first
    station_ids: tuple[int, ...]
    likely: bool = False
    rising: bool = False
    news: Exceedance | None = None
    exceedances: tuple[Exceedance, ...] = ()
    more_exceedances: int = 0
    forecasts: tuple[Expected, ...] = ()
    temperature_c: int | None = None
    wind_speed_ms: int | None = None
    peak: Measured | None = None
    not_reached: Rule | None = None  # what was warned of and not measured
    gaps: bool = False  # readings from the expected hours are missing
    read_until: datetime | None = None  # of an all-clear whose readings are not recent
    missing: tuple[str, ...] = ()
    calm_elsewhere: bool = False  # only the `missing` stations keep the episode open
    unwatched: tuple[str, ...] = ()
    withdrawn: tuple[Measured, ...] = ()
    orders: tuple[tuple[str, str, datetime], ...] = ()  # the action, the reason and the end
    closed: bool = False


def _highest(values: NDArray) -> int | None:
    top = np.fmax.reduce(values, initial=np.nan)
    return None if np.isnan(top) else whole(top)


class Describer:
    """Works out each station's figures once, however many messages name it."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.evidence = knowledge, knowledge.evidence
        self.sites = {site.id: site for site in read_sites(knowledge.archive)}
        self.name = cache(lambda station_id: one_line(self.sites[station_id].name))
        self.expected, self.weather = cache(self._expected), cache(self._weather)

    def local(self, station_id: int, seconds: int) -> datetime:
        return local_time(seconds, self.sites[station_id].timezone)

    def names(self, stations: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted(map(self.name, stations)))

    def facts(self, notice: Notice, known: Situation) -> Facts:
        episode = notice.episode
        watched = episode.stations & known.stations if episode else known.stations
        silent = notice.kind in ("cancelled", "unwatched")
        forecasts = () if silent else self._forecasts(known, watched)
        about = self._about(notice, known, forecasts, watched)
        rule = notice.news.rule if notice.news else known.threat or known.rules[0]
        if episode and silent:
            rule = self.knowledge.rules[episode.rule]
        return Facts(
            kind=notice.kind,
            now=self.local(about[0], known.now),
            rule=rule,
            stations=tuple(map(self.name, about)),
            station_ids=about,
            likely=bool(known.likely),
            rising=notice.rising,
            news=notice.news and self._exceedance(notice.news),
            exceedances=tuple(map(self._exceedance, notice.spells[:MOST_CITED])),
            more_exceedances=len(notice.spells[MOST_CITED:]),
            forecasts=forecasts,
            temperature_c=self.weather(forecasts[0])[0] if forecasts else None,
            wind_speed_ms=self.weather(forecasts[0])[1] if forecasts else None,
            peak=self._measured(episode.peak) if episode and episode.peak else None,
            not_reached=self._not_reached(episode, known),
            gaps=bool(episode and notice.kind == "all-clear" and self._has_gaps(episode, watched)),
            read_until=self._read_until(known, watched) if notice.kind == "all-clear" else None,
            missing=self.names(watched & known.blind),
            calm_elsewhere=bool(episode and episode.resting_since and watched - known.blind),
            unwatched=self.names(episode.stations - known.stations) if episode else (),
            withdrawn=tuple(map(self._measured, notice.withdrawn)),
            orders=tuple(
                (order.action, one_line(order.reason), self.local(about[0], order.ends_at))
                for order in self._orders(notice, known)
            ),
            closed=bool(episode and episode.closed_at),
        )

    def _orders(self, notice: Notice, known: Situation) -> list[Order]:
        """The new ones; a daily mail also repeats those behind its warning, which no forecast explains."""
        level = known.threat.limit_ugm3 if known.threat and notice.kind in ("update", "outlook") else inf
        return [
            order
            for order in known.orders
            if order in notice.orders
            or (order.action == "issue" and self.knowledge.rules[order.rule].limit_ugm3 >= level)
        ]

    def _about(
        self, notice: Notice, known: Situation, forecasts: tuple[Expected, ...], watched: frozenset[int]
    ) -> tuple[int, ...]:
        foremost = [row.station_id for row in forecasts]
        if notice.news:
            level = notice.news.level
            stations = {spell.station_id for spell in notice.spells if spell.level >= level}
            foremost = [notice.news.station_id, *(spell.station_id for spell in notice.spells)]
        elif notice.withdrawn:
            stations = {reading.station_id for reading in notice.withdrawn}
        elif notice.kind == "no-data":
            stations = set(watched & known.blind)
        elif known.threat and notice.kind in ("warning", "update", "outlook"):
            stations = set(known.likely[known.threat])
        else:
            stations = set(watched or (notice.episode.stations if notice.episode else ()))
        return tuple(dict.fromkeys([*(each for each in foremost if each in stations), *sorted(stations)]))

    def _not_reached(self, episode: Episode | None, known: Situation) -> Rule | None:
        if not episode or episode.predicted_level <= episode.measured_level:
            return None
        return next((rule for rule in known.rules if rule.limit_ugm3 == episode.predicted_level), None)

    def _has_gaps(self, episode: Episode, watched: frozenset[int]) -> bool:
        at = episode.due_hour - self.evidence.hours.start
        around = self.evidence.ozone[self.knowledge.positions(watched), max(at - 2, 0) : max(at + 1, 0)]
        return not around.size or bool(np.isnan(around).all(axis=1).any())

    def _read_until(self, known: Situation, watched: frozenset[int]) -> datetime | None:
        end, station_id = min((known.seen_through[each] + 1, each) for each in watched)
        return self.local(station_id, end * HOUR) if self.knowledge.hour - end > STALE_READING_HOURS else None

    def _measured(self, reading: Reading) -> Measured:
        rule = self.knowledge.rules.get(reading.rule, RULES["eu-information"])
        value = int(windows.reported(reading.ugm3, rule))
        index = us_aqi(value) if (rule.unit, rule.hours) == ("ppb", 8) else None
        at = self.local(reading.station_id, reading.hour * HOUR)
        return Measured(self.name(reading.station_id), rule, value, at, index)

    def _exceedance(self, spell: Spell) -> Exceedance:
        at, start = self.evidence.position[spell.station_id], self.evidence.hours.start
        first_hour = spell.first_hour - spell.rule.hours + 1
        hours = slice(first_hour - start, spell.last_hour + 1 - start)
        highest = _highest(self.evidence.ozone[at, hours]) or 0
        return Exceedance(
            peak=self._measured(spell.peak),
            start=self.local(spell.station_id, first_hour * HOUR),
            end=self.local(spell.station_id, (spell.last_hour + 1) * HOUR),
            hours=spell.last_hour + 1 - first_hour,
            past=not spell.latest or spell.last_hour < self.knowledge.hour - RECENT_HOURS,
            highest_1h=highest,
            highest_8h=_highest(
                self.evidence.means(EIGHT_HOURS)[at, hours.start :][: hours.stop - hours.start + 7]
            ),
            band=band(highest),
        )

    def _forecasts(self, known: Situation, watched: frozenset[int]) -> tuple[Expected, ...]:
        """The likeliest stations for the highest rule first; with nothing likely, those of the episode."""
        knowledge = self.knowledge
        chosen: dict[int, Rule] = {}
        peaks = np.fmax.reduce(knowledge.ahead(), axis=1)
        for rule, stations in reversed(list(known.likely.items()) or [(known.rules[0], watched)]):
            at = knowledge.positions(stations)
            at = at[knowledge.believed(rule)[at] & np.isfinite(peaks[at])]
            for position in at[np.lexsort([-peaks[at], -knowledge.chances[rule.name][at]])][:MOST_FORECASTS]:
                chosen.setdefault(int(position), rule)
        return tuple(self.expected(*pair) for pair in list(chosen.items())[:MOST_FORECASTS])

    def _expected(self, at: int, rule: Rule) -> Expected:
        knowledge, station_id = self.knowledge, self.evidence.sites[at].id
        assert knowledge.forecast
        ozone = np.nan_to_num(knowledge.ahead()[at])
        top = int(ozone.argmax())
        high = ozone >= min(rule.limit_ugm3, NEAR_PEAK * ozone[top])
        runs = np.flatnonzero(np.diff(high, prepend=False, append=False)).reshape(-1, 2).tolist()
        times = [self.local(station_id, (knowledge.hour + lead) * HOUR) for lead in range(len(ozone))]
        spans = [Span(times[first], times[stop] if stop < len(times) else None) for first, stop in runs]
        before = self.evidence.ozone[at, -25:-1]
        last_peak = _highest(before) if np.isfinite(before).sum() >= 12 else None
        members = [
            peak
            for name in knowledge.forecast.series
            if name.startswith(CAMS) and name.removeprefix(CAMS) not in ("ensemble", "mos", "global")
            if (peak := _highest(knowledge.ahead(name)[at])) is not None
        ]
        rivals = (_highest(knowledge.ahead(name)[at]) for name in (CAMS_ENSEMBLE, CAMS + "global"))
        change = None if last_peak is None else ozone[top] - last_peak
        return Expected(
            station_id=station_id,
            station=self.name(station_id),
            rule=rule,
            percent=whole(100 * knowledge.chances[rule.name][at]),
            peak=whole(ozone[top]),
            low=whole(knowledge.ahead(P05)[at, top]),
            high=whole(knowledge.ahead(P95)[at, top]),
            spans=tuple(spans),
            highest_8h=_highest(windows.window_means(np.append(before, ozone), EIGHT_HOURS)[len(before) :]),
            cams=next((peak for peak in rivals if peak is not None), None),
            cams_range=(min(members), max(members)) if len(members) > 1 else None,
            calibrated=bool(knowledge.forecast.calibrated[0, at]),
            trend=None if change is None else _trend(change),
            band=band(ozone[top]),
        )

    def _weather(self, row: Expected) -> tuple[int | None, int | None]:
        """The highest temperature and the mean wind in the hours around the start of the peak."""
        start = int(row.spans[0].start.timestamp()) // HOUR
        hours, site = range(start - 3, start + 4), self.sites[row.station_id]
        found = {
            name.removeprefix(AHEAD): list(
                dict(zip(values.hour.tolist(), values.value, strict=True)).values()
            )
            for name, values in read_run_values(self.knowledge.archive, [site], hours, self.knowledge.now)
        }
        heat, wind = found.get("temperature_c"), found.get("wind_speed_ms")
        return whole(max(heat)) if heat else None, whole(float(np.mean(wind))) if wind else None


def _trend(change: float) -> str:
    return "stable" if abs(change) < STEADY_UGM3 else "worsening" if change > 0 else "improving"
