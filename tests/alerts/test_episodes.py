"""What a subscriber hears, and when."""

import pytest

from ozoneops.archive.alert_log import explain_mailing, open_alerts
from ozoneops.times import to_hour
from tests.alerts.world import DUTY, kind, text


def kinds(mails):
    return [kind(mail) for mail in mails]


def test_an_episode_is_a_warning_a_measurement_a_rise_and_an_all_clear_in_one_thread(world):
    mails = world.pass_hours(2, 150, 0.6) + world.pass_hours(1, [190, 170], 0.9)
    assert open_alerts(world.archive) == [("eu-information", [1, 2], 1719824400, True)]
    mails += world.pass_hours(1, [200, 195], 0.9) + world.pass_hours(1, [245, 220], 0.9)
    mails += world.pass_hours(1, 190, 0.4) + world.pass_hours(6, 150)
    assert kinds(mails) == ["warning", "measured", "measured", "all-clear"]
    assert mails[2]["Subject"] == "Ozone alert: 245 µg/m³ measured at A, Mon 1 Jul 14:00–15:00 CEST"
    names = [mail["Message-ID"] for mail in mails]
    assert [mail["In-Reply-To"] for mail in mails] == [None, *names[:3]]
    assert mails[3]["References"].split() == names[:3]
    assert "The highest reading was 245 µg/m³ at A" in text(mails[3])
    assert "did not come true" not in text(mails[3])
    assert open_alerts(world.archive) == []


def test_a_false_warning_is_owned_up_to_once_its_peak_has_passed(world):
    assert kinds(world.pass_hours(1, chance=0.5, peak_hour=15) + world.pass_hours(6)) == ["warning"]
    (clear,) = world.pass_hours(1)
    assert "The warning that ozone might pass 180 µg/m³ did not come true" in text(clear)


def test_a_wobbling_probability_sends_nothing_more(world):
    mails = [
        mail for chance in [0.26, 0.2, 0.3, 0.05, 0.25, 0.13] * 3 for mail in world.pass_hours(1, 150, chance)
    ]
    assert kinds(mails) == ["warning"]


def test_a_higher_rule_becoming_likely_is_announced_once(world):
    mails = world.pass_hours(1, chance=0.9)
    mails += [mail for alert in (0.4, 0.1, 0.4) for mail in world.pass_hours(1, chance=0.9, alert=alert)]
    assert ["240" in mail["Subject"] for mail in mails] == [False, True]


def test_a_further_station_waits_for_the_daily_update(world):
    mails = world.pass_hours(1, [190, 170], [0.9, 0]) + world.pass_hours(1, [170, 200], 0.9)
    mails += world.pass_hours(19, 150, 0.9)
    assert kinds(mails) == ["measured", "update"]
    assert "B: above 180 µg/m³ Mon 1 Jul 11:00–12:00 CEST" in text(mails[1])
    assert mails[1]["Date"].datetime.hour == 5


def test_an_exceedance_after_a_day_without_one_is_news_again(world):
    mails = world.pass_hours(1, 190, 0.9) + world.pass_hours(47, 150, 0.4) + world.pass_hours(1, 190, 0.9)
    assert kinds(mails) == ["measured", "update", "update", "measured"]


def test_a_measured_exceedance_alerts_without_any_forecast_and_only_once(world):
    assert kinds(world.pass_hours(1, [180.49, 150], None) + world.pass_hours(1, [180.5, 150], None)) == [
        "measured"
    ]
    assert world.alert() == []


@pytest.mark.parametrize("outage", [{"ozone": None}, {"chance": None}, {"ozone": [None, 120]}])
def test_missing_data_is_told_once_and_clears_nothing(world, outage):
    world.pass_hours(1, 190, 0.9)
    mails = world.pass_hours(60, **outage)
    assert kinds(mails).count("no-data") == 1
    assert ("At the other stations it is below" in text(mails[-1])) == (outage == {"ozone": [None, 120]})
    assert set(kinds(mails)) <= {"no-data", "update"} and len(mails) <= 2
    assert kinds(world.pass_hours(12))[-1] == "all-clear"


def test_a_warning_whose_hours_went_unmeasured_is_not_called_false(world):
    world.pass_hours(1, chance=0.9)
    (*_, clear) = world.pass_hours(6, None) + world.pass_hours(5)
    assert "we cannot say whether ozone passed 180" in text(clear)


