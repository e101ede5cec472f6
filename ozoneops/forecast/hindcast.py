"""Calibrating stations that have history but no checked forecasts, by replaying their last weeks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast import model
from ozoneops.forecast.arrays import find, rows_of
from ozoneops.forecast.calibration import CALIBRATED_DAYS
from ozoneops.forecast.combination import combine
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Issues, Panel
from ozoneops.rules import Rule
from ozoneops.times import HOUR

_MOST_DAYS = 28
_EVERY_HOURS = 7
_OF_STATIONS = ("stations", "own_stretch", "checked_days")


class Group(Protocol):
    """Some stations, whose training window is loaded by a call."""

    @property
    def stations(self) -> list[str]: ...

    def __call__(self) -> Panel: ...


def warm_up(groups: Sequence[Group], horizon: int, rules: Sequence[Rule], calibration: State) -> State:
    """The calibration, with what a hindcast teaches about the stations that need one; itself if none does."""
    unproven = [
        group for group in groups if (_checked_days(calibration, group.stations) < CALIBRATED_DAYS).any()
    ]
    spans = [_span(group(), horizon, calibration) for group in unproven]
    needy = [group for group, span in zip(unproven, spans, strict=True) if span]
    if not needy:
        return calibration
    hours = max(spans)

    def earlier(load: Callable[[], Panel]) -> Callable[[], Panel]:
        return lambda: replace(panel := load(), now=panel.now - hours * HOUR)

    state = model.fit([earlier(load) for load in needy], horizon)
    for load in needy:
        panel = load()
        issues = Issues(np.arange(panel.now, panel.now - hours * HOUR, -_EVERY_HOURS * HOUR)[::-1])
        start = calibration | {"pending": np.zeros((0, 2))} if calibration else {}
        _, replayed = combine(start, panel, issues, model.predict(state, panel, issues, horizon), rules)
        calibration = _adopt(calibration, replayed)
    return calibration


def _checked_days(calibration: State, stations: Sequence[str]) -> np.ndarray:
    if not calibration:
        return np.zeros(len(stations))
    return rows_of(calibration["checked_days"], find(stations, calibration["stations"]), 0)


def _span(panel: Panel, horizon: int, calibration: State) -> int:
    """The hours to replay, which is 0 unless that would calibrate some station."""
    there = np.isfinite(panel.latest(OZONE))
    hours = int(min(_MOST_DAYS * 24, there.any(0).sum() // 2))
    replayed = there[:, np.asarray(panel.hours) >= panel.now // HOUR - hours].sum(1)
    enough = replayed >= CALIBRATED_DAYS * 24 + horizon + 2 * _EVERY_HOURS + 24
    return hours if (enough & (_checked_days(calibration, panel.stations) < CALIBRATED_DAYS)).any() else 0


def _adopt(calibration: State, replayed: State) -> State:
    """Take over the stations that were not calibrated, and what is shared if none of them was."""
    if not calibration or (calibration["checked_days"] < CALIBRATED_DAYS).all():
        calibration = replayed | {"pending": np.zeros((0, 2))}
        return {key: value for key, value in calibration.items() if "." not in key}
    place = find(replayed["stations"], calibration["stations"])
    fresh = _checked_days(calibration, replayed["stations"].tolist()) < CALIBRATED_DAYS
    adopted = dict(calibration)
    for key in _OF_STATIONS:
        # Newcomers go last, so that the rows of the pending issues still fit.
        adopted[key] = np.concatenate([calibration[key], replayed[key][place < 0]])
        adopted[key][place[fresh & (place >= 0)]] = replayed[key][fresh & (place >= 0)]
    rows = find(adopted["stations"], calibration["stations"])
    return adopted | {key: rows_of(value, rows, np.nan) for key, value in calibration.items() if "." in key}
