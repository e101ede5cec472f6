"""The archive's growth with hourly issues and every member, and its views' speed on 100 station-years."""

import sqlite3
import time
from contextlib import closing

from tests.benchmarks.harness import WORK, ozoneops, print_table
from tests.benchmarks.networks import EVERY_MEMBER, build

YEAR_DAYS = 365
NEWEST = "(SELECT max(issued_at) FROM forecasts WHERE station = 'sim-7')"
PAST = "strftime('%Y-%m-%d %H:00:00', 'now', '-300 days')"
QUERIES = {
    "one station's newest forecast": "SELECT * FROM latest_forecast WHERE station = 'sim-7'",
    "the same, from `forecasts`": f"SELECT * FROM forecasts WHERE station = 'sim-7' AND issued_at = {NEWEST}",
    "one past issue": f"SELECT * FROM forecasts WHERE issued_at = {PAST}",
    "one valid hour": f"SELECT * FROM forecasts WHERE valid_from = {PAST}",
    "the scorecard view": "SELECT * FROM scorecard",
}


def main():
    growth = {}
    for stations in (1, 12):
        path = build(WORK / "growth", stations, YEAR_DAYS, YEAR_DAYS, YEAR_DAYS, EVERY_MEMBER).archive_path
        growth[f"{stations} stations"] = f"{path.stat().st_size / 1e6 / stations:.1f}"
    print_table({"MB a station-year": growth})
    path = build(WORK / "years", 20, 5 * YEAR_DAYS, 5 * YEAR_DAYS, models=EVERY_MEMBER).archive_path
    print_table(timings(path))


def timings(path):
    table = {"rows": {}, "ms": {}}
    for label, sql in QUERIES.items():
        with closing(sqlite3.connect(path)) as db:
            started = time.perf_counter()
            table["rows"][label] = len(db.execute(sql).fetchall())
            table["ms"][label] = f"{1000 * (time.perf_counter() - started):.1f}"
    year_ago = time.strftime("%Y-%m-%d", time.gmtime(time.time() - YEAR_DAYS * 86400))
    table["ms"]["`score` for a year"] = (
        f"{1000 * ozoneops('score', '--archive', path, '--from', year_ago).seconds:.0f}"
    )
    return table
