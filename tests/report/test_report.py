import csv
import json
import shutil
import threading
from datetime import timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ozoneops.archive import Archive
from ozoneops.archive.memos import write_memo
from ozoneops.archive.stations import Site
from ozoneops.report.pages import page_names
from ozoneops.service.jobs import run_job
from ozoneops.service.results import reporting
from tests.alerts.world import DUTY, World
from tests.scored import fill
from tests.support import cli, make_config, station

NAMES = {"<script>": "<script>alert(1)</script>", "=1+1": "=1+1", "../index": 'Łódź "&amp;" ' + "W" * 60}


def text(folder, name="index.html"):
    return " ".join((folder / name).read_text(encoding="utf-8").split())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    stations = [station(id, at, source="gios:X") | {"name": NAMES[id]} for at, id in enumerate(NAMES)]
    with Archive(tmp_path_factory.mktemp("report") / "var/archive.db") as archive:
        made = fill(archive, stations)
        run_job("report", archive, made.config, made.end - timedelta(hours=25))
    return made.config.data_dir / "report"


@pytest.fixture(scope="module")
def address(report):
    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=report.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/report/"
        server.shutdown()


@pytest.mark.parametrize("width", [1280, 360])
def test_in_a_browser(address, width):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    faults, headings = [], set()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": width, "height": 800}
        )
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda fault: faults.append(fault))
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        waiting, seen = {address + "index.html"}, set()
        while waiting:
            seen.add(url := waiting.pop())
            if not url.endswith(".html"):
                assert page.request.get(url).ok
                continue
            assert page.goto(url).ok
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate("document.scripts.length") == 1
            assert page.locator("#outdated").is_visible()  # by the browser's clock
            assert page.locator("figure").count() == (7 if "stations/" in url else 5)
            assert not {"nan", "None", "inf"} & set(page.inner_text("body").split())
            assert "GIOŚ" in page.inner_text("footer")
            headings.add(page.evaluate("document.querySelector('h1').firstChild.textContent.trim()"))
            links = page.evaluate(
                "[...document.querySelectorAll('a')].map(a => new URL(a.getAttribute('href'), location).href)"
            )
            waiting |= {link for link in links if link.startswith(address)} - seen
    assert faults == []
    assert len(seen) == 6 and headings >= set(NAMES.values())


def test_the_data_files_hold_the_newest_forecast_worst_first(report):
    stations = json.loads(text(report, "forecast.json"))["stations"]
    assert {each["name"] for each in stations} == set(NAMES.values())
    peaks = [max(hour["o3_ugm3"] for hour in each["hours"]) for each in stations]
    assert peaks == sorted(peaks, reverse=True)
    with (report / "forecast.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["o3_ugm3"]) for row in rows] == [
        h["o3_ugm3"] for each in stations for h in each["hours"]
    ]
    assert sum(row["station"] == row["name"] == "'=1+1" for row in rows) == 24


@given(st.lists(st.text("aAb./\\-<% é\0", min_size=1, max_size=90), unique=True))
def test_any_ids_get_safe_and_distinct_file_names(ids):
    names = page_names([Site(*[0] * len(Site._fields))._replace(station=id) for id in ids])
    assert len({name.lower() for name in names}) == len(ids)
    for name in names:
        assert name[0].isalpha() and set(name) <= set("aAb-.html0123456789cdefstion") and len(name) < 100


def test_plots_are_drawn_once_a_day_and_a_large_network_over_several_runs(archive, monkeypatch):
    monkeypatch.setattr(reporting, "STATIONS_A_RUN", 2)
    made = fill(archive, "abc", days=3)
    runs = [run_job("report", archive, made.config, made.end + timedelta(hours=h)) for h in (0, 1, 2, 24, 0)]
    assert [run["verified"] for run in runs] == [2, 1, 0, 2, 2]
    assert "League table" in text(made.config.data_dir / "report", "stations/c.html")


def test_a_failing_plot_costs_no_outlook(archive, monkeypatch):
    made = fill(archive, days=2)
    monkeypatch.setattr(reporting, "network_part", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run_job("report", archive, made.config, made.end)
    assert "Highest forecast" in text(made.config.data_dir / "report")


def test_from_no_forecast_to_an_open_alert_stale_data_and_a_removed_station(archive, tmp_path):
    world, folder = World(archive, tmp_path, stations="abc"), tmp_path / "var/report"
    run_job("report", archive, world.config, world.now)
    assert "No forecast has been issued yet" in text(folder)

    world.pass_hours(5, ozone=[120, 120, None], chance=[0, 0.8, 0])
    (folder / "cap").mkdir(exist_ok=True)
    (folder / "cap/own.xml").touch()
    run_job("report", archive, world.config, world.now)
    front = text(folder)
    assert "Open alert: EU information threshold</b>, predicted" in front
    assert 'or no forecast, for <a href="stations/c.html">' in front
    assert front.partition("<tbody>")[2].partition("</a>")[0].endswith("B")
    assert 'id="outdated" hidden' in front and DUTY not in front
    assert "the last reading is 5 hours old" in text(folder, "stations/c.html")

    run_job("report", archive, make_config(tmp_path, "abd"), world.now + timedelta(hours=3))
    assert sorted(page.name for page in (folder / "stations").iterdir()) == ["a.html", "b.html", "d.html"]
    assert "no forecast for this station" in text(folder, "stations/d.html")
    assert 'id="outdated">' in text(folder) and (folder / "cap/own.xml").exists()


def test_a_measured_exceedance_shows_though_nothing_warned_of_it(archive, tmp_path):
    world = World(archive, tmp_path)
    world.wait(4)
    world.measure("a", [140, 160, 175, 180.5])
    world.forecast()
    run_job("report", archive, world.config, world.now)
    front = text(tmp_path / "var/report")
    assert (
        'above an hourly threshold</b> at <a href="stations/a.html">' in front and "No warning" not in front
    )


def test_the_command_needs_no_configuration_and_labels_simulated_data(archive, tmp_path):
    fill(archive, days=4, horizon=48)
    with archive.transaction():
        write_memo(archive, "simulated", True)
    folder = tmp_path / "var/archive-report"
    assert cli("report", "--archive", archive.path).stdout == f"{folder / 'index.html'}\n"
    for html in (text(folder), text(folder, "stations/a.html")):
        assert "SIMULATED" in html and html.count("<table") == html.count("Simulated data") > 2
    assert json.loads(text(folder, "forecast.json"))["simulated"] and "simulated" in text(
        folder, "forecast.csv"
    )

    cli("report", "--archive", archive.path, "--at", "2024-05-10T06:00", "--out", folder)
    assert json.loads(text(folder, "forecast.json"))["issued_at"] == "2024-05-10T05:00:00Z"
    for arguments, message in [
        (["--out", tmp_path], "other files"),
        (["--at", "2024-05-11"], "needs --out"),
        (["--at", "2020-01-01", "--out", folder], "before the archive's first"),
    ]:
        refused = cli("report", "--archive", archive.path, *arguments)
        assert refused.exit_code == 2 and message in refused.stderr
