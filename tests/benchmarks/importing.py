"""Ten years of simulated ozone into an empty archive. `importing=10,100` chooses the numbers of stations."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tests.benchmarks.harness import WORK, ozoneops, print_table

HOURS = pd.date_range("2015-01-01", "2025-01-01", freq="h", inclusive="left")
STATION = """[[stations]]
id = "s{0}"
name = "Station {0}"
latitude = {1}
longitude = 1
timezone = "UTC"
source = "folder:."
"""


def write_inputs(folder, count):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "ozoneops.toml").write_text("".join(STATION.format(at, 45 + at / 10) for at in range(count)))
    daily = 60 - 30 * np.cos((HOURS.hour.to_numpy() - 3) * np.pi / 12)
    ozone = (daily + np.random.default_rng(0).normal(0, 8, (count, len(HOURS)))).round(1)
    columns = {
        "station": pa.array([f"s{at}" for at in range(count)]).take(np.arange(count).repeat(len(HOURS))),
        "time": pa.chunked_array([pa.array(HOURS.strftime("%Y-%m-%dT%H:%M:%SZ"))] * count),
        "o3_ugm3": ozone.ravel(),
    }
    plain = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), folder / "history.csv", plain)


def main(*counts):
    results = {}
    for count in map(int, counts or (10, 100)):
        folder = WORK / "importing"
        write_inputs(folder, count)
        cost = ozoneops("--config", folder / "ozoneops.toml", "import", folder / "history.csv")
        results[f"{count} stations"] = {
            "file, MB": round((folder / "history.csv").stat().st_size / 1e6),
            **{name: round(value, 1) for name, value in cost._asdict().items()},
        }
        shutil.rmtree(folder)
    print_table(results)
