"""Calibrating stations that have history but no checked forecasts, by replaying their last weeks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast import model
from ozoneops.forecast.calibration import CALIBRATED_DAYS, adopt, checked_days, without_pending
from ozoneops.forecast.combination import combine
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Issues, Panel
from ozoneops.rules import Rule
from ozoneops.times import HOUR

_MOST_DAYS = 28
_EVERY_HOURS = 7


class Group(Protocol):
    """Some stations, whose training window is loaded by a call."""

    @property
    def stations(self) -> list[str]: ...

    def __call__(self) -> Panel: ...


def warm_up(groups: Sequence[Group], horizon: int, rules: Sequence[Rule], calibration: State) -> State:
    """The calibration, with what a hindcast teaches about the stations that need one; itself if none does."""
    unproven = [
        group for group in groups if (checked_days(calibration, group.stations) < CALIBRATED_DAYS).any()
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
        start = without_pending(calibration)
        _, replayed = combine(start, panel, issues, model.predict(state, panel, issues, horizon), rules)
        calibration = adopt(calibration, replayed)
    return calibration


def _span(panel: Panel, horizon: int, calibration: State) -> int:
    """The hours to replay, which is 0 unless that would calibrate some station."""
    there = np.isfinite(panel.latest(OZONE))
    hours = int(min(_MOST_DAYS * 24, there.any(0).sum() // 2))
    replayed = there[:, np.asarray(panel.hours) >= panel.now // HOUR - hours].sum(1)
    # The last issues of a replay are never checked, nor those of a day or two before if readings are late.
    enough = replayed >= CALIBRATED_DAYS * 24 + horizon + 36
    return hours if (enough & (checked_days(calibration, panel.stations) < CALIBRATED_DAYS)).any() else 0
