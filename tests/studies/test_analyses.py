from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ozoneops.forecast.panel import Vintages
from ozoneops.forecast.papers import regimes
from ozoneops.forecast.papers.decomposition import stl, to_log
from ozoneops.forecast.papers.nets import Nets, Shape
from ozoneops.progress import silently
from ozoneops.rules import RULES
from ozoneops.studies import climatology
from ozoneops.studies.exposure import scaled_excess, yearly_exposure
from ozoneops.studies.findings import Options
from ozoneops.studies.formulas import belsk_scores, lima_scores
from ozoneops.studies.hybrids import diebold_mariano_matrix, joined_days
from ozoneops.studies.page import files
from ozoneops.studies.predictors import split
from ozoneops.studies.record import Record
from ozoneops.studies.rolling import rolling_trial
from ozoneops.studies.surfaces import response
from ozoneops.times import HOUR
from tests.forecast.papers.made import START, made_inputs, made_panel

FORECAST, OBSERVED = np.array([60.0, 90, 180]), np.array([50.0, 100, 150])


def record(ozone, name="a", **panel):
    made = made_panel({"o3_ugm3": np.asarray(ozone, float)[None]}, name, **panel)
    return Record(made, name, made.hours)


def flat_year(level=40.0):
    return pd.Series(level, pd.date_range("2023-01-01", "2023-12-31 23:00", freq="h"))


def test_the_papers_own_formulas():
    assert belsk_scores(2 * OBSERVED, OBSERVED) == pytest.approx(
        {"n": 3, "R²": 1, "MBE": 100, "MAE": 100, "RMSE": 108.0123}
    )
    scores = lima_scores(FORECAST, OBSERVED)
    assert scores["RMSPE"] == pytest.approx(np.sqrt(100 * (2 + 1 + 6) / 3))
    assert scores["MAPE"] == pytest.approx(50 / 3)
    assert lima_scores(np.array([3.0, 2]), np.array([0.0, 1]))["MAPE"] == 100


def test_excess_is_scaled_for_gaps_and_blank_with_too_many():
    assert scaled_excess(np.array([70, 80, 100, 130]), 80, 0.9) == 70
    assert scaled_excess(np.array([60, 70, 95, np.nan]), 70, 0.75) == pytest.approx(25 * 4 / 3)
    assert np.isnan(scaled_excess(np.array([60, 70, 95, np.nan]), 70, 0.9))


def test_days_above_limits_and_somo35():
    ozone = flat_year()
    ozone["2023-03-10 16:00":"2023-03-10 23:00"] = 160  # 160 that day and 145 the next
    ozone[["2023-10-01 12:00", "2023-10-03 12:00"]] = [180.49, 180.5]
    ozone["2023-10-03 00:00":"2023-10-03 10:00"] = np.nan
    year = yearly_exposure(ozone, 1, list(RULES.values())).iloc[0]
    assert [year[f"days above eu-{rule}"] for rule in ("information", "alert", "target")] == [1, 0, 2]
    assert pytest.approx((90 + 75) * 365 / 364) == year.SOMO35


@pytest.mark.parametrize(("offset", "first"), [(1, 8), (0, 7), (2, 9), (8, 8)])
def test_aot40_counts_twelve_daylight_hours(offset, first):
    ozone = flat_year()
    for day in ("2023-04-30", "2023-07-31"):
        ozone[pd.Timestamp(day) + pd.to_timedelta([first - 1, first, first + 11, first + 12], "h")] = [
            500,
            90,
            81,
            500,
        ]
    year = yearly_exposure(ozone, offset, []).iloc[0]
    assert (year["AOT40 May–July"], year["AOT40 April–September"]) == (11, 22)


def test_winter_in_lima_is_june_to_august():
    lima = replace(record(np.ones(100 * 24), latitude=-12.0), seasons=["winter"])
    assert set(lima.local_time[np.isfinite(lima.ozone)].month) == {6, 7, 8}


