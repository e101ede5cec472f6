"""Fitting the core members, and what they say for a batch of issues."""

import logging
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from types import ModuleType

import numpy as np
from threadpoolctl import threadpool_limits

from ozoneops.columns import OZONE
from ozoneops.forecast import features
from ozoneops.forecast.history import LOOKBACK_HOURS, without_spikes
from ozoneops.forecast.members import State, persistence, ridge
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.readings import Readings, choose_inputs
from ozoneops.forecast.samples import Lessons, Samples
from ozoneops.forecast.sites import MIN_HOURS, Sites, describe
from ozoneops.forecast.state import nest, part
from ozoneops.times import HOUR

log = logging.getLogger(__name__)

Groups = Sequence[Callable[[], Panel]]

# The members that improve on the ridge: modules in `members` with MIN_DAYS, `fit` and `predict`.
LEARNERS = ("trees", "net")

_POOLED_GROUPS = 8
# Counts of issues × stations × leads.
_POOLED_CASES = 1_200_000
_GROUP_CASES = 800_000
_CASES_AT_ONCE = 50_000


def fit(groups: Groups, horizon: int) -> State:
    """Fit what is shared on a few groups, then each station's own part group by group."""
    # Groups come in geographical order, so the shared sample is drawn from all over it.
    order = np.random.default_rng(0).permutation(len(groups))
    panels = (panel for panel in (groups[index]() for index in order) if _has_history(panel))
    pooled = [panel for _, panel in zip(range(_POOLED_GROUPS), panels, strict=False)]
    if not pooled:
        return {}
    with threadpool_limits(1):
        state = _fit_shared(pooled, horizon)
        del pooled
        for panel in panels:
            _add_group(state, panel, horizon)
    return state


def _has_history(panel: Panel) -> bool:
    return bool((np.isfinite(panel.latest(OZONE)).sum(1) >= MIN_HOURS).any())


def _fit_shared(panels: list[Panel], horizon: int) -> State:
    inputs, sites = choose_inputs(panels), _join([describe(panel) for panel in panels])
    lessons = _lessons(inputs, sites, panels, horizon, _POOLED_CASES)
    centres = lessons.samples.centres()
    lessons.samples.centre(centres)
    linear = ridge.fit(lessons)
    linear["stations"] = ridge.fit_stations(linear, lessons, np.arange(len(sites["names"])))
    state = nest("inputs", inputs) | nest("sites", sites) | nest("centres", centres) | nest("ridge", linear)
    base = ridge.predict(linear, lessons.samples)
    for name in LEARNERS:
        try:
            if lessons.days >= _learner(name).MIN_DAYS:
                with threadpool_limits(1):
                    state |= nest(name, _learner(name).fit(lessons, base))
        except Exception:
            log.exception("The member %s could not be fitted and is left out", name)
    return state


def _add_group(state: State, panel: Panel, horizon: int) -> None:
    sites = describe(panel)
    lessons = _lessons(part("inputs", state), sites, [panel], horizon, _GROUP_CASES)
    lessons.samples.centre(part("centres", state))
    corrections = ridge.fit_stations(part("ridge", state), lessons, np.arange(len(panel.stations)))
    added = nest("sites", sites) | {"ridge.stations": corrections}
    state |= _join([{key: state[key] for key in added}, added])


def _join(states: list[State]) -> State:
    return {key: np.concatenate([state[key] for state in states]) for key in states[0]}


def _learner(name: str) -> ModuleType:
    return import_module(f"ozoneops.forecast.members.{name}")


