import json
import subprocess
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ozoneops.archive.fits import write_absences
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.health import JobRun, record_attempt, record_run
from ozoneops.archive.stations import sync_stations
from ozoneops.config import load_config
from ozoneops.service import clock
from ozoneops.service.daemon.health import problems
from ozoneops.service.daemon.runner import publish
from ozoneops.service.readings.intake import store_observations
from tests.service.live import write_config
from tests.support import cli, hourly, made_forecast, make_config, station, utc

NOW = utc("2026-07-01 12:20")
HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: NOW)


def measure(archive, config, **hours_ago):
    sync_stations(archive, config.stations)
    for name, ago in hours_ago.items():
        store_observations(archive, hourly(name, utc("2026-07-01 11:00") - ago * HOUR, o3_ugm3=[60]), NOW)


def keys(archive, config, now=NOW):
    return [problem.key for problem in problems(archive, config, now)]


def test_a_silent_station_is_a_problem_until_it_is_removed(tmp_path, archive):
    config = make_config(tmp_path, ["a", "b", "c"])
    measure(archive, config, a=0, b=5, c=6)
    (problem,) = problems(archive, config, NOW)
    assert problem.summary == "C (c) has had no sound ozone reading since 2026-07-01 06:00 UTC."
    assert keys(archive, make_config(tmp_path, ["a", "b", "c"], monitoring={"silent_after_hours": 7})) == []
    measure(archive, smaller := make_config(tmp_path, ["a", "b"]))
    assert keys(archive, smaller) == []


def test_a_station_that_never_had_data_is_silent_once_it_was_asked_for(tmp_path, archive):
    measure(archive, config := make_config(tmp_path))
    assert keys(archive, config) == []
    record_attempt(archive, "source", "folder", NOW)
    record_attempt(archive, "station", "1", NOW, "no such code")
    assert [each.summary for each in problems(archive, config, NOW)] == [
        "A (a) has no ozone readings: no such code"
    ]


def test_a_provider_that_is_down_is_one_problem_for_its_job_and_all_its_stations(tmp_path, archive):
    config = make_config(tmp_path, [station(name, source=f"gios:{name}") for name in "abc"])
    measure(archive, config, a=0, b=0, c=0)
    seen = []
    for hours in range(10):
        now, fault = NOW + hours * HOUR, "HTTP 503" if hours else None
        record_attempt(archive, "source", "gios", now, fault)
        record_attempt(archive, "job", "observations", now, fault)
        seen.append(keys(archive, config, now))
    assert seen == [[]] * 4 + [["source:gios"]] * 6
    record_attempt(archive, "source", "gios", now)  # it answers again, but with nothing new
    record_attempt(archive, "job", "observations", now)
    assert keys(archive, config, now) == ["source:gios"]


def test_a_dropped_provider_and_a_slow_one_raise_nothing(tmp_path, archive):
    config = make_config(tmp_path, [station("a", source="eea:PL0014A")])
    measure(archive, config, a=25)
    record_attempt(archive, "source", "gios", NOW, "HTTP 503")
    assert keys(archive, config) == []


@pytest.mark.parametrize(("job", "seen"), [("report", [0, 0, 1, 1, 0]), ("backup", [0, 1, 1, 1, 0])])
def test_a_job_that_keeps_failing(tmp_path, archive, job, seen):
    runs = [("done", None), ("failed", "why"), ("killed", "why"), ("stopped", None), ("done", None)]
    for (outcome, message), count in zip(runs, seen, strict=True):
        record_run(archive, JobRun(job, NOW, 1, outcome, message=message))
        assert keys(archive, make_config(tmp_path)) == [f"job:{job}"] * count


