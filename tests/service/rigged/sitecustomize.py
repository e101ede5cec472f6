"""Loaded by the processes of `tests.service.live.Daemon`. Files in $RIG set their clock and replace jobs."""

import os
import signal
import sys
import time
from datetime import datetime
from pathlib import Path

from ozoneops.errors import OzoneopsError
from ozoneops.service import clock, jobs

RIG = Path(os.environ["RIG"])
real_time = time.time
time.time = lambda: real_time() + float((RIG / "clock").read_text())
clock.HOLD_SECONDS = 3


class ShiftedDatetime(datetime):
    @classmethod
    def now(cls, tz=None):
        return datetime.fromtimestamp(time.time(), tz)


if "ozoneops.service.daemon.children" not in sys.orig_argv:
    from apscheduler.schedulers import base

    base.datetime = ShiftedDatetime


def stand_in(job):
    def run(archive, config, now):
        order = (RIG / job).read_text()
        if order == "deaf":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if order == "fail":
            raise OzoneopsError("told to fail")
        (RIG / f"{job}.pid").write_text(str(os.getpid()))
        if order == "write":
            with archive.transaction():
                archive.connection.execute("INSERT INTO memos VALUES ('half written', '1')")
                time.sleep(600)
        while order in ("hang", "deaf") and (RIG / job).read_text() == order:
            time.sleep(0.05)
        return {"stations": len(config.stations), "nice": os.nice(0)}

    return run


sys.modules["ozoneops.service.stand_ins"] = sys.modules[__name__]
for name in jobs.JOBS:
    if (RIG / name).exists():
        globals()[name.replace("-", "_")] = stand_in(name)
        jobs.JOBS[name] = f"stand_ins:{name.replace('-', '_')}"
