"""When to write to a subscriber: a pure function of what they were told and what is known now."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ozoneops.alerts.model import Decision, Episode, Kind, Notice, Situation, Spell
from ozoneops.times import HOUR

CALM_HOURS = 3  # how long all must be well before an all-clear
HOURS_BELOW = 2  # readings below the limit that end an exceedance
SAME_PEAK_HOURS = 12  # exceedances this close to an announced one are the same event
RECENT_HOURS = 6  # an exceedance this fresh belongs to the episode that it opens
DAY_HOURS = 24
UPDATE_GAP_HOURS = 4  # a mail this shortly before the daily update stands in for it
MOST_CITED = 10

QUIET = "quiet hours"
ANNOUNCED = "an episode is open and its level was announced; news waits for the daily update"


class _Step(NamedTuple):
    episode: Episode | None
    notice: Notice | None = None
    reason: str = ANNOUNCED


def decide(recent: Sequence[Episode], known: Situation) -> Decision:
    """`recent` are the subscriber's episodes of the last days, oldest first; only the last may be open."""
    episodes = list(recent)
    notices: list[tuple[int, Notice]] = []

    def take(position: int, step: _Step) -> str:
        if step.episode:
            ended = step.episode.closed_at is not None
            episodes[position : position + 1] = [_settled(step.episode, known) if ended else step.episode]
        if step.notice:
            notices.append((position, step.notice))
        return step.reason

    for position, episode in enumerate(recent):
        take(position, _correct(episode, known))
    if episodes and episodes[-1].closed_at is None:
        reason = take(len(episodes) - 1, _continue(episodes[-1], _untold(episodes, known), known))
    if not episodes or episodes[-1].closed_at is not None:
        reason = take(len(episodes), _open(_untold(episodes, known), known))
    return Decision(tuple(episodes), tuple(notices), reason)


def highlights(spells: Iterable[Spell]) -> tuple[Spell, ...]:
    """Each station's worst spell, the worst first."""
    worst: dict[int, Spell] = {}
    for spell in sorted(spells, key=_gravity, reverse=True):
        worst.setdefault(spell.station_id, spell)
    return tuple(worst.values())


def _gravity(spell: Spell) -> tuple[float, float]:
    return spell.level, spell.peak.ugm3


def _untold(episodes: Sequence[Episode], known: Situation) -> list[Spell]:
    told = dict(sorted(pair for episode in episodes for pair in episode.told))
    return [
        spell
        for spell in known.spells
        if spell.last_hour >= max(known.news_from_hour, told.get(spell.rule.name, 0) + 1)
    ]


def _settled(episode: Episode, known: Situation) -> Episode:
    """No later mail of an ended episode catches up, so the readings still on their way will be news."""
    seen = min((known.seen_through[station] for station in known.stations - known.blind), default=0)
    told = []
    for rule, hour in episode.told:
        ends = (spell.last_hour for spell in known.spells if spell.rule.name == rule)
        told.append((rule, max([min(hour, seen), *(end for end in ends if end <= hour)])))
    return replace(episode, told=tuple(told))


def _within(episode: Episode, known: Situation) -> list[Spell]:
    return [spell for spell in known.spells if spell.last_hour >= episode.first_hour]


def _open(news: list[Spell], known: Situation) -> _Step:
    hour = known.now // HOUR
    rules = [spell.rule for spell in news] + list(known.likely)
    if not rules:
        return _Step(None, reason=_why_not_opened(known))
    highest = max(rules, key=lambda rule: rule.limit_ugm3)
    if highest.limit_ugm3 < known.quiet_below:
        return _Step(None, reason=QUIET)
    fresh = [spell for spell in news if spell.latest or spell.last_hour >= hour - RECENT_HOURS]
    first_hour = min([hour, *(spell.last_hour for spell in fresh)])
    step = _announce(Episode(highest.name, frozenset(), known.now, first_hour, known.now), news, known)
    if known.unsettled or any(spell.latest for spell in news):
        return step
    assert step.episode and step.notice
    over = replace(step.episode, closed_at=known.now, outcome="past")
    return _Step(over, step.notice._replace(episode=over), _why_not_opened(known))


def _why_not_opened(known: Situation) -> str:
    if any(order.action == "cancel" and order.ends_at > known.now for order in known.orders):
        return "the operator cancelled the warning, and no new exceedance was measured"
    if known.doubted:
        return "a reading was doubted, and nothing supported it or that station's forecast"
    missing = ", but readings or the forecast were missing" if known.blind == known.stations else ""
    return f"no chance reached this subscriber's level and no new exceedance counted{missing}"


