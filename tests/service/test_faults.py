"""The fault suite: real jobs in real processes, and afterwards nothing lost, doubled or damaged.

OZONEOPS_LONG_FAULTS=1 runs it at full length, and `pytest -s` shows its figures.
"""

import ctypes
import os
import random
import resource
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from ozoneops.archive import Archive
from ozoneops.archive.fits import read_state, write_state
from ozoneops.service.daemon.runner import CYCLE
from ozoneops.service.readings import importing
from tests.service.installation import HOURLY, Installation, forked, succeeds
from tests.service.live import LONG, is_sound, until
from tests.support import cli, utc


@pytest.fixture
def site(tmp_path):
    return Installation(tmp_path)


def test_kill_9_at_random_moments(tmp_path):
    (work := tmp_path / "work").mkdir()
    site = Installation(work)
    site.begin_episode()

    def take(step):
        hours, job = step
        if job == "migration":
            Archive(work / "var/archive.db").close()
        else:
            assert site.run(hours, [job])

    def results():
        files = [*work.glob("var/report/**/*"), *work.glob("var/backups/*")]
        mails = len({mail["Message-ID"] for mail in site.mails()})
        return site.contents(), mails, len(files), site.query("SELECT member FROM fits")

    def begin(step):
        shutil.rmtree(work)
        shutil.copytree(tmp_path / str(step), work)
        return forked(take, step)

    @cache
    def duration(step):
        process, began = begin(step), time.monotonic()
        process.join()
        return time.monotonic() - began

    # An undisturbed life first: the folder before each step, and what comes of the step.
    steps = [(0, "migration"), *((0, job) for job in CYCLE), *((1, job) for job in (*HOURLY, "backup"))]
    wanted = {}
    for step in steps:
        site.feed(step[0])
        shutil.copytree(work, tmp_path / str(step))
        take(step)
        wanted[step] = results()
    assert len(site.mails()) == 1 and site.issues() == ["10 10", "10 11"]

    chance, kills, repeated_mails = random.Random(7), Counter(), 0
    while kills.total() < (200 if LONG else 6):
        step = chance.choice(steps)
        moment = chance.uniform(0, duration(step))
        process = begin(step)
        process.join(moment)
        process.kill()
        process.join()
        kills[step[1]] += process.exitcode == -9
        take(step)
        assert results() == wanted[step] and is_sound(work), step
        repeated_mails += len(site.mails()) - wanted[step][1]
    print(f"kills: {dict(kills)}; mails sent again under their Message-ID: {repeated_mails}")


def test_running_any_job_twice_changes_nothing(site):
    site.begin_episode()
    assert site.run(0, CYCLE)
    before = site.contents(), site.query("SELECT * FROM fits")
    assert site.run(0.1, CYCLE)
    assert (site.contents(), site.query("SELECT * FROM fits")) == before and len(site.mails()) == 1


def test_the_same_job_started_twice_at_once_runs_in_turn(site):
    site.begin_episode()
    both = [forked(lambda: sys.exit(not site.run(0))) for _ in range(2)]
    for process in both:
        process.join()
    assert [process.exitcode for process in both] == [0, 0]
    assert site.issues() == ["10 10"] and len(site.mails()) == 1 and is_sound(site.folder)


def mount_small_disk(folder):
    """A real file system of 16 MB, which only this process sees."""
    user, group, libc = os.getuid(), os.getgid(), ctypes.CDLL(None)
    new_user_and_mount_namespaces = 0x10000000 | 0x00020000
    assert libc.unshare(new_user_and_mount_namespaces) == 0
    for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
        Path("/proc/self", name).write_text(text)
    assert libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=16m") == 0


