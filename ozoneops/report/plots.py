"""The verification plots, drawn from the rows that `ozoneops score` would print."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ozoneops.air_index import whole
from ozoneops.columns import CAMS, ISSUED
from ozoneops.report.chart import Chart, round_ticks
from ozoneops.rules import Rule
from ozoneops.times import from_hour
from ozoneops.verify.groups import SEASONS
from ozoneops.windows import exceeds

Rows = list[dict[str, Any]]
FEWEST_IN_A_BIN = 5
SHADES = 7  # as in the style sheet


def _style(model: str) -> str:
    return "ours" if model == ISSUED else "cams" if model.startswith(CAMS) else "rival"


def _rmse_chart(description: str, rows: Rows, x: tuple[float, float], x_title: str = "") -> Chart:
    ticks = round_ticks(1.08 * max(row["rmse_ugm3"] for row in rows))
    chart = Chart(description, x, (0, ticks[-1]), x_title=x_title, y_title="RMSE, µg/m³")
    chart.y_ticks(ticks)
    return chart


def error_by_lead(rows: Rows, models: list[str]) -> Chart:
    last = max(row["lead"] for row in rows)
    chart = _rmse_chart("RMSE by hours ahead", rows, (0, last), "Hours ahead")
    chart.x_ticks((lead, str(lead)) for lead in (1, *range(last // 4, last + 1, max(1, last // 4))))
    for model in models:
        mine = [row for row in rows if row["model"] == model]
        chart.line([row["lead"] for row in mine], [row["rmse_ugm3"] for row in mine], _style(model), model)
    return chart


def error_by_season(rows: Rows, models: list[str]) -> Chart:
    rows = [row for row in rows if row["model"] in models]
    chart = _rmse_chart("RMSE by season", rows, (0, len(SEASONS)), "Season, by its months")
    chart.x_ticks((at + 0.5, name) for at, name in enumerate(("Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov")))
    width = 0.8 / len(models)
    for row in rows:
        left = SEASONS.index(row["season"]) + 0.1 + width * models.index(row["model"])
        chart.area((left, left + 0.9 * width), 0, row["rmse_ugm3"], _style(row["model"]))
        chart.label(left + 0.45 * width, row["rmse_ugm3"], f"{row['rmse_ugm3']:.0f}", "value")
    chart.legend = [(f"area {_style(model)}", model) for model in models]
    return chart


def taylor_diagram(rows: Rows, named: list[str]) -> Chart:
    """The radius is a model's spread over the measured one, and the angle's cosine their correlation."""
    rows = [row for row in rows if row["correlation"] >= 0]
    reach = float(np.clip(np.ceil(max((row["sd_ratio"] for row in rows), default=1) * 4 + 0.5) / 4, 1.25, 2))
    chart = Chart("A Taylor diagram", (0, reach), (0, reach), "square", "Spread, relative to the measured")
    turn = np.linspace(0, np.pi / 2, 40)
    for radius in (0.5, 1, reach):
        chart.line(radius * np.cos(turn), radius * np.sin(turn), "grid" if radius == 0.5 else "frame")
    chart.line((0, 0, reach), (reach, 0, 0), "frame")
    chart.x_ticks((radius, f"{radius:g}") for radius in (0, 0.5, 1))
    for r in (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99):
        x, y = reach * r, reach * np.sqrt(1 - r * r)
        chart.line((0, x), (0, y), "grid")
        chart.label(x, y, f"r = {r:g}" if r == 0.5 else f"{r:g}", "rim")
    for distance in (0.25, 0.5, 0.75):
        across, up = 1 - distance * np.cos(2 * turn), distance * np.sin(2 * turn)
        chart.line(across, np.where(np.hypot(across, up) <= reach, up, np.nan), "limit mean")
    chart.dot(1, 0, "measured", "Measured")
    chart.label(1, 0, "measured", "rim")
    for row in sorted(
        (row for row in rows[::-1] if row["sd_ratio"] <= reach), key=lambda row: row["model"] in named
    ):
        model, r, spread = row["model"], min(row["correlation"], 1), row["sd_ratio"]
        x, y = spread * r, spread * np.sqrt(1 - r * r)
        chart.dot(
            x, y, _style(model) + " minor" * (model not in named), f"{model}: r {r:.2f}, spread {spread:.2f}"
        )
        if model in named:
            chart.label(x, y, model, {"persistence": "after", ISSUED: "below"}.get(model, "before"))
    return chart


def reliability_diagram(rows: Rows) -> Chart | None:
    chart = Chart("A reliability diagram", (0, 1), (0, 1), "square", "Chance given", "Share exceeded")
    marks = np.linspace(0, 1, 5)
    chart.y_ticks(marks, ".0%")
    chart.x_ticks((mark, f"{mark:.0%}") for mark in marks)
    chart.line((0, 1), (0, 1), "frame")
    for rule in dict.fromkeys(row["rule"] for row in rows):
        mine = [row for row in rows if row["rule"] == rule and row["n"] >= FEWEST_IN_A_BIN]
        if len(mine) > 1:
            style = ("ours", "cams", "rival")[len(chart.legend) % 3]
            said, happened = ([row[key] for row in mine] for key in ("mean_probability", "observed_share"))
            chart.line(said, happened, style, rule)
            for x, y, row in zip(said, happened, mine, strict=True):
                chart.dot(x, y, style, f"{rule}: said {x:.0%}, happened {y:.0%}, n = {row['n']:,}")
    return chart if chart.legend else None


def blend_weights(weights: dict[str, NDArray]) -> Chart | None:
    """From each member's share [lead]."""
    weights = {name: weight for name, weight in weights.items() if weight.mean() >= 0.005}
    if not weights:
        return None
    total = np.maximum(sum(weights.values()), 1e-9)
    leads = np.arange(1, len(total) + 1)
    chart = Chart("The members' shares of the blend", (1, leads[-1]), (0, 1), "", "Hours ahead", "Share")
    chart.y_ticks(np.linspace(0, 1, 5), ".0%")
    chart.x_ticks((lead, str(lead)) for lead in (1, *leads[leads % (len(leads) // 4) == 0]))
    floor, inner = np.zeros(len(leads)), len(leads) // 6
    for at, (name, weight) in enumerate(sorted(weights.items(), key=lambda item: -item[1].mean())):
        share = weight / total
        chart.area(leads, floor, floor + share, f"shade-{at % SHADES}", f"{name} {share.mean():.0%}")
        widest = inner + int(np.argmax(np.convolve(share, np.ones(2 * inner + 1), "valid")))
        if share[widest] > 0.08:
            chart.label(leads[widest], floor[widest] + share[widest] / 2, name, "inside")
        floor = floor + share
    return chart


def exceedance_days(maxima: NDArray, first_day: int, rule: Rule) -> Chart:
    """From each day's highest mean."""
    ticks, days = round_ticks(1.05 * np.nanmax([*maxima, rule.limit_ugm3])), np.arange(len(maxima))
    name = f"Daily maximum {rule.hours}-hour mean"
    chart = Chart(name, (-0.5, len(maxima) - 0.5), (0, ticks[-1]), y_title="µg/m³")
    chart.y_ticks(ticks)
    dates = [from_hour(24 * (first_day + day)) for day in days.tolist()]
    if len(days) > 100:
        chart.x_ticks(
            (at, f"{date:%b}") for at, date in enumerate(dates) if date.day == 15 and date.month % 2
        )
    else:
        chart.x_ticks((at, f"{dates[at]:%-d %b}") for at in days[:: len(days) // 5 + 1])
    level = rule.threshold * rule.ugm3_per_unit
    chart.line(chart.x, (level, level), "limit")
    chart.label(chart.x[0], level, f"{rule.title or rule.name} {level:.0f}", "limit")
    chart.line(days, maxima, "measured thin", name)
    for day in days[exceeds(maxima, rule)]:
        chart.dot(day, maxima[day], "exceeded", f"{dates[day]:%-d %b %Y}: {whole(maxima[day])} µg/m³")
    return chart
