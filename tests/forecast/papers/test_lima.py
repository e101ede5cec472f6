import numpy as np
import pytest
from patsy import dmatrix
from scipy.signal import lfilter
from statsmodels.api import OLS
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.seasonal import STL

from ozoneops.forecast.papers import decomposition
from ozoneops.forecast.papers.autoregression import MEMORY, Autoregression, fit_autoregression
from ozoneops.forecast.papers.chained_equations import fit_equations
from ozoneops.forecast.papers.decomposition import SPAN, from_log, last_hour_matrix, past_only_parts, to_log
from ozoneops.forecast.papers.hybrids import HYBRIDS, fit_hybrid, forecast_hybrids, pasts
from tests.forecast.papers.made import made_inputs

SERIES = 4 + lfilter(
    [1, 0.6, 0.5], [1, -0.5, 0.2, -0.1, 0.2, -0.4], np.random.default_rng(0).normal(size=2000)
)
EVERY = np.ones(2000, bool)
LOGS = to_log(made_inputs(40)["o3_ugm3"])


def test_the_matrix_equals_plain_stl_on_the_past_of_every_station():
    parts = past_only_parts(LOGS, last_hour_matrix())
    for station, hour in [(0, 0), (1, 77), (1, 600)]:
        plain = STL(LOGS[station, hour : hour + SPAN], 24, **decomposition.SMOOTHERS).fit(inner_iter=2)
        np.testing.assert_allclose(
            parts[station, :, hour], [plain.trend[-1], plain.seasonal[-1], plain.resid[-1]], atol=1e-10
        )
    np.testing.assert_allclose(parts.sum(1), LOGS[:, SPAN - 1 :])


def test_ar_equals_statsmodels():
    ours = fit_autoregression("a", SERIES, EVERY).forecast(SERIES[-MEMORY:], 24)
    np.testing.assert_allclose(ours, AutoReg(SERIES, 5).fit().forecast(24), atol=1e-9)


def test_spline_ar_equals_statsmodels_on_cubic_regression_splines():
    model = fit_autoregression("b", SERIES[:-1], EVERY[:-1])
    lags = {f"lag{lag}": SERIES[5 - lag : -lag] for lag in range(1, 6)}
    spline = "cr({}, knots=k[1:-1], lower_bound=k[0], upper_bound=k[-1], constraints='center')"
    design = np.asarray(dmatrix("+".join(map(spline.format, lags)), lags | {"k": model.knots}))
    plain = OLS(SERIES[5:-1], design[:-1]).fit().predict(design[-1:])
    np.testing.assert_allclose(model.forecast(SERIES[-MEMORY - 1 : -1], 1), plain, atol=1e-7)


def test_arma_equals_statsmodels():
    model, plain = fit_autoregression("c", SERIES, EVERY), ARIMA(SERIES, order=(5, 0, 2))
    ours = [model.intercept / (1 - model.slopes.sum()), *model.slopes[::-1], *model.moving_average[::-1], 1]
    forecast = model.forecast(SERIES[-MEMORY:], 24)
    np.testing.assert_allclose(forecast, plain.filter(ours).forecast(24), atol=1e-6)
    # The exact likelihood also counts the first five values, so its estimates differ a little.
    np.testing.assert_allclose(ours[:-1], plain.fit().params[:-1], atol=0.02)


def test_values_that_do_not_count_are_not_learned_from():
    spoiled = np.concatenate([SERIES, np.full(500, 9.0)])
    model = fit_autoregression("a", spoiled, np.arange(2500) < 2000)
    np.testing.assert_allclose(model.slopes, fit_autoregression("a", SERIES, EVERY).slopes)


def test_mixed_models_forecast_together_as_they_do_alone():
    models = [fit_autoregression(kind, SERIES, EVERY) for kind in "abc"]
    together = Autoregression.stack(models).forecast(SERIES[-MEMORY:], 12)
    np.testing.assert_allclose(together, [model.forecast(SERIES[-MEMORY:], 12) for model in models])


def test_each_of_the_27_is_the_sum_of_its_three_models():
    parts = past_only_parts(LOGS[0], last_hour_matrix())
    counted = np.ones(parts.shape[1], bool)
    forecasts = forecast_hybrids(parts[:, :500], counted[:500], pasts(parts, np.array([500])), 6)
    one = fit_hybrid("bca", parts[:, :500], counted[:500]).forecast(parts[:, 500 - MEMORY : 500], 6)
    assert len(set(HYBRIDS)) == 27
    np.testing.assert_allclose(forecasts[HYBRIDS.index("bca"), 0], from_log(one.sum(0)))


@pytest.mark.parametrize("gap", [8, 16])
def test_chained_equations_keep_readings_and_beat_a_straight_line(gap):
    truth, hour = LOGS[0], np.arange(LOGS.shape[1])
    missing = hour % 53 >= 53 - gap
    series = np.where(missing, np.nan, truth)
    filled = fit_equations(series, hour).fill(series[None], hour)[0]
    line = np.interp(hour, hour[~missing], truth[~missing])
    np.testing.assert_allclose(filled[~missing], truth[~missing])
    assert np.std(filled - truth) < 0.8 * np.std(line - truth)


def test_an_hour_that_is_never_measured_is_filled_from_those_around_it():
    truth, hour = LOGS[0], np.arange(LOGS.shape[1])
    series = np.where(hour % 24 == 8, np.nan, truth)
    np.testing.assert_allclose(fit_equations(series, hour).fill(series[None], hour)[0], truth, atol=0.1)


def test_the_log_takes_zero_and_the_small_negatives_of_an_analyser():
    np.testing.assert_allclose(
        from_log(to_log(np.array([-2, 0, 180, np.nan]))), [0, 0, 180, np.nan], atol=1e-9
    )
