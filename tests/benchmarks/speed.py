"""Every command and job on simulated networks, beside the peers. `speed=12,200` chooses the sizes."""

import json
import os
import subprocess
import sys
import time
from datetime import UTC, datetime

import numpy as np
from threadpoolctl import threadpool_limits

from ozoneops.archive import Archive
from ozoneops.archive.fits import CALIBRATION, CORE, read_state
from ozoneops.archive.panels import read_panel
from ozoneops.archive.stations import active_sites
from ozoneops.forecast import engine
from ozoneops.forecast.panel import Issues
from ozoneops.service.forecasting.windows import issue_window
from ozoneops.times import HOUR, to_seconds
from tests.benchmarks.harness import ROOT, WORK, ozoneops, print_table
from tests.benchmarks.networks import build

# Stations, days of history, days of forecasts.
SIZES = {
    "1": (1, 730, 7),
    "12": (12, 730, 7),
    "12x3y": (12, 1095, 1095),
    "200": (200, 730, 7),
    "2000": (2000, 730, 7),
}
CYCLE = ["observations", "weather", "cams", "forecast", "score", "alerts", "report"]
PEERS = ROOT / ".venv-peers"


def commands(folder):
    yesterday = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86400))
    return {
        "job train, with the first hindcast": ["job", "train"],
        "job train-extra": ["job", "train-extra"],
        "report, with plots": ["job", "report"],
        **{f"job {name}": ["job", name] for name in [*CYCLE, "history", "backup"]},
        **{name: [name] for name in ["--help", "status", "show", "score", "alerts", "doctor"]},
        "explain": ["explain", "sim-1", yesterday],
        "flag": ["flag", "exclude", "sim-1", "--from", f"{yesterday}T03:00", "--reason", "timing"],
        "job train, as on any night": ["job", "train"],  # the flag has called for it
        "import": ["import", folder / "feed" / "observations.csv"],
        "export, one station": ["export", folder / "export", "--station", "sim-1"],
    }


def one_issue(config):
    """The seconds for one issue from a panel in memory, and the ozone on which to time the peers."""
    now = to_seconds(datetime.now(UTC)) + HOUR
    issues, rules = Issues(np.array([now])), config.active_rules
    with Archive(config.archive_path, readonly=True) as archive:
        sites = active_sites(archive)
        panel = issue_window(archive, sites, issues, 24, extras=False)()
        state, calibration = read_state(archive, CORE), read_state(archive, CALIBRATION)
        ozone = read_panel(archive, sites, range(now // HOUR - 1030, now // HOUR - 6), now).latest("o3_ugm3")
    seconds = []
    with threadpool_limits(1):
        for _ in range(5):
            started = time.perf_counter()
            engine.combine(calibration, panel, issues, engine.predict(state, panel, issues, 24), rules)
            seconds.append(time.perf_counter() - started)
    return min(seconds), np.nan_to_num(ozone, nan=50)


def peers(folder, ozone):
    if not (PEERS / ".installed").exists():
        install = [
            ROOT / "deploy/pip-install.sh",
            PEERS,
            "--requirement",
            ROOT / "tests/benchmarks/peers.txt",
        ]
        subprocess.run(install, env=os.environ | {"PINS": os.devnull}, check=True)
        (PEERS / ".installed").touch()
    np.save(folder / "ozone.npy", ozone)
    call = [PEERS / "bin/python", "-P", ROOT / "tests/benchmarks/peers.py", folder / "ozone.npy"]
    timed = subprocess.run(
        call, env=os.environ | {"OMP_NUM_THREADS": "1"}, stdout=subprocess.PIPE, check=True
    )
    return json.loads(timed.stdout.splitlines()[-1])


def daemon_megabytes(folder):
    """The daemon's own memory once it has caught up. Its jobs are other processes."""
    call = [sys.executable, "-m", "ozoneops", "--config", folder / "ozoneops.toml", "run"]
    with subprocess.Popen(call, stderr=subprocess.DEVNULL) as daemon:
        time.sleep(60)
        kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(daemon.pid)]))
        daemon.terminate()
    return kilobytes / 1024


def measure(folder, config):
    costs = {
        label: ozoneops("--config", folder / "ozoneops.toml", *call)
        for label, call in commands(folder).items()
    }
    column = {label: f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for label, cost in costs.items()}
    column["the hourly cycle"] = f"{sum(costs[f'job {name}'].seconds for name in CYCLE):.1f} s"
    column["the daemon"] = f"{daemon_megabytes(folder):.0f} MB"
    seconds, ozone = one_issue(config)
    timed = {"one issue in memory": seconds} | peers(folder, ozone)
    return column | {label: f"{seconds:.3f} s" for label, seconds in timed.items()}


def main(*sizes):
    for size in sizes or SIZES:
        folder = WORK / f"network-{size}"
        print_table({f"{size} stations": measure(folder, build(folder, *SIZES[size]))})
