"""Which forecasts to score, and reading them in batches of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.catalogue import issue_hours, issues_with_runs, longest_horizon
from ozoneops.archive.stations import Site
from ozoneops.archive.sums import LEADS
from ozoneops.columns import ISSUED, P05, P95
from ozoneops.progress import Progress, silently
from ozoneops.times import HOUR
from ozoneops.verify.pairs import BIAS_DAYS, Pairs

VALUES_AT_ONCE = 300_000  # of one model: issues times stations times leads
CONTEXT_DAYS = 2  # beyond the horizon, for running means, persistence and local days


@dataclass(frozen=True)
class Selection:
    sites: list[Site]
    hours: range  # that the forecasts are for
    leads: range = LEADS
    models: tuple[str, ...] = ()  # the rivals; all if empty
    same_hours: bool = False
    once_a_day: bool = False
    debias: bool = False
    flagged: bool = False

    @property
    def is_summed(self) -> bool:
        """Whether the stored daily sums cover just these forecasts."""
        special = self.same_hours or self.once_a_day or self.debias or self.flagged
        return self.leads == LEADS and not special and self.hours.start % 24 == self.hours.stop % 24 == 0


def forecast_hours(archive: Archive, first: int | None = None, stop: int | None = None) -> range:
    """The whole days that have forecasts, cut to the hours from `first` to before `stop`."""
    issued = issue_hours(archive)
    start, end = issued.start // 24 * 24, -(-(issued.stop - 1 + longest_horizon(archive)) // 24) * 24
    start = start if first is None else max(start, first)
    return range(start, max(start, end if stop is None else min(end, stop)))


def batches(
    archive: Archive, chosen: Selection, progress: Progress = silently, *, context_for_bias: bool = False
) -> Iterator[Pairs]:
    from ozoneops.archive.pairs import read_pairs  # brings pandas, which the stored sums do without

    horizon = longest_horizon(archive)
    before = horizon + 24 * (CONTEXT_DAYS + BIAS_DAYS * (chosen.debias or context_for_bias))
    length = min(len(chosen.hours), VALUES_AT_ONCE // horizon) or 1
    issues = _issues(archive, range(chosen.hours.start - before, chosen.hours.stop))
    density = max(0.1, len(issues) / (len(chosen.hours) + before))
    width = max(1, int(VALUES_AT_ONCE / (horizon * (length + before) * density)))
    parts = [(s, h) for s in range(0, len(chosen.sites), width) for h in range(0, len(chosen.hours), length)]
    for done, (site, hour) in enumerate(parts):
        progress("Scoring", done, len(parts))
        hours = chosen.hours[hour : hour + length]
        pairs = read_pairs(
            archive,
            chosen.sites[site : site + width],
            hours,
            range(hours.start - before, hours.stop + 24),
            range(hours.start - before - 24 * CONTEXT_DAYS, hours.stop + 24 * CONTEXT_DAYS),
            first_position=site,
            flagged=chosen.flagged,
        )
        pairs = narrowed(archive, pairs, chosen)
        if len(pairs.issued):
            yield pairs
    progress("Scoring", len(parts), len(parts))


def narrowed(archive: Archive, pairs: Pairs, chosen: Selection) -> Pairs:
    if chosen.models:
        kept = {ISSUED, P05, P95, *chosen.models}
        pairs = replace(pairs, series={name: values for name, values in pairs.series.items() if name in kept})
    if chosen.debias:
        pairs = pairs.debiased()
    if chosen.same_hours:
        lacking = np.isnan(sum(pairs.series.get(name, np.nan) for name in (ISSUED, *chosen.models)))
        pairs = replace(
            pairs, series={name: np.where(lacking, np.nan, v) for name, v in pairs.series.items()}
        )
    if chosen.once_a_day and len(pairs.issued):
        around = range(pairs.issued[0] - 48, pairs.issued[-1] + 24)
        pairs = pairs.of_issues(np.isin(pairs.issued, _first_with_each_run(_issues(archive, around))))
    return pairs


def missed_share(archive: Archive, hours: range) -> float:
    """Of the issues due between the first and the last, going by the shortest interval between two."""
    issued = _issues(archive, hours)[:, 0]
    return 1 - len(issued) / (np.ptp(issued) // np.diff(issued).min() + 1) if len(issued) > 1 else np.nan


def _issues(archive: Archive, hours: range) -> NDArray:
    return np.array(issues_with_runs(archive, hours), np.int64).reshape(-1, 2)


def _first_with_each_run(issues: NDArray) -> NDArray:
    """Each UTC day's first issue to have that day's CAMS run, or just its first where runs are not dated."""
    hour, run_at = issues.T
    fresh = hour[(run_at // (24 * HOUR) == hour // 24) | (run_at == 0)]
    return fresh[np.unique(fresh // 24, return_index=True)[1]]