def test_a_forecast_is_taken_as_it_stood_at_midnight():
    own = record(np.ones(48))
    arrivals = (START + np.array([8, 32, 32])) * HOUR
    runs = Vintages.collect(48, np.array([36, 36, 37]), np.array([70, 99, 55]), arrivals)
    own.panel.inputs["cams-ensemble"] = runs
    assert own.cams["cams-ensemble"][36:38].tolist() == [70, 55]


@pytest.mark.parametrize("how", ["random", "by time"])
def test_a_split_is_70_15_15_without_overlap(how):
    parts = split(np.arange(200), how)
    assert [len(part) for part in parts] == [140, 30, 30]
    assert sorted(np.concatenate(parts)) == list(range(200))
    assert (parts[0].max() < parts[2].min()) == (how == "by time")


def test_the_tests_tell_unlike_from_like():
    rng = np.random.default_rng(0)
    normal, skewed = pd.Series(rng.normal(50, 10, 300)), pd.Series(rng.exponential(20, 300))
    unlike = climatology.compare(normal, skewed)
    assert (
        max(unlike["Mann-Whitney p"], unlike["Shapiro-Wilk p, second"])
        < 0.001
        < unlike["Shapiro-Wilk p, first"]
    )
    assert climatology.compare(normal, normal)["Mann-Whitney p"] == 1


def test_climatology_of_a_few_hours_and_of_stations_that_never_overlap():
    records = [
        record([40, 50, 60]),
        record([30, 31], "b", start=START + 100),
        record([7], "c", start=START + 1),
    ]
    sections = climatology.run(records, Options(), silently)
    assert sections[3].items == ["These two stations have no measured hour in common."]
    assert sections[4].tables[0].frame["mean difference"].tolist() == [43]
    assert "climatology-exposure.csv" in files("climatology", climatology.STUDY, sections, "", [])


def test_days_without_ozone_are_left_out_whole():
    ozone = np.arange(96.0)
    ozone[20:50] = np.nan
    np.testing.assert_array_equal(joined_days(record(ozone)), np.delete(ozone, range(24, 48)))


def test_only_the_whole_series_decomposition_sees_the_future():
    complete = to_log(made_inputs(22, stations=1)["o3_ugm3"][0])
    gap = np.where(np.arange(len(complete)) == 499, np.nan, 0)  # a filling here could peek at hour 500
    changed = complete + 0.5 * (np.arange(len(complete)) >= 500)
    before, after = (rolling_trial(series + gap, stl(series)) for series in (complete, changed))
    pd.testing.assert_frame_equal(before.past_only.loc[:500], after.past_only.loc[:500])
    pd.testing.assert_frame_equal(before.baselines.loc[:500], after.baselines.loc[:500])
    assert (before.whole_series.loc[500] - after.whole_series.loc[500]).abs().min() > 0.1


def test_a_small_p_says_that_the_column_beats_the_row():
    noise = np.random.default_rng(0).normal(size=(2, 200))
    matrix = diebold_mariano_matrix(pd.DataFrame({"good": noise[0], "poor": 2 * noise[1]}), np.zeros(200))
    assert matrix.loc["poor", "good"] < 0.001
    assert matrix.loc["poor", "good"] + matrix.loc["good", "poor"] == pytest.approx(1)


def test_a_surface_is_drawn_only_where_its_regime_has_data():
    rng = np.random.default_rng(0)
    made = {name: rng.uniform(1, 30, 9000) for name in regimes.QUANTITIES}
    made["NO₂"] *= made["T"] / 30  # so no hour has more NO₂ than T
    x, has = regimes.inputs(made), np.ones(8, bool)
    nets = Nets.untrained([Shape(2, "tanh", "linear", tuple(has))] * 2, 2, x, np.full(9000, 80.0), 0)
    grid = response(regimes.RegimeModel(regimes.INPUTS.index("T"), 10, nets), 1, x, has, "NO₂", "T")
    temperature, no2 = np.array(list(grid.stack().dropna().index)).T
    assert len(no2) > 200
    assert temperature.min() > 10
    assert (no2 < temperature + 1.5).all()
