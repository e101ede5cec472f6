"""One station's newest forecast, and its drawings."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ozoneops.air_index import BANDS, Band, band, whole
from ozoneops.archive.stations import Site
from ozoneops.columns import CAMS, CAMS_ENSEMBLE, ISSUED, P05, P95
from ozoneops.report.chart import Chart, round_ticks
from ozoneops.rules import Rule
from ozoneops.times import HOUR
from ozoneops.wording import STALE_READING_HOURS, local

PAST_HOURS = 72
LEAST_TOP_UGM3 = 190  # so that a clean day looks clean, and stations can be compared


class Chance(NamedTuple):
    rule: Rule
    probability: float
    warned: bool


@dataclass(frozen=True)
class Outlook:
    site: Site
    page: str  # its file name
    hour: int  # of the issue
    measured: NDArray  # the sound readings from `PAST_HOURS` before the issue to the last hour that ended
    series: dict[str, NDArray] = field(default_factory=dict)  # [lead]; empty if there is no forecast
    chances: list[Chance] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    is_settled: bool = False  # fitted and calibrated

    @cached_property
    def peak_lead(self) -> int:
        """Counted from 0, within the 24 hours that the chances cover."""
        return int(np.argmax(self.series[ISSUED][:24]))

    @property
    def peak(self) -> float:
        return self.at_peak(ISSUED)

    def at_peak(self, name: str) -> float:
        return float(self.series[name][self.peak_lead])

    @property
    def band(self) -> Band:
        return band(self.peak)

    @property
    def warning(self) -> Chance | None:
        """Of the highest rule that is warned of."""
        return max((c for c in self.chances if c.warned), key=lambda c: c.rule.limit_ugm3, default=None)

    @property
    def gravity(self) -> tuple[float, float]:
        return (self.warning.rule.limit_ugm3 if self.warning else 0, self.peak if self.series else -1)

    @cached_property
    def reading(self) -> tuple[float, int] | None:
        """The newest sound one, and the hours since it ended."""
        known = np.flatnonzero(~np.isnan(self.measured))
        return (
            (float(self.measured[known[-1]]), len(self.measured) - 1 - int(known[-1])) if len(known) else None
        )

    @property
    def is_stale(self) -> bool:
        return self.reading is None or self.reading[1] > STALE_READING_HOURS

    def is_above(self, rules: list[Rule]) -> bool:
        """Whether the newest reading is recent, and exceeds an hourly rule."""
        newest = self.reading[0] if self.reading and not self.is_stale else 0
        return any(rule.hours == 1 and newest >= rule.limit_ugm3 for rule in rules)

    @property
    def cams(self) -> str | None:
        """The CAMS model to quote."""
        return main_cams([name for name in self.series if name.startswith(CAMS)])

    def time(self, step: int = 0, form: str = "%a %H:%M %Z") -> str:
        return local((self.hour + step) * HOUR, self.site.timezone, form)

    def hours(self) -> list[tuple]:
        """(step, ozone, p05, p95, CAMS or None)."""
        absent = np.full_like(self.series[ISSUED], np.nan)
        table = [
            *(self.series[name] for name in (ISSUED, P05, P95)),
            self.series.get(self.cams or "", absent),
        ]
        rows = np.column_stack(table).astype(float).round(1).tolist()
        return [(at, *row[:3], row[3] if row[3] == row[3] else None) for at, row in enumerate(rows)]


def main_cams(models: list[str]) -> str | None:
    return next(
        (
            name
            for name in (CAMS_ENSEMBLE, CAMS + "global", *models)
            if name in models and name.startswith(CAMS)
        ),
        None,
    )


def band_style(level: Band) -> str:
    return level.name.replace(" ", "-")


def sparkline(outlook: Outlook, top: float) -> Chart:
    chart = Chart(f"The next 24 hours peak at {whole(outlook.peak)} µg/m³", (0, 23), (0, top), "spark")
    steps = np.arange(24)
    chart.area(steps, outlook.series[P05][:24], outlook.series[P95][:24], "range")
    chart.line(steps, outlook.series[ISSUED][:24], "ours")
    return chart


def outlook_chart(outlook: Outlook, rules: list[Rule]) -> Chart:
    """Hours count from the issue, and each value stands in the middle of its hour."""
    series = outlook.series
    horizon = len(series[ISSUED]) if series else 24
    scaled = [outlook.measured, *(series[name] for name in (P95, outlook.cams) if name in series)]
    ticks = round_ticks(1.03 * np.nanmax(np.concatenate([[LEAST_TOP_UGM3], *scaled])))
    chart = Chart(
        f"Ozone at {outlook.site.name}: measured over three days, then the forecast",
        (-PAST_HOURS, horizon),
        (0, ticks[-1]),
        "outlook",
        y_title="µg/m³",
    )
    chart.area((0, horizon), 0, ticks[-1], "future")
    chart.label(0, ticks[-1], "forecast", "heading")
    chart.y_ticks(ticks)
    _mark_days(chart, outlook, horizon)
    for bottom, level in zip((0, *(each.top_ugm3 for each in BANDS)), BANDS, strict=False):
        edge = (-PAST_HOURS, -PAST_HOURS + (PAST_HOURS + horizon) / 90)
        chart.area(edge, bottom, min(level.top_ugm3, ticks[-1]), band_style(level))
    _mark_thresholds(chart, rules)
    measured = outlook.measured[: PAST_HOURS + horizon]
    chart.line(np.arange(len(measured)) - PAST_HOURS + 0.5, measured, "measured", "Measured")
    if series:
        _draw_forecast(chart, outlook, np.arange(horizon) + 0.5)
    return chart


def _draw_forecast(chart: Chart, outlook: Outlook, middles: NDArray) -> None:
    series = outlook.series
    plume = [name for name in series if name.startswith(CAMS) and name != outlook.cams]
    chart.area(middles, series[P05], series[P95], "range", "90% range")
    for at, name in enumerate(plume):
        chart.line(middles, series[name], "plume", "" if at else "Other CAMS models")
    if outlook.cams:
        chart.line(middles, series[outlook.cams], "cams", "CAMS " + outlook.cams.removeprefix(CAMS))
    chart.line(middles, series[ISSUED], "ours", "Forecast")
    chart.dot(middles[outlook.peak_lead], outlook.peak, "ours", f"Peak {whole(outlook.peak)} µg/m³")


def _mark_days(chart: Chart, outlook: Outlook, horizon: int) -> None:
    for step in range(-PAST_HOURS, horizon):
        clock = outlook.time(step, "%H")
        if clock == "00":
            chart.line((step, step), chart.y, "grid")
        elif clock == "12" and -PAST_HOURS + 4 < step < horizon - 2:
            chart.x_ticks([(step, outlook.time(step, "%a %-d"))])


def _mark_thresholds(chart: Chart, rules: list[Rule]) -> None:
    drawn = -np.inf
    for rule in rules:
        level = rule.threshold * rule.ugm3_per_unit
        if level < chart.y[1]:
            chart.line(chart.x, (level, level), "limit" if rule.hours == 1 else "limit mean")
            if level - drawn > chart.y[1] / 20:  # else its label would cover the last one
                about = f", {rule.hours}-hour mean" * (rule.hours > 1)
                chart.label(chart.x[0], level, f"{rule.title or rule.name} {level:.0f}{about}", "limit")
                drawn = level
