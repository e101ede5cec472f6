"""Fitting the core members, and what they say for a batch of issues."""

import logging
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import islice
from types import ModuleType

import numpy as np
from threadpoolctl import threadpool_limits

from ozoneops.columns import OZONE
from ozoneops.forecast import expectation, features, heat
from ozoneops.forecast.arrays import rows_of
from ozoneops.forecast.history import LOOKBACK_HOURS
from ozoneops.forecast.inputs import Inputs
from ozoneops.forecast.lessons import Lessons, evidence
from ozoneops.forecast.members import State, persistence, ridge
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.readings import Readings
from ozoneops.forecast.samples import Samples, batches
from ozoneops.forecast.sites import MIN_HOURS, Sites, describe
from ozoneops.forecast.state import nest, part

log = logging.getLogger(__name__)

# The members that improve on the ridge: modules in `members` with MIN_DAYS, `fit` and `predict`.
LEARNERS = ("trees", "net")

# With this much history a learner is followed half of the way from the ridge.
_HALF_TRUST_DAYS = 70
_POOLED_GROUPS = 6


def fit(groups: Sequence[Callable[[], Panel]], horizon: int) -> State:
    """Fit what is shared on a few groups, then each station's own part group by group.

    The state is empty if there is too little to learn from.
    """
    # Groups come in geographical order, so the shared sample is drawn from all over it.
    order = np.random.default_rng(0).permutation(len(groups))
    panels = (panel for panel in (groups[index]() for index in order) if _has_history(panel))
    pooled = list(islice(panels, _POOLED_GROUPS))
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
    inputs, sites = Inputs.choose(panels), _join([describe(panel) for panel in panels])
    seen = [evidence(inputs, panel) for panel in panels]
    shared = {name: expectation.fit_shared([each[name] for each in seen]) for name in seen[0]}
    expecting = _join([_expecting(each, shared) for each in seen])
    del seen
    lessons = Lessons.draw(inputs, sites, expecting, panels, horizon)
    centres = lessons.samples.centres()
    lessons.samples.centre(centres)
    linear = ridge.fit(lessons)
    linear["stations"] = ridge.fit_stations(linear, lessons, len(sites["names"]))
    state = (
        nest("inputs", inputs.dump())
        | nest("sites", sites)
        | nest("centres", centres)
        | nest("ridge", linear)
    )
    state |= nest("shared", shared) | _from_all_hours(expecting)
    state["familiar_c"] = np.array(heat.familiar_c(panels, inputs.days))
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
    inputs, sites = Inputs.load(part("inputs", state)), describe(panel)
    expecting = _expecting(evidence(inputs, panel), part("shared", state))
    lessons = Lessons.draw(inputs, sites, expecting, [panel], horizon)
    lessons.samples.centre(part("centres", state))
    added = nest("sites", sites) | _from_all_hours(expecting)
    added["ridge.stations"] = ridge.fit_stations(part("ridge", state), lessons, len(sites["names"]))
    state |= _join([{key: state[key] for key in added}, added])


def _expecting(seen: dict[str, expectation.Evidence], shared: State) -> State:
    return {name: expectation.fit_stations(each, shared[name]) for name, each in seen.items()}


def _from_all_hours(expecting: State) -> State:
    return nest("expecting", {name: weights[:, 0] for name, weights in expecting.items()})


def _join(states: list[State]) -> State:
    return {key: np.concatenate([state[key] for state in states]) for key in states[0]}


def _learner(name: str) -> ModuleType:
    return import_module(f"ozoneops.forecast.members.{name}")


def predict(state: State, panel: Panel, issues: Issues, horizon: int) -> dict[str, Floats]:
    """[issue, station, lead] by member, NaN where one has nothing to say. Names with "_" serve `combine`."""
    said = {"persistence": np.full((len(issues), len(panel.stations), horizon), np.nan, np.float32)}
    for rows in batches(issues, panel, horizon):
        some = issues[rows]
        ozone = panel.window(OZONE, some, -LOOKBACK_HOURS, 0)
        batch = {"persistence": persistence.predict(ozone, horizon)}
        try:
            batch |= _predict_fitted(state, panel, some) if state else {}
        except Exception:
            log.exception("The stored model cannot be used")
        for name, values in batch.items():
            if name not in said:
                said[name] = np.full_like(said["persistence"], np.nan)
            said[name][rows, :, : values.shape[2]] = values[..., :horizon]
    return said


def _predict_fitted(state: State, panel: Panel, issues: Issues) -> dict[str, Floats]:
    inputs, sites = Inputs.load(part("inputs", state)), Sites.of(part("sites", state), panel)
    readings = Readings.of(inputs, panel, issues, horizon=state["ridge.shared"].shape[1])
    expecting = {
        name: rows_of(weights, sites.row, state[f"shared.{name}"][0])
        for name, weights in part("expecting", state).items()
    }
    built = features.build(inputs, sites, panel, issues, readings, expecting)
    samples = Samples.of(built, sites.row)
    samples.centre(part("centres", state))
    said = {"ridge": ridge.predict(part("ridge", state), samples)}
    trust = inputs.days / (inputs.days + _HALF_TRUST_DAYS)
    for name in LEARNERS:
        try:
            if learned := part(name, state):
                said |= _learner(name).predict(learned, samples, said["ridge"])
                said[name] = trust * said[name] + (1 - trust) * said["ridge"]
        except Exception:
            log.exception("The member %s failed and is left out", name)
    speaks = sites.fitted | (np.isfinite(readings.ozone).sum(-1) >= MIN_HOURS)
    scale = np.where(speaks, built.scale, np.nan).astype(np.float32)[..., None]
    said = {name: values.reshape(*speaks.shape, -1) * scale for name, values in said.items()}
    celsius = panel.window(heat.TEMPERATURE, issues, 0, readings.horizon)
    more = heat.unforeseen(celsius, float(state["familiar_c"]), built.ahead["sun_lately"])
    said |= {
        name: np.maximum(values + (1 - trust) * more, 0) for name, values in said.items() if name[0] != "_"
    }
    return said | {"_heat": (1 - trust) ** 0.5 * more}
