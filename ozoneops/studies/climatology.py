"""`study climatology`: cycles, differences between stations, tests, and exposure."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ozoneops.progress import Progress
from ozoneops.studies.charts import OBSERVED, bars, boxes, chart, lines
from ozoneops.studies.exposure import yearly_exposure
from ozoneops.studies.findings import UNITS, Chart, Options, Section, Study, Table, each_station
from ozoneops.studies.predictors import PAPER
from ozoneops.studies.record import Record

MOST_SHAPIRO_VALUES = 5000  # beyond which its p-value is not accurate
LEAST_HOURS_A_DAY = 18


def shapiro_p(values: pd.Series) -> float:
    values = values.dropna()
    thinned = values.sample(min(len(values), MOST_SHAPIRO_VALUES), random_state=0)
    return float(stats.shapiro(thinned).pvalue) if thinned.nunique() >= 3 else np.nan


def compare(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """Two series, where both have values."""
    both = first.notna() & second.notna()
    first, second = first[both], second[both]
    test = stats.mannwhitneyu(first, second) if both.any() else (np.nan, np.nan)
    return {
        "n": int(both.sum()),
        "mean difference": (first - second).mean(),
        "Shapiro-Wilk p, first": shapiro_p(first),
        "Shapiro-Wilk p, second": shapiro_p(second),
        "Mann-Whitney U": float(test[0]),
        "Mann-Whitney p": float(test[1]),
    }


def daily_means(hourly: pd.DataFrame) -> pd.DataFrame:
    days = hourly.resample("D")
    return days.mean().where(days.count() >= LEAST_HOURS_A_DAY)


def study_station(record: Record, options: Options) -> Iterator[Table | Chart | str]:
    label = options.unit_label
    hourly = (
        pd.DataFrame({OBSERVED: record.ozone} | record.cams, record.local_time, dtype=float)
        / options.ugm3_per_unit
    )
    observed = hourly[OBSERVED].dropna()
    panels = {
        "by hour": boxes(observed, observed.index.hour, "hour, standard time", label),
        "by month": boxes(observed, observed.index.month, "month", label),
    }
    yield chart("Hourly ozone: quartiles, whiskers and mean (the paper's Figures 3 and 4)", panels)
    daily = daily_means(hourly[[OBSERVED]]).dropna()[OBSERVED]
    yield Table("by-hour", "The daily cycle", _cycle(observed, "hour", label))
    if len(daily):
        yield Table("by-month", "The monthly cycle, of daily means", _cycle(daily, "month", label))
    yield from _beside_cams(record, hourly, label)
    ozone = pd.Series(record.ozone, record.local_time)
    exposure = yearly_exposure(ozone, int(record.view.local_hour[0] - record.hour[0]), options.rules)
    limits = (
        f"{rule.name} {rule.threshold:g} {UNITS[rule.unit][0]} over {rule.hours} h" for rule in options.rules
    )
    note = f"Limits: {', '.join(limits)}. " + (
        "The sums are in µg/m³: AOT40 times hours, SOMO35 times days. Both are scaled up for gaps, and "
        "blank with under 90% of the hours or 75% of the days. Days above a limit are not scaled."
    )
    yield Table("exposure", "Days above each limit, AOT40 and SOMO35", exposure, note)


def _cycle(values: pd.Series, by: str, label: str) -> pd.DataFrame:
    groups = values.groupby(getattr(values.index, by).rename(by))
    table = groups.describe().drop(columns="std").rename(columns={"count": "n", "50%": "median"})
    return (
        table.astype({"n": int}).assign(**{"Shapiro-Wilk p": groups.agg(shapiro_p)}, unit=label).reset_index()
    )


def _beside_cams(record: Record, hourly: pd.DataFrame, label: str) -> Iterator[Table | Chart]:
    # One short-lived model must not shrink the hours that the rest are compared on.
    counts = hourly[hourly[OBSERVED].notna()].count()
    lasting = [name for name in record.cams if counts[name] >= counts.drop(OBSERVED).max() / 2]
    shared = hourly[[OBSERVED, *lasting]].assign(season=record.season).dropna()
    if len(shared):
        cycles = shared.groupby(["season", shared.index.hour.rename("hour")]).mean()
        monthly = shared.drop(columns="season").groupby(shared.index.month.rename("month")).mean()
        panels = {
            season: lines(cycles.loc[season], label)
            for season, _ in record.by_season()
            if season in cycles.index
        }
        title = "Mean cycles, observed and by CAMS, on the hours that all cover" if lasting else "Mean cycles"
        yield chart(
            f"{title} (Figure 6)", panels | {"by month": lines(monthly, label)}, columns=3, same_scale=True
        )
        yield Table("mean-by-hour", "Mean daily cycles", cycles.assign(unit=label).reset_index(), shown=False)
        yield Table(
            "mean-by-month", "Mean monthly cycles", monthly.assign(unit=label).reset_index(), shown=False
        )
    if record.cams:
        tests = pd.DataFrame(
            {"season": season, "model": name, "unit": label}
            | compare(hourly[name][hours], hourly[OBSERVED][hours])
            for season, hours in record.by_season()
            for name in record.cams
        )
        yield Table("cams", "Each CAMS model (first) against the observations (second)", tests)
        bias = tests.pivot_table("mean difference", "season", "model", sort=False)
        yield chart("CAMS minus observed (Figure 7)", {"": bars(bias, label)})


def study_pair(first: Record, second: Record, options: Options) -> Section:
    section = Section(f"{first.station} − {second.station}", f"{first.title} minus {second.title}")
    hourly = pd.concat(
        [pd.Series(each.ozone, each.hour, dtype=float) for each in (first, second)], axis=1
    ).dropna()
    if hourly.empty:
        section.items.append("These two stations have no measured hour in common.")
        return section
    hourly = hourly.set_axis(first.local_time[hourly.index - first.hour[0]]) / options.ugm3_per_unit
    panels = {}
    for by, values in (("hour", hourly), ("month", daily_means(hourly).dropna())):
        groups = values.groupby(getattr(values.index, by))
        if rows := [{by: key, "unit": options.unit_label} | compare(own[0], own[1]) for key, own in groups]:
            table = pd.DataFrame(rows)
            section.items.append(Table(f"pairs-by-{by}", f"Differences and tests by {by}", table))
            panels[f"by {by}"] = bars(table.set_index(by)[["mean difference"]], options.unit_label)
    section.items.insert(0, chart("The mean difference (Figure 5)", panels))
    return section


def run(records: Sequence[Record], options: Options, progress: Progress) -> list[Section]:
    pairs = [study_pair(records[0], other, options) for other in records[1:]]
    return each_station(study_station, records, options, progress) + pairs


STUDY = Study(
    title="Ozone climatology",
    paper=PAPER,
    method=(
        "Hours and days are in each station's standard time. As in the paper, the tests by hour take "
        "hourly values, and those by month take daily means (of at least 18 hours). The first station is "
        "compared with each of the others, on the hours that both measured.",
        "A Shapiro-Wilk p under 0.05 says that the values are not normally distributed; a Mann-Whitney p "
        "under 0.05, that two distributions differ. Both take the values as independent, which hours and "
        "days are not, so the p-values are too small. Shapiro-Wilk takes a sample of at most 5,000.",
        "CAMS is taken as it stood at 00:00 UTC that day, where the archive has its runs, and otherwise as "
        "loaded.",
    ),
    run=run,
    units=("ugm3", "ppb"),
)
