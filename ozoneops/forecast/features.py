"""What the fitted members see: numbers near 1 in size, for each issue and station and for each lead.

A feature that needs the weather ahead or CAMS has a name that starts with that word.
"""

from dataclasses import dataclass, field

import numpy as np

from ozoneops.columns import AHEAD, OZONE
from ozoneops.forecast.arrays import by_day, carry_forward, highest, mean, or_else, trailing_mean
from ozoneops.forecast.cams import Consensus
from ozoneops.forecast.history import History, solar_hour
from ozoneops.forecast.members import State
from ozoneops.forecast.panel import Floats, Issues, Panel
from ozoneops.forecast.readings import PAST, Readings
from ozoneops.forecast.sites import Sites

_DIRECTION, _SPEED, _TEMPERATURE = "wind_direction_deg", "wind_speed_ms", "temperature_c"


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
    inputs: State, sites: Sites, panel: Panel, issues: Issues, readings: Readings, horizon: int
) -> Features:
    features = Features(float(inputs["scales"][inputs["names"] == OZONE][0]), horizon)
    history = History.of(readings.ozone, sites.usual_day(issues))
    _add_calendar(features, panel, issues, seasons=bool(inputs["seasons"]))
    _add_ozone(features, history, sites)
    _add_measured(features, _scaled(readings.measured, inputs), sites)
    _add_weather(features, _scaled(readings.weather, inputs), readings.weather.get(AHEAD + _TEMPERATURE))
    if inputs["cams"]:
        _add_cams(features, Consensus.of(readings.cams, history.sound))
    return features


def _scaled(columns: dict[str, Floats], inputs: State) -> dict[str, Floats]:
    """Centred and scaled, under their plain names, with the wind as a vector."""
    position = {name: index for index, name in enumerate(inputs["names"].tolist())}
    scaled = {
        name.removeprefix(AHEAD): (values - inputs["centres"][position[name]])
        / inputs["scales"][position[name]]
        for name, values in columns.items()
    }
    scaled = {name: values.clip(-5, 5) for name, values in scaled.items()}
    plain = {name.removeprefix(AHEAD): values for name, values in columns.items()}
    if _SPEED in plain:
        scaled[_SPEED] = 2 * np.log1p(plain[_SPEED].clip(0, 40)) - 2.5
    if "precipitation_mm" in plain:
        scaled["precipitation_mm"] = np.sqrt(plain["precipitation_mm"].clip(0, 4))
    if scaled.pop(_DIRECTION, None) is not None:
        angle = np.radians(plain[_DIRECTION])
        strength = np.sqrt(plain[_SPEED].clip(0, 40) / 2) if _SPEED in plain else 1
        scaled |= {"from_east": strength * np.sin(angle), "from_north": strength * np.cos(angle)}
    return scaled


def _add_calendar(features: Features, panel: Panel, issues: Issues, *, seasons: bool) -> None:
    horizon = features.horizon
    year = (issues.hours[:, None, None] / (24 * 365.2425) % 1 * 2 * np.pi).astype(np.float32)
    declination = -0.409 * np.cos(year + 0.172)
    latitude = np.radians(panel.sites.latitude.values[:, None]).astype(np.float32)
    angle = (solar_hour(panel, issues, -6, horizon) - 12) * (np.pi / 12)
    height = np.sin(latitude) * np.sin(declination) + np.cos(latitude) * np.cos(declination) * np.cos(angle)
    sun = 2 * np.maximum(height, 0)
    angle = angle[..., 6:]
    offset = np.round(panel.sites.utc_offset_hours.values[:, None]).astype(int)
    # Night traffic belongs to the day before, so a day starts at 03:00. Day 0 was a Thursday.
    weekday = ((issues.hours[:, None, None] + offset + np.arange(-24, horizon) - 3) // 24 + 3) % 7
    rest = np.array([0, 0, 0, 0, 0, 0.7, 1], np.float32)[weekday]
    lead = np.arange(1, horizon + 1, dtype=np.float32)
    features.ahead |= {
        "lead": np.log(lead),
        "sun": sun[..., 6:],
        "sun_lately": trailing_mean(sun, 7),
        "sun_rise": 3 * (sun[..., 6:] - sun[..., 5:-1]),
        "hour_sin": np.sin(angle),
        "hour_cos": np.cos(angle),
        "half_day_sin": np.sin(2 * angle),
        "half_day_cos": np.cos(2 * angle),
        "rest_day": rest[..., 24:],
        "rest_morning": rest[..., 24:] * np.maximum(-np.sin(angle - 0.3), 0) * 2,
        "rest_yesterday": features.each_day(rest[..., :24]),
    }
    features.now |= {"sun": sun[..., 5], "rest_day": rest[..., 23]}
    if seasons:
        features.now |= {"year_sin": np.sin(year[..., 0]), "year_cos": np.cos(year[..., 0])}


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
        "anomaly_from_day": fading * features.now["sun"][..., None],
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
        features.now["unmeasured"] = np.mean([np.isnan(values[..., -1]) for values in measured.values()], 0)
    if "no2_ugm3" in measured:
        # Ozone that traffic has turned into NO₂ comes back with the sun.
        features.ahead["no2_by_day"] = features.now["no2_ugm3_last"][..., None] * features.ahead["sun_lately"]


def _add_weather(features: Features, weather: dict[str, Floats], celsius: Floats | None) -> None:
    if not weather:
        return
    now, ahead = features.now, features.ahead
    ahead["weather_missing"] = np.mean([np.isnan(values[..., PAST:]) for values in weather.values()], 0)
    if celsius is not None:
        weather = weather | {"heat": (celsius - 20).clip(0, 20) / 5}
    for name, values in weather.items():
        coming = values[..., PAST:]
        # A run that starts with this hour says nothing of the past, which is then taken to be like it.
        past = or_else(values[..., :PAST], coming[..., np.arange(-PAST, 0) % min(24, features.horizon)])
        lately = trailing_mean(np.concatenate([past[..., -5:], coming], axis=-1), 6)
        now |= {f"weather_{name}_last": past[..., -1], f"weather_{name}_day": past[..., -24:].mean(-1)}
        ahead |= {
            f"weather_{name}": coming,
            f"weather_{name}_lately": lately,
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


def _add_cams(features: Features, cams: Consensus) -> None:
    scale = features.scale
    error = cams.error / scale
    series = np.concatenate([cams.past[..., -3:], cams.ahead, cams.ahead[..., -1:].repeat(2, -1)], -1) / scale
    coming = cams.ahead / scale
    lately = trailing_mean(series, 3)
    features.now |= {
        "cams_error": or_else(carry_forward(error[..., -6:])[..., -1], 0),
        "cams_error_6h": mean(error[..., -6:], doubt=0.5),
        "cams_error_day": mean(error[..., -24:], doubt=1),
        "cams_error_days": mean(error, doubt=1),
    }
    features.ahead |= {
        "cams_missing": np.isnan(coming),
        "cams": coming,
        "cams_before": lately[..., :-3] - coming,
        "cams_after": lately[..., 3:] - coming,
        "cams_bias": cams.bias / scale,
        "cams_error_yesterday": or_else(features.each_day(error), cams.bias / scale),
        "cams_by_day": coming * features.ahead["sun_lately"] / 2,
    }
