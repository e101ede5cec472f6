"""The pages and the data files, as text."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ozoneops import __version__, air_index, wording
from ozoneops.archive.stations import Site
from ozoneops.columns import P95
from ozoneops.report import tables
from ozoneops.report.atlas import FEW_STATIONS, station_map
from ozoneops.report.chart import Chart
from ozoneops.report.outlook import LEAST_TOP_UGM3, Outlook, band_style, outlook_chart, sparkline
from ozoneops.rules import Rule
from ozoneops.spreadsheet import csv_text
from ozoneops.times import FILE_TIME, HOUR, from_hour

STALE_ISSUE_HOURS = 2


class Alert(NamedTuple):
    """An episode that subscribers have been told of, and that has not ended."""

    title: str
    stations: list[Outlook]
    opened_at: int
    measured: bool


@dataclass(frozen=True)
class Edition:
    """What all pages of one writing share."""

    now: int
    hour: int | None  # of the newest issue
    outlooks: list[Outlook]  # the worst first
    rules: list[Rule]
    alerts: list[Alert]
    weights: Chart | None
    credits: Sequence[tuple[str, str]]  # text and address
    simulated: bool
    replay: bool  # of a backtest or a past moment, and so no current forecast

    @property
    def timezone(self) -> str:
        zones = {outlook.site.timezone for outlook in self.outlooks}
        return zones.pop() if len(zones) == 1 else "UTC"

    @property
    def stale_at(self) -> int:
        return ((self.hour or 0) + STALE_ISSUE_HOURS) * HOUR + HOUR // 2


def page_names(sites: list[Site]) -> list[str]:
    """The id where every file system and address can hold it; else what is left of it, and a hash."""
    uses = Counter(site.station.casefold() for site in sites)
    names = []
    for site in sites:
        plain = re.sub(r"[^A-Za-z0-9_-]+", "", site.station).lstrip("-")[:60]
        if plain != site.station or uses[plain.casefold()] > 1:
            plain = f"{plain or 'station'}.{sha256(site.station.encode()).hexdigest()[:12]}"
        names.append(f"{plain}.html")
    return names


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        air=air_index, tables=tables, words=wording, version=__version__, band_style=band_style
    )
    return environment


def render(template: str, **facts: Any) -> str:
    return _environment().get_template(template).render(facts)


def front_page(edition: Edition, scores: str) -> str:
    issued = [outlook for outlook in edition.outlooks if outlook.series]
    top = max([LEAST_TOP_UGM3, *(outlook.series[P95][:24].max() for outlook in issued)])
    warned = {
        rule: [o for o in issued if o.warning and o.warning.rule == rule] for rule in edition.rules[::-1]
    }
    return render(
        "index.html",
        edition=edition,
        root="",
        issued=issued,
        warned={rule: stations for rule, stations in warned.items() if stations},
        exceeding=[outlook for outlook in edition.outlooks if outlook.is_above(edition.rules)],
        stale=[outlook for outlook in edition.outlooks if outlook.is_stale or not outlook.series],
        sparkline=lambda outlook: sparkline(outlook, top),
        worst=outlook_chart(issued[0], edition.rules)
        if issued and len(edition.outlooks) <= FEW_STATIONS
        else None,
        map=station_map(edition.outlooks) if edition.outlooks else None,
        scores=Markup(scores),
    )


def station_pages(
    edition: Edition, chosen: list[Outlook], scores: Callable[[str], str]
) -> Iterator[tuple[str, str]]:
    """Each page's name and text. `scores` gives a page's part on verification."""
    weights = Markup(render("weights.html", chart=edition.weights))
    alerts: dict[str, list[Alert]] = {}
    for alert in edition.alerts:
        for outlook in alert.stations:
            alerts.setdefault(outlook.page, []).append(alert)
    for outlook in chosen:
        facts = {"outlook": outlook, "chart": outlook_chart(outlook, edition.rules), "weights": weights}
        facts |= {"alerts": alerts.get(outlook.page, []), "scores": Markup(scores(outlook.page))}
        yield outlook.page, render("station.html", edition=edition, root="../", **facts)


def data_files(edition: Edition) -> dict[str, str]:
    """The newest forecast as forecast.json and forecast.csv."""
    issued_at = None if edition.hour is None else f"{from_hour(edition.hour):{FILE_TIME}}"
    time = cache(lambda hour: f"{from_hour(hour):{FILE_TIME}}")
    keys = ("valid_from", "lead_hours", "o3_ugm3", "p05_ugm3", "p95_ugm3", "cams_ugm3", "index")
    stations, rows, label = [], [], ["simulated"] * edition.simulated
    for outlook in (outlook for outlook in edition.outlooks if outlook.series):
        site = outlook.site
        hours = [
            (time(outlook.hour + step), step + 1, *values, air_index.band(values[0] or 0).name)
            for step, *values in outlook.hours()
        ]
        rows += [(site.station, site.name, issued_at, *hour, *[True] * edition.simulated) for hour in hours]
        stations.append(
            {key: getattr(site, key) for key in ("station", "name", "latitude", "longitude", "timezone")}
            | {
                "page": f"stations/{outlook.page}",
                "caveats": outlook.caveats,
                "rules": [
                    {"rule": rule.name, "probability": round(probability, 4), "warned": warned}
                    for rule, probability, warned in outlook.chances
                ],
                "hours": [dict(zip(keys, hour, strict=True)) for hour in hours],
            }
        )
    document: dict[str, Any] = {
        "issued_at": issued_at,
        "simulated": edition.simulated,
        "replay": edition.replay,
    }
    document |= {
        "credits": [{"text": text, "url": url} for text, url in edition.credits],
        "stations": stations,
    }
    return {
        "forecast.json": json.dumps(document, allow_nan=False),
        "forecast.csv": csv_text(["station", "name", "issued_at", *keys, *label], rows),
    }
