import io

import numpy as np
import pytest

from ozoneops.columns import AHEAD, CAMS, OZONE
from ozoneops.forecast import engine
from ozoneops.forecast import model as fitting
from ozoneops.forecast.inputs import Inputs
from ozoneops.forecast.members import persistence, trees
from ozoneops.forecast.panel import Issues
from tests.forecast.network import FIT_HOUR, HOURS, MONTH, assert_sound, issue, model, network, rmse

NAN = np.nan


def young(days):
    return network().setting(OZONE, HOURS.start, FIT_HOUR - int(24 * days), NAN)


def test_persistence_is_the_newest_known_value_for_the_hour_of_the_day():
    ozone = np.arange(72, dtype=np.float32) - 30
    ozone[[0, 24, 48, 49, 50, 26]] = NAN
    said = persistence.predict(ozone, 30)
    np.testing.assert_array_equal(said[:5], [NAN, 0, 0, 21, 22])
    np.testing.assert_array_equal(said[24:], said[:6])


def test_every_member_beats_persistence_and_cams():
    forecast, _ = issue(network())
    rival = min(rmse(forecast, "persistence"), rmse(forecast, "cams-ensemble"))
    assert all(rmse(forecast, name) < 0.8 * rival for name in ("ridge", "trees", "net", "ozoneops"))


def test_a_fit_repeats_exactly_whatever_came_later_and_survives_storage():
    stored = io.BytesIO()
    rewritten = network().setting(OZONE, FIT_HOUR, HOURS.stop, 300)
    np.savez(stored, allow_pickle=False, **engine.fit([rewritten.at(FIT_HOUR)], 24))
    stored.seek(0)
    np.testing.assert_equal(dict(np.load(stored)), model())


def test_a_batch_of_issues_gets_what_each_would_alone():
    panel = network()()
    together = engine.predict(model(), panel, MONTH[:9], 24)
    alone = engine.predict(model(), panel, MONTH[4:5], 24)
    for name, values in alone.items():
        np.testing.assert_allclose(values[0], together[name][4], atol=0.01)


def test_the_trees_in_arrays_say_what_scikit_learn_says():
    from sklearn.ensemble import HistGradientBoostingRegressor

    table = np.random.default_rng(0).standard_normal((600, 4), np.float32)
    boosted = HistGradientBoostingRegressor(max_iter=8, max_depth=6).fit(table, 5 + table[:, 0] * table[:, 1])
    np.testing.assert_allclose(trees.walk(trees.as_arrays(boosted), table), boosted.predict(table), atol=1e-4)


def test_without_two_days_of_history_there_is_no_model():
    group = young(1.5).at(FIT_HOUR)
    assert engine.fit([group], 24) == {}
    assert engine.fit([group.without(OZONE)], 24) == {}
    assert "too little history" in engine.is_sane({}, group(), 24)


@pytest.mark.parametrize("days", [2, 7, 30])
def test_a_short_history_is_no_worse_than_persistence_or_cams(days):
    state = engine.fit([young(days).at(FIT_HOUR)], 24)
    assert engine.is_sane(state, young(days).at(FIT_HOUR)(), 24) is None
    forecast, _ = issue(young(days), MONTH[: 5 * days], state)
    assert rmse(forecast) < min(rmse(forecast, "persistence"), rmse(forecast, "cams-ensemble"))


def test_a_stuck_analyser_can_be_fitted():
    stuck = young(7).setting(OZONE, FIT_HOUR - 7 * 24, HOURS.stop, 0)
    forecast, _ = issue(stuck, MONTH[:3], engine.fit([stuck.at(FIT_HOUR)], 24))
    assert forecast.series["ozoneops"].max() < 10


def test_groups_beyond_the_pooled_ones_get_their_own_parts(monkeypatch):
    monkeypatch.setattr(fitting, "_POOLED_GROUPS", 1)
    groups = [young(15).at(FIT_HOUR).only(*places) for places in ([0, 1], [2])]
    state = engine.fit([*groups, groups[0].without(OZONE)], 24)
    assert sorted(state["sites.names"]) == network().stations
    forecast, _ = issue(network(), MONTH[:30], state)
    assert rmse(forecast, "ridge") < 0.8 * rmse(forecast, "persistence")


def test_a_station_that_the_fit_never_saw_is_served_once_it_has_two_days():
    state = engine.fit([young(15).at(FIT_HOUR).only(0, 1)], 24)
    newcomer = network().setting(OZONE, HOURS.start, FIT_HOUR, NAN, station=2).only(2, 0)
    forecast, _ = issue(newcomer, Issues.on_the_hour([FIT_HOUR, FIT_HOUR + 48]), state)
    assert forecast.basis.tolist() == [["cams", "fitted"], ["fitted", "fitted"]]


def test_inputs_that_only_the_last_days_have_change_nothing():
    plain = young(15).without(CAMS)
    recent = network().setting("cams-emep", HOURS.start, FIT_HOUR - 48, NAN).values["cams-emep"]
    richer = plain.having("cams-emep", recent).having(AHEAD + "boundary_layer_m", 20 * recent)
    np.testing.assert_equal(engine.fit([richer.at(FIT_HOUR)], 24), engine.fit([plain.at(FIT_HOUR)], 24))


def test_a_weather_column_that_is_no_longer_sent_is_dropped_but_not_for_an_outage_of_all():
    def used(*stopped):
        inputs = network()
        for name in stopped:
            inputs = inputs.setting(name, FIT_HOUR - 100, HOURS.stop, NAN)
        return {name for name in Inputs.choose([inputs.at(FIT_HOUR)()]).names if name.startswith(AHEAD)}

    assert used() - used(AHEAD + "radiation_wm2") == {AHEAD + "radiation_wm2"}
    assert used(*used()) == used()


def test_four_days_ahead_with_cams_for_only_some_of_them():
    inputs = young(25)
    state = engine.fit([inputs.at(FIT_HOUR)], 96)
    for name in inputs().names(CAMS):
        inputs = inputs.setting(name, FIT_HOUR + 70, HOURS.stop, NAN)
    forecast, _ = issue(inputs, MONTH[:3], state, horizon=96)
    assert_sound(forecast)
    assert rmse(forecast) < rmse(forecast, "persistence")


def test_a_model_of_a_shorter_horizon_serves_its_leads():
    forecast, _ = issue(network(), MONTH[:2], horizon=48)
    assert_sound(forecast)
    assert np.isfinite(forecast.series["ridge"]).all((0, 1)).tolist() == [True] * 24 + [False] * 24


def test_a_broken_member_is_absent(caplog):
    broken = model() | {"net.0.hour.weight": np.zeros((2, 2), np.float32)}
    forecast, _ = issue(network(), MONTH[:2], broken)
    assert "net" not in forecast.series
    assert (forecast.basis == "fitted").all()
    assert "net failed" in caplog.text


@pytest.mark.parametrize(
    ("key", "factor", "reason"),
    [("ridge.shared", 1, None), ("ridge.shared", NAN, "not finite"), ("trees.leaf", 1e5, "µg/m³")],
)
def test_a_wild_model_is_refused(key, factor, reason):
    fault = engine.is_sane(model() | {key: model()[key] * factor}, network().at(FIT_HOUR)(), 24)
    assert reason in fault if reason else fault is None
