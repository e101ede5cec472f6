"""A faulty analyser alarms nobody but the operator, and hides no real episode."""

import shlex

import pandas as pd
import pytest

from ozoneops.service.readings.intake import store_observations
from ozoneops.sources.folder import read_stations
from tests.alerts.world import DUTY, OPERATOR, kind, text
from tests.support import station, utc

WITH_OPERATOR = {"maildir": "mail", "operator": OPERATOR}


def heard(mails):
    return [(mail["To"], kind(mail)) for mail in mails]


@pytest.fixture
def world(make_world):
    return make_world(mail=WITH_OPERATOR)


def test_a_doubted_reading_goes_to_the_operator_alone_and_once(world):
    mails = (
        world.pass_hours(1, [400, 120], reviewed=True)
        + world.pass_hours(1, [420, 120], reviewed=True)
        + world.pass_hours(3)
    )
    assert heard(mails) == [(OPERATOR, "operator")]
    assert shlex.join(["flag", "restore", "a", "--from", "2024-07-01T08:00"]) in text(mails[0])


def test_the_operator_can_vouch_for_it(world):
    world.pass_hours(1, [400, 120], reviewed=True)
    world.rule_on("a", 0, excluded=False)
    assert heard(world.alert()) == [(DUTY, "measured")]


def test_a_neighbour_supports_it_an_hour_later(make_world):
    world = make_world(subscribers=[{"stations": ["a"]}])
    assert world.pass_hours(1, [260, 130], reviewed=True) == []
    (mail,) = world.pass_hours(1, [None, 210], reviewed=True)
    assert "260 µg/m³ measured at A" in mail["Subject"]


def test_a_far_station_supports_nothing(make_world):
    world = make_world([station("a"), station("b", 30)], [{"stations": ["a"]}])
    assert world.pass_hours(1, [260, 210], reviewed=True) == []


@pytest.mark.parametrize(("ozone", "counts"), [(260, True), (450, False)])
def test_the_forecast_supports_only_what_it_comes_near(make_world, ozone, counts):
    world = make_world(["a"], mail=WITH_OPERATOR)
    world.forecast(0.9, peak=220, peak_hour=8)
    world.alert()
    assert heard(world.pass_hours(1, ozone, 0.9, reviewed=True)) == [(DUTY, "measured")] * counts + [
        (OPERATOR, "operator")
    ]


@pytest.mark.parametrize(("neighbour", "expected"), [(0.0, []), (0.2, ["warning"])])
def test_a_wild_analysers_forecast_needs_a_neighbour_too(make_world, neighbour, expected):
    assert [
        kind(mail) for mail in make_world().pass_hours(1, [400, 120], [0.9, neighbour], reviewed=True)
    ] == expected


def test_a_withdrawn_reading_is_corrected_and_ends_its_episode(world):
    (alert,) = world.pass_hours(1, [195, 130])
    world.rule_on("a", 0, excluded=True)
    (correction,) = world.alert() + world.pass_hours(12)
    assert correction["Subject"] == "Ozone correction: 195 µg/m³ at A, Mon 1 Jul 10:00 CEST, is withdrawn"
    assert correction["In-Reply-To"] == alert["Message-ID"]
    assert heard(world.pass_hours(1, 190)) == [(DUTY, "measured")]


@pytest.mark.parametrize(("revised", "expected"), [(185, []), (175, ["correction"])])
def test_a_revision_after_the_all_clear_is_corrected_if_it_falls_below_the_limit(world, revised, expected):
    world.pass_hours(1, [195, 150])
    world.pass_hours(50, 150)
    world.take_in("a", [revised], hours_ago=50)
    assert [kind(mail) for mail in world.alert() + world.alert()] == expected


@pytest.mark.parametrize("fault", ["2013-04-08 09:00", "2013-11-23 13:00"])
def test_the_beijing_faults_mail_no_subscriber(make_world, shared, fault):
    folder = shared / "data/beijing"
    world = make_world(read_stations(folder), mail=WITH_OPERATOR, fresh=True)
    readings = pd.read_csv(folder / "observations.csv.gz", usecols=["station", "time", "o3_ugm3"])
    days = pd.date_range(end=fault, periods=5).shift(2).strftime("%Y-%m-%d")
    readings = readings[readings.time.str[:10].isin(days)]
    store_observations(world.archive, readings.assign(time=pd.to_datetime(readings.time)), utc("2014-01-01"))
    world.now = utc(fault) - pd.Timedelta(hours=24)
    mails = world.pass_hours(60, None, None)
    assert {mail["To"] for mail in mails} == {OPERATOR}
    assert any("DOUBTED" in text(mail) for mail in mails)
