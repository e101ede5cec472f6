"""Notices as mails and CAP alerts. What reads the same is rendered and stored once."""

from collections.abc import Sequence
from functools import cache

from ozoneops.alerts import cap, plot
from ozoneops.alerts.facts import Describer, Facts
from ozoneops.alerts.mime import unique_name
from ozoneops.alerts.model import Notice, Situation
from ozoneops.alerts.situation import Knowledge
from ozoneops.alerts.wording import Writer
from ozoneops.archive.outbox import CapEntry, Message
from ozoneops.columns import CAMS_ENSEMBLE, ISSUED, P05, P95
from ozoneops.config import Config
from ozoneops.rules import Rule

WITHOUT_PLOT = ("cancelled", "unwatched")


class Composer:
    def __init__(self, knowledge: Knowledge, config: Config, credits: Sequence[tuple[str, str]]) -> None:
        self.config, self.writer = config, Writer(config.mail, credits)
        self._knowledge = knowledge
        self._describer = Describer(knowledge)
        self._facts, self._message = cache(self._describer.facts), cache(self._render)
        self._plot = cache(self._draw)

    def mail(self, notice: Notice, known: Situation) -> Message:
        return self._message(self._facts(notice, known))

    def _render(self, facts: Facts) -> Message:
        watched = facts.station_ids[0] in self._knowledge.evidence.position
        drawn = watched and facts.kind not in WITHOUT_PLOT
        picture = self._plot(facts.station_ids[0], facts.rule) if drawn else None
        return self.writer.message(facts, picture)

    def _draw(self, station_id: int, rule: Rule) -> bytes | None:
        knowledge = self._knowledge
        at = knowledge.evidence.position[station_id]
        curves = plot.Curves(
            knowledge.evidence.ozone[at, -plot.PAST_HOURS - 1 :],
            *(knowledge.ahead(name)[at] for name in (ISSUED, P05, P95, CAMS_ENSEMBLE)),
        )
        return plot.draw(curves, rule, knowledge.hour, knowledge.sites[at].timezone)

    def cap_alert(self, notice: Notice, known: Situation, references: Sequence[str]) -> CapEntry:
        assert notice.episode
        facts, stations = self._facts(notice, known), notice.episode.stations
        words = self.writer.words(facts)
        sites = [self._describer.sites[each] for each in sorted(stations & known.stations or stations)]
        return cap.cap_alert(
            unique_name(known.now, words, references), facts, words, sites, references, self.config
        )
