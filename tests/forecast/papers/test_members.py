import io
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from ozoneops.config.forecast import Forecasting
from ozoneops.forecast import members
from ozoneops.forecast.members import ann, regime_ann
from ozoneops.forecast.panel import Issues
from ozoneops.times import to_hour
from tests.forecast.papers.made import START, made_inputs, made_panel
from tests.support import utc

MEMBERS = ["mlr3", "mlr6", "ann3", "ann6", "stl-hybrid", "regime-ann"]
FIT_DAY, DAYS = 35, 50
ISSUES = Issues.on_the_hour(START + np.arange(FIT_DAY * 24, (DAYS - 2) * 24, 7))
extra_member = partial(members.extra_member, settings=Forecasting())
every_member = pytest.mark.parametrize("name", MEMBERS)


@cache
def fitted(name):
    return extra_member(name).fit(made_panel(made_inputs(DAYS), day=FIT_DAY), 24, None)


def forecast(name, inputs=None, issues=ISSUES, horizon=24, **panel):
    return extra_member(name).predict(
        fitted(name), made_panel(inputs or made_inputs(DAYS), **panel), issues, horizon
    )


def rmse(ozone, back=0):
    hours = ISSUES.hours[:, None] - START + np.arange(24)
    truth = made_inputs(DAYS)["o3_ugm3"][:, hours - back].swapaxes(0, 1)
    return np.sqrt(np.mean((ozone - truth) ** 2))


def persistence():
    return made_inputs(DAYS)["o3_ugm3"][:, ISSUES.hours[:, None] - START + np.arange(-24, 0)].swapaxes(0, 1)


@every_member
def test_a_member_beats_persistence(name):
    assert rmse(forecast(name)) < (1 if name == "stl-hybrid" else 0.5) * rmse(persistence())


@every_member
def test_a_batch_of_issues_equals_single_issues_even_with_gaps(name):
    inputs = made_inputs(DAYS)
    inputs["o3_ugm3"][np.random.default_rng(0).random((2, DAYS * 24)) < 0.2] = np.nan
    inputs["o3_ugm3"][0, 37 * 24 : 38 * 24] = np.nan
    singles = [forecast(name, inputs, ISSUES[at : at + 1]) for at in range(15)]
    np.testing.assert_allclose(np.concatenate(singles), forecast(name, inputs, ISSUES[:15]), atol=0.01)
    assert np.isfinite(singles).all()


@every_member
def test_what_arrives_later_changes_neither_fit_nor_forecast(name):
    inputs = made_inputs(DAYS)
    for measured in ("o3_ugm3", "no_ugm3", "no2_ugm3"):
        inputs[measured][:, FIT_DAY * 24 :] += 90
    member = extra_member(name)
    state = member.fit(made_panel(inputs, day=FIT_DAY), 24, None)
    rewritten = member.predict(state, made_panel(inputs), ISSUES[:1], 48)
    np.testing.assert_array_equal(rewritten, forecast(name, issues=ISSUES[:1], horizon=48))
    assert np.isfinite(rewritten).all()


@every_member
def test_a_state_is_stored_without_pickle_and_follows_stations_by_name(name):
    stored = io.BytesIO()
    np.savez(stored, allow_pickle=False, **fitted(name))
    stored.seek(0)
    swapped = {key: values[::-1] for key, values in made_inputs(DAYS).items()}
    ozone = extra_member(name).predict(dict(np.load(stored)), made_panel(swapped, ["b", "new"]), ISSUES, 24)
    np.testing.assert_allclose(ozone[:, 0], forecast(name)[:, 1], atol=0.01)
    assert np.isnan(ozone[:, 1]).all()


@every_member
def test_readings_a_day_late_still_give_a_forecast(name):
    assert rmse(forecast(name, late=25)) < 1.3 * rmse(persistence())


def test_a_late_hybrid_is_the_earlier_forecast_run_on():
    earlier = Issues.on_the_hour(ISSUES.hours - 5)
    np.testing.assert_allclose(
        forecast("stl-hybrid", late=5), forecast("stl-hybrid", issues=earlier, horizon=29)[..., 5:], atol=1e-3
    )


@pytest.mark.parametrize(
    ("name", "goes_on"),
    [("mlr3", True), ("ann3", True), ("mlr6", False), ("ann6", False), ("stl-hybrid", False)],
)
def test_only_three_predictors_outlast_a_dead_analyser(name, goes_on):
    inputs = made_inputs(DAYS)
    inputs["o3_ugm3"][:, 25 * 24 :] = np.nan
    assert (np.isfinite(forecast(name, inputs)) == goes_on).all()


