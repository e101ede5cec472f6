"""What past errors have taught, and the forecasts that still wait for their observations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.forecast import blend, exceedance, intervals
from ozoneops.forecast.arrays import find, rows_of
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats
from ozoneops.forecast.state import nest, part
from ozoneops.rules import Rule

# Days of checked forecasts after which a station counts as calibrated.
CALIBRATED_DAYS = 7
_PRIOR_WIDENING = 0.25
_STATION_MEMORY_DAYS = 200
# Issues closer than this say much the same. It shares no factor with 24, so it walks around the clock.
_HOURS_APART = 5


@dataclass(frozen=True)
class Pending:
    """An issue as it is needed to learn from, in half precision. Arrays start with [station]."""

    hour: int
    days: float  # the time that it stands for
    arrays: State


@dataclass
class Calibration:
    stations: list[str]
    members: list[str]
    rules: Sequence[Rule]
    blend_moments: NDArray  # [lead, 1 + member, 1 + member]
    shared_stretch: NDArray  # [term, side]
    own_stretch: NDArray  # [station, side]
    checked_days: NDArray  # [station]
    peak_moments: NDArray  # [rule, 3]
    pending: list[Pending]

    @classmethod
    def load(
        cls, state: State, stations: list[str], members: list[str], rules: Sequence[Rule], horizon: int
    ) -> Self:
        """Line a stored state up with today's stations, members, rules and horizon."""
        state = state or _cold_state()
        station = find(stations, state["stations"])
        member = find(members, state["members"])
        rule = find(_keys(rules), state["rules"])
        column = np.append(0, np.where(member < 0, -1, member + 1))
        moments = state["blend_moments"][np.minimum(np.arange(horizon), len(state["blend_moments"]) - 1)]
        pending = []
        same_horizon = len(state["blend_moments"]) == horizon
        for index, (hour, days) in enumerate(state["pending"] if same_horizon else []):
            stored = part(f"pending{index}", state)
            arrays = {key: rows_of(values, station, np.nan) for key, values in stored.items()}
            arrays["distance"] = rows_of(arrays["distance"].T, member, 0).T
            arrays["outlook"] = rows_of(arrays["outlook"].T, rule, np.nan).T
            pending.append(Pending(int(hour), float(days), arrays))
        return cls(
            stations,
            members,
            rules,
            np.pad(moments, ((0, 0), (0, 1), (0, 1)))[:, column[:, None], column],
            state["shared_stretch"].copy(),
            rows_of(state["own_stretch"], station, 0),
            rows_of(state["checked_days"], station, 0),
            rows_of(state["peak_moments"], rule, 0),
            pending,
        )

    def dump(self) -> State:
        state = {
            "stations": np.array(self.stations, str),
            "members": np.array(self.members, str),
            "rules": np.array(_keys(self.rules), str),
            "blend_moments": self.blend_moments,
            "shared_stretch": self.shared_stretch,
            "own_stretch": self.own_stretch,
            "checked_days": self.checked_days,
            "peak_moments": self.peak_moments,
            "pending": np.array([(each.hour, each.days) for each in self.pending]),
        }
        for index, each in enumerate(self.pending):
            state |= nest(f"pending{index}", each.arrays)
        return state

    def widths(self, guess: Floats, terms: Floats) -> Floats:
        doubt = _PRIOR_WIDENING * (1 - self.checked_days / CALIBRATED_DAYS).clip(0)
        return intervals.widths(guess, terms, self.shared_stretch, self.own_stretch + doubt[:, None])

    def remember(self, hour: int, **arrays: NDArray) -> None:
        apart = hour - self.pending[-1].hour if self.pending else 24
        if apart >= _HOURS_APART:
            halved = {key: values.clip(-6e4, 6e4).astype(np.float16) for key, values in arrays.items()}
            self.pending.append(Pending(hour, min(apart / 24, 1), halved))

    def learn(self, issue: Pending, before: Floats, observed: Floats) -> None:
        """Take in what followed an issue: [station, lead], after the readings `before` it."""
        said = {key: values.astype(np.float32) for key, values in issue.arrays.items()}
        error = observed - said["centre"]
        if np.isnan(error).all():
            return
        terms = np.nan_to_num(intervals.terms(said["centre"], said["week_high"]))
        # Judged without the prior's widening, which the stretches would otherwise learn to undo.
        width = intervals.widths(said["guess"], terms, self.shared_stretch, self.own_stretch)
        shared, own = intervals.steps(error, width, terms, self.checked_days)
        self.shared_stretch += issue.days * shared
        self.own_stretch += issue.days * (own - self.own_stretch / _STATION_MEMORY_DAYS)
        self.checked_days += issue.days * np.isfinite(error).mean(1, dtype=np.float32)

        self.blend_moments *= np.exp(-issue.days / blend.MEMORY_DAYS)
        self.blend_moments += issue.days * blend.moments(
            said["distance"], observed - said["core"], said["guess"].mean(-1)
        )
        day = observed[:, : exceedance.LEADS]
        patchy = np.isfinite(day).mean(1) < 0.75
        self.peak_moments *= np.exp(-issue.days / exceedance.MEMORY_DAYS)
        for index, rule in enumerate(self.rules):
            peak = np.where(patchy, np.nan, exceedance.peak(rule, before, day))
            self.peak_moments[index] += issue.days * exceedance.moments(
                rule, said["outlook"][..., index], peak
            )


def without_pending(state: State) -> State:
    return {key: state[key] for key in _cold_state()} | {"pending": np.zeros((0, 2))} if state else {}


def checked_days(state: State, stations: Sequence[str]) -> NDArray:
    state = state or _cold_state()
    return rows_of(state["checked_days"], find(stations, state["stations"]), 0)


def adopt(state: State, other: State) -> State:
    """Take from `other` the stations that are not calibrated, and what is shared if none of them is."""
    if not state or (state["checked_days"] < CALIBRATED_DAYS).all():
        return without_pending(other)
    place = find(other["stations"], state["stations"])
    replaced = (place >= 0) & (checked_days(state, other["stations"].tolist()) < CALIBRATED_DAYS)
    adopted = dict(state)
    for key in ("stations", "own_stretch", "checked_days"):
        adopted[key] = np.concatenate([state[key], other[key][place < 0]])
        adopted[key][place[replaced]] = other[key][replaced]
    rows = find(adopted["stations"], state["stations"])
    return adopted | {key: rows_of(state[key], rows, np.nan) for key in state.keys() - _cold_state().keys()}


def _keys(rules: Sequence[Rule]) -> list[str]:
    """A rule is known by what it asks, so that one redefined under its old name starts afresh."""
    return [f"{rule.hours}h>{rule.limit_ugm3:g}" for rule in rules]


def _cold_state() -> State:
    nobody = np.array([], str)
    return {
        "stations": nobody,
        "members": nobody,
        "rules": nobody,
        "blend_moments": np.zeros((1, 1, 1)),
        "shared_stretch": np.zeros((intervals.TERMS, 2)),
        "own_stretch": np.zeros((0, 2), np.float32),
        "checked_days": np.zeros(0, np.float32),
        "peak_moments": np.zeros((0, 3)),
        "pending": np.zeros((0, 2)),
    }
