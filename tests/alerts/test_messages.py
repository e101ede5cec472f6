"""What a mail and a CAP alert hold."""

import re
from io import BytesIO
from xml.etree import ElementTree

import pytest
from PIL import Image

from ozoneops.archive.runs import store_runs
from ozoneops.errors import OzoneopsError
from ozoneops.service.manual_alerts import cancel_warning, hours_from
from tests.alerts.world import html, parse, text
from tests.support import hourly, station

CAMS = {"cams-ensemble": 150, "cams-emep": 130, "cams-silam": 170}
CAP, ATOM = "{urn:oasis:names:tc:emergency:cap:1.2}", "{http://www.w3.org/2005/Atom}"
ALERT_ORDER = "identifier sender sent status msgType scope references info"
INFO_ORDER = (
    "language category event responseType urgency severity certainty effective onset expires senderName "
    "headline description instruction web parameter area"
)


def test_a_warning_says_where_how_high_when_and_what_to_do(make_world):
    mail_keys = {
        "maildir": "mail",
        "sender": "Ozon Śląsk <o3@example.org>",
        "unsubscribe": "list@example.org",
    }
    world = make_world([station("belsk", source="gios:X")], mail=mail_keys)
    world.pass_hours(12, 100)
    weather = hourly("belsk", "2024-07-02 00:00", temperature_c=[33.0] * 24, wind_speed_ms=[2.0] * 24)
    store_runs(world.archive, "weather", weather, "open-meteo", world.now)
    (mail,) = world.pass_hours(1, 100, 0.72, peak=195, others=CAMS)
    assert (
        mail["Subject"]
        == "Ozone warning: Belsk may pass 180 µg/m³ (peak near 195), Tue 2 Jul 13:00–18:00 CEST"
    )
    for body in (text(mail), html(mail)):
        for fact in (
            "peak near 195 µg/m³ (90% range 175–215)",
            "Chance of passing 180 µg/m³: 72%",
            "CAMS says 150 (its models: 130–170)",
            "is worsening",
            "33 °C with a wind of 2 m/s",
            "asthma",
            "avoid hard effort",
            "traffic",
            "GIOŚ",
            "Open-Meteo",
            "list@example.org",
        ):
            assert fact in body
        assert "not yet calibrated" not in body
    assert mail["From"] == "Ozon Śląsk <o3@example.org>"
    assert mail["Date"].datetime == world.now
    assert mail["Auto-Submitted"] == "auto-generated"
    assert mail["List-Unsubscribe"] == "<mailto:list@example.org?subject=unsubscribe>"
    (plot,) = (part for part in mail.walk() if part.get_content_type() == "image/png")
    assert f"cid:{plot['Content-ID'].strip('<>')}" in html(mail)
    assert Image.open(BytesIO(plot.get_content())).size == (600, 280) and len(plot.get_content()) < 20_000


def test_a_warning_names_both_afternoons_that_it_spans(world):
    world.pass_hours(4)
    (mail,) = world.pass_hours(1, chance=0.9, peak=200)
    assert mail["Subject"].endswith("Mon 1 Jul 15:00–18:00 CEST and Tue 2 Jul from 13:00 CEST")


def test_an_uncalibrated_station_says_so(world):
    (mail,) = world.pass_hours(1, chance=[0.5, 0], calibrated=False)
    assert "The forecast for A is not yet calibrated" in text(mail)


def test_subscribers_share_one_rendering_and_see_no_other_address(make_world):
    world = make_world(
        subscribers=[{"email": f"s{n}@example.org", "caution": c} for n, c in enumerate(["high", "low"])]
    )
    mails = world.pass_hours(1, chance=0.9)
    assert [re.findall(r"s\d@", mail.as_string()) for mail in mails] == [["s0@"], ["s1@"]]
    assert mails[0]["Message-ID"] != mails[1]["Message-ID"]
    assert world.archive.value("SELECT count(*) FROM messages") == 1


@pytest.mark.parametrize(
    "name",
    [
        "Racibórz\r\nBcc: x@example.org",
        "<script>&amp;{{ 1 }}",
        "=?utf-8?q?x=0Ay?=",
        "a\x1esubject\x1eb\u2028c",
        "北京" * 300,
    ],
)
def test_names_stay_text(make_world, tmp_path, name):
    (mail,) = make_world([station("a", name=name)]).pass_hours(1, 190, 0.9)
    shown = " ".join(name.split())
    assert shown in mail["Subject"] and shown in text(mail)
    assert mail["Bcc"] is None and not mail.defects and "<script" not in html(mail)
    (raw,) = (path.read_bytes() for path in tmp_path.glob("mail/new/*"))
    assert raw.isascii() and max(map(len, raw.splitlines())) <= 998
    (alert,) = cap_alerts(tmp_path)
    assert alert.findtext(f".//{CAP}areaDesc") == shown


