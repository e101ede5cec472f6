"""How a regime model's ozone responds to two variables at a time."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from ozoneops.forecast.panel import Floats
from ozoneops.forecast.papers import regimes
from ozoneops.forecast.papers.regimes import INPUTS, QUANTITIES, RegimeModel
from ozoneops.studies.charts import chart, surface
from ozoneops.studies.findings import Chart, Table

AXES = {"NO₂": "NO₂, µg/m³", "T": "T, °C", "WS": "WS, m/s", "RH": "RH, %", "NO": "NO, µg/m³"}
CELLS, LEAST_HOURS_A_CELL = 20, 3


def regime_names(model: RegimeModel) -> list[str]:
    return [f"{INPUTS[model.variable]} {sign} {model.threshold:.3g}" for sign in "≤>"]


def response(model: RegimeModel, side: int, x: Floats, has: np.ndarray, across: str, up: str) -> pd.DataFrame:
    """One net's ozone on a grid, with the other variables at the regime's medians. NaN where data is thin."""
    own = {name: x[model.above(x) == side, INPUTS.index(name)] for name in QUANTITIES}
    ranges = [np.quantile(own[name], [0, 0.995]) for name in (up, across)]
    hours, *edges = np.histogram2d(own[up], own[across], CELLS, ranges)
    rows, columns = ((ends[1:] + ends[:-1]) / 2 for ends in edges)
    grid = {name: np.full(hours.shape, np.median(values)) for name, values in own.items()}
    grid[across], grid[up] = np.meshgrid(columns, rows)
    ozone = model.nets.predict(regimes.only(regimes.inputs(grid), has).reshape(-1, len(INPUTS)))[side]
    drawn = np.where(hours >= LEAST_HOURS_A_CELL, ozone.reshape(hours.shape), np.nan)
    return pd.DataFrame(drawn, pd.Index(rows, name=AXES[up]), pd.Index(columns, name=AXES[across]))


def surfaces(run: int, model: RegimeModel, x: Floats, has: np.ndarray) -> Iterator[Table | Chart]:
    """For the paper's NO₂, T and WS, or the first three variables that the station has."""
    pairs = list(combinations([name for name in AXES if has[INPUTS.index(name)]][:3], 2))
    grids = {
        (regime, *pair): response(model, side, x, has, *pair)
        for side, regime in enumerate(regime_names(model))
        for pair in pairs
    }
    cells = pd.DataFrame(
        {"run": run, "regime": regime, "across": across, "up": up, "x": at[1], "y": at[0], "O₃": ozone}
        for (regime, across, up), grid in grids.items()
        for at, ozone in grid.stack().dropna().items()
    )
    if len(cells):
        scale = cells["O₃"].min(), cells["O₃"].max(), "O₃, µg/m³"
        panels = {
            f"{key[1]} and {key[2]}, where {key[0]}": surface(grid, *scale) for key, grid in grids.items()
        }
        yield chart(f"Response surfaces of run {run} (Figure 6)", panels, columns=len(pairs))
        yield Table("surfaces", f"The surfaces of run {run}", cells, shown=False)
