"""What the fitted members see: numbers near 1 in size, for each issue and station and for each lead.

A feature that needs the weather ahead or CAMS has that word in its name.
"""

from dataclasses import dataclass, field

import numpy as np

from ozoneops.forecast import calendar, expectation
from ozoneops.forecast.arrays import (
    by_day,
    carry_forward,
    highest,
    mean,
    missing_share,
    or_else,
    trailing_mean,
)
from ozoneops.forecast.cams import Consensus
from ozoneops.forecast.carry_over import carried_over
from ozoneops.forecast.history import History
from ozoneops.forecast.inputs import Inputs
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.readings import Readings
from ozoneops.forecast.sites import Sites

_SPEED, _TEMPERATURE = "wind_speed_ms", "temperature_c"


@dataclass
class Features:
    """Ozone is in units of `scale` µg/m³."""

    scale: float
    horizon: int
    now: dict[str, Floats] = field(default_factory=dict)  # [issue, station]
    ahead: dict[str, Floats] = field(default_factory=dict)  # broadcast to [issue, station, lead]

    def each_day(self, day: Floats) -> Floats:
        """The last 24 hours, repeated over the leads."""
        return day[..., -24:][..., np.arange(self.horizon) % 24]


def build(
    inputs: Inputs, sites: Sites, panel: Panel, issues: Issues, readings: Readings, expecting: State
) -> Features:
    """`expecting` holds the weights of each expectation, over [issue, station, term]."""
    features = Features(inputs.ozone_scale, readings.horizon)
    history = History.of(readings.ozone, sites.usual_day(issues))
    hourly = calendar.hourly(panel, issues, -expectation.PAST, readings.horizon)
    weather = inputs.scaled(readings.weather)
    # Before it has come round once, the date only tells training days apart.
    _add_calendar(features, hourly, calendar.year_angle(issues)[..., 0] if inputs.days > 330 else None)
    _add_ozone(features, history, sites)
    _add_measured(features, inputs.scaled(readings.measured), sites)
    if weather:
        _add_weather(features, weather)
    followed = None
    if inputs.cams:
        cams = Consensus.of(readings.cams, history.sound)
        _add_cams(features, cams)
        followed = cams.since(-expectation.PAST - expectation.RUN_UP) / features.scale
    for name, columns in expectation.kinds(weather, followed).items():
        conditions = expectation.conditions(hourly, columns)
        expected = expectation.where_known(expectation.expect(conditions, expecting[name]), columns)
        error = _add_expected(features, name, expected, history, sites)
    if columns:  # only for the last and best informed of them, as it is costly
        features.ahead[f"{name}_bias"] = carried_over(error, conditions)
    return features


def _add_calendar(features: Features, hourly: dict[str, Floats], year: Floats | None) -> None:
    past = expectation.PAST
    features.ahead |= {name: values[..., past:] for name, values in hourly.items()}
    features.ahead["lead"] = np.log(np.arange(1, features.horizon + 1, dtype=np.float32))
    features.ahead["rest_yesterday"] = features.each_day(hourly["rest_day"][..., :past])
    features.now["sun_last"] = hourly["sun"][..., past - 1]
    if year is not None:
        features.now |= {
            "year_sin": np.sin(year) * np.float32(0.5),
            "year_cos": np.cos(year) * np.float32(0.5),
        }


def _add_ozone(features: Features, history: History, sites: Sites) -> None:
    scale, each_day = features.scale, features.each_day
    ozone, cycle = history.filled / scale, history.cycle / scale
    day, last = ozone[..., -24:], ozone[..., -1]
    anomaly = day - cycle
    around = sites.around(np.where(history.age[..., None] < 24, anomaly, np.nan))
    around = or_else(around, anomaly)
    fresh = np.where(history.age < 3, anomaly[..., -1], np.nan)
    east, north = sites.slope(fresh)
    week_high = or_else(highest(by_day(history.sound), -2) / scale, cycle)
    features.now |= {
        "last": last,
        "anomaly": anomaly[..., -1],
        "step": 3 * (last - ozone[..., -2]),
        "step_before": 2 * (ozone[..., -2] - ozone[..., -3]),
        "anomaly_step": 3 * (anomaly[..., -1] - anomaly[..., -2]),
        "anomaly_6h": anomaly[..., -6:].mean(-1),
        "anomaly_12h": anomaly[..., -12:].mean(-1),
        "day_mean": day.mean(-1),
        "day_high": day.max(-1),
        "day_low": day.min(-1),
        "high_6h": day[..., -6:].max(-1),
        "day_before_high": ozone[..., :24].max(-1),
        "last_yesterday": ozone[..., -25],
        "week_mean": cycle.mean(-1),
        "week_high": week_high.mean(-1),
        "restless": 4 * np.abs(np.diff(day[..., -7:])).mean(-1),
        "age": np.log1p(or_else(history.age, 168)),
        "around": around[..., -1],
        "around_step": 3 * (around[..., -1] - around[..., -2]),
        "around_6h": around[..., -6:].mean(-1),
        "around_day": around.mean(-1),
        "around_high": (around + cycle).max(-1),
        "higher_east": 3 * east,
        "higher_north": 3 * north,
    }
    ahead = features.ahead
    fading = history.fading_anomaly(features.horizon) / scale
    ahead |= {
        "reference": np.maximum(each_day(cycle) + fading, 0),
        "cycle": each_day(cycle),
        "yesterday": each_day(day),
        "around_yesterday": each_day(around),
        "week_high": each_day(week_high),
        # By day the air mixes down from above, where yesterday's peak is kept and the night is forgotten.
        "anomaly_by_day": fading * ahead["sun_lately"],
        "anomaly_from_day": fading * features.now["sun_last"][..., None],
        "high_by_day": (day.max(-1) - cycle.max(-1))[..., None] * ahead["sun_lately"],
    }


