"""The daemon as a real process. Its jobs are stand-ins, but for those that a test is about."""

import os
import re
import signal
import time
from pathlib import Path

from ozoneops.service.jobs import JOBS
from tests.service.live import LONG, Daemon, is_alive, is_sound, query, until, write_config
from tests.support import cli, utc

QUIET = dict.fromkeys(JOBS, "done")
NOON = utc("2026-07-01 12:10:10")  # no default cron line comes for nearly three minutes


def test_it_catches_up_reloads_and_stops_and_tells_systemd(tmp_path):
    config = write_config(tmp_path)
    with Daemon(tmp_path, NOON, QUIET | {"cams": "fail"}) as daemon:
        until(lambda: len(query(tmp_path, "SELECT DISTINCT job FROM job_runs")) == len(JOBS))
        order = re.findall(r"^<\d>([\w-]+): (?:done|failed)", daemon.log(), re.MULTILINE)
        assert order.index("observations") < order.index("train") < order.index("forecast")
        assert order.index("forecast") < order.index("alerts") < order.index("report")
        assert re.search(r"^<6>forecast: done after [\d.]+ s, stations 1", daemon.log(), re.MULTILINE)
        assert re.search(r"^<4>cams: failed after [\d.]+ s: told to fail$", daemon.log(), re.MULTILINE)
        nice = dict(query(tmp_path, "SELECT job, coalesce(json_extract(counts, '$.nice'), 0) FROM job_runs"))
        assert nice["train"] > nice["forecast"] == os.nice(0)
        libraries = Path(f"/proc/{daemon.process.pid}/maps").read_text()
        assert "torch" not in libraries

        second = cli("--config", config, "rename", "a", "b")
        assert second.exit_code == 1 and "already running" in second.stderr
        assert re.search("daemon +running", cli("--config", config, "status").stdout)

        earlier = daemon.pid_of("observations")
        config.write_text("statoins = 1")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for("<3>not reloaded")
        until(lambda: query(tmp_path, "SELECT 1 FROM health WHERE kind = 'daemon' AND failures"))
        write_config(tmp_path, ["a", "b"])
        assert "refused a new configuration" in cli("--config", config, "status").stdout
        daemon.tell("observations", "write")
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for("<6>reloaded, stations 2")
        until(lambda: query(tmp_path, "SELECT 1 FROM stations WHERE station = 'b'"))
        until(lambda: daemon.pid_of("observations") != earlier)
    assert daemon.process.returncode == 0
    states = [notice for notice in daemon.told if not notice.startswith(("WATCHDOG", "MONOTONIC"))]
    assert states == ["READY=1", *["RELOADING=1", "READY=1"] * 2, "STOPPING=1"]
    assert "WATCHDOG=1" in daemon.told
    assert not query(tmp_path, "SELECT * FROM memos WHERE name = 'half written'") and is_sound(tmp_path)


def test_a_job_that_hangs_or_is_killed_is_recorded_and_the_forecast_goes_on(tmp_path):
    write_config(tmp_path, jobs={"weather": {"time_limit_seconds": 3}})
    with Daemon(tmp_path, NOON, QUIET | {"weather": "deaf", "train": "hang", "report": "hang"}) as daemon:
        os.kill(daemon.pid_of("train"), signal.SIGKILL)  # as the kernel does for want of memory
        until(lambda: daemon.runs("forecast"))
        outcomes = [daemon.runs(job)[0][1] for job in ("weather", "train", "forecast")]
        assert outcomes == ["timed out", "killed", "done"]
        assert "<3>train: killed" in daemon.log() and "memory" in daemon.log()

        (tmp_path / "second").mkdir()
        write_config(tmp_path / "second", data_dir=str(tmp_path / "var"))
        with Daemon(tmp_path / "second", NOON, QUIET) as second:
            assert second.process.wait(30) == 1 and "already running" in second.log()

        orphan = daemon.pid_of("report")
        daemon.process.kill()
        until(lambda: not is_alive(orphan))
    assert is_sound(tmp_path)


def test_a_pause_across_the_minute_and_a_wandering_clock_lose_and_double_nothing(tmp_path):
    seldom = {job: {"cron": "0 0 1 1 *"} for job in JOBS}
    write_config(tmp_path, jobs=seldom | {"forecast": {"cron": "12,14 * * * *"}})
    with Daemon(tmp_path, NOON, QUIET | {"train-extra": "hang"}) as daemon:
        until(lambda: daemon.runs("report") and daemon.runs("backup"))
        daemon.process.send_signal(signal.SIGSTOP)
        daemon.set_clock(utc("2026-07-01 12:11:59"))
        time.sleep(10 if LONG else 3)
        daemon.process.send_signal(signal.SIGCONT)
        until(lambda: len(daemon.runs("forecast")) == 2)  # though a slow member is still being fitted

        daemon.move_clock(86400)
        daemon.wait_for("<4>the clock jumped by +24.0 h")
        daemon.move_clock(-86400)
        until(lambda: len(daemon.runs("forecast")) == 3)
        assert query(tmp_path, "SELECT max(started_at) < '2026-07-02' FROM job_runs") == [(1,)]

        # A clock that stays set back is believed, and its minutes come again.
        daemon.set_clock(utc("2026-07-01 11:11:00"))
        until(lambda: len(daemon.runs("forecast")) == 4)
        daemon.set_clock(utc("2026-07-01 11:14:00"))
        until(lambda: len(daemon.runs("forecast")) == 5)
    assert [started[11:16] for started, _ in daemon.runs("forecast")][:2] == ["11:11", "11:14"]
    assert daemon.runs("train-extra")[0][1] == "stopped" and is_sound(tmp_path)


def test_a_wrong_configuration_ends_it_with_the_status_that_systemd_does_not_retry(tmp_path):
    write_config(tmp_path, jobs={"forcast": {"cron": "0 * * * *"}})
    with Daemon(tmp_path, NOON, {}) as daemon:
        assert daemon.process.wait(30) == 2
    assert "'forcast' is not a job; write forecast" in daemon.log() and not daemon.told