def test_a_dead_station_does_not_swallow_the_next_warning(world):
    world.pass_hours(1, 190, 0.9)
    world.pass_hours(40, [None, 120])
    mails = world.pass_hours(1, [None, 120], [0, 0.8]) + world.pass_hours(32, [None, 120])
    assert (kinds(mails)[0], mails[0]["In-Reply-To"], kinds(mails)[-1]) == ("warning", None, "all-clear")


def test_a_slow_source_has_not_lost_its_data(world):
    world.wait(48)
    mails = []
    for hour in range(16):
        world.wait(1)
        for station in "ab":
            world.measure(station, [100 + hour], hours_ago=20)
        world.forecast(0.9 * (hour > 3))
        mails += world.alert()
    assert "no-data" not in kinds(mails) and "missing" not in text(mails[0])


@pytest.mark.parametrize(("hours_ago", "expected"), [(2, 1), (30, 1), (31, 0)])
def test_a_late_exceedance_is_mailed_as_past_for_30_hours(world, hours_ago, expected):
    world.wait(48)
    world.measure("a", [150, 170, 190, 170], hours_ago - 1)
    world.forecast()
    mails = world.alert() + world.pass_hours(8)
    assert [mail["Subject"][:25] for mail in mails] == ["Ozone was high: 190 µg/m³"] * expected


def test_an_exceedance_that_arrives_after_the_all_clear_is_mailed(world):
    world.pass_hours(1, chance=0.5)
    assert kinds(world.pass_hours(7)) == ["all-clear"]
    world.measure("a", [185], hours_ago=2)
    assert kinds(world.alert() + world.pass_hours(5)) == ["measured"]


def test_imported_readings_alert_nobody(world):
    world.wait(2)
    world.take_in("a", [170, 200], imported=True)
    assert world.alert() == []


def test_nothing_is_known_before_it_has_arrived(world):
    world.wait(3)
    world.measure("a", [150, 170, 200])
    world.forecast(0.9)
    world.wait(-0.1)
    assert world.alert() == []


def test_subscribers_choose_stations_rules_and_caution(make_world):
    choices = {
        "b-only": {"stations": ["b"]},
        "alert-only": {"rules": ["eu-alert"]},
        "high": {"caution": "high"},
        "normal": {},
        "low": {"caution": "low"},
        "measured": {"caution": "measured-only"},
    }
    world = make_world(
        subscribers=[{"email": f"{name}@example.org"} | keys for name, keys in choices.items()]
    )
    steps = [(150, 0.125), (150, 0.25), (150, 0.625), (190, 0.99)]
    heard = [{mail["To"].split("@")[0] for mail in world.pass_hours(1, [o3, 150], [p, 0])} for o3, p in steps]
    assert heard == [{"high"}, {"normal"}, {"low"}, {"high", "normal", "low", "measured"}]
    why = {
        each.subscriber.split("@")[0]: each.reason
        for each in explain_mailing(world.archive, 1, to_hour(world.now) - 1)
    }
    assert why["low"] == "mailed: warning (sent)"
    assert why["b-only"] == "not subscribed to this station"
    assert why["high"].startswith("an episode is open")
    assert why["measured"].startswith("no chance reached")
    assert explain_mailing(world.archive, 2, to_hour(world.now) + 1)[0].reason.endswith(
        "did not run on this issue"
    )


def test_an_8_hour_rule_waits_for_the_whole_window(make_world):
    world = make_world(subscribers=[{"rules": ["eu-target"]}])
    assert world.pass_hours(1, 140) + world.pass_hours(1, 130) == []
    (mail,) = world.pass_hours(1, 130)
    assert mail["Subject"].startswith("Ozone is high: up to 123 µg/m³ over 8 hours measured at A and B")


def test_the_us_rule_speaks_in_ppb(make_world):
    (mail,) = make_world(["a"], [{"rules": ["us-naaqs"]}]).pass_hours(8, 156)[-1:]
    assert "measured 73 ppb over 8 hours (US AQI 108), above the US standard of 70 ppb" in text(mail)


