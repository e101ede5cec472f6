"""Days above each limit, AOT40 and SOMO35, by calendar year."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.rules import RULES, Rule
from ozoneops.windows import daily_maxima, exceeds

AOT40_UGM3, SOMO35_UGM3 = 80, 70
AOT40_MONTHS = {"AOT40 May–July": (5, 7), "AOT40 April–September": (4, 9)}
AOT40_COVERAGE, SOMO35_COVERAGE = 0.9, 0.75


def scaled_excess(values: NDArray, level: float, coverage: float) -> float:
    """Σ max(0, value − level), scaled up for missing values. NaN if too many are missing."""
    present = np.isfinite(values).mean()
    return float(np.nansum(np.maximum(values - level, 0)) / present) if present >= coverage else np.nan


def yearly_exposure(ozone: pd.Series, utc_offset_hours: int, rules: Sequence[Rule]) -> pd.DataFrame:
    """From µg/m³ over standard time."""
    # Europe counts daylight in Central European Time everywhere. Elsewhere only local time makes sense.
    daylight_starts = 8 + (utc_offset_hours - 1 if 0 <= utc_offset_hours <= 2 else 0)
    rows = []
    for year in ozone.dropna().index.year.unique():
        hours = pd.date_range(f"{year}-01-01", f"{year + 1}-01-01", freq="h", inclusive="left")
        own = ozone.reindex(hours).astype(float)
        # The first and last days' windows reach into the years on either side.
        around = ozone.reindex(
            pd.date_range(hours[0] - pd.Timedelta(days=1), periods=len(hours) + 48, freq="h")
        )
        highest_8h = daily_maxima(around, RULES["eu-target"])[1:-1]
        row = {"year": year, "hours measured, %": 100 * own.notna().mean()}
        for rule in rules:
            # One hour above an hourly limit is an exceedance, however few others that day has.
            highest = daily_maxima(around, replace(rule, completeness=1 / 24) if rule.hours == 1 else rule)
            row[f"days above {rule.name}"] = int(exceeds(highest[1:-1], rule).sum())
        daylight = own[(hours.hour >= daylight_starts) & (hours.hour < daylight_starts + 12)]
        for name, (first, last) in AOT40_MONTHS.items():
            season = daylight[(daylight.index.month >= first) & (daylight.index.month <= last)]
            row[name] = scaled_excess(season.to_numpy(), AOT40_UGM3, AOT40_COVERAGE)
        rows.append(row | {"SOMO35": scaled_excess(highest_8h, SOMO35_UGM3, SOMO35_COVERAGE)})
    return pd.DataFrame(rows)
