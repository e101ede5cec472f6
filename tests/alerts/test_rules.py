"""The worked examples of each standard."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.columns import UGM3_PER_PPB
from ozoneops.rules import RULES, us_aqi
from ozoneops.windows import counted_windows, daily_maxima, exceeds, reported, window_means

TARGET, US = RULES["eu-target"], RULES["us-naaqs"]


@pytest.mark.parametrize(
    ("name", "passes", "fails"),
    [
        ("eu-information", 180.49, 180.5),
        ("eu-alert", 240.49, 240.5),
        ("eu-target", 120.49, 120.5),
        ("who", 100.49, 100.5),
        ("peru", 100.49, 100.5),
        ("us-naaqs", 70.9 * UGM3_PER_PPB, 71 * UGM3_PER_PPB),
    ],
)
def test_exceeded_means_above_the_threshold_after_rounding(name, passes, fails):
    rule = RULES[name]
    means = window_means([[passes] * 8, [fails] * 8], rule)[:, -1]
    assert exceeds(means, rule).tolist() == [False, True]
    assert rule.limit_ugm3 == pytest.approx(fails)


def test_eu_rounds_once_and_last():
    assert not exceeds(window_means([120.5] * 7 + [119.6], TARGET)[-1], TARGET)


def test_us_truncates_each_hour_before_the_mean():
    ppb = np.array([70.9] * 4 + [71.9] * 4)
    assert reported(window_means(ppb * UGM3_PER_PPB, US)[-1], US) == 70
    assert exceeds(window_means([141.7] * 8, US)[-1], US)  # 71 ppb, stored to one decimal


def test_a_mean_belongs_to_the_day_it_ends_in():
    ozone = np.full(72, 40.0)
    ozone[24 + 16 : 24 + 24] = 160
    assert daily_maxima(ozone, TARGET).tolist() == [40, 160, 145]


@pytest.mark.parametrize(("gap", "means", "highest"), [(3, 18, 40), (4, 17, np.nan)])
def test_a_day_needs_18_means_of_6_hours(gap, means, highest):
    ozone = np.full(48, 40.0)
    ozone[32 : 32 + gap] = np.nan
    assert np.isfinite(window_means(ozone, TARGET)[24:]).sum() == means
    np.testing.assert_equal(daily_maxima(ozone, TARGET)[1], highest)


def test_a_us_day_has_17_windows_that_start_from_seven():
    assert counted_windows(np.arange(24) + 7, US).tolist() == [False] * 7 + [True] * 17
    ozone = np.full(72, 20.0)
    ozone[23:31] = 80
    assert reported(daily_maxima(ozone * UGM3_PER_PPB, US)[:2], US).tolist() == [80, 20]


@pytest.mark.parametrize(("gap", "valid"), [(6, True), (7, False)])
def test_a_us_day_needs_13_windows(gap, valid):
    ozone = np.full(48, 60.0)
    ozone[7 : 7 + gap] = np.nan
    assert np.isfinite(daily_maxima(ozone, US)[0]) == valid


def test_us_aqi():
    assert [us_aqi(ppb) for ppb in (0, 54, 55, 70, 78, 200, 201)] == [0, 50, 51, 100, 126, 300, None]


def test_a_threshold_at_298_k_is_higher_in_the_archives_unit():
    china = replace(TARGET, threshold=160, kelvin=298)
    assert china.limit_ugm3 == pytest.approx(160.5 * 1.996 / 1.962, abs=0.1)


@given(st.lists(st.none() | st.floats(0, 400), min_size=1, max_size=30))
def test_running_means_equal_the_plain_definition(values):
    windows = [[x for x in values[max(0, end - 7) : end + 1] if x is not None] for end in range(len(values))]
    plain = [sum(window) / len(window) if len(window) >= 6 else np.nan for window in windows]
    np.testing.assert_allclose(window_means(np.array(values, float), TARGET), plain, atol=1e-9)
