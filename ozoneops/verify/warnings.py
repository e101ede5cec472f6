"""Tables of warnings. A case is one issue at one station: was the rule exceeded in its first 24 hours?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import ISSUED, P05, P95
from ozoneops.rules import Rule
from ozoneops.verify.continuous import ratio
from ozoneops.verify.events import (
    RELIABILITY_EDGES,
    Contingency,
    brier,
    brier_skill,
    onsets,
    outcomes,
    reliability_bin,
)
from ozoneops.verify.groups import Bins, Groups
from ozoneops.verify.pairs import Pairs
from ozoneops.verify.scorecard import Row
from ozoneops.windows import counted_windows, exceeds, window_means

HOURS = 24
FEWEST_WINDOWS = 18


def _exceeded(pairs: Pairs, ahead: NDArray, rule: Rule) -> NDArray:
    """[issue, station]: 1, 0, or NaN if too few windows are whole. Earlier hours are the measured ones."""
    ozone = np.concatenate([pairs.around_issues(1 - rule.hours, 0), ahead[..., :HOURS]], -1)
    means = window_means(ozone, rule)[..., -HOURS:]
    counted = counted_windows(pairs.places(pairs.issued[:, None, None] + np.arange(HOURS)).local_hour, rule)
    whole = np.sum(~np.isnan(means), -1) >= FEWEST_WINDOWS
    return np.where(whole, (exceeds(means, rule) & counted).any(-1), np.nan)


def _happened(pairs: Pairs, rule: Rule) -> NDArray:
    """NaN also where the issue is not to be scored."""
    wanted = pairs.holds(pairs.issued)[:, None] & ~np.isnan(pairs.probabilities[rule.name])
    return np.where(wanted, _exceeded(pairs, pairs.around_issues(0, HOURS), rule), np.nan)


def _warnings(pairs: Pairs, rule: Rule) -> Iterator[tuple[str, NDArray]]:
    """The issued forecast warns by its probability; the others when their own values exceed the rule."""
    given = ~np.isnan(pairs.probabilities[rule.name])
    yield ISSUED, np.where(given, pairs.warned.get(rule.name, False), np.nan)
    for name, values in pairs.series.items():
        if name not in (ISSUED, P05, P95):
            yield name, np.where(given, _exceeded(pairs, values, rule), np.nan)


def _group_of_issues(pairs: Pairs, groups: Groups) -> NDArray:
    position = groups.position(pairs.places(pairs.issued[:, None, None]))
    return np.broadcast_to(position, (len(pairs.issued), len(pairs.stations), 1))[..., 0]


class EventCard:
    """Each model beside the issued forecast, on the cases that the model covered."""

    def __init__(self, rules: Sequence[Rule], groups: Groups) -> None:
        self.rules, self.groups = rules, groups
        # By rule and model, [group, ...]: n, Brier loss, the model's outcomes, the issued forecast's.
        self.sums: dict[tuple[str, str], NDArray] = defaultdict(lambda: np.zeros((len(groups), 8)))
        # Episodes: unwarned, then warned 0 to 23 hours ahead.
        self.notice: dict[tuple[str, str], NDArray] = defaultdict(
            lambda: np.zeros((len(groups), HOURS + 1), int)
        )

    def add(self, pairs: Pairs) -> None:
        group = _group_of_issues(pairs, self.groups)
        for rule in (rule for rule in self.rules if rule.name in pairs.probabilities):
            happened, warnings = _happened(pairs, rule), dict(_warnings(pairs, rule))
            for name, warned in warnings.items():
                bins = Bins(group, ~np.isnan(happened + warned))
                truth = bins.take(happened)
                chance = bins.take(pairs.probabilities[rule.name] if name == ISSUED else warned)
                tables = [outcomes(bins.take(each), truth) for each in (warned, warnings[ISSUED])]
                terms = np.column_stack([np.ones(len(truth)), brier(chance, truth), *tables])
                self.sums[rule.name, name][bins.keys] += bins.add(terms)
            self._add_episodes(pairs, rule, warnings)

    def _add_episodes(self, pairs: Pairs, rule: Rule, warnings: dict[str, NDArray]) -> None:
        hours = pairs.measured_from + np.arange(pairs.measured.shape[1])
        places = pairs.places(hours)
        exceeded = exceeds(window_means(pairs.measured, rule), rule) & counted_windows(
            places.local_hour, rule
        )
        begins = onsets(exceeded) & pairs.holds(hours)
        station, column = np.nonzero(begins)
        group = np.broadcast_to(self.groups.position(places), begins.shape)[begins]
        before = hours[column, None] - np.arange(HOURS)
        issue = np.searchsorted(pairs.issued, before).clip(max=len(pairs.issued) - 1)
        for name, warned in warnings.items():
            said = np.where(pairs.issued[issue] == before, warned[issue, station[:, None]], np.nan)
            earliest = np.where(said == 1, np.arange(HOURS) + 1, 0).max(axis=1)
            covered = ~np.isnan(said).all(axis=1)
            np.add.at(self.notice[rule.name, name], (group[covered], earliest[covered]), 1)

    def rows(self) -> list[Row]:
        rows = []
        for group in range(len(self.groups)):
            for rule in self.rules:
                found = [
                    self._row(group, rule.name, model)
                    for (name, model), sums in self.sums.items()
                    if name == rule.name and sums[group, 0]
                ]
                rows += sorted(found, key=lambda row: (row["model"] != ISSUED, -np.nan_to_num(row["csi"])))
        return rows

    def _row(self, group: int, rule: str, model: str) -> Row:
        n, loss, *counts = self.sums[rule, model][group].tolist()
        table, ours = Contingency(*map(round, counts[:3])), Contingency(*map(round, counts[3:]))
        notice, events = self.notice[rule, model][group], table.hits + table.misses
        hours = np.repeat(np.arange(HOURS), notice[1:])
        return self.groups.head(group) | {
            "rule": rule,
            "model": model,
            "n": round(n),
            "events": events,
            **table._asdict(),
            "pod": table.pod,
            "far": table.far,
            "csi": table.csi,
            "ozoneops_csi": ours.csi,
            "brier": loss / n,
            "brier_skill": brier_skill(loss / n, events / n),
            "episodes": int(notice.sum()),
            "episodes_warned": len(hours),
            "warning_hours": float(np.median(hours)) if len(hours) else np.nan,
        }


class ReliabilityCard:
    """How often a rule was exceeded when the issued forecast gave it a certain chance."""

    def __init__(self, rules: Sequence[Rule], groups: Groups) -> None:
        self.rules, self.groups = rules, groups
        self.spans = list(pairwise(RELIABILITY_EDGES))
        self.sums = np.zeros((len(groups), len(rules), len(self.spans), 3))

    def add(self, pairs: Pairs) -> None:
        group = _group_of_issues(pairs, self.groups)
        for at, rule in enumerate(self.rules):
            if rule.name in pairs.probabilities:
                happened = _happened(pairs, rule)
                wanted = ~np.isnan(happened)
                chance = pairs.probabilities[rule.name][wanted]
                terms = np.column_stack([np.ones(len(chance)), chance, happened[wanted]])
                np.add.at(self.sums[:, at], (group[wanted], reliability_bin(chance)), terms)

    def rows(self) -> list[Row]:
        rows = []
        for group, rule, span in np.argwhere(self.sums[..., 0]):
            n, chance, events = self.sums[group, rule, span]
            low, high = self.spans[span]
            row = {
                "rule": self.rules[rule].name,
                "from_probability": low,
                "to_probability": high,
                "n": round(n),
            }
            shares = {"mean_probability": float(ratio(chance, n)), "observed_share": float(ratio(events, n))}
            rows.append(self.groups.head(group) | row | shares)
        return rows
