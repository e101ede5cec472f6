"""`study hybrids`: the 27 STL hybrids and their baselines, one hour ahead."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.tsa.stattools import adfuller

from ozoneops.forecast.papers.autoregression import Doubles
from ozoneops.forecast.papers.chained_equations import fit_equations
from ozoneops.forecast.papers.decomposition import LOG_SHIFT_UGM3, PARTS, from_log, stl, to_log
from ozoneops.studies.charts import OBSERVED, chart, lines, scatter
from ozoneops.studies.findings import Chart, Options, Study, Table, each_station
from ozoneops.studies.formulas import lima_scores
from ozoneops.studies.record import Record
from ozoneops.studies.rolling import rolling_trial
from ozoneops.verify.significance import diebold_mariano

LEAST_HOURS = 21 * 24
LOG = f"log(O₃ + {LOG_SHIFT_UGM3:g})"
WHOLE, PAST = "whole series (sees the future)", "past only"
BEST, SHOWN_HOURS = 4, 7 * 24


def joined_days(record: Record) -> pd.Series:
    """The whole days that have ozone, end to end, as the paper joins its three winters."""
    ozone = pd.Series(record.ozone, record.local_time, float)
    days = ozone.dropna().index.normalize().unique()
    return ozone.reindex(days.repeat(24) + pd.to_timedelta(np.tile(np.arange(24), len(days)), unit="h"))


def describe(values: Doubles) -> dict[str, float]:
    series = pd.Series(values)
    low, first, median, third, high = series.quantile([0, 0.25, 0.5, 0.75, 1])
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        # R's lag rule, as searching for the lag would cost a hundred regressions on a long record.
        adf = adfuller(values, maxlag=int((len(values) - 1) ** (1 / 3)), autolag=None)
    return {
        **{
            "min": low,
            "Q1": first,
            "median": median,
            "mean": series.mean(),
            "mode": series.round(2).mode()[0],
        },
        **{
            "variance": series.var(),
            "SD": series.std(),
            "skewness": series.skew(),
            "kurtosis": series.kurt(),
        },
        **{"Q3": third, "max": high, "ADF": adf[0], "ADF p": adf[1]},
    }


def diebold_mariano_matrix(forecasts: pd.DataFrame, observed: Doubles) -> pd.DataFrame:
    """One-sided p-values on squared errors: a small one says that the column's model beats the row's."""
    losses = {name: (values.to_numpy() - observed) ** 2 for name, values in forecasts.items()}

    def p_value(row: Doubles, column: Doubles) -> float:
        statistic, two_sided = diebold_mariano(row - column)
        return two_sided / 2 if statistic > 0 else 1 - two_sided / 2

    matrix = {name: [p_value(row, column) for row in losses.values()] for name, column in losses.items()}
    return pd.DataFrame(matrix, pd.Index(list(losses), name="model"))


def study_station(record: Record, options: Options) -> Iterator[Table | Chart | str]:
    ozone = joined_days(record)
    if ozone.count() < LEAST_HOURS:
        yield f"It needs {LEAST_HOURS} hours of ozone, and has {ozone.count()}."
        return
    series, hour = to_log(ozone.to_numpy()), np.arange(len(ozone))
    if np.nanmin(series) == np.nanmax(series):
        yield "The ozone never changes, so there is nothing to forecast."
        return
    filled = fit_equations(series, hour).fill(series[None], hour)[0]
    counts = {"hours": len(ozone), "measured": ozone.count(), "filled, %": 100 * ozone.isna().mean()}
    yield Table("gaps", "Hours measured and filled (the paper's Table 1)", pd.DataFrame([counts]))
    statistics = [{"series": "O₃"} | describe(from_log(filled)), {"series": LOG} | describe(filled)]
    note = (
        "Kurtosis is the excess over a normal distribution's. An ADF p under 0.05 speaks against a unit root."
    )
    yield Table("statistics", "The filled series (Table 2)", pd.DataFrame(statistics), note)
    parts = stl(filled)
    day = pd.Index(hour / 24, name="day of the series")
    panels = {"O₃": lines(pd.DataFrame({"": from_log(filled)}, day), "µg/m³")} | {
        name: lines(pd.DataFrame({"": part}, day), LOG) for name, part in zip(PARTS, parts, strict=True)
    }
    yield chart("The series and its parts (Figures 1 and 3)", panels, height=2)
    whole, past, baselines = rolling_trial(series, parts)
    yield from _compare({WHOLE: whole, PAST: past}, baselines, ozone.iloc[baselines.index])


def _compare(
    hybrids: dict[str, pd.DataFrame], baselines: pd.DataFrame, ozone: pd.Series
) -> Iterator[Table | Chart]:
    observed = ozone.to_numpy()
    scores = pd.DataFrame(
        {"decomposition": way, "model": name, "n": len(observed)} | lima_scores(values.to_numpy(), observed)
        for way, forecasts in (hybrids | {"none": baselines}).items()
        for name, values in forecasts.items()
    )
    best = scores.sort_values("RMSE", kind="stable").groupby("decomposition").head(BEST)
    best = best.sort_values("decomposition", ascending=False, kind="stable")
    note = "They are picked on the hours they are scored on, as in the paper, which flatters them a little."
    yield Table("best", "The best four of each kind, and the baselines (Tables 4 and 6)", best, note)
    rmse = scores[scores.decomposition != "none"].pivot_table("RMSE", "model", "decomposition", sort=False)
    yield chart("RMSE of the 27 hybrids (Figure 4)", {"": lines(rmse, "µg/m³", joined=False)})
    for way, forecasts in hybrids.items():
        leaders = list(best.model[best.decomposition == way])
        matrix = diebold_mariano_matrix(forecasts.join(baselines), observed)
        few = matrix.loc[[*leaders, *baselines], [*leaders, *baselines]].reset_index()
        note = "A p-value under 0.05 says that the column's model is more accurate than the row's."
        yield Table("", f"Diebold-Mariano tests, {way} (Tables 5 and 7)", few, note)
        matrix = matrix.reset_index()
        matrix.insert(0, "decomposition", way)
        yield Table("diebold-mariano", f"All Diebold-Mariano tests, {way}", matrix, shown=False)
        winner = forecasts[leaders[0]].to_numpy()
        week = pd.DataFrame({OBSERVED: observed, leaders[0]: winner}, ozone.index).asfreq("h")[-SHOWN_HOURS:]
        panels = {"all test hours": scatter(observed, winner, "µg/m³"), "the last week": lines(week, "µg/m³")}
        yield chart(f"The best hybrid, {way} (Figures 6 and 7)", panels)
    yield Table("scores", "All models (Table 3)", scores)


STUDY = Study(
    title="STL hybrids, one hour ahead",
    paper="Short-Term Forecasting of Ozone Concentration in Metropolitan Lima Using Hybrid Combinations of "
    "Time Series Models",
    method=(
        f"Gaps are filled by chained equations, and STL splits {LOG} into trend, season and remainder. A "
        "hybrid's three letters name their models in that order: a is AR(5), b an additive cubic-spline "
        "AR(5), and c ARMA(5,2). The baselines take the series whole: PAR is a, NPAR is b, and ARIMA is of "
        "order (5,1,2).",
        "Each measured hour of the last 20% is forecast from the hours before it. The models are refitted "
        "on a rolling window every day, or 56 times if that is fewer.",
        "Decomposing the whole series first, as the paper seems to, lets each hour's parts depend on later "
        "hours. No forecast can do that, so only the “past only” scores are a forecast's.",
        "RMSE and MAE are in µg/m³. RMSPE is the paper's equation 7, √(100 mean((F − O)²/O)), which is not "
        "the usual one. It and MAPE take every hour above 0, so nights near 0 weigh heavily. CC is the "
        "correlation.",
    ),
    run=partial(each_station, study_station),
)