@pytest.mark.parametrize(
    ("name", "lacking", "reason"),
    [
        ("mlr3", ["humidity"], "no weather forecast of humidity"),
        ("ann6", ["ahead"], "no weather forecast of temperature or humidity"),
        (
            "regime-ann",
            ["ahead", "no"],
            "no weather forecast of temperature, humidity or wind, and no recent NO or NO₂",
        ),
        ("regime-ann", ["o3"], "needs 336 hours of ozone with weather, NO or NO₂, and has 0"),
        ("stl-hybrid", ["o3"], "needs 336 hours of ozone, and has 0"),
    ],
)
def test_a_member_without_its_inputs_is_absent_and_says_why(name, lacking, reason):
    inputs = made_inputs(DAYS, stations=1)
    for key, values in inputs.items():
        if any(word in key for word in lacking):
            values[:] = np.nan
    member, panel = extra_member(name), made_panel(inputs)
    state = member.fit(panel, 24, fitted(name))
    assert member.absences(state) == {"a": reason}
    assert np.isnan(member.predict(state, panel, ISSUES, 24)).all()


@every_member
def test_a_station_that_reads_one_value_does_no_harm(name):
    inputs = {key: np.zeros_like(values) for key, values in made_inputs(16, stations=1).items()}
    member, panel = extra_member(name), made_panel(inputs)
    ozone = member.predict(member.fit(panel, 24, None), panel, Issues.on_the_hour([START + 15 * 24]), 24)
    assert not (ozone > 1).any()


def test_the_regime_model_uses_the_inputs_that_a_station_has():
    inputs = made_inputs(DAYS, stations=1)
    del inputs["no_ugm3"], inputs["ahead_relative_humidity_pct"]
    member = extra_member("regime-ann")
    state = member.fit(made_panel(inputs, day=FIT_DAY), 24, fitted("regime-ann"))
    assert state["has"].tolist() == [[False, True, False, True, False, False, True, True]]
    assert np.isfinite(member.predict(state, made_panel(inputs), ISSUES, 24)).all()


@pytest.mark.parametrize(
    ("name", "module", "search"), [("ann3", ann, "search_net"), ("regime-ann", regime_ann, "Search")]
)
def test_refits_start_warm_until_a_search_is_due(name, module, search, monkeypatch):
    inputs = made_inputs(DAYS)
    inputs["o3_ugm3"] += 10
    member, before, later = extra_member(name), fitted(name), made_panel(inputs)
    with monkeypatch.context() as patch:
        patch.delattr(module, search)
        warm = member.fit(later, 24, before)
    assert (warm["searched_at"] == before["searched_at"]).all()
    assert ((warm["weights"] == 0) == (before["weights"] == 0)).all()
    assert np.mean(member.predict(warm, later, ISSUES, 24) - forecast(name)) == pytest.approx(10, abs=2)
    assert (replace(member, search_days=10).fit(later, 24, before)["searched_at"] == later.now).all()


def test_each_season_has_its_own_regression_and_a_thin_one_borrows():
    inputs = made_inputs(62, stations=1)
    inputs["o3_ugm3"][:, 31 * 24 :] += 40  # from 1 September
    state = extra_member("mlr3").fit(made_panel(inputs, start=to_hour(utc("2024-08-01"))), 24, None)
    winter, spring, summer, autumn = state["intercept"][0] + state["slopes"][0] @ [12, 18, 65]
    assert autumn - summer == pytest.approx(40, abs=3)
    assert summer < winter == spring < autumn


def test_a_season_that_gains_its_own_rows_gets_its_own_net():
    start, inputs = to_hour(utc("2024-08-01")), made_inputs(55, stations=1)
    member = extra_member("ann3")
    first = member.fit(made_panel(inputs, start=start, day=40), 24, None)
    second = member.fit(made_panel(inputs, start=start), 24, first)
    assert (second["searched_at"] > first["searched_at"]).tolist() == [[False, False, False, True]]


def test_ozone_beyond_the_nets_range_brings_a_new_search():
    inputs = made_inputs(DAYS, stations=1)
    inputs["o3_ugm3"][:, -48:] *= 3
    panel = made_panel(inputs)
    assert (extra_member("ann3").fit(panel, 24, fitted("ann3"))["ceiling"] > inputs["o3_ugm3"].max()).all()
