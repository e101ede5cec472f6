"""Backups, restoring, renaming, stations that come and go, and the analyst's access."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from ozoneops.archive import Archive
from ozoneops.archive.readings import Ruling
from ozoneops.config import load_config
from ozoneops.service import clock
from ozoneops.service.daemon.health import problems
from ozoneops.service.jobs import JOBS
from ozoneops.service.readings.flagging import apply_ruling
from ozoneops.service.upkeep.backup import back_up
from ozoneops.times import to_hour, to_seconds
from tests.service.installation import START, Installation, succeeds
from tests.service.live import Daemon, is_sound, query, write_config
from tests.support import cli, station


@pytest.fixture
def site(tmp_path):
    return Installation(tmp_path)


def backups(site):
    return sorted((site.folder / "var/backups").iterdir())


def test_a_backup_beside_a_writer_holds_what_was_committed_and_old_ones_rotate(site):
    site.configure(backup={"keep": 2})
    site.run(0, ["observations"])
    with Archive(site.folder / "var/archive.db") as writer:
        writer.connection.execute("DELETE FROM readings")  # and not committed
        with Archive(writer.path) as archive:
            back_up(archive, load_config(site.config_path), START)
    with closing(sqlite3.connect(backups(site)[0])) as copy:
        assert copy.execute("SELECT count(*) FROM observations").fetchone() == (192,)
    (site.folder / "var/backups/mine.db").touch()
    assert all(site.run(hours, ["backup"]) for hours in (24, 48, 49))
    assert [path.name for path in backups(site)] == [
        "archive-2026-07-11.db",
        "archive-2026-07-12.db",
        "mine.db",
    ]


def test_a_damaged_archive_displaces_no_good_backup(site):
    site.configure(backup={"keep": 1})
    site.run(0, ["observations", "backup"])
    ((page,),) = site.query("SELECT rootpage FROM sqlite_master WHERE name = 'readings'")
    with (site.folder / "var/archive.db").open("r+b") as file:
        file.seek(8192 * (page - 1))
        file.write(b"\xff" * 100)
    assert not site.run(24, ["backup"])
    assert [path.name for path in backups(site)] == ["archive-2026-07-10.db"]
    assert cli("--config", site.config_path, "restore", backups(site)[0]).exit_code == 0
    assert is_sound(site.folder) and site.query("SELECT count(*) FROM observations") == [(192,)]


@pytest.mark.parametrize(
    ("backed_up_in_the_episode", "archive_is_lost", "mails"),
    [(False, False, 1), (True, True, 1), (False, True, 2)],
)
def test_restoring_in_the_middle_of_an_episode(site, backed_up_in_the_episode, archive_is_lost, mails):
    site.begin_episode()
    site.run(0, ["observations", "forecast", "alerts", "backup"] if backed_up_in_the_episode else ["backup"])
    site.feed(1)
    assert site.run(1) and len(site.mails()) == 1
    if archive_is_lost:
        (site.folder / "var/archive.db").write_bytes(b"lost" * 1000)
    with site.at(2):
        result = cli("--config", site.config_path, "restore", backups(site)[0])
    assert ("may be sent again" if archive_is_lost else "nobody is mailed twice") in result.stdout
    assert (site.folder / "var/replaced-2026-07-10T122000.db").exists()
    site.feed(2)
    assert site.run(2) and len(site.mails()) == mails
    assert site.query(
        "SELECT count(*) FROM alert_episodes WHERE recipient LIKE 'duty%' AND closed_at IS NULL"
    ) == [(1,)]
    assert site.query("PRAGMA journal_mode") == [("wal",)] and is_sound(site.folder)
    assert site.query("SELECT max(valid_from) FROM observations") == [("2026-07-10 11:00:00",)]


@pytest.mark.parametrize("reading_is_in_the_backup", [False, True])
def test_a_reading_withdrawn_since_the_backup_stays_withdrawn(site, reading_is_in_the_backup):
    site.begin_episode()
    site.run(0, ["observations"] * reading_is_in_the_backup + ["backup", "observations", "alerts"])
    hour = to_hour(START) - 1
    with Archive(site.folder / "var/archive.db") as archive:
        for station_id in (1, 2):
            apply_ruling(archive, Ruling(station_id, hour, hour, True, "a leak", to_seconds(START) + 60))
    site.run(0.2, ["alerts"])
    with site.at(0.3):
        assert cli("--config", site.config_path, "restore", backups(site)[0]).exit_code == 0
    assert site.run(0.4, ["observations", "alerts"])
    assert sorted(mail["X-Ozoneops-Kind"] for mail in site.mails()) == ["correction", "measured"]
    assert site.query("SELECT flag FROM observations WHERE o3_ugm3 > 190") == [("operator",)] * 2


@pytest.mark.parametrize("content", [b"", b"station,time\n" * 100])
def test_what_is_no_backup_is_not_restored(site, content):
    site.run(0, ["observations"])
    (site.folder / "wrong.db").write_bytes(content)
    result = cli("--config", site.config_path, "restore", site.folder / "wrong.db")
    assert result.exit_code == 1 and "not a sound backup" in result.stderr
    assert site.query("SELECT count(*) FROM observations") == [(192,)]


def test_renaming_changes_the_archive_and_the_configuration(site):
    site.configure(subscribers=[{"email": "duty@example.org", "stations": ["sim-2", "sim-1"]}])
    site.config_path.write_text("# mine: sim-1\n" + site.config_path.read_text())
    site.run(0)
    before = site.query("SELECT valid_from, model, o3_ugm3 FROM forecasts WHERE station = 'sim-1'")
    result = cli("--config", site.config_path, "rename", "sim-1", 'Łódź "1"')
    assert result.exit_code == 0 and "must call it" in result.stdout
    assert (
        site.query("SELECT valid_from, model, o3_ugm3 FROM forecasts WHERE station = ?", 'Łódź "1"') == before
    )
    assert load_config(site.config_path).subscribers[0].stations == ["sim-2", 'Łódź "1"']
    assert site.config_path.read_text().startswith("# mine: sim-1\n")
    assert site.run(1, ["forecast"]) and site.query("SELECT count(*) FROM stations") == [(2,)]


def test_renaming_after_the_service_has_run_under_the_new_id_joins_the_two(site):
    site.run(0)
    site.configure(stations=[station("new"), station("sim-2", 1)])
    site.run(1, ["forecast"])
    assert cli("--config", site.config_path, "rename", "sim-1", "new").exit_code == 0
    assert site.query("SELECT count(*) FROM forecast_issues WHERE station = 'new'") == [(2,)]
    assert site.query("SELECT count(*) FROM observations WHERE station = 'new'") == [(96,)]
    assert site.query("SELECT station FROM stations WHERE active ORDER BY 1") == [("new",), ("sim-2",)]


@pytest.mark.parametrize(
    ("old", "new"), [("sim-1", "sim-2"), ("sim-1", "gone"), ("nobody", "x"), ("sim-1", " ")]
)
def test_a_wrong_renaming_changes_nothing(site, old, new):
    site.configure(stations=[*site.tables["stations"], station("gone", 5)])
    site.run(0, ["weather"])
    site.configure(stations=site.tables["stations"][:2])
    before = site.config_path.read_text(), site.query("SELECT * FROM stations")
    assert cli("--config", site.config_path, "rename", old, new).exit_code == 2
    assert (site.config_path.read_text(), site.query("SELECT * FROM stations")) == before


def test_stations_change_under_a_fitted_model_in_the_middle_of_an_episode(site):
    site.begin_episode()
    assert site.run(0, ["observations", "train", "forecast", "alerts"]) and len(site.mails()) == 1
    site.configure(stations=[station("sim-2", 1, name="Renamed"), station("added", 2)])
    assert site.run(1, ["forecast", "score", "alerts", "report"])
    issued = site.query("SELECT station, basis = 'fitted' FROM forecast_issues WHERE issued_at LIKE '% 11:%'")
    assert sorted(issued) == [("added", 0), ("sim-2", 1)]
    site.configure(stations=[station("added", 2)])
    assert all(site.run(hours, ["forecast", "alerts"]) for hours in (2, 12, 26, 50))
    assert not any("clear" in mail["Subject"].lower() for mail in site.mails())
    assert site.query("SELECT count(*) FROM observations") == [(192,)]
    with Archive(site.folder / "var/archive.db") as archive:
        assert "sim-" not in str(problems(archive, load_config(site.config_path), START))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_another_user_reads_while_the_daemon_is_busy_idle_stopped_or_killed():
    def analyst():
        os.setuid(65534)
        with closing(sqlite3.connect(folder / "var/archive.db")) as connection:
            assert connection.execute("SELECT count(*) FROM job_runs").fetchone()[0]
        assert not os.access(folder / "var", os.W_OK)

    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        config = write_config(folder)
        cli("--config", config, "job", "weather")
        assert succeeds(analyst)
        with Daemon(folder, clock.now(), dict.fromkeys(JOBS, "done") | {"observations": "write"}) as daemon:
            daemon.pid_of("observations")
            assert succeeds(analyst)
        assert succeeds(analyst)
        with Daemon(folder, clock.now(), dict.fromkeys(JOBS, "hang")) as daemon:
            daemon.pid_of("cams")
            assert succeeds(analyst)
            daemon.process.kill()
        assert succeeds(analyst)
        with Archive(folder / "var/archive.db"):  # any command that writes
            pass
        assert succeeds(analyst) and query(folder, "PRAGMA integrity_check") == [("ok",)]
