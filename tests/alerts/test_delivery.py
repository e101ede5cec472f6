"""Through a real SMTP server: no alert is lost, and the only duplicate is the unavoidable one."""

import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pkgutil import resolve_name

import pytest

from ozoneops.alerts.transport import check_server
from ozoneops.archive import Archive
from ozoneops.archive.alert_log import outbox_state
from ozoneops.errors import OzoneopsError
from ozoneops.service.alerting import raise_alerts
from ozoneops.times import to_seconds
from tests.alerts.mail_server import PASSWORD, MailServer
from tests.alerts.world import DUTY, OPERATOR, World, html, kind, text

SCHOOL = "school@example.org"
BOTH = [{}, {"email": SCHOOL}]


@pytest.fixture
def server(request, tmp_path, monkeypatch):
    monkeypatch.setenv("OZONEOPS_SMTP_PASSWORD", PASSWORD)
    running = MailServer(tmp_path, getattr(request, "param", "starttls")).start()
    yield running
    running.stop()


@pytest.fixture
def world(archive, tmp_path, server):
    """A warning is due for two subscribers."""
    ready = World(archive, tmp_path, subscribers=BOTH, mail=server.keys | {"operator": OPERATOR})
    ready.forecast(0.9)
    return ready


def states(world):
    return [row["state"] for row in world.archive.rows("SELECT state FROM deliveries ORDER BY delivery")]


def recipients(server):
    return [recipient for recipient, _ in server.received]


@pytest.mark.parametrize("server", ["starttls", "tls", "none"], indirect=True)
def test_each_subscriber_gets_their_own_mail_once(world, server):
    check_server(world.config.mail)
    world.alert()
    world.alert()
    assert recipients(server) == [mail["To"] for mail in server.mails] == [DUTY, SCHOOL]


@pytest.mark.parametrize(
    ("server", "keys", "message"),
    [
        ("starttls", {"ca_file": None}, "untrusted certificate"),
        ("tls", {"ca_file": None}, "untrusted certificate"),
        ("starttls", {"host": "localhost"}, "untrusted certificate"),
        ("starttls", {"ca_file": "absent.pem"}, "mail.ca_file"),
        ("none", {"security": "starttls"}, "STARTTLS extension not supported"),
        ("none", {"security": "tls"}, "TLS failed"),
        ("starttls", {"username": "other"}, "the login was refused"),
        ("starttls", {"username": None}, "530"),
    ],
    indirect=["server"],
)
def test_a_wrong_set_up_sends_nothing_and_loses_nothing(world, server, keys, message):
    world.configure(["a", "b"], mail=server.keys | keys)
    with pytest.raises(OzoneopsError, match=message) as fault:
        world.alert()
    assert PASSWORD not in str(fault.value)
    assert (server.received, states(world)) == ([], ["queued"] * 2)
    world.configure(["a", "b"], mail=server.keys)
    world.alert()
    assert recipients(server) == [DUTY, SCHOOL]


def test_after_hours_of_outage_old_mail_is_marked_and_the_newest_comes_last(world, server):
    server.stop()
    for ozone in (150, 170, 190):
        with pytest.raises(OzoneopsError, match="wait in the outbox"):
            world.pass_hours(1, ozone, 0.9)
    assert outbox_state(world.archive, to_seconds(world.now)).queued == 5  # one is for the operator
    server.start()
    world.pass_hours(1, 195, 0.9)
    warning, measured = (mail for mail in server.mails if mail["To"] == DUTY)
    assert warning["Subject"].startswith("[Delayed, out of date] Ozone warning")
    assert all("could not be delivered in time" in body(warning) for body in (text, html))
    assert measured["Subject"].startswith("Ozone is high")


def test_a_warning_past_its_hours_is_marked_though_nothing_followed_it(world, server):
    server.on_step = lambda step, *_: step == "rcpt" and "451 Later"
    world.alert()
    server.on_step = lambda *_: None
    world.wait(7)
    world.measure("a", [170] * 7)
    world.measure("b", [170] * 7)
    world.forecast(0.2)
    world.alert()
    assert states(world) == ["sent-late"] * 2