def _continue(episode: Episode, untold: list[Spell], known: Situation) -> _Step:
    if ending := _end_unsolved(episode, untold, known):
        return ending
    episode = _follow(episode, untold, known)
    told = dict(episode.told)
    news = [
        spell
        for spell in untold
        # After a whole day without one, an exceedance is news again.
        if spell.level > episode.measured_level
        or spell.last_hour > told.get(spell.rule.name, spell.last_hour) + DAY_HOURS
    ]
    levels = [spell.level for spell in news]
    ordered = any(order.id > episode.order_id and order.action == "issue" for order in known.orders)
    if known.threat and (ordered or known.threat.limit_ugm3 > _announced(episode)):
        levels.append(known.threat.limit_ugm3)
    if levels and max(levels) >= known.quiet_below:
        return _announce(episode, news, known)
    if known.quiet_below:
        return _Step(episode, reason=QUIET)
    return _routine(episode, known)


def _announced(episode: Episode) -> float:
    return max(episode.predicted_level, episode.measured_level)


def _end_unsolved(episode: Episode, untold: list[Spell], known: Situation) -> _Step | None:
    """The ways in which an episode ends without an all-clear."""
    watched = episode.stations & known.stations
    revived = bool(untold or known.likely)
    rested = episode.resting_since is not None and known.now - episode.resting_since > DAY_HOURS * HOUR
    if episode.rule not in [rule.name for rule in known.rules] or (rested and revived):
        return _Step(replace(episode, closed_at=known.now, outcome="lapsed"))
    if known.quiet_below:
        return None
    if not watched:
        return _write("unwatched", replace(episode, closed_at=known.now, outcome="unwatched"), known, ())
    if not _is_cancelled(episode, known):
        return None
    # Only what was announced is called off: the next hour above the limit alerts again.
    announced = [spell for spell in _within(episode, known) if spell.level <= episode.measured_level]
    told = dict(sorted([*episode.told, *((spell.rule.name, spell.last_hour) for spell in announced)]))
    ended = replace(episode, told=tuple(told.items()), closed_at=known.now, outcome="cancelled")
    return _write("cancelled", ended, known, [spell for spell in announced if spell.latest])


def _is_cancelled(episode: Episode, known: Situation) -> bool:
    """Whether a new order, with those before it, leaves no station warned."""
    orders = [order for order in known.orders if order.ends_at > known.now or order.id > episode.order_id]
    warned = episode.stations & known.stations
    news = any(order.id > episode.order_id and order.stations & warned for order in orders)
    for order in orders:
        if order.action == "issue":
            warned |= order.stations & known.stations
        elif order.made_at >= episode.opened_at:
            warned -= order.stations
    return news and not warned


def _follow(episode: Episode, untold: list[Spell], known: Situation) -> Episode:
    """Keep up with what needs no mail, and take back times that a clock running ahead has set."""
    hour = known.now // HOUR
    if episode.first_hour > hour:
        episode = replace(episode, first_hour=hour - RECENT_HOURS, due_hour=hour)
    spells = _within(episode, known)
    stations = episode.stations.union(*known.likely.values(), (spell.station_id for spell in spells))
    blind = stations & known.blind
    calm = not (known.unsettled or blind or any(spell.latest for spell in spells))
    return replace(
        episode,
        stations=stations,
        calm_since=min(episode.calm_since or known.now, known.now) if calm else None,
        resting_since=episode.resting_since if blind and not (untold or known.likely) else None,
    )


def _announce(episode: Episode, news: list[Spell], known: Situation) -> _Step:
    threat = known.threat.limit_ugm3 if known.threat else 0
    measured = [spell.level for spell in news if spell.last_hour >= episode.first_hour]
    rising = threat > max([_announced(episode), *measured])
    raised = replace(
        episode,
        stations=episode.stations.union(*known.likely.values(), (spell.station_id for spell in news)),
        predicted_level=threat if rising else episode.predicted_level,
        measured_level=max([episode.measured_level, *measured]),
    )
    named = {episode.rule, *(rule.name for rule in known.likely), *(spell.rule.name for spell in news)}
    highest = [rule.name for rule in known.rules if rule.name in named][-1]
    raised = _follow(replace(raised, rule=highest, calm_since=None), news, known)
    headline = max(news, key=lambda spell: (spell.level, spell.latest, spell.peak.ugm3), default=None)
    raised = replace(raised, cited=(*raised.cited, headline.peak)) if headline else raised
    step = _write("measured" if news else "warning", raised, known, [*news, *_last_day(raised, known)])
    assert step.notice
    return step._replace(notice=step.notice._replace(news=headline, rising=rising))


def _last_day(episode: Episode, known: Situation) -> list[Spell]:
    """The announced kinds of exceedance since the mail before, or in the last day."""
    since = min(episode.mailed_at, known.now - DAY_HOURS * HOUR) // HOUR
    return [spell for spell in _within(episode, known) if spell.last_hour >= since]


