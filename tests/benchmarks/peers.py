"""Times the peers on one core, in an environment of their own: `python peers.py OZONE.npy`.

The file holds [station, hour]. MSTL and Chronos-2 are timed on at most 12 stations, and scaled.
"""

import json
import sys
import time

import lightgbm
import numpy as np
import pandas as pd
import torch
from chronos import Chronos2Pipeline
from mlforecast import MLForecast
from statsforecast import StatsForecast
from statsforecast.models import MSTL

HORIZON = 24
CONTEXT = 1024
SAMPLE = 12


def fastest(work, repeats):
    def once():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def long_table(ozone):
    stations, hours = ozone.shape
    times = pd.date_range("2025-01-01", periods=hours, freq="h")
    return pd.DataFrame(
        {
            "unique_id": np.repeat(np.arange(stations), hours),
            "ds": np.tile(times, stations),
            "y": ozone.ravel(),
        }
    )


def main(path):
    torch.set_num_threads(1)
    ozone = np.load(path)[:, -CONTEXT:]
    some, scale = ozone[:SAMPLE], len(ozone) / len(ozone[:SAMPLE])
    trees = lightgbm.LGBMRegressor(n_jobs=1, verbosity=-1)
    recursive = MLForecast(
        trees, freq="h", lags=[1, 2, 3, 6, 12, 24, 48, 168], date_features=["hour", "dayofweek"]
    )
    recursive.fit(long_table(ozone[:, -300:] if len(ozone) > 200 else ozone))
    mstl = StatsForecast([MSTL(season_length=24)], freq="h")
    chronos = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    seconds = {
        "mlforecast": fastest(lambda: recursive.predict(HORIZON), 5),
        "MSTL": scale * fastest(lambda: mstl.forecast(HORIZON, long_table(some)), 2),
        "Chronos-2": scale * fastest(lambda: chronos.predict([some], prediction_length=HORIZON), 2),
    }
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(sys.argv[1])
