from datetime import timedelta

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ozoneops.archive import Archive
from ozoneops.archive.readings import readings_as_of
from ozoneops.archive.stations import sync_stations
from ozoneops.service.readings.intake import store_observations
from ozoneops.sources import quality
from ozoneops.times import to_hour, to_seconds
from tests.support import cli, hourly, make_config, utc

FIRST = utc("2024-07-01 00:00")
LEVELS = [np.nan, -60, 2, 60, 61, 75, 150, 170, 230, 236, 245, 380, 410, 674]
RUNS = st.lists(
    st.tuples(st.sampled_from(LEVELS), st.sampled_from([1, 1, 1, 1, 2, 9])), min_size=6, max_size=30
)
CONFIG = """[[stations]]
id = "a"
name = "A"
latitude = 52
longitude = 21
timezone = "UTC"
source = "folder:data"
"""


def series(runs, hours):
    return np.resize(np.repeat(*zip(*runs, strict=True)), hours)


def flags_as_of(archive, hours):
    """What was known when so many hours had ended."""
    first, now = to_hour(FIRST), to_seconds(FIRST + timedelta(hours=hours))
    rows = readings_as_of(archive, [1, 2], range(first, first + 100), now)
    return {
        (row.station_id - 1, row.hour - first): row.flag for row in rows.itertuples() if pd.notna(row.flag)
    }


@settings(max_examples=300)
@given(RUNS, RUNS, st.integers(1, 109))
def test_later_values_change_nothing_that_was_known_and_distant_ones_nothing_at_all(one, other, known):
    ozone, near = np.array([series(one, 110), series(other, 110)], np.float32), np.array([[1], [0]])
    whole, early = quality.review(ozone, near), quality.review(ozone[:, :known], near)
    settled = np.arange(110) + whole.settled_after_hours < known
    assert (early.at_once == whole.at_once[:, :known]).all()
    assert (early.final == np.where(settled, whole.final, whole.at_once)[:, :known]).all()
    late = quality.review(ozone[:, known:], near)
    assert (late.final[:, quality.CONTEXT_HOURS :] == whole.final[:, known + quality.CONTEXT_HOURS :]).all()


@settings(max_examples=6)
@given(RUNS, RUNS)
def test_hour_by_hour_gives_the_flags_of_one_load_at_every_moment(tmp_path_factory, one, other):
    folder, hours = tmp_path_factory.mktemp("flags"), 20
    frame = pd.concat(
        hourly(name, "2024-07-01", o3_ugm3=series(runs, hours)) for name, runs in [("a", one), ("b", other)]
    )
    frame = frame.reset_index(drop=True)
    with Archive(folder / "live.db") as live, Archive(folder / "loaded.db") as loaded:
        for archive in (live, loaded):
            sync_stations(archive, make_config(folder, "ab").stations)
        store_observations(loaded, frame, FIRST + timedelta(days=30))
        seen = []
        for ended in range(1, hours + 1):
            now = FIRST + timedelta(hours=ended)
            store_observations(live, frame[frame.time < now], now)
            seen.append(flags_as_of(live, ended))
        for archive in (live, loaded):
            assert [flags_as_of(archive, ended) for ended in range(1, hours + 1)] == seen


def test_history_that_only_fills_blanks_was_available_with_the_first_quantity(archive, tmp_path):
    sync_stations(archive, make_config(tmp_path).stations)
    store_observations(archive, hourly("a", "2024-07-01", o3_ugm3=[50, 60]), utc("2024-09-01"))
    before = archive.rows("SELECT available_at FROM readings")
    store_observations(archive, hourly("a", "2024-07-01", no2_ugm3=[5, 6]), utc("2024-09-02"))
    assert archive.rows("SELECT available_at FROM readings WHERE no2_ugm3 AND o3_ugm3") == before
    assert archive.value("SELECT count(*) FROM earlier_readings") == 0


def flag(tmp_path, *arguments):
    (tmp_path / "ozoneops.toml").write_text(CONFIG)
    return cli("--config", tmp_path / "ozoneops.toml", "flag", *arguments)


def stored_flags(archive):
    return [row["flag"] for row in archive.rows("SELECT flag FROM observations ORDER BY valid_from")]


def test_rulings_outrank_quality_control_and_survive_a_refetch(archive, tmp_path):
    sync_stations(archive, make_config(tmp_path).stations)
    store_observations(archive, hourly("a", "2024-07-01 20:00", o3_ugm3=[60, 400, 62]), utc("2024-07-02"))
    archive.connection.executescript("DELETE FROM memos")
    restored = flag(tmp_path, "restore", "a", "--from", "2024-07-01T23:00+02:00", "--reason", "[b]real[/b]")
    assert "2024-07-01 21:00 to 2024-07-01 21:00 UTC: 1 stored reading" in restored.stdout
    assert archive.value("SELECT count(*) FROM memos") == 1  # the request for a refit
    flag(tmp_path, "exclude", "a", "--from", "2024-07-01T22:00", "--to", "2024-07-01", "--reason", "leak")
    assert stored_flags(archive) == [None, None, "operator"]
    again = hourly("a", "2024-07-01 20:00", o3_ugm3=[61, 401, 63, 64, 65])
    store_observations(archive, again, utc("2024-07-03"))
    assert stored_flags(archive) == [None, None, "operator", "operator", None]
    assert archive.value("SELECT count(o3_ugm3) FROM observations") == 5
    listed = flag(tmp_path, "list").stdout
    assert listed.index("[b]real[/b]") < listed.index("leak")


def test_a_wrong_ruling_is_refused_and_not_recorded(archive, tmp_path):
    for arguments, cause in [
        (["nowhere", "--from", "2024-07-01", "--reason", "x"], "no station 'nowhere'"),
        (["a", "--from", "2024-07-02", "--to", "2024-07-01", "--reason", "x"], "--to lies before --from"),
        (["a", "--from", "yesterday", "--reason", "x"], "not a day or time"),
        (["a", "--from", "2024-07-01", "--reason", " "], "--reason"),
    ]:
        result = flag(tmp_path, "exclude", *arguments)
        assert (result.exit_code, cause in result.stderr) == (2, True)
    assert flag(tmp_path).stdout == "No rulings.\n"