def test_a_full_disk_and_then_space_again(site):
    (data := site.folder / "var").mkdir()
    if not succeeds(mount_small_disk, data):
        pytest.skip("needs user namespaces")

    def live():
        mount_small_disk(data)
        site.begin_episode()
        assert site.run(-2, ["weather", "forecast"])
        # Ever more room, so that the disk fills at another point of the cycle each time.
        for spare in range(0, 400_000, 16_384 if LONG else 100_000):
            with suppress(OSError), (data / "ballast").open("ab", buffering=0) as ballast:
                while True:
                    ballast.write(bytes(65536))
            os.truncate(data / "ballast", (data / "ballast").stat().st_size - spare)
            with suppress(sqlite3.OperationalError):
                assert not site.run(0, [*HOURLY, "report", "backup"])
        (data / "ballast").unlink()
        assert site.run(0, [*HOURLY, "report"])
        assert site.issues() == ["10 08", "10 10"] and is_sound(site.folder)
        assert site.query("SELECT count(*) FROM observations") == [(192,)]
        assert len({mail["Message-ID"] for mail in site.mails()}) == 1
        print(f"mails, with repeats: {len(site.mails())}")
        assert not list(data.rglob("*.draft*"))

    assert succeeds(live)


def test_a_long_import_across_the_forecasts_minute(site):
    site.run(0)
    table = site.folder / "old.csv"
    table.write_text(
        "station,time,o3_ugm3\n" + "".join(f"sim-1,2026-06-01T{h:02}:00Z,{40 + h}\n" for h in range(24))
    )
    store = importing.store_observations

    def slowly(archive, *arguments, **keys):
        with archive.transaction():
            stored = store(archive, *arguments, **keys)
            (site.folder / "importing").touch()
            time.sleep(65 if LONG else 2)
        return stored

    def run_import():
        with patch.object(importing, "store_observations", slowly), site.at(1):
            assert cli("--config", site.config_path, "import", table).exit_code == 0

    process = forked(run_import)
    until(lambda: (site.folder / "importing").exists() or not process.is_alive())
    assert site.run(1, ["forecast"])
    process.join()
    assert process.exitcode == 0 and site.issues() == ["10 10", "10 11"] and is_sound(site.folder)
    assert site.query("SELECT count(*) FROM observations") == [(192 + 24,)]


def test_a_reader_that_stays_open_for_a_day(site):
    site.run(0)
    hours = range(1, 25, 1 if LONG else 8)

    def day():
        for hour in hours:
            site.feed(hour)
            assert site.run(hour)
        assert site.run(hour, ["backup"])

    script = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('BEGIN')\n"
    script += (
        "for _ in sys.stdin: print(len(c.execute('SELECT * FROM forecast_issues').fetchall()), flush=True)"
    )
    shell = [sys.executable, "-c", script, site.folder / "var/archive.db"]
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as reader:
        reader.stdin.write(b"\n")
        assert reader.stdout.readline() == b"2\n"
        assert succeeds(day)
        assert reader.communicate(b"\n")[0] == b"2\n"
    assert len(site.issues()) == 1 + len(hours) and is_sound(site.folder)


@pytest.mark.parametrize("harm", ["killed", "corrupt", "outdated"])
def test_training_that_is_killed_and_a_model_that_is_corrupt_or_outdated(site, harm):
    assert site.run(0, ["observations", "weather", "cams", "train", "forecast"])
    if harm == "killed":  # at the worst moment: the new model is written, and not yet committed
        with patch("ozoneops.service.forecasting.training.add_fit", lambda *_: os.kill(os.getpid(), 9)):
            assert not succeeds(site.run, 14, ["train"])
    with Archive(site.folder / "var/archive.db") as archive, archive.transaction():
        if harm == "corrupt":
            archive.connection.execute("UPDATE states SET bytes = substr(bytes, 1, length(bytes) / 2)")
        elif harm == "outdated":
            for name in ("core", "calibration"):
                write_state(archive, name, {key: np.zeros(3) for key in read_state(archive, name)})
    assert site.run(2, ["forecast", "train"]) and site.run(3, ["forecast"])
    fitted = site.query("SELECT min(basis = 'fitted') FROM forecast_issues GROUP BY issued_at")
    assert fitted == [(1,), (harm == "killed",), (1,)] and is_sound(site.folder)


