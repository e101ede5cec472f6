"""`study regimes`: which threshold divides a station's ozone into two regimes, and how each behaves."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ozoneops.columns import AHEAD
from ozoneops.forecast.panel import Floats, Ints
from ozoneops.forecast.papers import regimes
from ozoneops.forecast.papers.genetic import UNITS, Bits, Effort, Search, validation_part
from ozoneops.forecast.papers.net_search import refit
from ozoneops.forecast.papers.nets import Nets, Shape
from ozoneops.forecast.papers.regimes import INPUTS, QUANTITIES, REFIT_STEPS, RegimeModel
from ozoneops.forecast.papers.station_fits import validation_days
from ozoneops.progress import Progress
from ozoneops.studies.charts import chart, lines
from ozoneops.studies.findings import Chart, Options, Section, Study, Table
from ozoneops.studies.formulas import porto_scores
from ozoneops.studies.record import Record
from ozoneops.studies.surfaces import AXES, regime_names, surfaces
from ozoneops.verify.continuous import correlation, rmse

EFFORT = Effort(rows=1500, steps=80)
GENERATIONS_A_STAGE = 4
LEAST_HOURS = 21 * 24
LEAST_MONTH_HOURS = 48
MOST_SURFACES = 3

Advance = Callable[[int, int], None]  # done, total


def study_station(record: Record, options: Options, advance: Advance) -> Iterator[Table | Chart | str]:
    quantities = {label: record.view.read(name) for label, name in QUANTITIES.items()}
    stand_ins = []
    for label, name in regimes.WEATHER.items():
        forecast = record.day_ahead(AHEAD + name)
        if (
            np.isfinite(forecast + record.ozone).sum()
            > 2 * np.isfinite(quantities[label] + record.ozone).sum()
        ):
            quantities[label] = forecast
            stand_ins.append(label)
    x = regimes.inputs(quantities)
    has, complete = regimes.usable(x, record.ozone)
    if complete.sum() < LEAST_HOURS:
        yield f"It needs {LEAST_HOURS} hours of ozone with NO, NO₂ or weather, and has {complete.sum()}."
        return
    if stand_ins:
        yield f"Forecast weather stands in for {', '.join(stand_ins)}, for lack of measurements."
    if not has.all():
        yield f"This station lacks the inputs {', '.join(np.array(INPUTS)[~has])}."
    present = {label: values for label, values in quantities.items() if has[INPUTS.index(label)]}
    yield from _monthly(
        pd.DataFrame({"O₃": record.ozone} | present, record.local_time, dtype=float).dropna(subset="O₃")
    )
    x, y = regimes.only(x[complete], has), record.ozone[complete]
    yield from _searches(x, y, has, record.view.local_hour[complete], options, advance)


def _monthly(hourly: pd.DataFrame) -> Iterator[Table | Chart]:
    months = hourly.resample("MS")
    means = months.mean().where(months.count() >= LEAST_MONTH_HOURS)
    correlations = pd.DataFrame(
        {month: correlation(own.iloc[:, 1:], own[["O₃"]], axis=0) for month, own in months},
        hourly.columns[1:],
    ).T.where(means.notna())
    profile = hourly[["O₃"]].groupby(hourly.index.hour.rename("hour, standard time")).mean()
    panels = {"O₃ by hour": lines(profile.set_axis([""], axis=1), "µg/m³")} | {
        AXES.get(name, "O₃, µg/m³"): lines(values.to_frame(""), "") for name, values in means.items()
    }
    yield chart(
        "The daily cycle, and monthly means (the paper's Figures 3 and 4)", panels, columns=3, height=2
    )
    yield chart("Correlation with ozone, month by month (Figure 5)", {"": lines(correlations, "r")})
    for name, table in (("correlations", correlations), ("means", means)):
        table = table.set_axis(table.index.strftime("%Y-%m").rename("month")).dropna(how="all").reset_index()
        yield Table(name, f"Monthly {name}", table, shown=name == "correlations")


def _searches(
    x: Floats, y: Floats, has: Bits, hour: Ints, options: Options, advance: Advance
) -> Iterator[Table | Chart | str]:
    last = validation_part(len(y))
    searches = [Search(x, y, has, EFFORT, seed) for seed in range(options.runs)]
    *found, blind = _evolve(
        [*searches, Search(x[~last], y[~last], has, EFFORT, 0)], options.generations, advance
    )
    models = {run: model for run, model in enumerate(found, 1) if model}
    if not models or not blind:
        yield "No threshold leaves two regimes with enough hours, both early and late in the record."
        return
    runs = pd.DataFrame(_describe(run, model, x, y, last) for run, model in models.items())
    note = "Scored on the last quarter, which the search saw: it counts in fitness and stops the nets."
    yield Table("runs", "The fittest model of each run (Table 1)", runs, note)
    forecasts = _rivals(blind, x[~last], y[~last], has, validation_days(hour[~last]), x[last])
    unseen = [
        {"model": name, "n": int(last.sum())} | porto_scores(own, y[last]) for name, own in forecasts.items()
    ]
    note = "One more search, a single net and a linear model had only the first three quarters."
    yield Table("unseen", "The last quarter, never seen", pd.DataFrame(unseen), note)
    for run in runs.sort_values("RMSE").drop_duplicates("variable").run[:MOST_SURFACES]:
        yield from surfaces(run, models[run], x, has)


def _evolve(searches: list[Search], generations: int, advance: Advance) -> list[RegimeModel | None]:
    """In stages, after each of which a search comes back from its worker, so that progress can be shown."""
    done, total = 0, generations * len(searches)
    advance(done, total)
    for start in range(0, generations, GENERATIONS_A_STAGE):
        stage = min(GENERATIONS_A_STAGE, generations - start)
        evolved = Parallel(return_as="generator")(delayed(search.evolve)(stage) for search in searches[:])
        for place, search in enumerate(evolved):
            searches[place], done = search, done + stage
            advance(done, total)
    return [search.fittest() for search in searches]


def _describe(run: int, model: RegimeModel, x: Floats, y: Floats, last: Bits) -> dict:
    row = {"run": run, "variable": INPUTS[model.variable], "threshold": model.threshold}
    for side, word in enumerate(("below", "above")):
        size, hidden, _, inputs = model.nets.shape(side)
        row |= {
            f"inputs {word}": "all" if all(inputs) else ", ".join(np.array(INPUTS)[list(inputs)]),
            f"activation {word}": hidden,
            f"size {word}": size,
        }
    fitted = model.predict(x)
    return row | porto_scores(fitted[last], y[last]) | {"training RMSE": float(rmse(fitted[~last], y[~last]))}


def _rivals(
    model: RegimeModel, x: Floats, y: Floats, has: Bits, validating: Bits, unseen: Floats
) -> dict[str, np.ndarray]:
    """Each learns from the same hours, and forecasts the unseen ones."""
    net = Nets.untrained([Shape(UNITS, "tanh", "linear", tuple(has.tolist()))], UNITS, x, y, seed=0)
    design, ahead = (np.column_stack([np.ones(len(rows)), rows[:, has]]) for rows in (x, unseen))
    return {
        f"two nets, divided at {regime_names(model)[0]}": model.refitted(x, y, validating).predict(unseen),
        f"one net of {UNITS} units": refit(net, x, y, validating, REFIT_STEPS).predict(unseen)[0],
        "linear": ahead @ np.linalg.lstsq(design, y)[0],
    }


def run(records: Sequence[Record], options: Options, progress: Progress) -> list[Section]:
    return [
        Section(
            each.station,
            each.title,
            list(study_station(each, options, partial(progress, f"{each.station}: generations"))),
        )
        for each in records
    ]


STUDY = Study(
    title="Ozone regimes",
    paper="Characterization of Surface Ozone Behavior at Different Regimes",
    method=(
        "Two nets give ozone from the same hour's NO, NO₂, NO₂/NO, temperature (T), humidity (RH), 1/RH, "
        "wind speed (WS) and 1/WS. A threshold on one input says which net. This describes ozone; it is no "
        "forecast.",
        "A genetic algorithm finds the threshold and each net's inputs, activation and size. Nets train on "
        "the first 75% of the hours, and the last 25% validate. Fitness is the RMSE over both parts, "
        "weighted alike. Where runs disagree on the threshold but score alike, the data holds no one clear "
        "threshold.",
        "A response surface shows one net over two variables, with the others at that regime's medians. It "
        "is drawn only in cells with at least 3 hours of data, for the best run of each threshold "
        "variable.",
        "R² is the squared correlation, so it is blind to bias. RMSE is in µg/m³. d₂ is Willmott's index "
        "of agreement.",
    ),
    run=run,
)
