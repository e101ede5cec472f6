"""A study's findings as one HTML page, which needs no other file, and as CSV files."""

from base64 import b64encode
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ozoneops.spreadsheet import csv_text
from ozoneops.studies.findings import Chart, Section, Study, Table


def files(
    name: str, study: Study, sections: Sequence[Section], scope: str, credits: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """Texts by file name, the page first. A CSV file holds one table for all stations."""
    frames: dict[str, list[pd.DataFrame]] = {}
    for section in sections:
        for table in section.tables:
            if table.name:
                frame = table.frame.assign(station=section.station)[["station", *table.frame]]
                frames.setdefault(f"{name}-{table.name}.csv", []).append(frame)
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": cell, "base64": lambda data: b64encode(data).decode()}
    environment.tests |= {
        "table": lambda item: isinstance(item, Table),
        "chart": lambda item: isinstance(item, Chart),
    }
    page = environment.get_template("page.html").render(
        name=name, study=study, sections=sections, scope=scope, credits=credits
    )
    return {f"{name}.html": page} | {file: _csv(pd.concat(own)) for file, own in frames.items()}


def cell(value: Any) -> str:
    if isinstance(value, str | Integral):
        return str(value)
    if pd.isna(value):
        return ""
    return f"{value:z,.{3 if abs(value) <= 1 else 2 if abs(value) < 1000 else 0}f}"


def _csv(frame: pd.DataFrame) -> str:
    rows = (
        [float(f"{value:.6g}") if isinstance(value, float) else value for value in row]
        for row in frame.itertuples(index=False)
    )
    return csv_text(list(frame), rows)
