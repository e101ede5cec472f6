"""Loading the past, and the rate limits that it and the hourly cycle keep to."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.archive.fetched import gaps, mark_fetched, read_fetched
from ozoneops.archive.fits import refit_requests
from ozoneops.errors import OzoneopsError
from ozoneops.service.daemon.locks import daemon_lock
from ozoneops.service.fetch.allowance import overruns, record_overruns
from ozoneops.service.fetch.history_progress import history_progress
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.ledger import Ledger, Meter
from ozoneops.sources.threads import work_through
from tests.standins.live import at, busiest
from tests.standins.open_meteo import weight
from tests.standins.server import Reply
from tests.standins.world import BELSK, GRANICA, Place
from tests.support import hourly, make_config

OPEN_METEO = {"weather": {"source": "open-meteo"}, "cams": {"source": "open-meteo"}}


def many(count):
    return [
        Place(1000 + n, f"G{n}", f"PL{n:04}A", f"S{n}", 50 + n / 500, 20.0, ("O3",)) for n in range(count)
    ]


def progress(live):
    return {row["what"]: (row["done"], row["problem"]) for row in history_progress(live.archive, live.config)}


def test_history_loads_newest_first_and_resumes_within_the_rate_limit(live, fast_clock):
    live.configure(at(BELSK, "gios"), window_days=60, limits={})
    live.run("observations")
    assert progress(live)["ozone from gios"][0] == 0
    live.run("history")
    assert min(live.ozone("gios")) == "2026-06-01 18:00"  # two pages of 500 hours
    assert progress(live) == {"ozone from gios": (41, None), "NO₂ and NO from gios": (0, None)}
    assert refit_requests(live.archive)
    assert live.run("history") == {}
    for _ in range(4):
        fast_clock.sleep(62)
        live.run("history")
    assert len(live.ozone("gios")) == 60 * 24
    assert {done for done, _ in progress(live).values()} == {58}
    asked = live.providers.api.asked("archivalData")
    assert (len(asked), busiest(asked, 60)) == (9, 2)
    # Training must see the past as it would have been known, whichever pollutant was loaded later.
    for quantity in ("o3_ugm3", "no2_ugm3"):
        assert live.known(quantity, "gios", "2026-06-20 10:00", when="2026-06-20 12:00") > 0


def test_history_waits_for_the_rate_limit_only_beside_a_daemon_that_is_issuing(live, fast_clock):
    live.configure(at(GRANICA, "gios"), window_days=150, limits={})
    live.run("observations")
    with daemon_lock(live.config.data_dir, ""):
        live.run("history")
        assert fast_clock.skipped == 0
        live.run("forecast")
        live.run("history")
    assert progress(live)["ozone from gios"][0] == 148
    assert busiest(live.providers.api.asked("archivalData"), 60) == 2


def test_the_days_of_an_outage_are_filled_in(live):
    live.configure(at(BELSK, "gios"), window_days=20, **OPEN_METEO)
    for when in ("2026-07-05 10:20", "2026-07-15 10:20"):
        for job in ("observations", "weather", "cams", "history"):
            live.run(job, when)
    assert len(live.ozone("gios")) == 30 * 24
    for name in ("ahead_temperature_c", "cams-ensemble"):
        assert (live.known(name, "gios", "2026-06-25 10:00", 21 * 24) > 0).all()
    live.providers.api.requests.clear()
    live.run("history", "2026-07-15 11:20")
    assert not live.providers.api.requests


def test_a_failing_piece_is_shown_and_tried_again_later(live):
    live.configure(at(BELSK, "gios"), at(GRANICA, "gios", "granica"))
    live.providers.api.trouble = {"BySensor/4600": Reply(b"odd")}
    assert live.run("history")["failed"] == 1
    assert "unknown shape" in progress(live)["ozone from gios"][1]
    assert len(live.ozone("granica")) == 18 * 24
    live.providers.api.trouble = {}
    live.run("history", "2026-07-15 11:20")
    assert progress(live)["ozone from gios"] == (18, None)


def test_history_leaves_imported_values_alone(live):
    live.configure(at(BELSK, "gios"))
    live.run("observations")
    store_observations(
        live.archive, hourly("gios", "2026-07-01 10:00", o3_ugm3=[99.9]), live.world.now, imported=True
    )
    live.run("history")
    assert live.ozone("gios")["2026-07-01 10:00"] == 99.9


@pytest.mark.parametrize("network", ["gios", "openaq"])
def test_a_cycle_for_100_stations_stays_inside_every_free_limit(live, fast_clock, network):
    live.world.places, live.world.history_days = many(100), 1
    stations = [at(place, network, place.name) for place in live.world.places]
    if network == "gios":  # looking up 100 stations' sensors takes the first hour
        live.configure(*stations, window_days=7)
        live.run("observations")
        live.providers.api.requests.clear()
    live.configure(*stations, window_days=7, limits={}, **OPEN_METEO)
    assert overruns(live.config) == []
    for job in ("observations", "weather", "cams", "history", "observations"):
        live.run(job)
    assert all(live.ozone(station["id"]) for station in stations)
    assert live.known("ahead_temperature_c", "S99", "2026-07-15 12:00") > 0
    limits = {"^openaq": 60, "gios/station": 2, "gios/archival": 2, "gios/data": 1500}
    for pattern, most in limits.items():
        if asked := live.providers.api.asked(pattern):
            assert busiest(asked, 60) <= most
    assert busiest(live.providers.api.asked("^open_meteo"), 60, weight) <= 600


def test_beyond_a_limit_the_user_is_told_before_it_is_hit(live, tmp_path):
    def told(count, network, **tables):
        return overruns(
            make_config(tmp_path, [at(place, network, place.name) for place in many(count)], **tables)
        )

    assert told(180, "openaq") == told(990, "eea", **OPEN_METEO) == []
    assert "fetch 180 of the 181 stations" in told(181, "openaq")[0]
    assert "8,008 of the 10,000 calls a day" in told(1001, "eea", **OPEN_METEO)[0]
    live.configure(*(at(place, "openaq", place.name) for place in many(4)), limits={"openaq": 1})
    record_overruns(live.archive, live.config, live.world.now)
    assert "fetch 3 of the 4 stations" in live.fault("rate limits")


def test_history_leaves_live_data_its_part_of_the_daily_limit(archive):
    ledger, meter = Ledger(archive.path), Meter("some", {86400: 100}, live_a_day=70)
    assert [ledger.take(meter, 15, for_history=True) == 0 for _ in range(3)] == [True, True, False]
    assert [ledger.take(meter, 35) == 0 for _ in range(3)] == [True, True, False]


def test_a_provider_that_asks_for_a_pause_gets_it_from_the_next_run_too(live):
    live.providers.api.trouble = {".": Reply(status=429, headers={"Retry-After": 600})}
    live.configure(at(BELSK, "openaq"))
    for _ in range(2):
        with pytest.raises(OzoneopsError, match="no room for a request for"):
            live.run("observations")
    assert len(live.providers.api.requests) == 1


def test_connections_share_a_limit_and_a_clock_set_back_frees_it(archive, monkeypatch):
    meter, waits = Meter("some", {3600: 10}), []
    work_through(range(30), lambda _: waits.append(Ledger(archive.path).take(meter, 1)), threads=5)
    assert waits.count(0) == 10
    yesterday = time.time() - 86400
    monkeypatch.setattr(time, "time", lambda: yesterday)
    assert Ledger(archive.path).take(meter, 1) == 0


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 8)), max_size=6))
def test_the_gaps_are_exactly_the_hours_not_fetched(archive, pieces):
    with archive.transaction():
        archive.connection.execute("DELETE FROM fetched_spans")
        for first, count in pieces:
            mark_fetched(archive, "some", 1, range(first, first + count))
    fetched = {hour for first, count in pieces for hour in range(first, first + count)}
    found = gaps(read_fetched(archive)["some", 1], range(5, 35))
    assert [hour for gap in found[::-1] for hour in gap] == sorted(set(range(5, 35)) - fetched)
