import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ozoneops.forecast.arrays import trailing_mean
from ozoneops.forecast.history import History, without_spikes

NAN = np.nan
WEEKS = arrays(np.float32, 168, elements=st.floats(-5, 900, width=32) | st.just(NAN))


@pytest.mark.parametrize(
    ("readings", "sound"),
    [
        ([60, 100, 145, 185, 220, 250], [60, 100, 145, 185, 220, 250]),
        ([80, 80, 80, 400, 82], [80, 80, 80, 80, 82]),
        ([80, 80, 80, 400, 400], [80, 80, 80, 80, 80]),
        ([150, 150, 150, 2, 155], [150, 150, 150, 2, 155]),
        ([80, NAN, NAN, NAN, NAN, 200], [80, NAN, NAN, NAN, NAN, 200]),
    ],
)
def test_spikes_are_cut_and_episodes_are_not(readings, sound):
    np.testing.assert_array_equal(without_spikes(np.array(readings, np.float32)), sound)


@given(WEEKS)
def test_any_week_is_filled_and_no_reading_is_raised_or_invented(ozone):
    history = History.of(ozone, np.full(24, 50, np.float32))
    assert (history.filled >= 0).all()
    np.testing.assert_array_equal(np.isnan(history.sound), np.isnan(ozone))
    assert not (history.sound > ozone.clip(0)).any()


def test_a_trailing_mean_needs_enough_hours():
    means = trailing_mean(np.array([1, 2, NAN, NAN, 6, 8], np.float32), 3, min_hours=2)
    np.testing.assert_array_equal(means, [1.5, NAN, NAN, 7])