def test_a_warning_of_two_afternoons_is_current_after_the_first(archive, tmp_path, server):
    world = World(archive, tmp_path, mail=server.keys)
    server.on_step = lambda step, *_: step == "rcpt" and "451 Later"
    world.pass_hours(1, chance=0.9, peak_hour=8)
    server.on_step = lambda *_: None
    world.wait(2)
    world.alert()
    assert states(world) == ["sent"] and " and Tue 2 Jul" in server.mails[0]["Subject"]


def test_mail_that_is_put_off_for_an_hour_is_reported_to_the_operator(world, server):
    server.on_step = lambda step, recipient, _: (step, recipient) == ("rcpt", DUTY) and "452 Mailbox full"
    world.alert()
    assert recipients(server) == [SCHOOL]
    world.pass_hours(2, chance=0.9)
    assert recipients(server) == [SCHOOL, OPERATOR]
    assert "Mail has been waiting since 2024-07-01 08:00 UTC: 452 Mailbox full" in text(server.mails[1])


@pytest.mark.parametrize("refused_at", ["rcpt", "data"])
def test_a_4xx_is_retried_with_back_off_under_the_same_id(world, server, refused_at):
    tried, start = [], world.now

    def greylist(step, recipient, _):
        if (step, recipient) == (refused_at, DUTY):
            tried.append(round((world.now - start).total_seconds() / 60))
            return "451 Try later" if len(tried) < 5 else None
        return None

    server.on_step = greylist
    world.alert()
    queued_as = world.archive.value("SELECT message_id FROM deliveries WHERE state = 'queued'")
    for _ in range(20):
        world.wait(1 / 60)
        world.alert()
    assert tried == [0, 1, 2, 7, 17]
    assert (recipients(server), server.mails[1]["Message-ID"]) == ([SCHOOL, DUTY], queued_as)


@pytest.mark.parametrize("refused_at", ["rcpt", "data"])
def test_a_5xx_is_final_for_that_recipient_and_the_operator_is_told(world, server, refused_at):
    server.on_step = lambda step, recipient, _: (step, recipient) == (refused_at, DUTY) and "550 No such user"
    world.alert()
    world.pass_hours(2, chance=0.9)
    assert (recipients(server), states(world)) == ([SCHOOL, OPERATOR], ["failed", "sent", "sent"])
    assert f"{DUTY}, and not tried again: 550 No such user" in text(server.mails[1])


def test_a_refused_operator_starts_no_loop(world, server):
    server.on_step = lambda step, *_: step == "rcpt" and "550 No"
    world.pass_hours(3, chance=0.9)
    assert states(world) == ["failed"] * 3


def test_a_failed_quit_is_still_a_delivery(world, server):
    server.on_step = lambda step, _, smtp: step == "quit" and smtp.transport.abort()
    world.alert()
    assert states(world) == ["sent"] * 2


def test_a_server_that_throttles_gets_everything_in_the_end(archive, tmp_path, server):
    archive.trade_safety_for_speed()
    everyone = [f"s{number}@example.org" for number in range(120)]
    world = World(archive, tmp_path, subscribers=[{"email": each} for each in everyone], mail=server.keys)
    world.forecast(0.9)
    on_connection, allowed = Counter(), 0

    def throttle(step, _, smtp):
        if step == "mail":
            on_connection[smtp] += 1
            if on_connection[smtp] > 25:
                return "421 Too many on one connection"
        return step == "rcpt" and len(server.received) >= allowed and "452 Slow down"

    server.on_step = throttle
    for allowed in (50, 100, 150):
        world.alert()
        assert len(server.received) == min(allowed, 120)
        world.wait(5 / 60)
    assert sorted(recipients(server)) == sorted(everyone)


