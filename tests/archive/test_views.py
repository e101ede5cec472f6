"""The views, docs/archive.md and the Datasette metadata, held together.

After changing the page, `python -m tests.archive.test_views` rewrites deploy/datasette.yaml from it.
"""

import asyncio
import re
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ozoneops.archive import Archive
from ozoneops.archive.forecasts import write_forecast
from ozoneops.archive.health import JobRun, record_run
from ozoneops.archive.pairs import read_measured
from ozoneops.archive.stations import read_sites, sync_stations
from ozoneops.service.jobs import run_job
from ozoneops.service.readings.intake import store_observations
from ozoneops.service.results.scorecards import score_table
from ozoneops.service.results.selection import Selection, forecast_hours
from ozoneops.times import from_hour, to_hour
from ozoneops.verify.daily import HOURS_BEFORE, daily_max_8h
from tests.scored import START, fill
from tests.support import hourly, made_forecast, make_config, station, utc

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/archive.md").read_text(encoding="utf-8")
METADATA = ROOT / "deploy/datasette.yaml"
VIEWS = {name: rest for name, *rest in re.findall(r"### `(\w+)`\n\n(.*?)\n\n(.*?)\n\n", PAGE, re.DOTALL)}
RECIPES = dict(re.findall(r"### ([^\n]+)\n\n```sql\n(.*?);\n```", PAGE, re.DOTALL))
PARAMETERS = {"station": "a", "day": "2024-05-11", "time": "2024-05-15 00:00:00"}
# Those that SQLite 3.37 has however it was built.
CORE_FUNCTIONS = {
    "abs",
    "avg",
    "coalesce",
    "count",
    "date",
    "datetime",
    "group_concat",
    "iif",
    "instr",
    "like",
}
CORE_FUNCTIONS |= {"max", "min", "nullif", "printf", "round", "substr", "sum", "unicode"}


def metadata_from_page():
    def plain(text):
        return " ".join(re.sub(r"\[(.*?)\]\(.*?\)", r"\1", text).replace("`", "").split())

    tables = {name: {"description": plain(about)} for name, (about, _) in VIEWS.items()}
    queries = {
        "-".join(re.findall(r"\w+", title.lower().replace("'", ""))): {"title": title, "sql": sql + "\n"}
        for title, sql in RECIPES.items()
    }
    about = "Ozone is in µg/m³, and times are UTC. Use the views: the tables are packed for size."
    return {
        "title": "ozoneops",
        "description": about,
        "databases": {"archive": {"tables": tables, "queries": queries}},
    }


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Archive(tmp_path_factory.mktemp("views") / "var/archive.db") as archive:
        made = fill(archive, days=25, mail={"maildir": "mail"}, subscribers=[{"email": "duty@example.org"}])
        (hot,) = archive.rows(
            "SELECT min(issued_at) AS at FROM exceedance_forecasts WHERE rule = 'eu-information' AND warned"
        )
        run_job("alerts", archive, made.config, utc(hot["at"]))
        with archive.transaction():
            record_run(archive, JobRun("score", made.end, 0.5, "done"))
        yield archive


@pytest.fixture
def plain(filled):
    """A client that has none of SQLite's optional functions."""

    def authorise(action, first, function, *_):
        optional = action == sqlite3.SQLITE_FUNCTION and function not in CORE_FUNCTIONS
        return sqlite3.SQLITE_DENY if optional or str(first).startswith("json_") else sqlite3.SQLITE_OK

    with closing(sqlite3.connect(f"{filled.path.as_uri()}?mode=ro", uri=True)) as connection:
        connection.set_authorizer(authorise)
        yield connection


def test_the_page_describes_every_column_of_every_view(filled, plain):
    assert set(VIEWS) == set(filled.db.view_names())
    for name, (_, table) in VIEWS.items():
        described = [word for row in table.splitlines() for word in re.findall(r"`(\w+)`", row.split("|")[1])]
        cursor = plain.execute(f"SELECT * FROM {name} LIMIT 1")
        assert sorted(described) == sorted(column[0] for column in cursor.description), name


@pytest.mark.parametrize("title", RECIPES)
def test_each_recipe_gives_rows(plain, title):
    rows = plain.execute(RECIPES[title], PARAMETERS).fetchall()
    assert rows and None not in rows[0]


def test_the_pandas_example_runs(filled, monkeypatch, capsys):
    monkeypatch.chdir(filled.path.parent)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1] + "db.close()")
    assert "lead_hours" in capsys.readouterr().out


