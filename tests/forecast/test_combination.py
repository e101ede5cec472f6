from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ozoneops.columns import AHEAD, CAMS, OZONE
from ozoneops.forecast import engine
from ozoneops.forecast.panel import Issues
from tests.forecast.network import (
    DEFAULTS,
    FIT_HOUR,
    HEAT_WAVE,
    HOURS,
    MONTH,
    assert_sound,
    coverage,
    issue,
    network,
    rmse,
)

NAN = np.nan


def patchy(inputs):
    ozone = inputs.values[OZONE]
    return inputs.having(OZONE, np.where(np.random.default_rng(0).random(ozone.shape) < 0.2, NAN, ozone))


CONDITIONS = {
    "all there": lambda inputs: inputs,
    "3 hours late": lambda inputs: replace(inputs, latency_hours=3),
    "25 hours late": lambda inputs: replace(inputs, latency_hours=25),
    "no weather": lambda inputs: inputs.without(AHEAD),
    "no CAMS": lambda inputs: inputs.without(CAMS),
    "a fifth missing": patchy,
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_live_conditions_leave_it_ahead_of_persistence_and_cams_and_its_intervals_true(condition):
    forecast, _ = issue(CONDITIONS[condition](network()))
    assert_sound(forecast)
    assert rmse(forecast) < min(rmse(forecast, "persistence"), rmse(issue(network())[0], "cams-ensemble"))
    assert 0.84 < coverage(forecast) < 0.97
    assert forecast.calibrated[-1].all()


def test_it_records_what_it_lacked():
    forecast, _ = issue(replace(network().without(AHEAD), latency_hours=5), MONTH[:1])
    assert {name: each.all() for name, each in forecast.lacked.items()} == {
        "observations": True,
        "weather": True,
        "cams": False,
    }
    assert (forecast.observation_age_hours == 5).all()
    timely, _ = issue(network(), MONTH[:1])
    widths = [(each.series["p95"] - each.series["p05"])[..., 0].mean() for each in (timely, forecast)]
    assert widths[0] < widths[1]


@pytest.mark.parametrize(
    ("absent", "basis", "source"),
    [
        ((OZONE,), "cams", "cams-ensemble"),
        ((CAMS,), "persistence", "persistence"),
        (("",), "climatology", None),
    ],
)
def test_without_a_model_something_stands_in_and_says_so(absent, basis, source):
    inputs = network().without("cams-c", "cams-d", "cams-em", "cams-eu", "cams-g", *absent)
    forecast, _ = issue(inputs, MONTH[:2], state={})
    assert_sound(forecast)
    assert (forecast.basis == basis).all()
    assert not forecast.calibrated.any()
    if source:
        np.testing.assert_allclose(forecast.series["ozoneops"], forecast.series[source], atol=0.051)


@settings(max_examples=8)
@given(st.lists(st.sampled_from([1, 1, 7, 26, 60, 200]), min_size=4, max_size=4), st.integers(0, 30))
def test_one_call_for_many_issues_equals_a_call_for_each(gaps, latency):
    panel = replace(network(), latency_hours=latency)()
    issues = Issues.on_the_hour(FIT_HOUR + np.cumsum([0, 7, 7, 30, *gaps]))
    members = engine.predict({}, panel, issues, 24)
    members["ridge"] = members["persistence"] + 3
    together, final = engine.combine({}, panel, issues, members, DEFAULTS)
    calibration = {}
    for row in range(len(issues)):
        one = {name: values[row : row + 1] for name, values in members.items()}
        then = replace(panel, now=issues.known_at[row])
        alone, calibration = engine.combine(calibration, then, issues[row : row + 1], one, DEFAULTS)
        np.testing.assert_equal(alone.series, {k: v[row : row + 1] for k, v in together.series.items()})
        np.testing.assert_allclose(
            alone.probabilities["eu-target"][0], together.probabilities["eu-target"][row], 1e-4
        )
    assert calibration.keys() == final.keys()


def test_stations_members_rules_and_the_horizon_may_come_and_go():
    _, calibration = issue(
        network().only(0, 1), MONTH[:40], extra={"old": network().observed(MONTH[:40])[:, :2]}
    )
    rules = [replace(DEFAULTS[0], name="day", hours=24, threshold=90), DEFAULTS[2]]
    for horizon in (24, 48):
        forecast, _ = issue(
            network().only(2, 0), MONTH[40:50], None, calibration, rules=rules, horizon=horizon
        )
        assert_sound(forecast)
        assert forecast.calibrated[0].tolist() == [False, True]
        assert list(forecast.probabilities) == ["day", "eu-target"]
        np.testing.assert_allclose(sum(forecast.weights.values())[:, :24], 1, atol=1e-5)


def test_a_good_extra_member_earns_weight_and_poor_ones_cost_nothing():
    observed = network().observed(MONTH)
    noise = np.random.default_rng(0).standard_normal(observed.shape, np.float32)
    plain = rmse(issue(network())[0])
    poor = {"noisy": observed + 40 * noise, "wild": observed * 50, "absent": observed * NAN}
    assert rmse(issue(network(), extra=poor)[0]) < 1.01 * plain
    helped, _ = issue(network(), extra={"good": observed + noise})
    assert helped.weights["good"][-1].mean() > 0.5
    assert rmse(helped) < 0.7 * plain


@pytest.mark.parametrize("value", [NAN, 0, 400, 1e30])
@pytest.mark.parametrize("name", ["cams-emep", "cams-ensemble"])
def test_a_cams_model_that_goes_wild_is_as_good_as_left_out(name, value):
    wild, _ = issue(network().setting(name, FIT_HOUR + 300, HOURS.stop, value))
    assert rmse(wild) < 1.02 * rmse(issue(network().without(name))[0])


@pytest.mark.parametrize("hours", [1, 2])
@pytest.mark.parametrize("value", [230, 600])
def test_a_spike_drives_no_warning(hours, value):
    noon = FIT_HOUR + 10
    spiked = network().setting(OZONE, noon - hours, noon, value, station=0)
    for state in (None, {}):
        forecast, _ = issue(spiked.without(CAMS), Issues.on_the_hour([noon, noon + 12]), state)
        assert forecast.probabilities["eu-information"].max() < DEFAULTS[0].warn_at


def test_the_first_heat_wave_is_warned_of_and_calm_days_are_not():
    rule = replace(DEFAULTS[0], threshold=145)
    forecast, _ = issue(network(), rules=[rule])
    peak, chance = network().observed(MONTH).max(-1), forecast.probabilities[rule.name]
    assert network().values[OZONE][:, : HEAT_WAVE - 3 * 24 - HOURS.start].max() < 135
    assert (chance[peak > 155] >= rule.warn_at).mean() > 0.8
    assert chance[peak < 110].max() < rule.warn_at


def test_an_eight_hour_window_counts_the_hours_already_measured():
    evening = FIT_HOUR + 20
    ramp = np.array([110, 150, 170, 170, 170, 170, 170, 150, 110])
    forecast, _ = issue(
        network().setting(OZONE, evening - 9, evening, ramp, 0), Issues.on_the_hour([evening])
    )
    assert forecast.probabilities["eu-target"][0, 0] > 0.95


def test_a_hindcast_calibrates_the_stations_that_have_history_once():
    inputs = network().setting(OZONE, HOURS.start, FIT_HOUR - 24 * 30, NAN).at(FIT_HOUR)
    inputs = inputs.setting(OZONE, HOURS.start, FIT_HOUR - 48, NAN, station=2)
    first = engine.warm_up([inputs.only(0)], 24, DEFAULTS, {})
    _, live = issue(inputs.only(0), MONTH[:1], calibration=first)
    groups = [inputs.only(0), inputs.only(1, 2)]
    warmed = engine.warm_up(groups, 24, DEFAULTS, live)
    assert engine.warm_up(groups, 24, DEFAULTS, warmed) is warmed
    forecast, _ = issue(network(), MONTH[1:8], calibration=warmed)
    assert_sound(forecast)
    assert forecast.calibrated[0].tolist() == [True, True, False]