def _routine(episode: Episode, known: Situation) -> _Step:
    """The all-clear, word of missing data, and the daily update."""
    ending = episode.calm_since is not None and _readings_are_in(episode, known)
    if ending and known.daytime and known.now - (episode.calm_since or 0) >= CALM_HOURS * HOUR:
        spells = _within(episode, known)
        level = max([episode.measured_level, *(spell.level for spell in spells)])
        ended = replace(episode, measured_level=level, closed_at=known.now, outcome="cleared")
        return _write("all-clear", ended, known, spells)
    if not episode.loss_told and _has_lost_data(episode, known):
        return _write("no-data", episode, known, _last_day(episode, known))
    ordered = any(order.id > episode.order_id and order.stations & episode.stations for order in known.orders)
    # A last mail dated well ahead means that the clock has been corrected since.
    recent = known.morning_at - UPDATE_GAP_HOURS * HOUR <= episode.mailed_at <= known.now + 2 * HOUR
    if ordered or (known.daytime and not (recent or ending or episode.resting_since)):
        return _write("update", episode, known, _last_day(episode, known))
    return _Step(episode, reason=_why_silent(episode, known))


def _why_silent(episode: Episode, known: Situation) -> str:
    if known.quiet_below:
        return QUIET
    return ANNOUNCED if episode.resting_since is None else "missing data keeps an episode open"


def _readings_are_in(episode: Episode, known: Situation) -> bool:
    """Whether every station that still reports has got past the expected peak and its last exceedance."""
    needed = dict(
        sorted((spell.station_id, spell.last_hour + HOURS_BELOW) for spell in _within(episode, known))
    )
    return all(
        known.seen_through[station] >= max(episode.due_hour, needed.get(station, 0))
        for station in (episode.stations & known.stations) - known.blind
    )


def _is_stalled(episode: Episode, known: Situation) -> bool:
    """Whether nothing but missing data stands in the way of an all-clear."""
    return bool(episode.stations & known.blind) and not known.unsettled and _readings_are_in(episode, known)


def _has_lost_data(episode: Episode, known: Situation) -> bool:
    return episode.stations & known.stations <= known.blind or _is_stalled(episode, known)


def _write(kind: Kind, episode: Episode, known: Situation, spells: Iterable[Spell]) -> _Step:
    """A mail, and the episode with all that it tells. Every mail says what data is missing."""
    spells = list(spells)
    shown = highlights(spells)
    peaks = [spell.peak for spell in shown[:1]] + ([episode.peak] if episode.peak else [])
    levels = {rule.name: rule.limit_ugm3 for rule in known.rules}
    orders = tuple(order for order in known.orders if order.id > episode.order_id)
    written = replace(
        episode,
        mailed_at=known.now,
        due_hour=known.peak_hour if known.likely else episode.due_hour,
        peak=max(peaks, key=lambda peak: (levels.get(peak.rule, 0), peak.ugm3), default=None),
        cited=tuple(dict.fromkeys([*episode.cited, *(spell.peak for spell in shown[:MOST_CITED])])),
        told=_told(episode.told, spells, known.now),
        order_id=max([episode.order_id, *(order.id for order in orders)]),
    )
    written = replace(
        written,
        loss_told=_has_lost_data(written, known)
        or (episode.loss_told and bool(episode.stations & known.blind)),
        resting_since=known.now if _is_stalled(written, known) else None,
    )
    # A cancellation from before the episode began is no news.
    orders = tuple(order for order in orders if order.action == "issue" or order.made_at >= episode.opened_at)
    return _Step(written, Notice(kind, written, spells=shown, orders=orders), _why_silent(written, known))


def _told(
    before: Iterable[tuple[str, int]], spells: Iterable[Spell], now: int
) -> tuple[tuple[str, int], ...]:
    covered = (
        (spell.rule.name, max(spell.last_hour, min(spell.last_hour + SAME_PEAK_HOURS, now // HOUR - 1)))
        for spell in spells
    )
    return tuple(dict(sorted([*before, *covered])).items())


def _correct(episode: Episode, known: Situation) -> _Step:
    withdrawn = tuple(reading for reading in episode.cited if reading in known.withdrawn)
    levels = {rule.name: rule.limit_ugm3 for rule in known.rules}
    gravest = max((levels.get(reading.rule, 0) for reading in withdrawn), default=0)
    if not withdrawn or known.now < episode.mailed_at or gravest < known.quiet_below:
        return _Step(None)
    told = dict(episode.told)
    first_hour = min(episode.first_hour, min(reading.hour for reading in episode.cited) - SAME_PEAK_HOURS)
    standing = [
        spell
        for spell in known.spells
        if spell.last_hour >= first_hour and spell.first_hour <= told.get(spell.rule.name, 0)
    ]
    measured = min(episode.measured_level, max((spell.level for spell in standing), default=0))
    level = max(measured, episode.predicted_level)
    shown = highlights(standing)
    kept = [reading for reading in episode.cited if reading not in withdrawn]
    corrected = replace(
        episode,
        rule=next((rule.name for rule in known.rules if rule.limit_ugm3 == level), episode.rule),
        measured_level=measured,
        peak=shown[0].peak if shown else None,
        cited=tuple(dict.fromkeys([*kept, *(spell.peak for spell in shown[:MOST_CITED])])),
        told=_told((), standing, episode.mailed_at),
    )
    if episode.closed_at is None and not (standing or level or known.likely):
        corrected = replace(corrected, closed_at=known.now, outcome="withdrawn")
    return _Step(corrected, Notice("correction", corrected, spells=shown, withdrawn=withdrawn))