def with_templates(make_world, folder, wording):
    (folder / "own").mkdir()
    (folder / "own/wording.txt").write_text(
        '{% extends "shipped/wording.txt" %}' + wording, encoding="utf-8-sig"
    )
    return make_world(mail={"maildir": "mail", "templates": "own"})


def test_an_agency_replaces_parts_of_the_wording(make_world, tmp_path):
    subject = "{% block subject %}Ozon: {{ stations[0] }}, {{ limit(rule) }}{% endblock %}"
    world = with_templates(make_world, tmp_path, subject + "{% block advice %}Zostań w domu.{% endblock %}")
    (mail,) = world.pass_hours(1, chance=0.9)
    assert mail["Subject"] == "Ozon: A, 180 µg/m³"
    assert "Zostań w domu." in text(mail) and "Zostań w domu." in html(mail) and "asthma" not in text(mail)


@pytest.mark.parametrize("wording", ["{% block advice %}{{ misspelt }}{% endblock %}", "{% block %}"])
def test_a_broken_template_costs_no_warning(make_world, tmp_path, wording):
    world = with_templates(make_world, tmp_path, wording)
    with pytest.raises(OzoneopsError, match=r"mail\.templates: .* the shipped templates were used"):
        world.pass_hours(1, chance=0.9)
    (mail,) = (parse(path.read_bytes()) for path in tmp_path.glob("mail/new/*"))
    assert "asthma" in text(mail)


def test_a_label_marks_mail_and_cap_and_the_subject_can_be_kept(make_world, tmp_path):
    world = make_world(mail={"maildir": "mail", "label": "SIMULATED", "same_subject": True})
    first, second = world.pass_hours(1, 150, 0.9) + world.pass_hours(1, 190, 0.9)
    assert first["Subject"].startswith("[SIMULATED] ") and "SIMULATED: this is not a real alert" in html(
        first
    )
    assert second["Subject"] == f"Re: {first['Subject']}"
    assert {alert.findtext(CAP + "status") for alert in cap_alerts(tmp_path)} == {"Exercise"}


def cap_alerts(folder):
    """Oldest first, as the index names them."""
    index = ElementTree.parse(folder / "var/report/cap/index.atom")
    names = [link.get("href") for link in index.iterfind(f"{ATOM}entry/{ATOM}link")]
    return [ElementTree.parse(folder / "var/report/cap" / name).getroot() for name in reversed(names)]


def test_cap_alerts_follow_the_episode_even_without_subscribers(make_world, tmp_path):
    world = make_world(subscribers=[])
    for hours, ozone, chance in [(1, 150, 0.4), (1, 190, 0.9), (8, 150, 0), (1, 150, 0.8)]:
        world.pass_hours(hours, ozone, chance)
    cancel_warning(world.archive, world.config, [], hours_from(world.now, 5), "me", "Rain.")
    world.alert()
    alerts = cap_alerts(tmp_path)
    fields = ("msgType", "responseType", "certainty")
    assert [tuple(alert.findtext(f".//{CAP}{name}") for name in fields) for alert in alerts] == [
        ("Alert", "Prepare", "Possible"),
        ("Update", "Avoid", "Observed"),
        ("Update", "AllClear", "Observed"),
        ("Alert", "Prepare", "Likely"),
        ("Cancel", "None", "Unknown"),
    ]
    names = [
        ",".join(each.findtext(CAP + name) for name in ("sender", "identifier", "sent")) for each in alerts
    ]
    assert alerts[2].findtext(CAP + "references").split() == names[:2]
    assert alerts[0].findtext(CAP + "sent") == "2024-07-01T09:00:00-00:00"
    assert alerts[0].findtext(f".//{CAP}circle") == "52.0000,21.0000 20"
    for alert in alerts:
        for parent, order in ((alert, ALERT_ORDER), (alert.find(CAP + "info"), INFO_ORDER)):
            places = [order.split().index(child.tag.removeprefix(CAP)) for child in parent]
            assert places == sorted(places)


def test_cap_can_be_switched_off(make_world, tmp_path):
    assert make_world(cap={"enabled": False}).pass_hours(1, chance=0.9)
    assert not (tmp_path / "var/report").exists()


def test_a_subject_does_not_give_one_stations_reading_for_several(world):
    (mail,) = world.pass_hours(1, [197, 184])
    assert mail["Subject"].startswith("Ozone is high: up to 197 µg/m³ measured at A and B,")


def test_a_zone_without_a_name_is_given_as_an_offset_from_utc(make_world):
    (mail,) = make_world([station("a", timezone="America/Lima")]).pass_hours(1, 190)
    assert mail["Subject"].endswith("Mon 1 Jul 03:00–04:00 UTC-5")
