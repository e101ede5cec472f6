"""What the operator is told, and can do by hand."""

import json

import pytest

from ozoneops.archive.health import record_attempt
from ozoneops.service import clock
from ozoneops.service.manual_alerts import cancel_warning, hours_from, issue_warning
from tests.alerts.test_settings import DUTY as SUBSCRIPTION
from tests.alerts.test_settings import MAIL, written
from tests.alerts.world import OPERATOR, kind, parse, text
from tests.support import cli

WITH_OPERATOR = {"maildir": "mail", "operator": OPERATOR}


def test_a_silent_station_is_one_mail_a_daily_reminder_and_one_on_recovery(make_world):
    world = make_world(mail=WITH_OPERATOR)
    mails = world.pass_hours(50, [None, 100]) + world.pass_hours(30)
    assert [text(mail).split()[0] for mail in mails] == ["NEW:", "STILL:", "RECOVERED,"]
    assert {mail["To"] for mail in mails} == {OPERATOR}


def test_one_provider_down_is_one_mail(make_world):
    world, mails = make_world(list("abcdef"), mail=WITH_OPERATOR), []
    for _ in range(20):
        with world.archive.transaction():
            record_attempt(world.archive, "source", "folder", world.now, "no such folder")
        mails += world.pass_hours(1, None)
    assert ["no such folder" in mail["Subject"] for mail in mails] == [True]


def test_a_warning_by_hand_stands_whatever_the_forecast_says(make_world):
    world = make_world(
        subscribers=[{"caution": "measured-only"}, {"email": "b@example.org", "stations": ["b"]}]
    )
    issue_warning(world.archive, world.config, ["a"], "eu-alert", hours_from(world.now, 6), "me", "Smoke.")
    (warning,) = world.pass_hours(8)
    assert warning["Subject"] == "Ozone warning: A may pass 240 µg/m³ until Mon 1 Jul 16:00 CEST"
    assert "by hand, until Mon 1 Jul 16:00 CEST: Smoke." in text(warning)
    assert [kind(mail) for mail in world.pass_hours(1)] == ["all-clear"]


def test_a_cancelled_warning_stays_off_but_a_measurement_still_alerts(world):
    world.pass_hours(1, 150, 0.9)
    cancel_warning(world.archive, world.config, [], hours_from(world.now, 24), "me", "Storms came early.")
    (cancelled,) = world.alert() + world.pass_hours(3, 150, 0.9)
    assert kind(cancelled) == "cancelled" and "Storms came early." in text(cancelled)
    assert [kind(mail) for mail in world.pass_hours(1, 190, 0.9)] == ["measured"]


def test_a_measured_exceedance_voids_a_cancellation_so_that_no_false_all_clear_follows(world):
    world.pass_hours(1, 150, 0.9)
    cancel_warning(world.archive, world.config, [], hours_from(world.now, 48), "me", "Storms are coming.")
    mails = world.alert() + world.pass_hours(1, [190, 150], 0.9) + world.pass_hours(12, 150, 0.9)
    assert [kind(mail) for mail in mails] == ["cancelled", "measured"]


@pytest.mark.parametrize("newest", [195, 150])
def test_a_cancellation_does_not_hide_a_reading_that_is_still_high(world, newest):
    world.pass_hours(1, [190, 150], 0.9)
    world.pass_hours(1, [newest, 150], 0.9)
    cancel_warning(world.archive, world.config, [], hours_from(world.now, 24), "me", "Storms are coming.")
    (cancelled,) = world.alert() + world.pass_hours(6, 150, 0.9)
    assert ("The newest reading at A was still above the limit" in text(cancelled)) == (newest == 195)


def test_the_daily_update_says_that_a_warning_is_the_operators(world):
    issue_warning(world.archive, world.config, ["a"], "eu-alert", hours_from(world.now, 48), "me", "Smoke.")
    _, update = world.pass_hours(22)
    assert update["Subject"] == "Ozone update: A may pass 240 µg/m³ until Wed 3 Jul 10:00 CEST"
    assert "Smoke." in text(update)


def test_cancelling_one_station_of_two_is_an_update(world):
    world.pass_hours(1, 150, 0.9)
    cancel_warning(world.archive, world.config, ["a"], hours_from(world.now, 24), "me", "A is in fog.")
    (update,) = world.alert() + world.alert()
    assert update["Subject"].startswith("Ozone update: B may pass") and "A is in fog." in text(update)
    cancel_warning(world.archive, world.config, ["b"], hours_from(world.now, 24), "me", "So is B.")
    assert [kind(mail) for mail in world.alert()] == ["cancelled"]


@pytest.fixture
def alerts(tmp_path):
    path = written(tmp_path, MAIL + SUBSCRIPTION)
    return lambda *arguments: cli("--config", path, "alerts", *arguments)


def test_issue_and_cancel_are_mailed_and_on_the_record(alerts, tmp_path):
    assert "Sent: 1" in alerts("issue", "--reason", "[bold]Smoke\x1b[2J").stdout
    assert "Sent: 1" in alerts("cancel", "--reason", "Rain").stdout
    listed = json.loads(alerts("--json").stdout)
    assert [(row["kind"], row["state"]) for row in listed["deliveries"]] == [
        ("cancelled", "sent"),
        ("warning", "sent"),
    ]
    assert {row["action"] for row in listed["manual_warnings"]} == {"issue", "cancel"}
    assert {row["outcome"] for row in listed["episodes"]} == {"cancelled"}
    table = alerts().stdout
    assert "[bold]Smoke" in table and "\x1b" not in table and "duty@example.org" in table


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["issue", "--station", "belks", "--reason", "x"], 2, "--station: there is no station 'belks'"),
        (["issue", "--rule", "red", "--reason", "x"], 2, "--rule: there is no rule 'red'"),
        (["issue", "--rule", "who", "--reason", "x"], 2, "nobody follows"),
        (["issue", "--reason", " "], 2, "--reason: empty"),
        (["cancel", "--reason", "x"], 1, "no warning is open"),
        (["test", "--to", "nobody"], 2, "--to: 'nobody' is not a mail address"),
    ],
)
def test_a_wrong_call_says_why(alerts, arguments, status, message):
    result = alerts(*arguments)
    assert result.exit_code == status and message in result.stderr


def test_the_sample_is_marked_and_reaches_no_subscriber(alerts, tmp_path):
    assert alerts("test", "--to", "me@example.org").exit_code == 0
    (mail,) = (parse(path.read_bytes()) for path in tmp_path.glob("mail/new/*"))
    assert (mail["To"], mail["Subject"][:27]) == ("me@example.org", "[TEST] Ozone warning: Belsk")
    assert text(mail).startswith("TEST: this is not a real alert.")
    assert abs((mail["Date"].datetime - clock.now()).total_seconds()) < 600
