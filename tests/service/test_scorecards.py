import csv
import io
import json
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
import scores
import xarray as xr
from pytest import approx

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.memos import write_memo
from ozoneops.archive.runs import store_runs
from ozoneops.archive.stations import sync_stations
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.intake import store_observations
from ozoneops.service.results import selection
from ozoneops.times import FILE_TIME, from_hour
from ozoneops.verify import continuous
from tests.scored import START, assert_alike, fill
from tests.support import cli, hourly, made_forecast, make_config, station, utc

DAY = utc("2024-07-01")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("cards") / "var/archive.db") as archive:
        fill(archive)
        yield archive


@pytest.fixture(scope="module")
def errors(filled):
    rows = pd.read_sql("SELECT * FROM forecast_errors", filled.connection, parse_dates=["valid_from"])
    return rows.assign(
        lead=rows.lead_hours,
        hour=(rows.valid_from.dt.hour + 1) % 24,  # Warsaw's standard time
        month=rows.valid_from.dt.strftime("%Y-%m"),
        season=np.where(rows.valid_from.dt.month == 5, "MAM", "JJA"),
    )


def score(archive, *arguments):
    result = cli("score", "--archive", archive.path, "--format", "json", *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def by_model(archive, *arguments):
    return {row["model"]: row for row in score(archive, *arguments)}


def issue(archive, config, made_at, *values, **more):
    ids = [each.id for each in config.stations]
    write_forecast(archive, made_forecast(ids, made_at, *values, **more), config.active_rules, None)


@pytest.fixture
def config(archive, tmp_path):
    made = make_config(tmp_path, [station("a", timezone="UTC")])
    sync_stations(archive, made.stations)
    return made


@pytest.mark.parametrize("by", ["station", "lead", "season", "month", "hour"])
def test_every_score_of_every_group(filled, errors, by):
    rows, groups = score(filled, "--by", by, "--full"), errors.groupby([by, "model"])
    assert len(rows) == len(groups)
    for row in rows[:15]:
        group = groups.get_group((row[by], row["model"]))
        pair = xr.DataArray(group.forecast_ugm3.values), xr.DataArray(group.observed_ugm3.values)
        expected = {
            "rmse_ugm3": scores.continuous.rmse,
            "mae_ugm3": scores.continuous.mae,
            "bias_ugm3": scores.continuous.additive_bias,
            "r2": scores.continuous.nse,
            "correlation": scores.continuous.correlation.pearsonr,
            "d2": continuous.d2,
            "rmspe_pct": lambda f, o: 100 * np.sqrt((((f - o) / o).where(o >= 20) ** 2).mean()),
            "mape_pct": continuous.mape,
        }
        assert row["n"] == len(group)
        for key, formula in expected.items():
            assert row[key] == approx(float(formula(*pair)), rel=2e-5, abs=1e-5), key


def test_an_absent_model_shrinks_only_its_own_sample(filled, errors):
    rows = by_model(filled)
    key = ["station", "issued_at", "lead"]
    ours = errors[errors.model == "ozoneops"].merge(errors.loc[errors.model == "cams-emep", key])
    assert rows["cams-emep"]["ozoneops_mae_ugm3"] == approx(ours.error_ugm3.abs().mean(), rel=1e-5)
    assert rows["cams-emep"]["missed_share"] == approx(1 / 3, abs=0.01)
    assert rows["ridge"]["n"] == rows["cams-ensemble"]["n"] == rows["ozoneops"]["n"] > len(ours)
    assert rows["cams-ensemble"]["verdict"] == "better"
    same = by_model(filled, "--model", "ridge", "--model", "cams-emep", "--same-hours")
    assert {model: row["n"] for model, row in same.items()} == dict.fromkeys(
        ["ozoneops", "ridge", "cams-emep"], len(ours)
    )


def test_filters(filled, errors):
    for leads, more in [("3-5", []), ("1-24", []), ("1-24", ["--include-flagged"])]:
        rows = by_model(
            filled, "--station", "b", "--from", "2024-05-20", "--to", "2024-06-02", "--lead", leads, *more
        )
        chosen = errors.query(
            "station == 'b' and model == 'ridge' and '2024-05-20' <= valid_from < '2024-06-02'"
        )
        chosen = chosen[chosen.lead.between(*map(int, leads.split("-")))]
        assert (rows["ridge"]["n"], rows["ridge"]["bias_ugm3"]) == approx(
            (len(chosen), chosen.error_ugm3.mean()), abs=1e-5
        )


@pytest.mark.parametrize(
    "arguments",
    ["--debias --once-a-day --full", "daily-max", "events", "reliability", "intervals", "fairmode"],
)
def test_the_size_of_a_batch_changes_nothing(filled, monkeypatch, arguments):
    whole = score(filled, *arguments.split())
    monkeypatch.setattr(selection, "VALUES_AT_ONCE", 24 * 233)
    assert whole
    assert_alike(score(filled, *arguments.split()), whole)


def test_the_bias_of_cams_is_known_only_from_the_past(archive, config):
    ozone = 80 + np.arange(24) % 5
    for days, bias in enumerate([10, 20, 30, 90]):
        issue(archive, config, DAY + timedelta(days), ozone, others={"cams-ensemble": ozone + bias})
    store_observations(archive, hourly("a", DAY, o3_ugm3=np.tile(ozone, 4)), utc("2025-01-01"))
    row = by_model(archive, "--debias")["cams-ensemble"]
    assert (row["n"], row["bias_ugm3"]) == (24, 90 - 20)


def test_once_a_day_takes_the_issue_that_first_had_the_new_run(archive, config):
    for days in (-1, 0):
        run = hourly("a", DAY + timedelta(days), o3_ugm3=[50] * 72).assign(
            model="ensemble", run_at=DAY + timedelta(days)
        )
        store_runs(archive, "cams", run.assign(available_at=run.run_at + timedelta(hours=7.5)), "ads", DAY)
    for hour in (6, 7, 8, 10):
        issue(archive, config, DAY + timedelta(hours=hour, minutes=20), 90 + hour)
    store_observations(archive, hourly("a", "2024-07-01 12:00", o3_ugm3=[90]), utc("2024-07-02"))
    (row,) = score(archive, "--once-a-day")
    assert (row["n"], row["bias_ugm3"]) == (1, 8)
    assert row["missed_share"] == approx(1 / 5)


def test_the_daily_maximum_and_fairmode_on_the_worked_example(archive, config):
    def day(peak):
        return np.where((np.arange(24) >= 8) & (np.arange(24) < 16), peak, 40) + np.tile([-1, 1], 12)

    observed = np.concatenate([day(peak) for peak in (90, 100, 130, 110, 90)])
    store_observations(archive, hourly("a", DAY - timedelta(2), o3_ugm3=observed), utc("2025-01-01"))
    for days, peak in enumerate([120, 115, 100]):
        issue(archive, config, DAY + timedelta(days, hours=2), np.roll(day(peak), -2))
        issue(archive, config, DAY + timedelta(days, hours=5), 500)
    rows = by_model(archive, "daily-max")
    assert (rows["ozoneops"]["n"], rows["ozoneops"]["rmse_ugm3"]) == approx((3, 8.660), abs=1e-3)
    row = by_model(archive, "fairmode", "--by", "station")["ozoneops"]
    assert (row["mqi_f"], row["persistence_ratio"], row["passes"]) == approx(
        (0.1937, 0.3638, "yes"), abs=1e-4
    )


def test_warning_time_counts_from_the_first_warning(archive, config):
    ozone = 150.0 + np.arange(72) % 7
    ozone[[12, 38]] = 180.4, 180.5
    store_observations(archive, hourly("a", DAY, o3_ugm3=ozone), utc("2025-01-01"))
    for hour, chance in [(10, 0.9), (20, 0.1), (26, 0.5), (30, 0.8), (45, 0)]:
        issue(archive, config, DAY + timedelta(hours=hour), 150, {"eu-information": chance})
    (row,) = (row for row in score(archive, "events") if row["rule"] == "eu-information")
    assert [row[key] for key in ("n", "hits", "misses", "false_alarms")] == [5, 2, 1, 1]
    assert [row[key] for key in ("episodes", "episodes_warned", "warning_hours")] == [1, 1, 12]
    assert row["brier"] == approx((0.81 + 0.81 + 0.25 + 0.04) / 5)
    (row,) = (row for row in score(archive, "reliability") if row["mean_probability"] == 0.5)
    assert (row["n"], row["observed_share"]) == (1, 1)


def test_a_longer_horizon_is_scored_on_request(archive):
    fill(archive, days=12, every=6, horizon=48)
    assert (
        by_model(archive)["ozoneops"]["n"]
        == by_model(archive, "--lead", "25-48")["ozoneops"]["n"]
        == 2 * 41 * 24
    )
    assert by_model(archive, "daily-max", "--lead", "25-48")["ozoneops"]["n"] == 2 * 11


def test_the_judge_agrees(archive, tmp_path, shared):
    """With a flagged reading, which the judge does not know of, and on the hours that it scores."""
    made = fill(archive, every=7, days=46)
    fault = hourly("a", from_hour(START + 300), o3_ugm3=[1400])
    store_observations(archive, fault, made.end)
    assert archive.value("SELECT count(flag) FROM observations") == 1
    observed = pd.concat([made.observed, fault]).drop_duplicates(["station", "time"], keep="last")
    observed.to_csv(tmp_path / "observations.csv.gz", index=False, date_format=FILE_TIME)
    command = [sys.executable, shared / "judge", tmp_path, archive.path, "2024-05-10", "--json"]
    judged = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    rows, (interval,) = (
        by_model(archive, "--include-flagged"),
        score(archive, "intervals", "--include-flagged"),
    )
    ours = {
        "hours": rows["ozoneops"]["n"],
        "rmse": rows["ozoneops"]["rmse_ugm3"],
        "r": rows["ozoneops"]["correlation"],
        "inside_90": interval["coverage"],
        "interval_score": interval["interval_score_ugm3"],
    }
    for row in score(archive, "events", "--include-flagged"):
        if row["model"] == "ozoneops" and row["rule"] != "eu-alert":
            ours |= {f"{row['rule']}_{key}": row[key] for key in ("events", "csi", "brier_skill")}
    assert len(ours) == 11
    assert ours == approx({key: judged[key] for key in ours}, abs=6e-4)
    assert by_model(archive)["ozoneops"]["rmse_ugm3"] < 9 < judged["rmse"]


def test_undefined_scores_are_blank_and_names_stay_text(archive, tmp_path):
    config = make_config(tmp_path, [station("=1+1") | {"name": "[red]\x1b[2J"}])
    sync_stations(archive, config.stations)
    issue(archive, config, DAY, 100)
    store_observations(archive, hourly("=1+1", DAY, o3_ugm3=[110]), utc("2024-07-02"))
    run_job("score", archive, config, utc("2024-07-02"))
    text = cli("score", "--archive", archive.path, "--by", "station", "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["station"], row["bias_ugm3"], row["r2"], row["p_value"]) == ("'=1+1", "-10.0", "", "")
    table = cli("score", "--archive", archive.path).stdout
    assert "[red]" in table and "\x1b" not in table and "nan" not in table and "SIMULATED" not in table

    with archive.transaction():
        write_memo(archive, "simulated", True)
    assert "SIMULATED" in cli("score", "--archive", archive.path).stdout
    assert score(archive)[0]["simulated"]


@pytest.mark.parametrize("what", ["hourly", "daily-max", "events", "reliability", "intervals", "fairmode"])
def test_with_nothing_to_score_it_says_so(archive, config, filled, what):
    assert "Nothing to score" in cli("score", what, "--archive", archive.path).stdout
    issue(archive, config, DAY, 100)
    assert score(archive, what) == score(filled, what, "--from", "2031-01-01") == []
    assert cli("score", what, "--archive", filled.path).stdout.startswith("2 stations, 2024-05-10 to ")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--station c", "no station 'c'"),
        ("--model cams", "it has ozoneops, "),
        ("--lead 0", "like 6 or 1-12"),
        ("--lead 9-3", "like 6 or 1-12"),
        ("--lead 30", "only to lead 24"),
        ("--from 2024-06-01 --to 2024-06-01", "--to must come after"),
        ("--same-hours", "name each with --model"),
        ("events --by lead", "does not apply"),
        ("events --lead 3", "does not apply"),
        ("daily-max --lead 3", "picks a day"),
    ],
)
def test_a_wrong_call_names_its_fault(filled, arguments, message):
    result = cli("score", "--archive", filled.path, *arguments.split())
    assert result.exit_code == 2 and message in result.stderr
