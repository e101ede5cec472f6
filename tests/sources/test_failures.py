"""Providers that fail, and the secrets that must not show when they do."""

import gzip
import logging
import sqlite3

import pytest

from ozoneops.errors import OzoneopsError
from ozoneops.secrets import read_secret
from ozoneops.sources import http
from tests.standins.live import at
from tests.standins.server import DRIP, DRIP_HEADERS, SILENT, Reply
from tests.standins.world import BELSK, GRANICA, NO_OZONE

READINGS = {"gios": "getData/4600", "eea": "SPO.4600", "openaq": "sensors/4600"}
ODD_REPLIES = [
    Reply(b"<html>Maintenance</html>"),
    Reply(b""),
    Reply({}),
    Reply([]),
    Reply({"results": {}, "Lista danych pomiarowych": {}, "totalPages": 0}),
    Reply({"results": [{}], "Lista danych pomiarowych": [{}], "totalPages": 1}),
    Reply({"error_code": "API-ERR-1", "error_reason": "no"}),
    Reply(b"{", headers={"Content-Length": 100}),
    Reply(status=404),
    Reply(status=503),
]


@pytest.mark.parametrize("network", READINGS)
def test_an_odd_reply_fails_its_station_alone(live, network):
    live.configure(at(BELSK, network, "belsk"), at(GRANICA, network, "granica"))
    for reply in ODD_REPLIES:
        live.providers.api.trouble = live.providers.files.trouble = {READINGS[network]: reply}
        assert live.run("observations")["stations_failed"] == 1, reply
        assert live.station_fault("belsk")
        assert live.fault(network) is None
    assert live.ozone("granica")
    assert not live.ozone("belsk")
    live.providers.api.trouble = live.providers.files.trouble = {}
    live.run("observations")
    assert live.station_fault("belsk") is None


@pytest.mark.parametrize("trouble", [Reply(status=503), SILENT, DRIP, DRIP_HEADERS])
def test_a_failing_provider_costs_the_others_nothing(live, monkeypatch, trouble):
    monkeypatch.setattr(http, "CALL_SECONDS", 1.5)
    live.providers.api.trouble = {"^gios": trouble}
    live.configure(at(BELSK, "gios"), at(GRANICA, "gios", "granica"), at(GRANICA, "openaq"))
    with pytest.raises(OzoneopsError, match=r"^gios: .*(503|no whole reply within 1.5 s)"):
        live.run("observations")
    assert len(live.providers.api.asked("^gios")) == (3 if isinstance(trouble, Reply) else 1)
    assert live.fault("gios")
    assert live.fault("openaq") is None
    assert len(live.ozone("openaq")) == 72


def test_a_reply_past_the_size_limit_is_refused(live):
    packed = gzip.compress(b" " * (http.MOST_BYTES + 1))
    live.providers.api.trouble = {"^gios": Reply(packed, headers={"Content-Encoding": "gzip"})}
    live.configure(at(BELSK, "gios"))
    with pytest.raises(OzoneopsError, match="more than the limit of 20,000,000 bytes"):
        live.run("observations")


def test_a_wrong_code_and_a_station_without_ozone_are_named(live):
    live.configure(
        at(BELSK, "gios"), at(BELSK._replace(gios="MzBelsk"), "gios", "a"), at(NO_OZONE, "gios", "b")
    )
    live.run("observations")
    assert "no station with the code 'MzBelsk'" in live.station_fault("a")
    assert live.station_fault("b") == "this station measures no ozone"


def test_old_look_ups_serve_while_the_lists_are_down(live):
    live.configure(at(BELSK, "gios"))
    live.run("observations")
    live.providers.api.trouble = {"gios/station": Reply(status=500)}
    assert live.run("observations", "2026-08-15 10:20")["added"] == 72


@pytest.mark.parametrize("key, message", [("", "needs a free key"), ("wrong", "does not accept the key")])
def test_openaq_says_what_is_wrong_with_the_key(live, monkeypatch, key, message):
    monkeypatch.setenv("OZONEOPS_OPENAQ_KEY", key)
    live.configure(at(BELSK, "openaq"))
    with pytest.raises(OzoneopsError, match=message):
        live.run("observations")


def test_a_key_does_not_follow_a_redirect_to_another_server(live):
    providers = live.providers
    moved = {"Location": f"{providers.files.url}/openaq/locations/460"}
    providers.api.trouble = {"locations/460": Reply(status=307, headers=moved)}
    live.configure(at(BELSK, "openaq"))
    with pytest.raises(OzoneopsError):
        live.run("observations")
    assert [request.headers["X-API-Key"] for request in providers.files.requests] == [None]


@pytest.mark.parametrize("status", [200, 400, 401, 503])
def test_secrets_that_a_provider_echoes_reach_neither_log_nor_archive(live, monkeypatch, caplog, status):
    caplog.set_level(logging.INFO)
    secrets = ["meteo/key+1", live.providers.openaq.KEY, live.providers.ads.TOKEN]
    monkeypatch.setenv("OZONEOPS_OPEN_METEO_KEY", secrets[0])
    echo = f"bad: {secrets} meteo%2Fkey%2B1"
    live.providers.api.trouble = {
        ".": Reply({"title": echo, "detail": echo, "message": f"ERROR {echo}"}, status)
    }
    live.configure(at(BELSK, "openaq"), weather={"source": "open-meteo"}, cams={"source": "ads"})
    said = []
    for job in ("observations", "weather", "cams"):
        with pytest.raises(OzoneopsError) as raised:
            live.run(job)
        said.append(str(raised.value))
    live.run("history")
    everything = "".join([*said, caplog.text, *sqlite3.connect(live.archive.path).iterdump()])
    assert not [secret for secret in [*secrets, "meteo%2F"] if secret in everything]
    assert live.providers.api.asked("open_meteo/")[0].query["apikey"] == secrets[0]


def test_a_secret_comes_from_the_environment_a_file_or_systemd(tmp_path, monkeypatch):
    assert read_secret("some_key") is None
    (tmp_path / "some_key").write_text("from-systemd\n")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert read_secret("some_key") == "from-systemd"
    (file := tmp_path / "key.txt").write_bytes(b"\xef\xbb\xbffrom-the-file\r\n")
    assert read_secret("some_key", file) == "from-the-file"
    file.write_text("url: somewhere\nkey: hidden-words\n")
    with pytest.raises(OzoneopsError, match=r"alone, on one line$"):
        read_secret("some_key", file)
    monkeypatch.setenv("OZONEOPS_SOME_KEY", "from-the-environment")
    assert read_secret("some_key", file) == "from-the-environment"
