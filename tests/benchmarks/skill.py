"""Backtests of the three real sets with default settings, scored by the judge, and their error by lead."""

import sqlite3
from contextlib import closing

import pandas as pd

from tests.benchmarks.harness import FIRST_DAYS, WORK, data, judge, ozoneops, print_table

LEADS = [1, 3, 6, 12, 24]


def paired(archive, truth):
    """Our forecasts beside persistence, CAMS and what the folder `truth` observed."""
    sql = """SELECT station, issued_at, valid_from, lead_hours, model, o3_ugm3, p05, p95 FROM forecasts
        WHERE model IN ('ozoneops', 'persistence', 'cams-ensemble')"""
    with closing(sqlite3.connect(archive)) as db:
        rows = pd.read_sql(sql, db, parse_dates={"valid_from": {"utc": True}})
    key = ["station", "issued_at", "valid_from", "lead_hours"]
    wide = rows.pivot(index=key, columns="model", values="o3_ugm3")
    wide = wide.join(rows[rows.model == "ozoneops"].set_index(key)[["p05", "p95"]]).reset_index()
    observed = pd.read_csv(
        truth / "observations.csv.gz", usecols=["station", "time", "o3_ugm3"], parse_dates=["time"]
    )
    observed = observed.dropna().rename(columns={"time": "valid_from", "o3_ugm3": "observed"})
    return wide.merge(observed, on=["station", "valid_from"]).dropna(subset="persistence")


def rmse(rows, model):
    return ((rows[model] - rows.observed) ** 2).mean() ** 0.5


def main(*names):
    scores, by_lead = {}, {}
    for name in names or FIRST_DAYS:
        archive = WORK / f"{name}.db"
        cost = ozoneops("backtest", data(name), "--from", FIRST_DAYS[name], "--every", "7h", "--out", archive)
        scores[name] = judge(name, archive) | {"seconds": round(cost.seconds)}
        leads = paired(archive, data(name)).groupby("lead_hours")
        by_lead[name] = {
            f"RMSE at lead {lead}": f"{rmse(leads.get_group(lead), 'ozoneops'):.1f}" for lead in LEADS
        }
    print_table(scores)
    print_table(by_lead)