def test_the_clock_set_back_an_hour(site):
    site.begin_episode()
    for hours in (0, 1):
        site.feed(hours)
        assert site.run(hours)
    before = site.contents()
    assert site.run(0.1) and site.run(1.1)
    assert site.contents() == before and len(site.mails()) == 1 and is_sound(site.folder)


def test_the_clock_set_forward_a_day_and_then_corrected(site):
    assert site.run(0, CYCLE)
    genuine = site.query("SELECT * FROM forecasts")
    site.feed(1)
    assert site.run(25, CYCLE) and site.run(26)
    site.simulation.ozone[:, 97:100] = [150, 175, 200]
    site.feed(4)
    assert site.run(4, CYCLE)
    assert site.issues() == ["10 10", "10 14"] and len(site.mails()) == 1
    assert site.query("SELECT * FROM forecasts WHERE issued_at < '2026-07-10 11'") == genuine
    assert site.query("SELECT max(available_at) FROM observations") == [("2026-07-10 14:20:00",)]
    assert site.query("SELECT max(fitted_at), min(basis) FROM forecast_issues") == [
        ("2026-07-10 14:20:00", "fitted")
    ]
    assert site.query("SELECT count(*) FROM withdrawn_rows WHERE table_name = 'issues'") == [(2,)]
    site.feed(25)
    assert site.run(25) and site.issues()[-1] == "11 11" and is_sound(site.folder)
    assert site.query("SELECT max(observation_age_hours) FROM forecast_issues") == [(0,)]


def test_a_clock_that_may_be_behind_withdraws_nothing_unasked(site):
    for hours in range(5):
        site.run(hours, ["forecast"])
    for hours in (0.5, -24 * 365 * 56):
        assert not site.run(hours, ["forecast"]) and len(site.issues()) == 5
    with site.at(0.5):
        assert "run `ozoneops rewind`" in cli("--config", site.config_path, "status").stdout
        assert "withdrawn: 4" in cli("--config", site.config_path, "rewind", "--yes").stdout
    assert site.run(1, ["forecast"]) and site.issues() == ["10 10", "10 11"]


@pytest.mark.parametrize("midnight", ["2026-10-25", "2027-03-28"])
def test_both_changes_of_summer_time(tmp_path, midnight):
    def night():
        os.environ["TZ"] = "Europe/Warsaw"
        time.tzset()
        site = Installation(tmp_path, start=utc(f"{midnight} 00:20") - timedelta(hours=1))
        for hours in range(4):
            site.feed(hours)
            assert site.run(hours)
        assert [issue[-2:] for issue in site.issues()] == ["23", "00", "01", "02"]
        assert site.query("SELECT count(*), max(flag) FROM observations") == [(2 * 99, None)]

    assert succeeds(night) and is_sound(tmp_path)


def test_hourly_cycles_in_one_process_stay_flat(tmp_path):
    days = 90 if LONG else 1

    def live():
        site, spent, memory, files = Installation(tmp_path, days), [], [], set()
        site.configure(forecast={"members": "core", "window_days": 7})
        for hours in range(24 * days if LONG else 12):
            site.feed(hours)
            began = time.process_time()
            assert site.run(hours)
            spent.append(time.process_time() - began)
            if hours % (24 * 7) == 0:
                assert site.run(hours, ["train", "report", "backup"])
            memory.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
            files.add(len(list(Path("/dev/fd").iterdir())))
        assert len(site.query("SELECT DISTINCT issued_at FROM forecast_issues")) == len(spent)
        part = len(spent) // 6
        early, late = statistics.median(spent[part : 2 * part]), statistics.median(spent[-part:])
        print(f"{early=:.3f} {late=:.3f} s; {memory[2 * part]:.0f} -> {memory[-1]:.0f} MB; {files=}")
        assert len(files) == 1 and memory[-1] < 1.05 * memory[2 * part]
        assert not LONG or late < 1.3 * early

    assert succeeds(live) and is_sound(tmp_path)