def _lessons(inputs: State, description: State, panels: list[Panel], horizon: int, cases: int) -> Lessons:
    """Past issues, drawn at random and given gaps, with what followed them."""
    random = np.random.default_rng(0)
    count = cases // horizon // sum(len(panel.stations) for panel in panels)
    parts, observed, weights, days = [], [], [], 0.0
    for panel in panels:
        sites = Sites.of(description, panel)
        ozone = without_spikes(np.maximum(panel.latest(OZONE), 0))
        hours = np.flatnonzero(np.isfinite(ozone).any(0))
        days = max(days, len(hours) / 24)
        hours = np.sort(random.permutation(np.tile(hours[12:], 2 if len(hours) < count / 2 else 1))[:count])
        # Live issues are made some way into the hour, when more has arrived.
        drawn = Issues((panel.hours.start + hours) * HOUR + random.integers(HOUR // 4, HOUR, len(hours)))
        ozone = np.pad(ozone, ((0, 0), (0, horizon)), constant_values=np.nan)
        for issues in _batches(drawn, panel, horizon):
            readings = Readings.of(inputs["names"].tolist(), panel, issues, horizon).with_gaps(random)
            built = features.build(inputs, sites, panel, issues, readings, horizon)
            truth = ozone[:, issues.hours[:, None] - panel.hours.start + np.arange(horizon)]
            truth = truth.swapaxes(0, 1).reshape(-1, horizon) / built.scale
            useful = np.isfinite(truth).any(1)
            parts.append(Samples.of(built, sites.row)[useful])
            observed.append(truth[useful])
            weights.append(np.repeat(_relevance(panel.now - issues.known_at), len(panel.stations))[useful])
    weight = np.concatenate(weights)
    return Lessons(Samples.join(parts), np.concatenate(observed), weight / weight.mean(), days)


def _relevance(age_seconds: np.ndarray) -> Floats:
    """Recent days count more, and so do those of the coming weeks' season."""
    days = age_seconds / (24 * HOUR)
    season = np.exp(np.cos((days + 15) * (2 * np.pi / 365.25)) * 0.5)
    return (season * (1 + np.exp(-days / 60) * 0.5)).astype(np.float32)


def _batches(issues: Issues, panel: Panel, horizon: int) -> Iterator[Issues]:
    size = max(1, _CASES_AT_ONCE // (horizon * max(1, len(panel.stations))))
    return (issues[start : start + size] for start in range(0, len(issues), size))


def predict(state: State, panel: Panel, issues: Issues, horizon: int) -> dict[str, Floats]:
    """[issue, station, lead] by member, NaN where one has nothing to say. Names with "_" serve `combine`."""
    said = {"persistence": np.full((len(issues), len(panel.stations), horizon), np.nan, np.float32)}
    start = 0
    for some in _batches(issues, panel, horizon):
        ozone = panel.window(OZONE, some, -LOOKBACK_HOURS, 0)
        batch = {"persistence": persistence.predict(ozone, horizon)}
        try:
            batch |= _predict_fitted(state, panel, some) if state else {}
        except Exception:
            log.exception("The stored model cannot be used")
        for name, values in batch.items():
            if name not in said:
                said[name] = np.full_like(said["persistence"], np.nan)
            said[name][start : start + len(some), :, : values.shape[2]] = values[..., :horizon]
        start += len(some)
    return said


def _predict_fitted(state: State, panel: Panel, issues: Issues) -> dict[str, Floats]:
    inputs, sites = part("inputs", state), Sites.of(part("sites", state), panel)
    horizon = state["ridge.shared"].shape[1]
    readings = Readings.of(inputs["names"].tolist(), panel, issues, horizon)
    built = features.build(inputs, sites, panel, issues, readings, horizon)
    samples = Samples.of(built, sites.row)
    samples.centre(part("centres", state))
    said = {"ridge": ridge.predict(part("ridge", state), samples)}
    for name in LEARNERS:
        try:
            if learned := part(name, state):
                said |= _learner(name).predict(learned, samples, said["ridge"])
        except Exception:
            log.exception("The member %s failed and is left out", name)
    speaks = sites.fitted | (np.isfinite(readings.ozone).sum(-1) >= MIN_HOURS)
    scale = np.where(speaks, built.scale, np.nan).astype(np.float32)[..., None]
    return {name: np.maximum(values, 0).reshape(*speaks.shape, -1) * scale for name, values in said.items()}