def _add_measured(features: Features, measured: dict[str, Floats], sites: Sites) -> None:
    for name, values in measured.items():
        values = carry_forward(values)
        last = values[..., -1]
        features.now |= {
            f"{name}_last": last,
            f"{name}_step": 2 * (last - values[..., -3]),
            f"{name}_day_change": mean(values[..., -3:] - values[..., -27:-24]),
            f"{name}_day": mean(values[..., -24:]),
            f"{name}_around": sites.around(mean(values[..., -3:])[..., None])[..., 0],
        }
        features.ahead[f"{name}_yesterday"] = features.each_day(values)
    if measured:
        features.now["unmeasured"] = missing_share(measured)[..., -1]
    if "no2_ugm3" in measured:
        # Ozone that traffic has turned into NO₂ comes back with the sun.
        features.ahead["no2_by_day"] = features.now["no2_ugm3_last"][..., None] * features.ahead["sun_lately"]


def _add_weather(features: Features, weather: dict[str, Floats]) -> None:
    now, ahead, horizon = features.now, features.ahead, features.horizon
    ahead["weather_missing"] = missing_share(weather)[..., -horizon:]
    for name, values in weather.items():
        coming = values[..., -horizon:]
        # A run that starts with this hour says nothing of the past, which is then taken to be like it.
        past = or_else(values[..., -horizon - 24 : -horizon], coming[..., np.arange(24) % horizon])
        now |= {f"weather_{name}_last": past[..., -1], f"weather_{name}_day": past.mean(-1)}
        ahead |= {
            f"weather_{name}": coming,
            f"weather_{name}_lately": trailing_mean(np.concatenate([past[..., -5:], coming], axis=-1), 6),
            f"weather_{name}_yesterday": features.each_day(past),
        }
    for name in (_TEMPERATURE, _SPEED, "heat", "from_east"):
        if name in weather:
            ahead[f"weather_{name}_by_day"] = ahead[f"weather_{name}"] * ahead["sun_lately"]
    if "from_east" in weather:
        ahead["weather_upwind"] = (
            now["higher_east"][..., None] * ahead["weather_from_east_lately"]
            + now["higher_north"][..., None] * ahead["weather_from_north_lately"]
        )


def _add_expected(features: Features, name: str, expected: Floats, history: History, sites: Sites) -> Floats:
    """Give back its errors in the past hours."""
    past = expectation.PAST
    expected = np.maximum(expected, 0)
    error = history.sound[..., -past:] / features.scale - expected[..., :past]
    _add_guide(features, name, expected, error)
    around = sites.around(np.stack([features.now[f"{name}_error{span}"] for span in ("", "_6h", "_day")], -1))
    features.now |= {f"{name}_error_around{index}": around[..., index] for index in range(3)}
    return error


def _add_cams(features: Features, cams: Consensus) -> None:
    _add_guide(features, "cams", cams.series / features.scale, cams.error / features.scale)
    features.ahead |= {"cams_missing": np.isnan(cams.since(0)), "cams_bias": cams.bias / features.scale}


def _add_guide(features: Features, name: str, series: Floats, error: Floats) -> None:
    """A series of ozone that runs up to the horizon, and by how much it fell short in the last days."""
    horizon = features.horizon
    coming = series[..., -horizon:]
    smooth = trailing_mean(np.concatenate([series[..., -horizon - 3 :], coming[..., [-1, -1]]], axis=-1), 3)
    day_error = mean(error[..., -24:], doubt=1)
    last_error = or_else(carry_forward(error[..., -6:])[..., -1], day_error)
    features.now |= {
        f"{name}_error": last_error,
        f"{name}_error_6h": mean(error[..., -6:], doubt=0.5),
        f"{name}_error_day": day_error,
        f"{name}_error_days": mean(error, doubt=1),
    }
    features.ahead |= {
        name: coming,
        f"{name}_before": smooth[..., :-3] - coming,
        f"{name}_after": smooth[..., 3:] - coming,
        f"{name}_error_yesterday": or_else(features.each_day(error), day_error[..., None]),
        f"{name}_by_day": coming * features.ahead["sun_lately"] / 2,
    }
