"""The tables of `ozoneops score`: from the stored sums where they serve, else from the forecasts."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import archived_rules, longest_horizon
from ozoneops.archive.sums import days_due, models_by_slot, read_daily_sums
from ozoneops.columns import ISSUED, P05, P95
from ozoneops.errors import UsageError
from ozoneops.progress import Progress, silently
from ozoneops.service.results.selection import Selection, batches, missed_share
from ozoneops.verify.groups import BY, Groups, groups_by
from ozoneops.verify.pairs import Cases, Pairs
from ozoneops.verify.scorecard import FairmodeCard, IntervalCard, Row, Scorecard
from ozoneops.verify.warnings import EventCard, ReliabilityCard

_BY_DAY = ("station", "season", "month")
GROUPINGS = {
    "hourly": BY,
    "daily-max": _BY_DAY,
    "events": _BY_DAY,
    "reliability": _BY_DAY,
    "intervals": BY,
    "fairmode": ("station",),
}
STATION_DAYS_AT_ONCE = 4000


def score_table(
    archive: Archive,
    chosen: Selection,
    what: str = "hourly",
    by: str | None = None,
    *,
    full: bool = False,
    progress: Progress = silently,
) -> list[Row]:
    with archive.snapshot():
        models = models_by_slot(archive)
        _check(archive, chosen, what, by, models)
        if what in ("hourly", "daily-max"):
            rows = _errors(archive, chosen, what, groups_of(chosen, by), full, progress)
        elif what == "fairmode":
            rows = _fairmode(archive, chosen, groups_of(chosen, by), progress)
        elif what == "intervals":
            intervals = IntervalCard(groups_of(chosen, by))
            for pairs in batches(archive, chosen, progress):
                intervals.add(pairs.hourly(chosen.leads))
            rows = intervals.rows()
        else:
            card = (EventCard if what == "events" else ReliabilityCard)(
                archived_rules(archive), groups_of(chosen, by)
            )
            for pairs in batches(archive, chosen, progress):
                card.add(pairs)
            rows = card.rows()
    return [row for row in rows if not chosen.models or row.get("model") in (None, ISSUED, *chosen.models)]


def groups_of(chosen: Selection, by: str | None) -> Groups:
    return groups_by(by, [site.station for site in chosen.sites], chosen.hours, chosen.leads)


def _check(archive: Archive, chosen: Selection, what: str, by: str | None, models: list[str]) -> None:
    known = [name for name in models if name not in (P05, P95)]
    if unknown := [name for name in chosen.models if name not in known]:
        raise UsageError(f"--model {unknown[0]}: the archive has no such model; it has {', '.join(known)}")
    if by and by not in GROUPINGS[what]:
        raise UsageError(f"--by {by} does not apply to {what}; use {' or '.join(GROUPINGS[what])}")
    if chosen.same_hours and not chosen.models:
        raise UsageError("--same-hours needs the models to compare; name each with --model")
    if chosen.leads.start > (horizon := longest_horizon(archive)):
        raise UsageError(f"--lead {chosen.leads.start}: the forecasts reach only to lead {horizon}")
    whole_day = len(chosen.leads) == 24 and chosen.leads.start % 24 == 1
    if what in ("daily-max", "fairmode") and not whole_day:
        raise UsageError(f"--lead for {what} picks a day: 1-24, 25-48, 49-72 or 73-96")
    if what in ("events", "reliability") and chosen.leads != range(1, 25):
        raise UsageError(f"--lead does not apply to {what}, as a probability covers leads 1 to 24")


def _errors(
    archive: Archive, chosen: Selection, what: str, groups: Groups, full: bool, progress: Progress
) -> list[Row]:
    models = models_by_slot(archive)
    card = Scorecard(models, groups, chosen.hours, chosen.leads[-1])

    def cases() -> Iterable[Cases]:
        align: Callable[[Pairs], Cases] = (
            (lambda pairs: pairs.hourly(chosen.leads))
            if what == "hourly"
            else (lambda pairs: pairs.daily(chosen.leads.start // 24))
        )
        return map(align, batches(archive, chosen, progress))

    if what == "hourly" and chosen.is_summed and groups.by in (None, *_BY_DAY):
        _add_stored(archive, chosen, card)
    else:
        for some in cases():
            card.add(some)
    for some in cases() if full else ():
        card.add_relative(some)
    rows = card.rows()
    if groups.by in (None, "station"):
        missed = missed_share(archive, chosen.hours)
        rows = [row | {"missed_share": missed} if row["model"] == ISSUED else row for row in rows]
    return rows


def _add_stored(archive: Archive, chosen: Selection, card: Scorecard) -> None:
    """Days that the score job has not reached yet are worked out here, so the table is never stale."""
    ids, days = np.array([site.id for site in chosen.sites], np.int64), card.days
    due = days_due(archive)
    due = due[np.isin(due[:, 0], ids) & (due[:, 1] >= days.start) & (due[:, 1] < days.stop)]
    stale_from, stale_to = np.full((2, ids.max(initial=0) + 1), [[days.stop], [days.start]])
    np.minimum.at(stale_from, due[:, 0], due[:, 1])
    np.maximum.at(stale_to, due[:, 0], due[:, 1] + 1)
    position = np.zeros(len(stale_from), np.int64)
    position[ids] = np.arange(len(ids))
    size = max(1, STATION_DAYS_AT_ONCE // max(1, len(days)))
    for first in range(0, len(ids), size):
        station_id, day, sums = read_daily_sums(archive, ids[first : first + size], days, len(card.models))
        kept = (day < stale_from[station_id]) | (day >= stale_to[station_id])
        card.add_days(position[station_id[kept]], day[kept], sums[kept])
    for start, stop in set(zip(stale_from[due[:, 0]].tolist(), stale_to[due[:, 0]].tolist(), strict=True)):
        alike = np.flatnonzero((stale_from[ids] == start) & (stale_to[ids] == stop))
        for pairs in batches(
            archive, Selection([chosen.sites[at] for at in alike], range(24 * start, 24 * stop))
        ):
            card.add(replace(pairs, stations=alike[pairs.stations]).hourly(chosen.leads))


def _fairmode(archive: Archive, chosen: Selection, groups: Groups, progress: Progress) -> list[Row]:
    card = FairmodeCard(groups, len(chosen.sites), chosen.hours)
    for pairs in batches(archive, chosen, progress):
        card.add(pairs.daily(chosen.leads.start // 24))
    return card.rows()