@pytest.mark.parametrize(("cron", "due"), [("20 * * * *", "13:20"), ("0 */6 * * *", "18:00")])
def test_the_forecast_is_overdue_half_an_hour_after_its_minute(tmp_path, archive, cron, due):
    config = make_config(tmp_path, jobs={"forecast": {"cron": cron}})
    measure(archive, config)
    write_forecast(archive, made_forecast(["a"], NOW, 60), config.active_rules, None)
    assert keys(archive, config, utc(f"2026-07-01 {due}") + HOUR / 2) == []
    assert keys(archive, config, utc(f"2026-07-01 {due}:01") + HOUR / 2) == ["forecast"]


def test_status_for_people_and_for_monitors(tmp_path, archive):
    odd = station("b", name="[bold]B\x1b[2J")
    path = write_config(tmp_path, ["a", odd])
    measure(archive, load_config(path), a=0, b=2)
    record_run(archive, JobRun("forecast", NOW - HOUR / 4, 1, "done"))
    with archive.transaction():
        write_absences(archive, "regime-ann", {"a": "no NO₂"})
    well = cli("--config", path, "status")
    lines = [" ".join(line.split()) for line in well.stdout.splitlines()]
    assert {"forecast 15 min ago", "b folder 2 h ago", "regime-ann a no NO₂", "All is well."} <= set(lines)
    assert well.exit_code == 0

    write_config(tmp_path, ["a", odd], monitoring={"silent_after_hours": 2})
    ill, data = cli("--config", path, "status"), cli("--config", path, "status", "--json")
    assert "- [bold]B [2J (b) has had no sound ozone" in ill.stdout
    assert ill.exit_code == data.exit_code == 1
    state = json.loads(data.stdout)
    assert not state["healthy"] and state["problems"][0]["since"] == "2026-07-01T10:00:00Z"
    assert [row["age_hours"] for row in state["stations"]] == [0.3, 2.3]


def test_status_and_the_daemon_import_nothing_heavy(tmp_path, archive):
    script = f"""
import sys, ozoneops.service.daemon.scheduler
from ozoneops.cli import main
main(["--config", {str(write_config(tmp_path))!r}, "status"], standalone_mode=False)
assert not {{"numpy", "pandas", "torch", "sqlite_utils", "requests"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_metrics_and_a_heartbeat_that_only_a_good_forecast_sends(tmp_path, archive, caplog):
    pings = []

    class Monitor(BaseHTTPRequestHandler):
        def do_GET(self):
            pings.append(self.path)
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Monitor) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/token"
        config = make_config(
            tmp_path, ['a"\\'], monitoring={"heartbeat_url": url, "prometheus_file": "o.prom"}
        )
        measure(archive, config, **{'a"\\': 0})
        publish(JobRun("score", NOW, 1, "done"), config)
        publish(JobRun("forecast", NOW, 1, "done"), config)
        publish(JobRun("forecast", NOW, 1, "failed", message="why"), config)
        server.shutdown()
    assert pings == ["/token"]
    assert {
        'ozoneops_job_failures{job="forecast"} 1',
        f'ozoneops_job_success_timestamp_seconds{{job="score"}} {NOW.timestamp():.0f}',
        f'ozoneops_station_data_timestamp_seconds{{station="a\\"\\\\"}} {NOW.timestamp() - 1200:.0f}',
        "ozoneops_problems 0",
    } <= set((tmp_path / "o.prom").read_text().splitlines())
    publish(JobRun("forecast", NOW, 1, "done"), config)
    assert "heartbeat was not delivered" in caplog.text and "token" not in caplog.text


def test_monitoring_that_cannot_work_costs_no_record(tmp_path, archive, monkeypatch, caplog):
    (tmp_path / "heartbeat_url").write_text("two\nlines")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    config = make_config(tmp_path, monitoring={"prometheus_file": "heartbeat_url/o.prom"})
    publish(JobRun("forecast", NOW, 1, "done"), config)
    assert archive.value("SELECT outcome FROM job_runs") == "done"
    assert "Prometheus file could not" in caplog.text and "heartbeat could not" in caplog.text