def test_datasette_serves_the_views_and_recipes_of_an_archive_that_is_being_written(filled):
    from datasette.app import Datasette

    metadata = yaml.safe_load(METADATA.read_text(encoding="utf-8"))
    assert metadata == metadata_from_page()
    queries = metadata["databases"]["archive"]["queries"]
    assert len(queries) >= 12

    async def browse():
        client = Datasette([filled.path], metadata=metadata, settings={"sql_time_limit_ms": 10_000}).client
        assert (await client.get("/archive")).status_code == 200
        for name in VIEWS:
            assert (await client.get(f"/archive/{name}?_nosuggest=1&_size=2")).status_code == 200, name
        for name in queries:
            assert (await client.get(f"/archive/{name}.json", params=PARAMETERS)).json()["rows"], name

    with filled.transaction():
        filled.connection.execute("UPDATE stations SET active = 1")
        asyncio.run(browse())


def test_the_scorecard_view_the_error_view_and_the_command_agree(filled):
    errors = pd.read_sql("SELECT * FROM forecast_errors", filled.connection).groupby(["station", "model"])
    rows = score_table(filled, Selection(read_sites(filled), forecast_hours(filled)), by="station")
    card = {(row["station"], row["model"]): row for row in filled.rows("SELECT * FROM scorecard")}
    assert len(card) == len(rows) == 10
    for row in rows:
        viewed, error = (
            card[row["station"], row["model"]],
            errors.get_group((row["station"], row["model"])).error_ugm3,
        )
        assert (row["n"], row["rmse_ugm3"]) == approx((len(error), np.sqrt((error**2).mean())))
        shared = viewed.keys() & row.keys() - ({"missed_share"} if row["model"] == "ozoneops" else set())
        assert {key: viewed[key] for key in shared} == approx({key: row[key] for key in shared}, abs=6e-4)


@pytest.mark.parametrize("error", [0, 0.1, 20, 1500])
def test_the_scorecard_takes_any_root_and_gives_a_constant_no_r2(archive, tmp_path, error):
    config, issued = make_config(tmp_path), utc("2024-07-01")
    sync_stations(archive, config.stations)
    write_forecast(archive, made_forecast(["a"], issued, 50.1 + error), config.active_rules, None)
    store_observations(archive, hourly("a", "2024-07-01", o3_ugm3=[50.1] * 3), issued + timedelta(hours=3))
    run_job("score", archive, config, issued + timedelta(hours=3))
    assert archive.rows("SELECT n, rmse_ugm3, r2 FROM scorecard") == [
        {"n": 3, "rmse_ugm3": error, "r2": None}
    ]


def test_the_latest_forecast_is_the_newest_issue_with_cams_beside_it(filled):
    newest = filled.value("SELECT max(issued_at) FROM forecast_issues")
    rows = filled.rows("SELECT * FROM latest_forecast")
    assert len(rows) == 48 and {row["issued_at"] for row in rows} == {newest}
    assert rows[0]["cams_ensemble_ugm3"] == filled.value(
        """SELECT o3_ugm3 FROM forecasts WHERE model = 'cams-ensemble' AND station = :station
        AND issued_at = :issued_at AND valid_from = :valid_from""",
        rows[0],
    )


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([("Europe/Warsaw", 1), ("America/Lima", -5), ("UTC-3:30", -4)]))
def test_the_daily_maximum_in_sql_is_the_one_in_python(tmp_path_factory, seed, zone):
    folder, random = tmp_path_factory.mktemp("days"), np.random.default_rng(seed)
    ozone = np.where(random.random(144) < 0.13, np.nan, random.uniform(60, 100, 144).round(1))
    ozone[50] = 5000  # flagged
    with Archive(folder / "archive.db") as archive:
        sync_stations(archive, make_config(folder, [station("a", timezone=zone[0])]).stations)
        store_observations(archive, hourly("a", from_hour(START), o3_ugm3=ozone), utc("2025-01-01"))
        rows = archive.rows("SELECT * FROM daily_max_8h")
        for row in rows:
            midnight = to_hour(utc(row["day"])) - zone[1]
            hours = read_measured(archive, read_sites(archive), range(midnight - HOURS_BEFORE, midnight + 24))
            assert np.float64(row["max_8h_ugm3"]) == approx(daily_max_8h(hours).item(), nan_ok=True)
            assert row["max_1h_ugm3"] == np.nanmax(hours[0, HOURS_BEFORE:]) <= 100
    assert len(rows) >= 6


if __name__ == "__main__":
    yaml.SafeDumper.add_representer(
        str,
        lambda dumper, text: dumper.represent_scalar(
            "tag:yaml.org,2002:str", text, "|" * ("\n" in text) or None
        ),
    )
    text = yaml.safe_dump(metadata_from_page(), sort_keys=False, allow_unicode=True, width=110)
    METADATA.write_text(
        "# Made from docs/archive.md by `python -m tests.archive.test_views`.\n" + text, encoding="utf-8"
    )
