import numpy as np
import pytest
import scores
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from ozoneops.verify import continuous, events, fairmode
from ozoneops.verify.daily import HOURS_BEFORE, daily_max_8h
from ozoneops.verify.groups import groups_by
from ozoneops.verify.intervals import interval_terms, pinball
from ozoneops.verify.pairs import Cases, Places
from ozoneops.verify.scorecard import Scorecard
from ozoneops.verify.significance import compare_days, diebold_mariano

OBSERVED, FORECAST = [50, 100, 150], [60, 90, 180]


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (continuous.mbe, 10),
        (continuous.mae, 16.6667),
        (continuous.rmse, 19.1485),
        (continuous.mape, 16.6667),
        (continuous.d2, 0.95618),
        (continuous.correlation, 0.96077),
    ],
)
def test_worked_examples_whatever_gaps_surround_them(score, expected):
    assert score(FORECAST, OBSERVED) == approx(expected, abs=5e-5)
    assert score([*FORECAST, np.nan, 7], [*OBSERVED, 300, np.nan]) == approx(expected, abs=5e-5)
    by_row = score([FORECAST, [np.nan] * 3], OBSERVED, axis=1)
    assert by_row == approx([expected, np.nan], abs=5e-5, nan_ok=True)


def scorecard_row(forecast, observed):
    places = Places(*np.zeros((4, 1), int))
    cases = Cases({"ozoneops": np.array(forecast, float)}, np.array(observed, float), places)
    card = Scorecard(["ozoneops"], groups_by(None, [], range(24), range(1, 25)), range(24))
    card.add(cases)
    card.add_relative(cases)
    return card.rows()[0]


def test_the_scorecard_on_the_worked_example():
    expected = {"bias_ugm3": 10, "rmse_ugm3": 19.1485, "rmspe_pct": 17.3205, "d2": 0.95618, "r2": 0.78}
    row = scorecard_row(FORECAST, OBSERVED)
    assert {key: row[key] for key in expected} == approx(expected, abs=5e-5)


def test_percentage_errors_leave_out_near_zero_ozone():
    assert scorecard_row([*FORECAST, 30, 30], [*OBSERVED, 0, 19])["rmspe_pct"] == approx(17.3205, abs=5e-5)


def test_a_constant_series_has_no_r2_or_correlation():
    assert np.isnan(scorecard_row([1, 2, 3], [0.1] * 3)["r2"])
    assert np.isnan(continuous.correlation([0.1] * 3, [1, 2, 3]))


def contingency(warned, happened):
    return events.Contingency(*events.outcomes(warned, happened).sum(axis=0))


def test_event_examples():
    table = contingency([1, 1, 0, 0, 1, 0], [1, 1, 1, 1, 0, 0])
    assert (table.pod, table.far, table.csi) == approx((0.5, 1 / 3, 0.4))
    assert events.brier([0.8, 0.3], [True, False]).mean() == approx(0.065)
    assert events.brier_skill(0.065, 0.5) == approx(0.74)


def test_without_events_their_scores_are_undefined():
    table = contingency([0, 0], [0, 0])
    assert np.isnan([table.pod, table.far, table.csi, events.brier_skill(0.01, 0)]).all()


def test_a_bin_of_probability_holds_its_lower_edge():
    assert events.reliability_bin(np.float32([0, 0.02, 0.5, 0.9, 1])).tolist() == [0, 1, 4, 7, 7]


def test_an_episode_begins_after_a_quiet_day():
    exceeded = np.isin(np.arange(100), [0, 1, 25, 50, 51])
    assert np.flatnonzero(events.onsets(exceeded)).tolist() == [0, 50]


def test_pinball_example():
    assert pinball(100, [110, 90], 0.9) == approx([9, 1])


def test_an_interval_from_zero_holds_a_negative_reading():
    terms = interval_terms(np.array([0, 50]), np.array([10, 70]), np.array([-2, 75]))
    assert terms["coverage"].tolist() == [True, False]
    assert terms["interval_score_ugm3"] == approx([10, 20 + 20 * 5])


