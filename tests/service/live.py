"""A real daemon for tests, with a clock that can be set and jobs that can be told what to do."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import tomlkit

from tests.support import station

# With it, the fault suite runs at full length.
LONG = bool(os.environ.get("OZONEOPS_LONG_FAULTS"))


def write_config(folder, stations=("a",), **tables):
    listed = [station(each, at) if isinstance(each, str) else each for at, each in enumerate(stations)]
    table = {"stations": listed, "weather": {"source": "none"}, "cams": {"source": "none"}, **tables}
    path = folder / "ozoneops.toml"
    path.write_text(tomlkit.dumps(table))
    return path


def query(folder, sql, *parameters):
    with closing(
        sqlite3.connect(f"file:{folder}/var/archive.db?mode=ro", uri=True, timeout=60)
    ) as connection:
        return connection.execute(sql, parameters).fetchall()


def is_sound(folder):
    return query(folder, "PRAGMA integrity_check") == [("ok",)] and not query(
        folder, "PRAGMA foreign_key_check"
    )


def until(condition, seconds=120):
    give_up_at = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.05)
    return result


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


class Daemon:
    """`orders` put stand-ins for jobs: "done", "fail", "hang", "deaf" (to SIGTERM) or "write" (and hang)."""

    def __init__(self, folder, at, orders):
        self.folder, self.rig = folder, folder / "rig"
        self.rig.mkdir(exist_ok=True)
        self.set_clock(at)
        for job, order in orders.items():
            self.tell(job, order)
        self.told = []
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._systemd.bind(address := f"\0ozoneops-test-{os.getpid()}-{id(self)}")
        self._systemd.setblocking(False)
        with (self.rig / "log").open("w") as log:
            stream = os.fstat(log.fileno())
            environment = {
                "RIG": str(self.rig),
                "PYTHONPATH": str(Path(__file__).parent / "rigged"),
                "NOTIFY_SOCKET": f"@{address[1:]}",
                "WATCHDOG_USEC": "4000000",
                "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
            }
            command = [sys.executable, "-m", "ozoneops", "--config", folder / "ozoneops.toml", "run"]
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | environment)

    def __enter__(self):
        until(lambda: "READY=1" in self.notices() or self.process.poll() is not None)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self.notices()
            self._systemd.close()
            print(self.log())

    def set_clock(self, at):
        self._write("clock", str(at.timestamp() - time.time()))

    def move_clock(self, seconds):
        self._write("clock", str(float((self.rig / "clock").read_text()) + seconds))

    def tell(self, job, order):
        self._write(job, order)

    def _write(self, name, text):
        (self.rig / "draft").write_text(text)
        (self.rig / "draft").replace(self.rig / name)

    def pid_of(self, job):
        path = self.rig / f"{job}.pid"
        return int(until(lambda: path.exists() and path.read_text()))

    def notices(self):
        with suppress(OSError):
            while True:
                self.told += self._systemd.recv(1000).decode().splitlines()
        return self.told

    def log(self):
        self.notices()  # the socket holds only a few
        return (self.rig / "log").read_text()

    def wait_for(self, text, times=1):
        until(lambda: self.log().count(text) >= times)

    def runs(self, job):
        self.notices()
        return query(self.folder, "SELECT started_at, outcome FROM job_runs WHERE job = ? ORDER BY 1", job)
