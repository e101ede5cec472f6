"""From the members' forecasts to the issued one, with its interval and chances, one issue after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ozoneops.columns import AHEAD, CAMS, ISSUED, OZONE, P05, P95
from ozoneops.forecast import blend, exceedance, intervals
from ozoneops.forecast.arrays import highest, or_else
from ozoneops.forecast.calibration import CALIBRATED_DAYS, Calibration
from ozoneops.forecast.cams import Consensus, read_models
from ozoneops.forecast.history import LOOKBACK_HOURS, History, typical_day
from ozoneops.forecast.members import State, persistence
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.result import Forecast
from ozoneops.forecast.samples import batches
from ozoneops.rules import Rule

# CAMS without its recent bias, as it is offered to the blend.
CORRECTED_CAMS = "corrected-cams"

_LONGEST_WAIT_HOURS = 48
# Observations older than this count as lacking.
_STALE_HOURS = 3


@dataclass(frozen=True)
class _Draft:
    """All that does not depend on the calibration. Arrays start with [issue, station]."""

    history: History
    basis: NDArray[np.str_]
    corrected_cams: Floats
    core: Floats  # NaN where a stand-in is used
    start: Floats
    guess: Floats
    distance: Floats
    speaks: NDArray[np.bool_]  # [issue, lead, member]

    @classmethod
    def of(cls, panel: Panel, issues: Issues, members: dict[str, Floats], names: list[str]) -> Self:
        horizon = members["persistence"].shape[2]
        history = History.of(panel.window(OZONE, issues, -LOOKBACK_HOURS, 0), typical_day(panel, issues))
        cams = Consensus.of(read_models(panel, issues, horizon), history.sound)
        corrected = np.maximum(cams.since(0) + cams.bias, 0)
        repeated = persistence.predict(history.sound, horizon)
        core = blend.core_mean(members)
        stand_in = or_else(corrected, or_else(repeated, history.cycle[..., np.arange(horizon) % 24]))
        start = or_else(core, stand_in)
        basis = np.select(
            [np.isfinite(core).any(-1), np.isfinite(corrected).any(-1), np.isfinite(history.age)],
            ["fitted", "cams", "persistence"],
            "climatology",
        )
        guess = intervals.first_guess(members, start, np.isfinite(core), history)
        offers = members | {"persistence": repeated, CORRECTED_CAMS: corrected}
        offered = np.stack([offers.get(name, np.full_like(core, np.nan)) for name in names], axis=-1)
        distance = blend.distances(offered, core, guess.mean(-1))
        speaks = np.isfinite(offered).sum(1) > 0
        return cls(history, basis, corrected, core, start, guess, distance, speaks)


def combine(
    calibration: State, panel: Panel, issues: Issues, members: dict[str, Floats], rules: Sequence[Rule]
) -> tuple[Forecast, State]:
    """Issue the forecasts in order, learning from earlier ones as their observations arrive."""
    shape = members["persistence"].shape
    public = {name: values for name, values in members.items() if not name.startswith("_")}
    # A member that is away for a while keeps its record.
    names = sorted({*public, CORRECTED_CAMS, *calibration.get("members", np.array([])).tolist()})
    learned = Calibration.load(calibration, panel.stations, names, rules, shape[2])
    seen = {name: panel.window(name, issues, 0, shape[2]) for name in panel.names(CAMS)}
    forecast = Forecast(
        panel.stations,
        issues,
        {name: np.empty(shape, np.float32) for name in (ISSUED, P05, P95, CORRECTED_CAMS)} | public | seen,
        {rule.name: np.empty(shape[:2], np.float32) for rule in rules},
        {name: np.empty((shape[0], shape[2]), np.float32) for name in names},
        np.empty(shape[:2], "U11"),
        np.empty(shape[:2], bool),
        np.empty(shape[:2], np.float32),
        {name: np.empty(shape[:2], bool) for name in ("observations", "weather", "cams")},
    )
    for rows in batches(issues, panel, shape[2]):
        draft = _Draft.of(panel, issues[rows], {name: each[rows] for name, each in members.items()}, names)
        _note_inputs(forecast, rows, draft, panel)
        _issue(forecast, rows, draft, panel, learned)
    return forecast, learned.dump()


def _note_inputs(forecast: Forecast, rows: slice, draft: _Draft, panel: Panel) -> None:
    forecast.basis[rows] = draft.basis
    forecast.observation_age_hours[rows] = draft.history.age
    forecast.lacked["observations"][rows] = ~(draft.history.age <= _STALE_HOURS)
    forecast.lacked["cams"][rows] = np.isnan(draft.corrected_cams[..., : exceedance.LEADS]).any(-1)
    forecast.series[CORRECTED_CAMS][rows] = draft.corrected_cams
    leads = min(exceedance.LEADS, draft.core.shape[2])
    weather = np.zeros((*draft.basis.shape, leads), bool)
    for name in panel.names(AHEAD):
        weather |= np.isfinite(panel.window(name, forecast.issues[rows], 0, leads))
    forecast.lacked["weather"][rows] = ~weather.all(-1)


def _issue(forecast: Forecast, rows: slice, draft: _Draft, panel: Panel, learned: Calibration) -> None:
    issues = forecast.issues[rows]
    week_high = or_else(highest(draft.history.sound), draft.history.cycle.max(-1))
    before = np.concatenate([draft.history.sound[..., :-48], draft.history.filled], axis=-1)
    pull = blend.pulls(learned.blend_moments)
    pulls = np.empty((len(issues), *pull.shape), np.float32)
    for index, hour in enumerate(issues.hours.tolist()):
        if _settle(learned, hour, draft.history.sound[index], draft.history.age[index]):
            pull = blend.pulls(learned.blend_moments)
        pulls[index] = pull
        centre = np.maximum(draft.start[index] + (draft.distance[index] * pull).sum(-1), 0)
        width = learned.widths(draft.guess[index], intervals.terms(centre, week_high[index]))
        row = rows.start + index
        forecast.series[ISSUED][row] = centre.round(1)
        forecast.series[P05][row] = np.maximum(centre - width[..., 0], 0).round(1)
        forecast.series[P95][row] = (centre + width[..., 1]).round(1)
        forecast.calibrated[row] = learned.checked_days >= CALIBRATED_DAYS
        paths = exceedance.paths(centre, width)
        outlook = np.empty((len(centre), 2, len(learned.rules)), np.float32)
        for place, rule in enumerate(learned.rules):
            outlook[..., place] = exceedance.outlook(rule, before[index], paths)
            chance = exceedance.chance(rule, outlook[..., place], learned.peak_moments[place])
            forecast.probabilities[rule.name][row] = chance
        learned.remember(
            hour,
            centre=centre,
            core=draft.core[index],
            distance=draft.distance[index],
            guess=draft.guess[index],
            week_high=week_high[index],
            outlook=outlook,
        )
    shares = blend.shares(pulls, learned.members, draft.speaks)
    for place, name in enumerate(learned.members):
        forecast.weights[name][rows] = shares[..., place]


def _settle(learned: Calibration, hour: int, ozone: Floats, age: Floats) -> bool:
    """Learn from the issues for which the slowest station has reported. Say whether there were any."""
    horizon = len(learned.blend_moments)
    reporting = age[age <= _LONGEST_WAIT_HOURS]
    wait = reporting.max() if len(reporting) else _LONGEST_WAIT_HOURS
    due = [issue for issue in learned.pending if issue.hour + horizon + wait <= hour]
    learned.pending = learned.pending[len(due) :]
    for issue in due:
        start = LOOKBACK_HOURS - (hour - issue.hour)
        if start >= 0:
            before = np.pad(ozone[:, :start], ((0, 0), (LOOKBACK_HOURS - start, 0)), constant_values=np.nan)
            learned.learn(issue, before, ozone[:, start : start + horizon])
    return bool(due)