@pytest.mark.parametrize(("h", "expected"), [(1, (2.6458, 0.0331)), (2, (1.8884, 0.1009))])
def test_diebold_mariano_examples(h, expected):
    assert diebold_mariano([1, 2, 3, 2, 0, -1, 1, 4], h) == approx(expected, abs=5e-5)


@pytest.mark.parametrize("differences", [[], [0.1] * 9, [1, -1] * 6])
def test_diebold_mariano_without_a_positive_variance_is_undefined(differences):
    assert np.isnan(diebold_mariano(differences, 2)).all()


def test_equal_forecasts_with_persistent_errors_are_seldom_called_different():
    noise = np.random.default_rng(1).normal(size=(400, 368))
    lasting = sum(noise[:, lag : lag + 365] for lag in range(4))
    assert np.mean([compare_days(days).p_value < 0.05 for days in lasting]) < 0.09
    assert np.mean([diebold_mariano(days).p_value < 0.05 for days in lasting]) > 0.2


def flat_days():
    ozone = np.full(HOURS_BEFORE + 48, 40.0)
    return ozone, ozone[HOURS_BEFORE:]


def test_an_evening_peak_counts_on_the_next_day_too():
    ozone, from_midnight = flat_days()
    from_midnight[16:24] = 160
    assert daily_max_8h(ozone).tolist() == [160, 145]


@pytest.mark.parametrize(("gap", "expected"), [(3, 40), (4, np.nan)])
def test_a_day_needs_18_means(gap, expected):
    ozone, from_midnight = flat_days()
    from_midnight[8 : 8 + gap] = np.nan
    assert daily_max_8h(ozone) == approx([expected, 40], nan_ok=True)


def test_fairmode_examples():
    days = np.array([100, 130, 110, 90])
    assert fairmode.uncertainty([0, 120]) == approx([17.064, 21.6])
    indicators = fairmode.forecast_indicator(np.array([120, 115, 100]), days[1:], days[:-1])
    assert indicators == approx((0.1937, 0.3638), abs=5e-5)
    assert fairmode.network_value(np.array([0.5, np.nan])) == approx(0.45)
    assert fairmode.network_value(np.array([4, 1, 3, 2.0])) == approx(3.6)


@given(st.integers(0, 10_000))
def test_the_scores_package_agrees(seed):
    random = np.random.default_rng(seed)
    observed = random.gamma(4, 20, 200)
    forecast = observed + random.normal(3, 15, 200)
    chance = random.random(200)
    pair = xr.DataArray(forecast), xr.DataArray(observed)
    for ours, theirs in [
        (continuous.mbe, scores.continuous.additive_bias),
        (continuous.mae, scores.continuous.mae),
        (continuous.rmse, scores.continuous.rmse),
        (continuous.correlation, scores.continuous.correlation.pearsonr),
    ]:
        assert ours(forecast, observed) == approx(float(theirs(*pair)))
    assert pinball(forecast, observed, 0.95).mean() == approx(
        float(scores.continuous.quantile_score(*pair, 0.95))
    )
    warned, happened = ((each > 120).astype(float) for each in pair)
    oracle = scores.categorical.BinaryContingencyManager(warned, happened)
    table = contingency(warned, happened)
    assert table.pod == approx(float(oracle.probability_of_detection()))
    assert table.far == approx(float(oracle.false_alarm_ratio()))
    assert table.csi == approx(float(oracle.critical_success_index()))
    assert events.brier(chance, happened.values).mean() == approx(
        float(scores.probability.brier_score(xr.DataArray(chance), happened))
    )
    differences = xr.DataArray([forecast - observed], {"case": [0], "h": ("case", [3])}, ["case", "time"])
    test = scores.stats.statistical_tests.diebold_mariano(
        differences, "case", "h", method="HLN", statistic_distribution="t"
    )
    above = test.confidence_gt_0.item()
    assert diebold_mariano(forecast - observed, 3) == approx(
        (test.dm_test_stat.item(), 2 * min(above, 1 - above)), abs=1e-9
    )
