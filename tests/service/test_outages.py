"""Providers that are down for three days. Part of the fault suite."""

import mailbox
from contextlib import closing
from datetime import timedelta

import pytest

from ozoneops.service import clock
from ozoneops.service.daemon.runner import perform_in_turn
from ozoneops.sources import http
from tests.service.installation import HOURLY
from tests.service.live import LONG, is_sound, query
from tests.standins import Providers
from tests.standins.live import NO_LIMITS, at
from tests.standins.server import Reply
from tests.standins.world import BELSK, GRANICA, LIMA, PORTO
from tests.support import make_config, utc

START = utc("2026-07-15 10:20")
PROVIDERS = ["gios", "eea", "openaq", "open-meteo", "ads"]
CASES = [PROVIDERS, *([name] for name in PROVIDERS if LONG)]


@pytest.mark.parametrize("down", CASES, ids="+".join)
def test_forecasts_go_on_the_operator_is_told_and_the_gap_is_filled(tmp_path, monkeypatch, down):
    with closing(Providers(START)) as providers:
        monkeypatch.setenv("OZONEOPS_OPENAQ_KEY", providers.openaq.KEY)
        monkeypatch.setenv("OZONEOPS_ADS_TOKEN", providers.ads.TOKEN)
        monkeypatch.setattr(clock, "now", lambda: providers.world.now)
        monkeypatch.setattr(http, "BACKOFF_SECONDS", (0, 0))
        config = make_config(
            tmp_path,
            [at(BELSK, "gios"), at(GRANICA, "gios", "gios-2"), at(PORTO, "eea"), at(LIMA, "openaq")],
            urls=providers.urls,
            limits=NO_LIMITS,
            weather={"source": "open-meteo"},
            cams={"source": "ads"},
            forecast={"window_days": 7},
            mail={"maildir": "mail", "operator": "ops@example.org"},
        )

        def cycle(hours):
            providers.world.now = START + timedelta(hours=hours)
            return perform_in_turn(HOURLY if hours < 73 else ("history", *HOURLY), config)

        def mails():
            return list(mailbox.Maildir(tmp_path / "mail"))

        assert cycle(0) and cycle(0.5)
        providers.api.trouble = providers.files.trouble = {
            f"^{name.replace('-', '_')}": Reply(status=503) for name in down
        }
        outage = range(1, 73, 3 if LONG else 17)
        for hours in outage:
            cycle(hours)
        failing = query(tmp_path, "SELECT name FROM health WHERE kind = 'source' AND failures")
        assert {name for (name,) in failing} == set(down)
        told = len(mails())
        assert 1 <= told <= 3 * len(down)  # a first mail and daily reminders
        providers.api.trouble = providers.files.trouble = {}
        cycle(73)
        assert cycle(74) and len(mails()) > told

    issues = query(tmp_path, "SELECT count(*) FROM forecasts WHERE model = 'ozoneops' AND o3_ugm3 >= 0")
    assert issues == [(4 * 24 * (len(outage) + 3),)]
    hours = "SELECT count(o3_ugm3) FROM observations WHERE valid_from BETWEEN ? AND ? GROUP BY station"
    assert query(tmp_path, hours, "2026-07-15 10:00:00", "2026-07-18 09:00:00") == [(72,)] * 4
    assert not query(tmp_path, "SELECT * FROM health WHERE failures") and is_sound(tmp_path)
