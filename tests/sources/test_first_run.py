"""The commands, from an empty folder to a scorecard."""

import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from ozoneops.config import load_config
from ozoneops.sources import http
from ozoneops.sources.credits import credits_for
from ozoneops.sources.places import european_zone
from tests.standins.ads import MODELS
from tests.standins.live import NO_LIMITS, busiest
from tests.standins.server import DRIP, SILENT, Reply
from tests.standins.world import BELSK, GRANICA
from tests.support import cli, utc

NEAR_BELSK = ("--near", "51.84,20.79")


@pytest.fixture
def init(providers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*options, limits=NO_LIMITS):
        urls = [f"--url={name}={url}" for name, url in providers.urls.items()]
        return cli("init", *options, *urls, *(f"--limit={name}={most}" for name, most in limits.items()))

    return run


def written(*keys):
    stations = tomllib.loads(Path("ozoneops.toml").read_text(encoding="utf-8"))["stations"]
    return [tuple(station[key] for key in keys) for station in stations]


def add(text):
    with Path("ozoneops.toml").open("a") as file:
        file.write(text)


def rows(sql):
    with closing(sqlite3.connect("var/archive.db")) as connection:
        return connection.execute(sql).fetchall()


def cycle(providers, when):
    providers.world.now = utc(when)
    return cli("run", "--once")


def test_init_and_one_cycle_give_a_forecast_and_a_day_later_a_scorecard_with_every_cams_model(
    providers, init
):
    providers.world.history_days = 12
    assert init(*NEAR_BELSK, "--count", 1, limits={}).exit_code == 0
    add('\n[forecast]\nwindow_days = 12\nmembers = "core"\n')
    first = cycle(providers, "2026-07-15 10:20")
    assert first.exit_code == 0, first.stderr
    assert len(providers.api.asked("gios/station")) == 2  # init's look-ups serve the first run
    assert rows("SELECT count(*), min(o3_ugm3) > 0 FROM forecasts WHERE model = 'ozoneops'") == [(24, True)]
    assert rows("SELECT DISTINCT member FROM fits") == [("core",)]
    assert cycle(providers, "2026-07-16 11:20").exit_code == 0
    scored = dict(rows("SELECT model, n FROM scorecard"))
    assert scored.items() >= {f"cams-{model}": 24 for model in [*MODELS, "mos"]}.items()
    assert "cams-mos" in cli("score").stdout
    assert json.loads(cli("status", "--json").stdout)["history"][0]["what"] == "ozone from gios"


@pytest.mark.parametrize("trouble", [Reply(status=503), SILENT, DRIP])
def test_with_ads_down_the_cycle_ends_and_forecasts_from_the_last_run(providers, init, monkeypatch, trouble):
    providers.world.history_days = 1
    init(*NEAR_BELSK, "--count", 1)
    add('\n[forecast]\nwindow_days = 7\nmembers = "core"\n')
    assert cli("job", "cams").exit_code == 0
    providers.api.trouble = {"^ads": trouble, "air_quality": Reply(status=503)}
    monkeypatch.setattr(http, "CALL_SECONDS", 1.5)
    result = cycle(providers, "2026-07-16 10:20")
    assert result.exit_code == 1
    assert "cams: failed" in result.stderr
    leads = dict(
        rows("SELECT model, count(*) FROM forecasts WHERE issued_at = '2026-07-16 10:00:00' GROUP BY 1")
    )
    assert (leads["ozoneops"], leads["cams-ensemble"], leads["cams-silam"]) == (24, 24, 24)


def test_init_takes_the_nearest_working_ozone_stations_within_the_rate_limit(providers, init, fast_clock):
    assert init(*NEAR_BELSK, limits={}).exit_code == 0
    assert written("id", "source") == [("belsk-duzy", "gios:MzBelsIGFPAN"), ("granica", "gios:MzGranicaKPN")]
    assert busiest(providers.api.asked("gios/station/sensors"), 60) == 2
    assert fast_clock.skipped < 70
    assert load_config(Path("ozoneops.toml")).cams.source.kind == "ads"


@pytest.mark.parametrize(
    "options, stations",
    [
        (("--near", "41.15,-8.61"), [("eea:PT01028", "Europe/Lisbon")]),
        (("--near", "-12.05,-77.04"), [("openaq:901", "America/Lima")]),
        (("--country", "pl"), [("eea:PL0014A", "Europe/Warsaw")]),
        (("--country", "PL", "--source", "gios"), [("gios:MzBelsIGFPAN", "Europe/Warsaw")]),
        (("--country", "PE"), [("openaq:901", "America/Lima")]),
    ],
)
def test_init_chooses_the_network_and_leaves_out_silent_stations(providers, init, options, stations):
    providers.world.silent, providers.world.history_days = {GRANICA.number}, 3
    assert init(*options).exit_code == 0
    assert written("source", "timezone") == stations


