"""Which measured exceedances count: the plausible ones, and the doubted ones that something supports."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops import geography, windows
from ozoneops.alerts.model import Reading, Spell
from ozoneops.archive import Archive
from ozoneops.archive.alert_inputs import forecast_made_before, ozone_as_of
from ozoneops.archive.stations import Site
from ozoneops.rules import Rule
from ozoneops.times import HOUR

NEIGHBOURS_WITHIN_KM = 100
# The share of a doubted reading that a neighbour or the earlier forecast must reach.
# A reading with any other flag counts only if the operator restores it.
SUPPORT = {"spike": 0.75, "stuck": 0.95}
SUSPECT_HOURS = 6  # how long after a wild reading a station's own forecast is not believed alone
FUTURE_HOURS = 24  # how far ahead a misdated reading is noticed
LONGEST_DELAY_HOURS = 26
SILENT_AFTER_HOURS = 4  # beyond twice the station's usual delay


class Doubt(NamedTuple):
    """A reading above a limit that quality control flagged."""

    station_id: int
    hour: int
    ugm3: float
    flag: str
    supported: bool


class Evidence:
    """The readings of `sites` from `first_hour` on, as they were known at `now`."""

    def __init__(
        self, archive: Archive, sites: Sequence[Site], rules: Sequence[Rule], first_hour: int, now: int
    ) -> None:
        self.sites, self.rules, self.now = sites, rules, now
        self.position = {site.id: at for at, site in enumerate(sites)}
        lead_in = max(8, *(rule.hours for rule in rules)) - 1
        # The running hour is in, since a provider's clock may be a little ahead of ours.
        self.first_hour, self.hours = first_hour, range(first_hour - lead_in, now // HOUR + 1)
        rows = ozone_as_of(
            archive, self.position, range(self.hours.start, self.hours.stop + FUTURE_HOURS), now
        )
        flagged = [row for row in rows if row[5]]
        sound = np.array([row[:5] for row in rows if not row[5] and row[1] < self.hours.stop]).reshape(-1, 5)
        self.ozone, self._available_at, imported = self._grids(sound)
        self._imported = imported == 1
        self._flagged = {row[:2] for row in flagged}
        lowest = min(rule.limit_ugm3 for rule in rules)
        high = [row for row in flagged if row[2] >= lowest and not row[4]]
        self.doubts = [
            Doubt(*row[:3], row[5], self._is_supported(archive, *row[:3], row[5]))
            for row in high
            if row[5] and row[1] >= first_hour
        ]
        for doubt in self.doubts:
            if doubt.supported:
                self.ozone[self.position[doubt.station_id], doubt.hour - self.hours.start] = doubt.ugm3
        self._means: dict[Rule, NDArray[np.float64]] = {}

    def _grids(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        ids = np.fromiter(self.position, np.int64)
        by_id = np.argsort(ids)
        grids = np.full((3, len(ids), len(self.hours)), np.nan)
        position = by_id[np.searchsorted(ids, rows[:, 0], sorter=by_id)]
        grids[:, position, rows[:, 1].astype(np.int64) - self.hours.start] = rows[:, 2:].T
        return grids

    @cached_property
    def _places(self) -> NDArray[np.float64]:
        return np.array([(site.latitude, site.longitude) for site in self.sites]).T

    def neighbours_of(self, station_id: int) -> NDArray[np.bool_]:
        at = self.position[station_id]
        near = geography.distances_km(*self._places[:, at], *self._places) <= NEIGHBOURS_WITHIN_KM
        near[at] = False
        return near

    def _is_supported(self, archive: Archive, station_id: int, hour: int, ugm3: float, flag: str) -> bool:
        if flag not in SUPPORT:
            return False
        needed, at = SUPPORT[flag] * ugm3, hour - self.hours.start
        if (self.ozone[self.neighbours_of(station_id), at - 1 : at + 2] >= needed).any():
            return True
        station = self.sites[self.position[station_id]].station
        return (forecast_made_before(archive, station, hour, self.now) or 0) >= needed

    def means(self, rule: Rule) -> NDArray[np.float64]:
        """[station, hour]. A window whose last hours may yet arrive has no mean."""
        if rule not in self._means:
            reached = np.logical_or.accumulate(np.isfinite(self.ozone)[:, ::-1], axis=1)[:, ::-1]
            self._means[rule] = np.where(reached, windows.window_means(self.ozone, rule), np.nan)
        return self._means[rule]

    def newest_hours(self, rule: Rule) -> NDArray[np.int64]:
        """Each station's newest hour with a mean, or 0."""
        return np.where(np.isfinite(self.means(rule)), np.asarray(self.hours), 0).max(axis=1)

    def is_above(self, rule: Rule) -> NDArray[np.bool_]:
        """Whether each station's newest mean exceeds the rule, even if it was imported."""
        newest = (self.newest_hours(rule) - self.hours.start).clip(0)
        return windows.exceeds(self.means(rule)[np.arange(len(self.sites)), newest], rule)

    def exceeded_after(self, rule: Rule, second: int) -> set[int]:
        """The stations that exceeded the rule in an hour that ended after that second."""
        return {
            station
            for station, spells in self.spells.items()
            if any(spell.rule == rule and spell.last_hour >= second // HOUR for spell in spells)
        }

    @cached_property
    def spells(self) -> dict[int, list[Spell]]:
        """By station; most of the time there are none."""
        found: dict[int, list[Spell]] = {}
        for rule in self.rules:
            for spell in self._spells_of(rule):
                found.setdefault(spell.station_id, []).append(spell)
        return found

    def _spells_of(self, rule: Rule) -> Iterable[Spell]:
        means, start = self.means(rule), self.hours.start
        above = windows.exceeds(means, rule) & ~self._imported
        above[:, : self.first_hour - start] = False
        if not above.any():
            return
        offsets = np.array([round(site.utc_offset_hours) for site in self.sites])
        above &= windows.counted_windows(np.asarray(self.hours) + offsets[:, None], rule)
        rows, edges = np.nonzero(np.diff(above, axis=1, prepend=False, append=False))
        newest = self.newest_hours(rule).tolist()
        for at, first, stop in zip(
            rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True
        ):
            top = first + int(means[at, first:stop].argmax())
            peak = Reading(self.sites[at].id, rule.name, start + top, float(means[at, top]))
            yield Spell(rule, peak, start + first, start + stop - 1, start + stop - 1 >= newest[at])

    def withdrawn(self, cited: Iterable[Reading]) -> frozenset[Reading]:
        """Those that a flag or a revision has taken below their limit. Being absent withdraws nothing."""
        rules = {rule.name: rule for rule in self.rules}
        gone = set()
        for reading in cited:
            rule, at = rules.get(reading.rule), self.position.get(reading.station_id)
            if rule is None or at is None or not self.first_hour <= reading.hour < self.hours.stop:
                continue
            mean = self.means(rule)[at, reading.hour - self.hours.start]
            window = range(reading.hour - rule.hours + 1, reading.hour + 1)
            if np.isnan(mean):
                if any((reading.station_id, hour) in self._flagged for hour in window):
                    gone.add(reading)
            elif abs(mean - reading.ugm3) > 1e-6 and not windows.exceeds(mean, rule):
                gone.add(reading)
        return frozenset(gone)

    @cached_property
    def oldest_current_hours(self) -> NDArray[np.float64]:
        """A station whose newest hour is before this one has gone silent. Sources differ in their delay."""
        delays = np.sort(self._available_at / HOUR - np.asarray(self.hours) - 1, axis=1)  # NaN goes last
        middle = np.isfinite(delays).sum(axis=1, keepdims=True) // 2
        usual = np.nan_to_num(np.take_along_axis(delays, np.minimum(middle, len(self.hours) - 1), 1)[:, 0])
        return self.now / HOUR - 1 - np.clip(2 * usual, 0, LONGEST_DELAY_HOURS) - SILENT_AFTER_HOURS

    @cached_property
    def suspects(self) -> set[int]:
        """The stations whose analyser has just gone wild: the hours around it may be wrong too."""
        recent = range(self.hours.stop - 1 - SUSPECT_HOURS, self.hours.stop)
        return {
            doubt.station_id
            for doubt in self.doubts
            if doubt.hour in recent and not doubt.supported and doubt.flag != "stuck"
        }
