"""One round of decisions for all subscribers. An episode and the mail that tells of it are saved together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from ozoneops.alerts.cap import reference_to
from ozoneops.alerts.episodes import decide
from ozoneops.alerts.evidence import Evidence
from ozoneops.alerts.ledger import MEMORY_HOURS, PUBLIC, Ledger
from ozoneops.alerts.mime import header_id
from ozoneops.alerts.model import Decision, Notice, Situation
from ozoneops.alerts.situation import NEWS_HOURS, Audience, Knowledge, last_struck
from ozoneops.archive import Archive, outbox
from ozoneops.archive.alert_inputs import origins_of
from ozoneops.archive.episodes import Grounds, note_check, read_grounds, was_checked, write_grounds
from ozoneops.archive.outbox import Message
from ozoneops.archive.stations import Site, active_sites
from ozoneops.config import Config
from ozoneops.times import HOUR

if TYPE_CHECKING:
    from ozoneops.alerts.composing import Composer

OUTLOOK_PATIENCE_HOURS = 6  # an outlook that is this overdue waits for tomorrow
CreditsFor = Callable[[list[str]], Sequence[tuple[str, str]]]


def audiences_of(config: Config, sites: Sequence[Site]) -> dict[str, Audience]:
    """By recipient, with the CAP feed as one of them."""
    named, known = {site.station: site for site in sites}, config.known_rules
    everywhere = frozenset(site.id for site in sites)

    @cache
    def audience(stations: tuple[str, ...], rules: tuple[str, ...]) -> Audience:
        chosen = sorted({known[name] for name in rules}, key=lambda rule: (rule.limit_ugm3, rule.name))
        ids = frozenset(named[station].id for station in stations) or everywhere
        return Audience(
            ids, tuple(chosen), named[stations[0] if stations else config.stations[0].id].timezone
        )

    audiences = {PUBLIC: audience((), tuple(config.cap.rules))} if config.cap.enabled else {}
    for each in config.subscribers:
        usual = audience(tuple(each.stations or ()), tuple(each.rules))
        timezone = each.timezone or usual.timezone
        audiences[each.email] = Audience(
            usual.stations, usual.rules, timezone, each.caution, each.quiet_hours
        )
    return audiences


class Dispatch:
    def __init__(self, archive: Archive, config: Config, now: int, credits_for: CreditsFor) -> None:
        self.archive, self.config, self.now, self._credits_for = archive, config, now, credits_for
        self.fault: str | None = None
        with archive.snapshot():
            sites = active_sites(archive)
            self.audiences = audiences_of(config, sites)
            self.ledger = Ledger(archive, now)
            rules = {rule for chosen in {each.rules for each in self.audiences.values()} for rule in chosen}
            rules = rules or {config.known_rules[name] for name in config.cap.rules}
            cited = {reading for episode in self.ledger for reading in episode.cited}
            first_hour = self._first_hour([reading.hour for reading in cited])
            evidence = Evidence(archive, sites, sorted(rules, key=lambda rule: rule.name), first_hour, now)
            self.knowledge = Knowledge(archive, evidence, config.known_rules, self.ledger.orders, cited)
        self._situation = cache(self.knowledge.situation)

    def _first_hour(self, cited_hours: list[int]) -> int:
        quiet = (each.quiet_hours.length for each in self.audiences.values() if each.quiet_hours)
        hour = self.now // HOUR
        news_from = hour - NEWS_HOURS - 2 - max(quiet, default=0) // 60
        begun = (episode.first_hour for episode in self.ledger if episode.closed_at is None)
        # A day more, so that a spell that is news is seen from its start.
        return max(min([news_from, *begun, *cited_hours]) - 24, hour - MEMORY_HOURS)

    @cached_property
    def _composer(self) -> "Composer":
        from ozoneops.alerts.composing import Composer

        sources = [site.source for site in self.knowledge.sites]
        credits = self._credits_for([*sources, *origins_of(self.archive, self.knowledge.issue_hour)])
        return Composer(self.knowledge, self.config, credits)

    def situation(self, recipient: str) -> Situation:
        return self._situation(self.audiences[recipient])

    def run(self) -> int:
        """Decide, write and queue; gives the number of mails. The slow part holds no lock on the archive."""
        decided = cache(decide)
        decisions = {who: decided(self.ledger.episodes[who], self.situation(who)) for who in self.audiences}
        notices = [(who, *notice) for who, each in decisions.items() for notice in each.notices]
        mails = [
            (who, position, self._composer.mail(notice, self.situation(who)))
            for who, position, notice in [*notices, *self._outlooks(decisions)]
            if who != PUBLIC
        ]
        public = [(position, notice) for who, position, notice in notices if who == PUBLIC]
        changed = {
            who: each.episodes
            for who, each in decisions.items()
            if each.episodes != self.ledger.episodes[who]
        }
        for who, episodes in self.ledger.episodes.items():
            if who not in self.audiences and episodes[-1].closed_at is None:
                changed[who] = (*episodes[:-1], replace(episodes[-1], closed_at=self.now, outcome="lapsed"))
        grounds, hour = self._new_grounds(decisions), self.knowledge.issue_hour
        if not (mails or changed or grounds or (hour is not None and not was_checked(self.archive, hour))):
            return 0
        with self.archive.transaction():
            for who, episodes in changed.items():
                self.ledger.save(who, episodes)
            for who, why in grounds.items():
                write_grounds(self.archive, self.ledger.sets, who, why, self.now)
            self._queue(mails)
            self._queue_cap(public)
            if hour is not None:
                note_check(self.archive, hour, self.now)
        self.fault = self._composer.writer.fault if mails or public else None
        return len(mails)

    def _outlooks(self, decisions: dict[str, Decision]) -> list[tuple[str, None, Notice]]:
        due = []
        for each in self.config.subscribers:
            if each.outlook_at is None:
                continue
            due_at = last_struck(each.outlook_at, self.audiences[each.email].timezone, self.now)
            covered = any(notice.kind in ("update", "warning") for _, notice in decisions[each.email].notices)
            if covered or self.now >= due_at + OUTLOOK_PATIENCE_HOURS * HOUR:
                continue
            if (outbox.last_written_to(self.archive, each.email, self.now + 2 * HOUR) or 0) < due_at:
                due.append((each.email, None, Notice("outlook", None)))
        return due

    def _new_grounds(self, decisions: dict[str, Decision]) -> dict[str, Grounds]:
        recorded = read_grounds(self.archive, self.ledger.sets)
        current = dict.fromkeys(recorded, Grounds("not subscribed at that time", None))
        for each in self.config.subscribers:
            stations = self.audiences[each.email].stations if each.stations else None
            current[each.email] = Grounds(decisions[each.email].reason, stations)
        return {who: grounds for who, grounds in current.items() if grounds != recorded.get(who)}

    def _queue(self, mails: Sequence[tuple[str, int | None, Message]]) -> None:
        stored = cache(lambda message: outbox.add_message(self.archive, message))
        for who, position, message in mails:
            episode = None if position is None else self.ledger.number(who, position)
            name = header_id(self.config.mail, who, message, episode)
            outbox.enqueue(self.archive, stored(message), episode, who, name, self.now)

    def _queue_cap(self, notices: Sequence[tuple[int, Notice]]) -> None:
        for position, notice in notices:
            episode = self.ledger.numbers[PUBLIC][position]
            references = outbox.cap_references(self.archive, episode)
            entry = self._composer.cap_alert(notice, self.situation(PUBLIC), references)
            outbox.add_cap_alert(self.archive, episode, reference_to(entry, self.config), entry)
