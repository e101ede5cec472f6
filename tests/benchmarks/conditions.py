"""Skill under live conditions: late, patchy or absent inputs, and little history.

Each condition is one fit and the 60 days after it, from 1 June. Chronos-2 joins if its extra is installed.
"""

import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ozoneops.times import FILE_TIME
from tests.benchmarks.harness import WORK, data, ozoneops, print_table
from tests.benchmarks.skill import paired, rmse

STARTS = {"london": "2025-06-01", "netherlands": "2019-06-01", "beijing": "2016-06-01"}
DAYS = 60
CONDITIONS = {
    "as given": {},
    "observations 3 h late": {"latency": "3h"},
    "no weather": {"without": "weather"},
    "no CAMS": {"without": "cams"},
    "a fifth missing": {"missing": 0.2},
    "7 days of history": {"history_days": 7},
    "30 days of history": {"history_days": 30},
    "90 days of history": {"history_days": 90},
} | ({"with Chronos-2": {"extra": ["--chronos"]}} if find_spec("chronos") else {})


def altered(name, folder, without=None, missing=0, since=None):
    """A copy of a real set with less in it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in data(name).iterdir():
        if path.name.partition(".")[0] not in (without, "observations"):
            shutil.copyfile(path, folder / path.name)
    rows = pd.read_csv(data(name) / "observations.csv.gz")
    rows = rows[np.random.default_rng(0).random(len(rows)) >= missing]
    rows[rows.time >= (since.strftime(FILE_TIME) if since else "")].to_csv(
        folder / "observations.csv", index=False
    )
    return folder


def trial(name, label, latency="0h", without=None, missing=0, history_days=None, extra=()):
    if without and not (data(name) / f"{without}.csv.gz").exists():
        return ""
    start = pd.Timestamp(STARTS[name])
    since = start - pd.Timedelta(days=history_days) if history_days else None
    folder = altered(name, WORK / "conditions" / name / label, without, missing, since)
    # With little history, only the fortnight for which that is still so.
    span = "--from", start.date(), "--to", (start + pd.Timedelta(days=14 if history_days else DAYS)).date()
    options = "--every", "7h", "--latency", latency, "--refit-every", f"{DAYS}d", "--jobs", 1
    ozoneops("backtest", folder, *span, *options, *extra, "--out", folder / "out.db")
    rows = paired(folder / "out.db", data(name))
    rival = min(rmse(rows, model) for model in ("persistence", "cams-ensemble") if model in rows)
    inside = rows.observed.clip(0).between(rows.p05, rows.p95).mean()
    return f"{rmse(rows, 'ozoneops') / rival:.3f}, {inside:.0%}"


def main(*names):
    print(
        "RMSE over the better of persistence and raw CAMS, and the share of hours inside the 90% interval.\n"
    )
    cases = [(name, label) for name in names or STARTS for label in CONDITIONS]
    results = Parallel(-1, prefer="threads")(delayed(trial)(*case, **CONDITIONS[case[1]]) for case in cases)
    table = {}
    for (name, label), result in zip(cases, results, strict=True):
        table.setdefault(name, {})[label] = result
    print_table(table)
