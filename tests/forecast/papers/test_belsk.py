import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.forecast.panel import Issues
from ozoneops.forecast.papers.net_search import search_net
from ozoneops.forecast.papers.predictors import predictors
from ozoneops.forecast.papers.seasons import season_names, season_of
from ozoneops.forecast.papers.stepwise import forward_stepwise
from ozoneops.forecast.papers.view import View
from ozoneops.times import to_hour
from tests.forecast.papers.made import START, made_inputs, made_panel
from tests.support import utc


def plain_stepwise(x, y):
    entered = []
    while rest := [column for column in range(x.shape[1]) if column not in entered]:
        fits = {column: sm.OLS(y, sm.add_constant(x[:, [*entered, column]])).fit() for column in rest}
        best = max(rest, key=lambda column: abs(fits[column].tvalues[-1]))
        if fits[best].pvalues[-1] >= 0.05:
            break
        entered.append(best)
    return entered


@given(st.integers(0, 10**6))
def test_the_stepwise_choice_equals_plain_statsmodels(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, 6)) @ rng.normal(size=(6, 6)) + 20
    y = x @ (rng.normal(size=6) * (rng.random(6) < 0.5)) + rng.normal(0, 4, 80)
    found = forward_stepwise(x, y)
    assert found.entered == plain_stepwise(x, y)
    plain = sm.OLS(y, np.column_stack([np.ones(80), x[:, found.entered]])).fit()
    np.testing.assert_allclose(found.predict(x), plain.fittedvalues, atol=1e-8)


def test_constant_and_repeated_columns_stay_out():
    rng = np.random.default_rng(0)
    useful = rng.normal(size=200)
    x = np.column_stack([np.full(200, 7.3), useful, useful])
    assert forward_stepwise(x, 3 * useful + rng.normal(size=200)).entered == [1]


def test_six_predictors_with_a_stand_in_for_ozone_that_is_late():
    inputs = made_inputs(6, stations=1)
    view = View.of_issues(made_panel(inputs, late=2), np.array([0]), Issues.on_the_hour([START + 96]), 24)
    x = predictors(view, 6, view.weather)[0, 0]
    ozone, temperature, humidity = (
        inputs[name][0] for name in ("o3_ugm3", "ahead_temperature_c", "ahead_relative_humidity_pct")
    )
    expected = [5, temperature[101], humidity[101], temperature[98], humidity[98], ozone[77]]
    np.testing.assert_allclose(x[5], expected, rtol=1e-6)
    np.testing.assert_allclose(x[21:, 5], ozone[[93, 70, 71]], rtol=1e-6)


@pytest.mark.parametrize(
    ("time", "north", "south"),
    [
        ("2024-02-29 23:00", "winter", "summer"),
        ("2024-03-01", "spring", "autumn"),
        ("2024-12-01", "winter", "summer"),
    ],
)
def test_seasons_are_named_by_hemisphere(time, north, south):
    season = season_of(np.array(to_hour(utc(time))))
    assert (season_names(52)[season], season_names(-12)[season]) == (north, south)


def test_the_search_finds_a_net_for_what_a_line_cannot_fit():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (800, 3)).astype(np.float32)
    truth = 40 + 15 * x[:, 0] ** 2 + 10 * x[:, 1]
    net = search_net(x, truth + rng.normal(0, 2, 800).astype(np.float32), np.arange(800) % 5 == 0)
    assert 4 <= net.shape(0).size <= 10
    assert net.shape(0).hidden != "linear"
    assert np.sqrt(np.mean((net.predict(x)[0] - truth) ** 2)) < 2
