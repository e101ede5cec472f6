"""What the report says about the past year: the scores of the network and of each station."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ozoneops.air_index import whole
from ozoneops.archive import Archive
from ozoneops.archive.catalogue import archived_rules, has_undated_runs, is_backtest, longest_horizon
from ozoneops.archive.pairs import read_measured, whole_offsets
from ozoneops.archive.stations import Site
from ozoneops.archive.sums import LEADS, models_by_slot
from ozoneops.columns import ISSUED
from ozoneops.report import plots
from ozoneops.report.chart import Chart
from ozoneops.report.outlook import main_cams
from ozoneops.report.pages import render
from ozoneops.rules import RULES, Rule
from ozoneops.service.results.scorecards import groups_of, score_table
from ozoneops.service.results.selection import Selection, batches, forecast_hours, narrowed
from ozoneops.times import HOUR, from_hour
from ozoneops.verify.pairs import Pairs
from ozoneops.verify.scorecard import FairmodeCard, IntervalCard, Row, Scorecard
from ozoneops.verify.warnings import EventCard, ReliabilityCard
from ozoneops.windows import daily_maxima, exceeds

DAYS = 365
MOST_STATIONS_IN_DETAIL = 50  # a larger network's own page has only what the stored sums give
FAIR_TERMS: dict[str, dict[str, Any]] = {
    "Every issue": {},
    "One issue a day": {"once_a_day": True},
    "Its bias removed": {"debias": True},
    "Both": {"once_a_day": True, "debias": True},
}


@dataclass
class Scores:
    league: list[Row]
    span: str = ""
    rival: Row | None = None  # the league's row of CAMS, or else of persistence
    flattered: bool = False
    fair: list[Row] = field(default_factory=list)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    charts: dict[str, Chart | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Exceedances:
    span: str
    chart: Chart
    rows: list[Row]


def network_part(archive: Archive, sites: list[Site], now: int, simulated: bool) -> str:
    with archive.snapshot():
        scores = _scores(archive, sites, now, in_detail=len(sites) <= MOST_STATIONS_IN_DETAIL)
    return render("scores.html", scores=scores, exceedances=None, simulated=simulated)


def station_part(archive: Archive, site: Site, now: int, simulated: bool) -> str:
    with archive.snapshot():
        scores, exceedances = _scores(archive, [site], now), _exceedances(archive, site, now)
    return render("scores.html", scores=scores, exceedances=exceedances, simulated=simulated)


def _scores(archive: Archive, sites: list[Site], now: int, in_detail: bool = True) -> Scores:
    stop = 24 * (now // HOUR // 24 + 1)
    chosen = Selection(sites, forecast_hours(archive, stop - 24 * DAYS, stop))
    scores = Scores(score_table(archive, chosen))
    if not scores.league:
        return scores
    league = {row["model"]: row for row in scores.league}
    cams = main_cams(list(league))
    scores.span, scores.rival = _span(chosen.hours[0], chosen.hours[-1]), league.get(cams or "persistence")
    scores.flattered = is_backtest(archive) and has_undated_runs(archive)
    if in_detail:
        named = [name for name in (ISSUED, cams, "persistence") if name and name in league]
        details = _Details(archive, replace(chosen, models=tuple(named)), cams)
        for pairs in batches(archive, details.chosen, context_for_bias=bool(cams)):
            details.add(pairs)
        scores.fair, scores.tables = details.fair_rows(), details.tables()
        scores.charts = {
            "lead": plots.error_by_lead(details.by_lead.rows(), named),
            "season": plots.error_by_season(score_table(archive, details.chosen, by="season"), named),
            "taylor": plots.taylor_diagram(scores.league, named),
            "reliability": plots.reliability_diagram(details.reliability.rows()),
        }
    return scores


class _Details:
    """Every table that needs the forecasts themselves, from one pass over them."""

    def __init__(self, archive: Archive, chosen: Selection, cams: str | None) -> None:
        self.archive, self.chosen, self.cams = archive, chosen, cams
        models, rules, hours = models_by_slot(archive), archived_rules(archive), chosen.hours
        together = groups_of(chosen, None)
        self.leads = range(1, longest_horizon(archive) + 1)
        self.by_lead = Scorecard(models, groups_of(replace(chosen, leads=self.leads), "lead"), hours)
        self.fair = {terms: Scorecard(models, together, hours) for terms in FAIR_TERMS if cams}
        self.daily = Scorecard(models, together, hours)
        self.fairmode = FairmodeCard(
            groups_of(chosen, "station") if len(chosen.sites) == 1 else together,
            len(chosen.sites),
            hours,
        )
        self.intervals = IntervalCard(together)
        self.events, self.reliability = EventCard(rules, together), ReliabilityCard(rules, together)

    def add(self, pairs: Pairs) -> None:
        self.by_lead.add(pairs.hourly(self.leads))
        self.intervals.add(pairs.hourly(LEADS))
        self.daily.add(days := pairs.daily())
        self.fairmode.add(days)
        self.events.add(pairs)
        self.reliability.add(pairs)
        for terms, card in self.fair.items():
            changed = replace(self.chosen, models=(str(self.cams),), **FAIR_TERMS[terms])
            card.add(narrowed(self.archive, pairs, changed).hourly(LEADS))

    def fair_rows(self) -> list[Row]:
        kept = ("n", "rmse_ratio", "verdict")
        return [
            {"terms": terms, "cams_rmse_ugm3": row["rmse_ugm3"], "our_rmse_ugm3": row["ozoneops_rmse_ugm3"]}
            | {key: row[key] for key in kept}
            for terms, card in self.fair.items()
            for row in card.rows()
            if row["model"] == self.cams
        ]

    def tables(self) -> dict[str, list[Row]]:
        events = self.events.rows()
        eventful = {row["rule"] for row in events if row["events"] or row["false_alarms"]}
        return {
            "events": [row for row in events if row["rule"] in eventful],
            "daily-max": self.daily.rows(),
            "intervals": self.intervals.rows(),
            "fairmode": self.fairmode.rows(),
        }


def _exceedances(archive: Archive, site: Site, now: int) -> Exceedances | None:
    offset = int(whole_offsets([site])[0])
    first_day = (now // HOUR + offset) // 24 - DAYS
    # From a day earlier, for the means that end in the first day's early hours.
    hours = range(24 * (first_day - 1) - offset, now // HOUR)
    measured, rules = (
        read_measured(archive, [site], hours)[0],
        archived_rules(archive) or [RULES["eu-target"]],
    )
    maxima = {rule: daily_maxima(measured, rule)[1 : DAYS + 1] for rule in rules}
    drawn = next((rule for rule in rules if rule.hours > 1), rules[0])
    valid = np.flatnonzero(~np.isnan(maxima[drawn]))
    if not len(valid):
        return None
    return Exceedances(
        _span(24 * (first_day + valid[0]), 24 * (first_day + DAYS - 1)),
        plots.exceedance_days(maxima[drawn][valid[0] :], first_day + int(valid[0]), drawn),
        [_days_above(rule, highest, measured[24 : 24 * (DAYS + 1)]) for rule, highest in maxima.items()],
    )


def _days_above(rule: Rule, maxima: np.ndarray, hourly: np.ndarray) -> Row:
    valid = ~np.isnan(maxima)
    if rule.hours == 1:  # one hour above is enough, however few the day has
        maxima = np.fmax.reduce(hourly.reshape(-1, 24), axis=1)
    highest = np.fmax.reduce(maxima)
    return {
        "limit": rule.title or rule.name,
        "days_above": int(exceeds(maxima, rule).sum()),
        "days": int(valid.sum()),
        "highest_ugm3": None if np.isnan(highest) else whole(highest),
    }


def _span(first_hour: int, last_hour: int) -> str:
    return " to ".join(f"{from_hour(int(hour)):%-d %B %Y}" for hour in (first_hour, last_hour))
