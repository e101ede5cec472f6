"""The score job: it keeps the error sums in step with the measurements, doing only the days that changed."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import remember_rules
from ozoneops.archive.pairs import read_pairs
from ozoneops.archive.skill import read_behind, write_behind
from ozoneops.archive.stations import Site, active_sites, read_sites
from ozoneops.archive.sums import LEADS, models_by_slot, queue_days_due, read_daily_sums, write_daily_sums
from ozoneops.config import Config
from ozoneops.times import to_hour
from ozoneops.verify.groups import Bins, month_of
from ozoneops.verify.sums import ISSUED_SQUARED, SQUARED, SUMS, N, error_sums

FORECASTS_AT_ONCE = 10_000  # issues times stations
SKILL_DAYS, FEWEST_SKILL_DAYS = 14, 7
# A station falls behind at this ratio of RMSE and recovers at 1, so that a near tie does not come and go.
BEHIND_AT = 1.05


def update_scores(archive: Archive, config: Config, now: datetime) -> dict[str, int]:
    remember_rules(archive, config.active_rules)
    due = queue_days_due(archive)
    for sites, days in _batches(archive, due):
        # Under the write lock, or a reading revised meanwhile would be ticked off unscored.
        with archive.transaction():
            write_daily_sums(archive, [site.id for site in sites], days, _daily_sums(archive, sites, days))
    if len(due):
        with archive.transaction():
            write_behind(archive, _behind_persistence(archive, to_hour(now) // 24))
    return {"station_days": len(due)}


def _batches(archive: Archive, due: NDArray) -> Iterator[tuple[list[Site], range]]:
    """Stations that have the same days of one month to do, from [row, (station_id, day)]."""
    days_of = defaultdict(list)
    for (station_id, day), month in zip(due.tolist(), month_of(24 * due[:, 1]).tolist(), strict=True):
        days_of[station_id, month].append(day)
    sites, sites_of = {site.id: site for site in read_sites(archive)}, defaultdict(list)
    for (station_id, _), days in days_of.items():
        sites_of[range(min(days), max(days) + 1)].append(sites[station_id])
    for span, alike in sites_of.items():
        size = FORECASTS_AT_ONCE // (24 * (len(span) + 1))
        for first in range(0, len(alike), size):
            yield alike[first : first + size], span


def _daily_sums(archive: Archive, sites: list[Site], days: range) -> NDArray:
    """[station, day, slot, sum], from the forecasts themselves."""
    hours = range(24 * days.start, 24 * days.stop)
    cases = read_pairs(archive, sites, hours, range(hours.start - len(LEADS) + 1, hours.stop), hours).hourly(
        LEADS
    )
    models = models_by_slot(archive)
    bins = Bins(
        cases.places.station * len(days) + cases.places.hour // 24 - days.start, ~np.isnan(cases.observed)
    )
    sums = np.zeros((len(sites) * len(days), len(models), len(SUMS)))
    sums[bins.keys] = error_sums(cases, models, bins)
    return sums.reshape(len(sites), len(days), len(models), len(SUMS))


def _behind_persistence(archive: Archive, today: int) -> dict[int, dict[str, float]]:
    models = models_by_slot(archive)
    if "persistence" not in models:
        return {}
    recent = range(today - SKILL_DAYS + 1, today + 1)
    ids, _, sums = read_daily_sums(archive, (site.id for site in active_sites(archive)), recent, len(models))
    sums = sums[:, models.index("persistence")]
    bins = Bins(ids, sums[:, N] > 0)
    n, ours, theirs = (bins.add(bins.take(sums[:, term])) for term in (N, ISSUED_SQUARED, SQUARED))
    days, ours, theirs = bins.add(bins.take(np.array(1))), np.sqrt(ours / n), np.sqrt(theirs / n)
    limit = np.where(np.isin(bins.keys, list(read_behind(archive))), 1, BEHIND_AT)
    return {
        int(bins.keys[at]): {
            "rmse_ugm3": round(ours[at], 1),
            "persistence_rmse_ugm3": round(theirs[at], 1),
            "days": int(days[at]),
        }
        for at in np.flatnonzero((days >= FEWEST_SKILL_DAYS) & (ours > limit * theirs))
    }
