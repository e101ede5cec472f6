"""`study predictors`: regressions and nets on three and six predictors, beside CAMS."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.columns import AHEAD
from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.papers.net_search import search_net
from ozoneops.forecast.papers.predictors import PREDICTORS, predictors
from ozoneops.forecast.papers.stepwise import forward_stepwise
from ozoneops.studies.charts import bars, chart
from ozoneops.studies.findings import Chart, Options, Study, Table, each_station
from ozoneops.studies.formulas import belsk_scores
from ozoneops.studies.record import Record

PAPER = (
    "Comparison of 24 h Surface Ozone Forecast for Poland: CAMS Models vs. Simple Statistical Models "
    "with Limited Number of Input Parameters"
)
SPLITS = ("random", "by time")
LEAST_ROWS = 160  # twenty days, every three hours


def split(rows: Ints, how: str) -> list[Ints]:
    """70% to train on, 15% to choose the net on, and 15% to score."""
    order = np.random.default_rng(0).permutation(rows) if how == "random" else rows
    return np.split(order, [round(0.7 * len(rows)), round(0.85 * len(rows))])


def study_station(record: Record, options: Options) -> Iterator[Table | Chart | str]:
    if record.cams:
        yield _cams_table(record, options)
    weathers = _weathers(record)
    if not weathers:
        yield "The four models need temperature and humidity, measured or forecast, beside the ozone."
        return
    complete = np.isfinite(np.stack(list(weathers.values()))).all((0, 2)) & (record.hour % 3 == 0)
    scores, models = [], []
    for season, hours in record.by_season():
        rows = np.flatnonzero(complete & hours)
        if len(rows) < LEAST_ROWS:
            yield f"The {season} needs {LEAST_ROWS} complete three-hourly values, and has {len(rows)}."
            continue
        for (weather, x), how in product(weathers.items(), SPLITS):
            case, parts = {"weather": weather, "split": how, "season": season}, split(rows, how)
            forecasts, chosen = _four_models(x, record.ozone, *parts)
            scores += [case | row for row in _scores(record, forecasts, parts[2], options)]
            models += [case | row for row in chosen]
    if scores:
        yield from _report(pd.DataFrame(scores), pd.DataFrame(models), options)


def _cams_table(record: Record, options: Options) -> Table:
    unit = options.ugm3_per_unit
    rows = [
        {"season": season, "model": name, "unit": options.unit_label}
        | belsk_scores(values[hours] / unit, record.ozone[hours] / unit)
        for (season, hours), (name, values) in product(record.by_season(), record.cams.items())
    ]
    return Table("cams", "CAMS against all measured hours (the paper's Table 2)", pd.DataFrame(rows))


def _weathers(record: Record) -> dict[str, Floats]:
    """The six predictors from each kind of weather that covers enough hours."""
    readers = {
        "measured": record.view.read,
        "forecast": lambda name, back: record.day_ahead(AHEAD + name, back),
    }
    tables = {kind: predictors(record.view, len(PREDICTORS), read) for kind, read in readers.items()}
    hours = {kind: np.isfinite(x.sum(1) + record.ozone).sum() for kind, x in tables.items()}
    # Both kinds are scored on the same hours, so a short one would cost the other most of its seasons.
    return {kind: x for kind, x in tables.items() if hours[kind] > max(hours.values()) / 4}


def _four_models(
    x: Floats, y: Floats, training: Ints, choosing: Ints, scoring: Ints
) -> tuple[dict[str, NDArray], list[dict]]:
    forecasts, chosen = {}, []
    seen = np.concatenate([training, choosing])
    for count in (3, 6):
        regression = forward_stepwise(x[training, :count], y[training])
        net = search_net(x[seen, :count], y[seen], np.arange(len(seen)) >= len(training))
        forecasts[f"mlr{count}"] = regression.predict(x[scoring, :count])
        forecasts[f"ann{count}"] = net.predict(x[scoring, :count])[0]
        size, hidden, output, _ = net.shape(0)
        entered = ", ".join(PREDICTORS[column] for column in regression.entered)
        chosen.append(
            {"net": f"{count}–{size}–1", "hidden": hidden, "output": output, "regression's steps": entered}
        )
    return forecasts, chosen


def _scores(record: Record, forecasts: dict[str, NDArray], scoring: Ints, options: Options) -> list[dict]:
    """On the hours that all cover. A CAMS model with under half of them is left to its own table."""
    cams = {name: values[scoring] for name, values in record.cams.items()}
    rivals = forecasts | {name: values for name, values in cams.items() if np.isfinite(values).mean() >= 0.5}
    shared, unit = np.isfinite(list(rivals.values())).all(0), options.ugm3_per_unit
    observed = record.ozone[scoring][shared] / unit
    return [
        {"model": name, "unit": options.unit_label} | belsk_scores(values[shared] / unit, observed)
        for name, values in rivals.items()
    ]


def _report(scores: pd.DataFrame, models: pd.DataFrame, options: Options) -> Iterator[Table | Chart]:
    for (weather, how), own in scores.groupby(["weather", "split"], sort=False):
        case = f"{weather} weather, {'random split' if how == 'random' else 'split by time'}"
        yield Table("scores", f"Scores with {case} (Table 4)", own)
        panels = {
            score: bars(
                own.pivot_table(score, "season", "model", sort=False),
                "" if score == "R²" else options.unit_label,
            )
            for score in ("R²", "MBE", "MAE", "RMSE")
        }
        yield chart(f"The models with {case} (Figures 8 to 15)", panels, height=2.3)
    yield Table("models", "The nets chosen, and the predictors in their order of entry (Table 3)", models)


STUDY = Study(
    title="Three and six predictors, beside CAMS",
    paper=PAPER,
    method=(
        "Three predictors are the hour, temperature and humidity. Six add both of those 3 hours back, and "
        "ozone 24 hours back. Each season has its own stepwise regression (mlr) and its own net (ann).",
        "The models take every third hour from 00:00 UTC. They learn from 70% of a season's hours, the "
        "net's shape is chosen on 15%, and the scores are those of the other 15%. The paper draws these at "
        "random, which puts neighbouring hours on both sides; the split by time scores the season's last "
        "hours.",
        "Measured weather amounts to a perfect weather forecast. Forecast weather and CAMS are taken as "
        "they stood at 00:00 UTC that day, where the archive has their runs, and otherwise as loaded.",
        "R² is the squared correlation, as in the paper, so it is blind to bias. MBE is forecast minus "
        "observed.",
    ),
    run=partial(each_station, study_station),
    units=("ugm3", "ppb"),
)
