"""The audit of one issue at one station, from what the archive recorded."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ozoneops.archive import Archive
from ozoneops.archive.alert_log import Explanation, explain_mailing
from ozoneops.archive.audit import issue_record, newest_run
from ozoneops.archive.catalogue import archived_rules
from ozoneops.archive.forecasts import newest_issue, read_forecast
from ozoneops.archive.pairs import read_measured, read_warned
from ozoneops.archive.readings import read_readings, readings_as_of
from ozoneops.archive.runs import read_run_values
from ozoneops.archive.stations import Site
from ozoneops.columns import CAMS, OZONE
from ozoneops.errors import OzoneopsError
from ozoneops.forecast.result import Forecast
from ozoneops.rules import Rule
from ozoneops.service.results.report_outlooks import caveats_of
from ozoneops.times import HOUR, to_hour
from ozoneops.windows import exceeds, window_means

READING_HOURS = 24


class Reading(NamedTuple):
    hour: int
    then: float  # NaN if it had not arrived
    flag_then: str | None
    now: float
    flag_now: str | None
    arrived_at: int  # of the revision known then, or else of the newest


class Verdict(NamedTuple):
    rule: Rule
    probability: float
    warned: bool
    highest_measured: float  # of the windows that the probability was for; NaN if none is known
    exceeded: bool


@dataclass(frozen=True)
class Audit:
    site: Site
    hour: int
    record: dict[str, Any]
    caveats: list[str]
    reading_age_hours: float
    readings: list[Reading]
    runs: dict[str, dict[str, Any]]  # the newest of "weather" and "CAMS", with its `inputs`
    series: dict[str, NDArray]  # [lead]
    weights: dict[str, NDArray]  # [lead]
    measured: NDArray  # [lead], as it is known today
    verdicts: list[Verdict]
    mailing: list[Explanation]


def audit(archive: Archive, site: Site, time: datetime) -> Audit:
    """Of the issue of that hour, or else of the newest before it."""
    with archive.snapshot():
        hour = newest_issue(archive, (to_hour(time) + 1) * HOUR - 1)
        if hour is None:
            raise OzoneopsError(f"no forecast had been issued by {time:%Y-%m-%d %H:%M} UTC")
        forecast, record = read_forecast(archive, [site], range(hour, hour + 1)), issue_record(archive, hour)
        if not forecast.basis[0, 0]:
            raise OzoneopsError(f"{site.station} was not among the stations when that issue was made")
        series = {name: values[0, 0] for name, values in forecast.series.items()}
        hours = range(hour, hour + len(next(iter(series.values()))))
        return Audit(
            site=site,
            hour=hour,
            record=record,
            caveats=caveats_of(forecast, 0),
            reading_age_hours=float(forecast.observation_age_hours[0, 0]),
            readings=_readings(archive, site, hour, record["known_at"]),
            runs=_runs(archive, site, hours, record["known_at"]),
            series=series,
            weights={name: np.nan_to_num(shares[0]) for name, shares in forecast.weights.items()},
            measured=read_measured(archive, [site], hours)[0],
            verdicts=_verdicts(archive, site, forecast),
            mailing=explain_mailing(archive, site.id, hour),
        )


def _readings(archive: Archive, site: Site, hour: int, known_at: int) -> list[Reading]:
    hours = range(hour - READING_HOURS, hour)
    now = read_readings(archive, [site.id], hours, [OZONE]).set_index("hour").dropna(subset=OZONE)
    then = readings_as_of(archive, [site.id], hours, known_at).set_index("hour").reindex(now.index)
    arrived = then.available_at.where(then[OZONE].notna(), now.available_at).astype(int)

    def flags(rows: pd.DataFrame) -> list[str | None]:
        return [flag if isinstance(flag, str) else None for flag in rows.flag]

    columns = (now.index, then[OZONE], flags(then), now[OZONE], flags(now), arrived)
    return [Reading(*row) for row in zip(*columns, strict=True)]


def _runs(archive: Archive, site: Site, hours: range, known_at: int) -> dict[str, dict[str, Any]]:
    known = dict(read_run_values(archive, [site], hours, known_at))
    runs = {}
    for kind in ("weather", "CAMS"):
        if names := [name for name in known if name.startswith(CAMS) == (kind == "CAMS")]:
            run_ids = np.unique(np.concatenate([known[name].run_id for name in names]))
            runs[kind] = newest_run(archive, run_ids.tolist()) | {"inputs": names}
    return runs


def _verdicts(archive: Archive, site: Site, forecast: Forecast) -> list[Verdict]:
    hour, warned = int(forecast.issues.hours[0]), read_warned(archive, [site], forecast.issues.hours)
    verdicts = []
    for rule in archived_rules(archive):
        if not np.isnan(probability := float(forecast.probabilities[rule.name][0, 0])):
            measured = read_measured(archive, [site], range(hour - rule.hours + 1, hour + 24))[0]
            highest = np.fmax.reduce(window_means(measured, rule)[-24:])
            verdicts.append(
                Verdict(rule, probability, rule.name in warned, highest, bool(exceeds(highest, rule)))
            )
    return verdicts