def test_per_minute_paces_the_mail(world, server, monkeypatch):
    pauses = []
    monkeypatch.setattr("ozoneops.alerts.delivery.time.sleep", pauses.append)
    world.configure(["a", "b"], mail=server.keys | {"per_minute": 1})
    world.alert()
    assert pauses[0] == 0 and 0 < pauses[1] <= 60


def test_mail_for_someone_who_has_left_is_dropped(world, server):
    server.on_step = lambda step, *_: step == "rcpt" and "451 Later"
    world.alert()
    server.on_step = lambda *_: None
    world.configure(["a", "b"], subscribers=BOTH[1:])
    world.alert()
    assert (recipients(server), states(world)) == ([SCHOOL], ["dropped", "sent"])


def run_job(world):
    with Archive(world.archive.path) as archive:
        raise_alerts(archive, world.config, world.now)


def test_two_jobs_at_once_double_nothing(world, server):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_job, [world] * 2))
    assert recipients(server) == [DUTY, SCHOOL]


def die_on(place, call):
    """Make this process kill itself just before its `call`-th call of the function at `place`."""
    module, _, name = place.rpartition(".")
    real, calls = resolve_name(place), iter(range(1, 100))

    def fatal(*arguments):
        if next(calls) == call:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments)

    setattr(resolve_name(module), name, fatal)


def start_child(world, before):
    world.archive.close()  # a connection must not cross a fork
    child = multiprocessing.get_context("fork").Process(target=lambda: (before(), run_job(world)))
    child.start()
    return child


def finish(world, server, child, repeats):
    child.join()
    with Archive(world.archive.path) as world.archive:
        world.alert()
        world.alert()
        assert states(world) == ["sent"] * 2
        assert world.archive.value("PRAGMA integrity_check") == "ok"
    assert {kind(mail) for mail in server.mails} == {"warning"}
    assert len(server.received) == 2 + repeats
    assert sorted(who for who, _ in {(mail["To"], mail["Message-ID"]) for mail in server.mails}) == [
        DUTY,
        SCHOOL,
    ]
    assert len(list(world.folder.glob("var/report/cap/*.xml"))) == 1


@pytest.mark.parametrize(
    ("place", "call", "repeats"),
    [
        ("archive.outbox.enqueue", 2, 0),
        ("archive.outbox.add_cap_alert", 1, 0),
        ("alerts.cap.mark_cap_published", 1, 0),
        ("alerts.delivery.connect", 1, 0),
        ("archive.outbox.begin_attempt", 2, 0),
        ("archive.outbox.end_delivery", 1, 1),
        ("archive.outbox.end_delivery", 2, 1),
    ],
)
def test_kill_9_at_each_of_our_steps(world, server, place, call, repeats):
    child = start_child(world, lambda: die_on(f"ozoneops.{place}", call))
    finish(world, server, child, repeats)
    assert child.exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("fatal_step", "sent", "repeats"),
    [
        *((step, signal.SIGKILL, 0) for step in ("login", "mail", "rcpt", "data", "quit")),
        ("accepted", signal.SIGKILL, 1),
        ("accepted", signal.SIGTERM, 0),
    ],
)
def test_a_signal_at_each_step_of_smtp(world, server, fatal_step, sent, repeats):
    started, struck = threading.Event(), []

    def strike(step, *_):
        if step != fatal_step or struck:
            return None
        struck.append(started.wait())
        os.kill(child.pid, sent)
        time.sleep(0.05)
        return step == "data" and "451 Not stored"

    server.on_step = strike
    child = start_child(world, lambda: None)
    started.set()
    finish(world, server, child, repeats)
    assert child.exitcode == -sent


def test_a_lost_250_is_sent_again_under_the_same_id(world, server):
    server.on_step = lambda step, _, smtp: (
        step == "accepted" and len(server.received) == 1 and smtp.transport.abort()
    )
    with pytest.raises(OzoneopsError):
        world.alert()
    world.alert()
    assert sorted(Counter(mail["Message-ID"] for mail in server.mails).values()) == [1, 2]
