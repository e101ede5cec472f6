"""The engine on real data with little history, where it is most easily wrong."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ozoneops.columns import AHEAD, OZONE, WEATHER
from ozoneops.forecast import engine
from ozoneops.forecast.panel import Issues
from ozoneops.times import to_hour
from tests.forecast.network import DEFAULTS, Network, issue


def june(day):
    return to_hour(datetime(2019, 6, day, tzinfo=UTC))


@pytest.fixture(scope="module")
def dutch_june(shared):
    folder, hours = shared / "data" / "netherlands", range(june(1), june(28))
    places = pd.read_csv(folder / "stations.csv", index_col="station").sort_index()
    times = pd.to_datetime(hours, unit="h", utc=True)

    def read(name, columns, prefix=""):
        table = pd.read_csv(folder / f"{name}.csv.gz", engine="pyarrow")
        wide = table[table.time.isin(times)].pivot(index="time", columns="station").reindex(times)
        return {prefix + column: wide[column].T.reindex(places.index).to_numpy("f4") for column in columns}

    values = read("observations", [OZONE, "no2_ugm3"]) | read("weather", WEATHER, AHEAD)
    return Network(xr.Dataset.from_dataframe(places), values, hours)


@pytest.mark.parametrize("fitted_on", [9, 17, 24])
def test_the_first_heat_wave_is_warned_of_with_history_from_1_june(dutch_june, fitted_on):
    groups = [dutch_june.at(june(fitted_on))]
    state, calibration = engine.fit(groups, 24), engine.warm_up(groups, 24, DEFAULTS, {})
    issues = Issues.on_the_hour(range(june(fitted_on), june(25) + 5, 2))
    forecast, _ = issue(dutch_june, issues, state, calibration)
    warned = forecast.probabilities["eu-information"].max(1) >= DEFAULTS[0].warn_at
    assert warned[issues.hours >= june(25) - 8].any()
    assert not warned[issues.hours < june(22)].any()

    observed = dutch_june.observed(issues)
    ours, rival = (
        np.nanmean((forecast.series[name] - observed) ** 2) for name in ("ozoneops", "persistence")
    )
    assert ours < rival
