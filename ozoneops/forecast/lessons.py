"""What a fit learns from: past issues, drawn at random and given gaps, with what followed them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ozoneops.columns import OZONE
from ozoneops.forecast import calendar, expectation, features
from ozoneops.forecast.cams import Consensus, read_models
from ozoneops.forecast.history import SHORT_LOOKBACK_HOURS, without_spikes
from ozoneops.forecast.inputs import Inputs
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Ints, Issues, Panel
from ozoneops.forecast.readings import Readings, read_weather
from ozoneops.forecast.samples import Samples, batches
from ozoneops.forecast.sites import Sites
from ozoneops.times import HOUR

# A bound on issues × stations × leads.
_MOST_CASES = 800_000


def evidence(inputs: Inputs, panel: Panel) -> dict[str, expectation.Evidence]:
    """For each expectation: every day of the panel once, with its weather as it was forecast."""
    ozone = _sound_ozone(inputs, panel)
    starts = 24 * np.unique(np.flatnonzero(np.isfinite(ozone).any(0)) // 24)
    issues, ozone = Issues((panel.hours.start + starts + 1) * HOUR - 1), _following(ozone, starts, 24)
    hourly, weather = (
        calendar.hourly(panel, issues, 0, 24),
        inputs.scaled(read_weather(inputs, panel, issues, 0, 24)),
    )
    followed = None
    if inputs.cams:
        cams = Consensus.of(
            read_models(panel, issues, 24), panel.window(OZONE, issues, -SHORT_LOOKBACK_HOURS, 0)
        )
        followed = cams.since(-expectation.RUN_UP) / inputs.ozone_scale
    return {
        name: expectation.Evidence.of(
            expectation.conditions(hourly, columns),
            expectation.where_known(ozone, columns),
            issues.hours,
            inputs.days,
        )
        for name, columns in expectation.kinds(weather, followed).items()
    }


@dataclass(frozen=True)
class Lessons:
    samples: Samples
    observed: Floats  # [row, lead], NaN where unknown
    weight: Floats  # [row], about 1
    days: float

    @property
    def worth(self) -> float:
        """In days at one station. Neighbours share their weather, so each adds less."""
        return self.days * float(self.samples.station.max() + 1) ** 0.5

    @classmethod
    def draw(
        cls, inputs: Inputs, sites: State, expecting: State, panels: Sequence[Panel], horizon: int
    ) -> Self:
        """`expecting` holds each expectation's weights over [station of `sites`, 1 + fold, term]."""
        random = np.random.default_rng(0)
        most = _MOST_CASES // horizon // len(sites["names"])
        parts, observed, weights = [], [], []
        for panel in panels:
            placed, ozone = Sites.of(sites, panel), _sound_ozone(inputs, panel)
            hours = np.flatnonzero(np.isfinite(ozone).any(0))
            hours = np.sort(random.permutation(hours[12:])[:most])
            # Live issues are made some way into the hour, when more has arrived.
            drawn = Issues((panel.hours.start + hours) * HOUR + random.integers(HOUR // 4, HOUR, len(hours)))
            for rows in batches(drawn, panel, horizon):
                issues = drawn[rows]
                readings = Readings.of(inputs, panel, issues, horizon).with_gaps(random)
                folds = 1 + expectation.fold(issues.hours, inputs.days)[:, None]
                unseen = {name: each[placed.row, folds] for name, each in expecting.items()}
                built = features.build(inputs, placed, panel, issues, readings, unseen)
                truth = _following(ozone, hours[rows], horizon).reshape(-1, horizon)
                useful = np.flatnonzero(np.isfinite(truth).any(1))
                parts.append(Samples.of(built, placed.row)[useful])
                observed.append(truth[useful])
                weights.append(_relevance(panel.now - issues.known_at).repeat(len(placed.row))[useful])
        weight = np.concatenate(weights)
        return cls(Samples.join(parts), np.concatenate(observed), weight / weight.mean(), inputs.days)


def _sound_ozone(inputs: Inputs, panel: Panel) -> Floats:
    return without_spikes(np.maximum(panel.latest(OZONE), 0)) / inputs.ozone_scale


def _following(ozone: Floats, starts: Ints, hours: int) -> Floats:
    """[start, station, hour] of [station, hour]."""
    columns = starts[:, None] + np.arange(hours)
    return np.where(columns < ozone.shape[1], ozone.take(columns, axis=1, mode="clip"), np.nan).swapaxes(0, 1)


def _relevance(age_seconds: Ints) -> Floats:
    """Recent days count more, and so do those of the coming weeks' season."""
    days = age_seconds / (24 * HOUR)
    season = np.exp(np.cos((days + 15) * (2 * np.pi / 365.25)) * 0.5)
    return (season * (1 + np.exp(-days / 60) * 0.5)).astype(np.float32)