def test_quiet_hours_hold_back_all_but_the_highest_rule(make_world):
    world = make_world(subscribers=[{"quiet_hours": "10:30-14:00"}])
    assert world.pass_hours(1, 190, 0.9) + world.pass_hours(2, 150, 0.9) == []
    assert explain_mailing(world.archive, 1, to_hour(world.now)) == [(DUTY, False, "quiet hours")]
    assert world.pass_hours(1, 150, 0.9)[0]["Subject"].startswith("Ozone was high")
    world.pass_hours(20, 150, 0.9)
    assert kinds(world.pass_hours(1, 150, 0.9, alert=0.5)) == ["warning"]


def test_the_daily_outlook_comes_once_at_its_local_hour(make_world):
    world = make_world(subscribers=[{"outlook_at": "07:00", "timezone": "America/Lima"}])
    mails = world.pass_hours(30) + world.alert()
    assert [(kind(mail), mail["Date"].datetime.hour) for mail in mails] == [("outlook", 12)] * 2


def test_a_removed_station_sends_no_all_clear(world):
    world.pass_hours(1, [190, 120], [0.9, 0])
    world.configure(["b"])
    (mail,) = world.pass_hours(30)
    assert kind(mail) == "unwatched" and "It may still be high" in text(mail)


def test_an_all_clear_leaves_out_a_removed_station(world):
    world.pass_hours(1, 190, 0.9)
    world.configure(["b"])
    (mail,) = world.pass_hours(10)
    assert mail["Subject"].startswith("Ozone all-clear: B below")
    assert "says nothing of A" in text(mail)


def test_a_dropped_rule_or_subscriber_ends_the_episode_without_a_word(make_world):
    world = make_world(subscribers=[{}, {"email": "leaver@example.org"}])
    world.pass_hours(1, 190, 0.9)
    world.configure(["a", "b"], subscribers=[{"email": DUTY, "rules": ["eu-alert"]}])
    assert world.pass_hours(10) == []
    assert world.archive.value("SELECT count(*) FROM episodes WHERE outcome = 'lapsed'") == 2


def test_a_clock_set_back_sends_nothing(world):
    world.pass_hours(1, 150, 0.9)
    world.pass_hours(1, 190, 0.9)
    world.wait(-1)
    assert world.alert() == []
    world.wait(1)
    assert world.alert() == []


def test_an_episode_opened_by_a_clock_running_ahead_goes_on_as_any_other(world):
    world.wait(24)
    world.pass_hours(1, None, 0.9)
    world.wait(-25)
    assert kinds(world.pass_hours(4, 190, 0.9) + world.pass_hours(5)) == ["measured", "all-clear"]


def test_a_second_peak_that_was_still_on_its_way_at_the_all_clear_is_mailed(make_world):
    world, mails = make_world(["a"], fresh=True), []
    for ozone in [150, 190, 170, 170, 170, 170, 195, 170, 150]:
        world.wait(1)
        world.measure("a", [ozone], hours_ago=3)
        world.forecast()
        mails += world.alert()
    assert kinds(mails) == ["measured", "all-clear", "measured"]
    assert "195 µg/m³" in mails[2]["Subject"]


def test_an_all_clear_on_late_readings_says_how_late_they_are(make_world):
    world, mails = make_world(["a"], fresh=True), []
    for ozone in [190, 170, 160, 150, 140]:
        world.wait(1)
        world.measure("a", [ozone], hours_ago=5)
        world.forecast()
        mails += world.alert()
    assert "from Mon 1 Jul 10:00 CEST on this rests on the forecast" in text(mails[-1])


def test_a_slow_stations_exceedance_is_not_lost_in_a_fast_ones_all_clear(make_world):
    world, mails = make_world(fresh=True), []
    for fast, slow in zip([190, *[150] * 7], [*[150] * 6, 200, 150], strict=True):
        world.wait(1)
        world.measure("a", [fast])
        world.measure("b", [slow], hours_ago=4)
        world.forecast()
        mails += world.alert()
    assert kinds(mails) == ["measured", "all-clear", "measured"]
    assert "200 µg/m³ measured at B" in mails[2]["Subject"]


def test_imported_readings_above_the_limit_allow_no_all_clear(world):
    mails = world.pass_hours(1, [170, 165], 0.5, peak_hour=9)
    for ozone in (185, 190, 195, 200, 205):
        world.wait(1)
        world.take_in("a", [ozone], imported=True)
        world.measure("b", [170])
        world.forecast()
        mails += world.alert()
    assert kinds(mails) == ["warning"]
    assert kinds(world.pass_hours(4, 150)) == ["all-clear"]
