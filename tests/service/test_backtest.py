"""The backtest's promises: it sees no future, and it is the live path."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from ozoneops.archive import Archive
from ozoneops.forecast.members import PAPERS
from ozoneops.service.jobs import run_job
from ozoneops.sources.folder import read_stations
from ozoneops.sources.simulator import Simulation, write_tidy
from ozoneops.times import from_hour, to_hour
from tests.support import cli, make_config, utc

START = to_hour(utc("2025-07-10"))
HOURS = range(START - 24 * 46, START + 24 * 5)
SPAN = "--from", "2025-07-10", "--to", "2025-07-13"


@pytest.fixture(scope="module")
def tables():
    """Two stations, with weather and CAMS runs that overlap."""
    simulation = Simulation(2, HOURS, [START + 36])
    tables = {
        "stations": simulation.stations,
        "observations": simulation.observations(HOURS),
        "weather": pd.concat([simulation.weather_run(hour) for hour in HOURS[::12]]),
        "cams": pd.concat([simulation.cams_run(hour) for hour in HOURS[::24]]),
    }
    tables["cams"] = tables["cams"][tables["cams"].model.isin(["ensemble", "emep", "silam"])]
    # A fault, so that the timing of flags is put to the test too.
    tables["observations"].loc[HOURS.index(START + 3), "o3_ugm3"] = 600
    return tables


def write(folder, tables):
    for name, frame in tables.items():
        write_tidy(folder / f"{name}.csv", frame)
    return folder


def replay(folder, tables, *options):
    result = cli("backtest", write(folder, tables), *SPAN, "--out", folder / "out.db", *options)
    assert result.exit_code == 0, result.stderr
    return said(folder / "out.db")


def said(path):
    """Every forecast, interval and probability, by the time of issue."""
    sql = """SELECT issued_at, station, model, lead_hours, o3_ugm3, p05, p95 FROM forecasts
        UNION ALL SELECT issued_at, station, rule, 0, probability, warned, NULL FROM exceedance_forecasts"""
    with closing(sqlite3.connect(path)) as db:
        return pd.read_sql(sql, db, index_col=["issued_at", "station", "model", "lead_hours"]).sort_index()


ALL_MEMBERS = "--every", "5h", "--latency", "2h", "--members", "all", "--jobs", "1"


@pytest.fixture(scope="module")
def baseline(tables, tmp_path_factory):
    return replay(tmp_path_factory.mktemp("baseline"), tables, *ALL_MEMBERS)


def test_every_member_and_cams_model_is_archived(baseline):
    forecasts = baseline.query("lead_hours > 0")
    models = set(forecasts.index.get_level_values("model"))
    assert {"ozoneops", "persistence", "ridge", "trees", "net", *PAPERS} <= models
    assert {"cams-ensemble", "cams-silam"} <= models
    ours = forecasts.xs("ozoneops", level="model")
    assert len(ours) == 15 * 2 * 24
    assert ((ours.p05 >= 0) & (ours.p05 <= ours.o3_ugm3) & (ours.o3_ugm3 <= ours.p95)).all()


@settings(max_examples=1, phases=[Phase.explicit, Phase.generate])
@example(issue=10, seed=1)
@given(issue=st.integers(0, 13), seed=st.integers(0, 99))
def test_rewriting_what_came_later_changes_nothing(tables, baseline, tmp_path_factory, issue, seed):
    cut, random = from_hour(START + 5 * issue), np.random.default_rng(seed)
    rewritten = dict(tables)
    for name in ("observations", "weather", "cams"):
        frame = tables[name].reset_index(drop=True)
        later = frame.get("available_at", frame.time + pd.Timedelta(hours=3)) > cut
        for column in frame.select_dtypes("float"):
            frame.loc[later, column] = random.uniform(0, 250, later.sum()).round(1)
        rewritten[name] = frame[~later | (random.random(len(frame)) < 0.9)]
    rewritten["cams"].loc[lambda cams: (cams.available_at > cut) & (cams.model == "emep"), "model"] = "new"
    changed, until = replay(tmp_path_factory.mktemp("later"), rewritten, *ALL_MEMBERS), f"{cut:%F %T}"
    pd.testing.assert_frame_equal(changed.loc[:until], baseline.loc[:until], check_exact=True)
    assert not changed.equals(baseline)


def test_the_jobs_hour_by_hour_agree_with_the_backtest_and_may_run_twice(tables, tmp_path):
    replayed = replay(tmp_path / "whole", tables, "--refit-every", "2d", "--jobs", "1")
    feed = write(tmp_path / "feed", tables)
    sources = {name: {"source": "folder:feed"} for name in ("weather", "cams")}
    config = make_config(tmp_path, read_stations(feed), **sources)
    with Archive(config.archive_path) as archive:
        for hour in range(START, START + 72):
            now = from_hour(hour)
            write(feed, {"observations": tables["observations"].query("time < @now")})
            known_ahead = ["weather", "cams"] if hour % 24 in (0, 7, 12) else []
            training = ["train"] if (hour - START) % 48 == 0 else []
            jobs = ["observations", *known_ahead, *training, "forecast", "score", "alerts"]
            for job in jobs:
                run_job(job, archive, config, now)
            if training:
                before = list(archive.connection.iterdump())
                for job in jobs:
                    run_job(job, archive, config, now)
                assert list(archive.connection.iterdump()) == before
    pd.testing.assert_frame_equal(said(config.archive_path), replayed, atol=0.1001, rtol=0)


def test_a_dask_cluster_gives_the_same_forecasts_as_one_process(tables, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = "--every", "7h", "--refit-every", "2d", "--window", "20d"
    alone = replay(tmp_path / "alone", tables, *options, "--jobs", "1")
    layout = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**layout) as cluster:
        shared = replay(tmp_path / "shared", tables, *options, "--dask", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 2
    pd.testing.assert_frame_equal(shared, alone, check_exact=True)


@pytest.fixture
def short(tables, tmp_path):
    """Two days of observations alone, from which nothing can be fitted."""
    observations = tables["observations"].query("'2025-07-09T00:00Z' <= time < '2025-07-11T06:00Z'")
    return write(tmp_path / "short", {"stations": tables["stations"], "observations": observations})


def test_issues_stop_where_the_horizon_leaves_the_data_and_a_backtest_may_be_repeated(short, tmp_path):
    for _ in range(2):
        result = cli("backtest", short, "--from", "2025-07-10", "--out", tmp_path / "b.db", "--jobs", "1")
        assert "refitted every 30 days" in result.stdout
    with Archive(tmp_path / "b.db", readonly=True) as archive:
        assert archive.rows(
            "SELECT max(issued_at) AS last, basis, calibrated FROM forecast_issues GROUP BY 2, 3"
        ) == [{"last": "2025-07-10 06:00:00", "basis": "persistence", "calibrated": 0}]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--from", "2026-01-01"], "2025-07-11 05:00"),
        (["--from", "2015-07-10"], "2025-07-09 00:00"),
        (["--from", "10/07/2025"], "2024-07-01"),
        (["--from", "2025-07-10", "--every", "30m"], "7h"),
    ],
)
def test_a_wrong_call_says_why_and_leaves_no_file(short, tmp_path, options, words):
    result = cli("backtest", short, *options, "--out", tmp_path / "out" / "b.db")
    assert (result.exit_code, words in result.stderr) == (2, True)
    assert not list(tmp_path.glob("out/*"))


def test_a_live_archive_is_never_replaced(short, archive):
    result = cli("backtest", short, "--from", "2025-07-10", "--out", archive.path)
    assert (result.exit_code, "not a backtest" in result.stderr) == (2, True)