def test_init_reads_the_real_lists(providers, init, replies):
    providers.world.now = utc("2026-08-06 13:20")
    hour = {"value": 20, "parameter": {"name": "o3", "units": "µg/m³"}}
    hour["period"] = {"datetimeFrom": {"utc": "2026-08-06T11:00:00Z"}}
    locations = json.loads(replies("openaq/locations_near_point.json"))
    providers.api.trouble = {
        f"locations/{each['id']}$": Reply({"results": [each]}) for each in locations["results"]
    }
    providers.api.trouble |= {"locations$": Reply(locations), "hours": Reply({"results": [hour]})}
    providers.api.trouble["eea_stations"] = Reply(replies("eea/metadata_MT.csv.zip"))
    assert init("--near", "-22.9084,-43.1795", "--count", 1).exit_code == 0
    assert written("name", "source", "timezone") == [("Centro Kunak", "openaq:820323", "America/Sao_Paulo")]
    Path("ozoneops.toml").unlink()
    assert "eea:MT000" in init("--country", "MT", "--source", "eea").stderr  # listed, but with no file here


def test_a_providers_text_stays_text_in_the_configuration(providers, init):
    name = 'A "b" \\ {c}\x1b[31m\n[mail]'
    providers.world.places = [BELSK._replace(name=name), GRANICA._replace(name=name)]
    result = init(*NEAR_BELSK)
    assert "\x1b" not in result.stdout
    assert written("id", "name") == [
        (f"a-b-c-31m-mail-{code}", 'A "b" \\ {c} [31m [mail]') for code in ("mzbelsigfpan", "mzgranicakpn")
    ]


def test_init_never_overwrites_and_writes_nothing_when_it_fails(init, monkeypatch):
    monkeypatch.delenv("OZONEOPS_OPENAQ_KEY")
    result = init("--near", "-12.05,-77.04")
    assert result.exit_code == 1
    assert "no working ozone station was found within 50 km" in result.stderr
    assert "OpenAQ needs a free key" in result.stderr
    assert not list(Path().iterdir())
    Path("ozoneops.toml").write_text("mine")
    assert init(*NEAR_BELSK).exit_code == 2
    assert Path("ozoneops.toml").read_text() == "mine"


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--near", "51.84"),
        ("--near", "120,20"),
        ("--near", "nan,2"),
        ("--country", "UK"),
        (*NEAR_BELSK, "--url", "meteo=http://127.0.0.1"),
        (*NEAR_BELSK, "--source", "uba"),
    ],
)
def test_a_wrong_call_of_init_asks_nobody(providers, init, options):
    assert init(*options).exit_code == 2
    assert not providers.api.requests


def test_doctor_says_what_to_fix_and_stores_nothing(providers, init):
    init(*NEAR_BELSK)
    well = cli("doctor")
    assert (well.exit_code, well.stdout.count("ok   ADS")) == (0, 2), well.stdout
    assert providers.ads.deleted == list(providers.ads.jobs)
    add('\n[mail]\nmaildir = "ozoneops.toml/mail"\n')
    providers.world.silent, providers.ads.unlicensed = {GRANICA.number}, {"cams-europe-air-quality-forecasts"}
    providers.api.trouble = {"previous_runs": Reply(status=500)}
    ill = cli("doctor")
    to_fix = [line.split()[1].rstrip(":") for line in ill.stdout.splitlines() if line.startswith("FIX")]
    assert (ill.exit_code, to_fix) == (1, ["granica", "weather", "ADS", "mail"])
    assert "licence is not accepted" in ill.stdout
    assert rows("SELECT (SELECT count(*) FROM readings) + (SELECT count(*) FROM runs)") == [(0,)]


def test_the_example_configuration_is_valid_with_its_mail_section_too(tmp_path):
    example = (Path(__file__).parents[2] / "deploy/ozoneops.example.toml").read_text(encoding="utf-8")
    settings, mark, mail = example.partition("# [mail]")
    (path := tmp_path / "ozoneops.toml").write_text(example, encoding="utf-8")
    assert str(load_config(path).stations[0].source) == "gios:MzBelsIGFPAN"
    path.write_text(settings + "\n".join(line[2:] for line in (mark + mail).splitlines()), encoding="utf-8")
    assert load_config(path).mail.host == "smtp.example.org"


def test_islands_get_their_own_zone():
    places = [("ES", 37.4, -6.0), ("ES", 28.1, -15.4), ("PT", 38.6, -28.6), ("DE", 47.7, 8.7)]
    zones = ["Europe/Madrid", "Atlantic/Canary", "Atlantic/Azores", "Europe/Berlin"]
    assert [european_zone(*place) for place in places] == zones


def test_each_provider_is_credited_once():
    credits = credits_for(["gios:A", "gios:B", "folder:x", "open-meteo", "open-meteo-cams", "ads"])
    assert [credit.url.split("/")[2] for credit in credits] == [
        "powietrze.gios.gov.pl",
        "open-meteo.com",
        "atmosphere.copernicus.eu",
    ]
