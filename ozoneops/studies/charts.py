"""The kinds of figure that the studies draw."""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ozoneops.studies.findings import Chart

STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # a model's name may hold a dollar sign
    "axes.prop_cycle": cycler(
        color=[*mpl.colormaps["tab20"](range(0, 20, 2)), *mpl.colormaps["tab20"](range(1, 20, 2))]
    ),
}
OBSERVED = "observed"
WIDTH_INCHES = 10

Drawing = Callable[[Axes], object]


def chart(
    title: str,
    panels: Mapping[str, Drawing],
    *,
    columns: int = 2,
    height: float = 2.8,
    same_scale: bool = False,
) -> Chart:
    """A grid of titled panels with one legend."""
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    with mpl.rc_context(STYLE):
        figure = Figure((WIDTH_INCHES, rows * height + 0.3), layout="constrained")
        legend: dict[str, Any] = {}
        for place, (name, draw) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(
                rows, columns, place, sharey=figure.axes[0] if same_scale and place > 1 else None
            )
            draw(axes)
            axes.set_title(name, loc="left")
            handles, labels = axes.get_legend_handles_labels()
            legend |= zip(labels, handles, strict=True)
        if len(legend) > 1:
            figure.legend(legend.values(), legend, loc="outside lower center", ncols=6)
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=110)
    return Chart(title, file.getvalue())


def lines(frame: pd.DataFrame, label: str, *, joined: bool = True) -> Drawing:
    """A line for each column, over the index."""

    def draw(axes: Axes) -> None:
        for name, values in frame.items():
            style: dict[str, Any] = (
                {"color": "black", "linewidth": 1.6} if name == OBSERVED else {"linewidth": 1.1}
            )
            axes.plot(
                values,
                label=name,
                marker="." if len(frame) < 50 else "",
                linestyle="-" if joined else "",
                **style,
            )
        if isinstance(frame.index, pd.DatetimeIndex):
            axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
        axes.set(xlabel=frame.index.name or "", ylabel=label)

    return draw


def bars(frame: pd.DataFrame, label: str) -> Drawing:
    """A group for each row, with a bar for each column."""

    def draw(axes: Axes) -> None:
        width, places = 0.8 / frame.shape[1], np.arange(len(frame))
        for column, (name, values) in enumerate(frame.items()):
            axes.bar(places - 0.4 + (column + 0.5) * width, values, width, label=name)
        axes.set_xticks(places, frame.index, fontsize=7.5 if len(frame) > 12 else None)
        axes.set(xlabel=frame.index.name or "", ylabel=label)
        axes.grid(False, axis="x")

    return draw


def boxes(values: pd.Series, groups: Sequence | pd.Index, xlabel: str, label: str) -> Drawing:
    def draw(axes: Axes) -> None:
        grouped = {name: own.dropna() for name, own in values.groupby(groups) if own.notna().any()}
        axes.boxplot(
            list(grouped.values()),
            positions=list(grouped),
            showfliers=False,
            showmeans=True,
            meanprops={"markersize": 3},
        )
        axes.tick_params("x", labelsize=7.5)
        axes.set(xlabel=xlabel, ylabel=label)
        axes.grid(False, axis="x")

    return draw


def scatter(observed: np.ndarray, forecast: np.ndarray, label: str) -> Drawing:
    def draw(axes: Axes) -> None:
        axes.scatter(observed, forecast, s=4, alpha=0.4, linewidths=0)
        axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
        axes.set(xlabel=f"observed, {label}", ylabel=f"forecast, {label}")

    return draw


def surface(grid: pd.DataFrame, low: float, high: float, label: str) -> Drawing:
    """The index runs up and the columns across. NaN stays blank."""

    def draw(axes: Axes) -> None:
        mesh = axes.pcolormesh(grid.columns, grid.index, grid, vmin=low, vmax=high, shading="nearest")
        axes.figure.colorbar(mesh, label=label)
        axes.set(xlabel=grid.columns.name, ylabel=grid.index.name)
        axes.grid(False)

    return draw
